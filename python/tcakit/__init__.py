"""Domain adaptation: train on data from one setting, and predict data from another.

The data that has labels is the source, and the data to be predicted is the target. Every estimator
has ``adapt(Xs, Xt, ys)``, which takes their rows as arrays, data frames or sparse matrices.

TransferClassifier, TransferRegressor
    Predict the target, with nothing to tune. Start here.
TCA, SSTCA, JDA, MIDA, MMDE
    Give an embedding: new columns in which the domains look alike, for a model of your own.
AdaptedClassifier, AdaptedRegressor
    Join such an embedding and your model as one estimator.
DomainScaler
    Standardises each domain by itself.
diagnose, compare, rows_to_label, LabeledKFold, tcakit.plot
    Show whether adapting helped, without target labels or with a few.
load
    Opens a model that ``save`` wrote.

Examples
--------
>>> import tcakit
>>> from tcakit.quickstart import shifted_digits
>>> Xs, Xt, ys, yt = (part[:300] for part in shifted_digits())
>>> predictions = tcakit.TransferClassifier().adapt(Xs, Xt, ys)
>>> bool((predictions == yt).mean() > 0.9)
True
"""

from tcakit._adapted import AdaptedClassifier, AdaptedRegressor
from tcakit._classifier import TransferClassifier
from tcakit._compare import CandidateScore, Comparison, compare
from tcakit._config import __version__, show_config
from tcakit._diagnose import diagnose
from tcakit._diagnosis import Diagnosis
from tcakit._errors import MemoryLimitError
from tcakit._jda import JDA
from tcakit._load import load
from tcakit._mida import MIDA
from tcakit._mmde import MMDE
from tcakit._pairwise import kernel_matrix, knn_laplacian
from tcakit._picking import rows_to_label
from tcakit._regressor import TransferRegressor
from tcakit._report import Report
from tcakit._runtime import LongFitWarning
from tcakit._scaler import DomainScaler
from tcakit._splitter import LabeledKFold
from tcakit._sstca import SSTCA
from tcakit._statistics import MmdTest, hsic, mmd, mmd_test
from tcakit._tca import TCA

__all__ = [
    "JDA",
    "MIDA",
    "MMDE",
    "SSTCA",
    "TCA",
    "AdaptedClassifier",
    "AdaptedRegressor",
    "CandidateScore",
    "Comparison",
    "Diagnosis",
    "DomainScaler",
    "LabeledKFold",
    "LongFitWarning",
    "MemoryLimitError",
    "MmdTest",
    "Report",
    "TransferClassifier",
    "TransferRegressor",
    "__version__",
    "compare",
    "diagnose",
    "hsic",
    "kernel_matrix",
    "knn_laplacian",
    "load",
    "mmd",
    "mmd_test",
    "rows_to_label",
    "show_config",
]


def __getattr__(name: str) -> object:
    # Matplotlib is an extra, and slow to import.
    if name == "plot":
        from importlib import import_module

        return import_module("tcakit.plot")
    raise AttributeError(f"module 'tcakit' has no attribute {name!r}")
