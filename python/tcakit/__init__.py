"""Domain adaptation: train on data from one setting, and predict data from another.

The data that has labels is the source, and the data to be predicted is the target. Every estimator
has ``adapt(Xs, Xt, ys)``, which takes their rows as arrays, data frames or sparse matrices.

TransferClassifier, TransferRegressor
    Predict the target, with nothing to tune. Start here.
LocalTCA, TCA, SSTCA, JDA, MIDA, MMDE
    Give an embedding: new columns in which the domains look alike, for a model of your own.
AdaptedClassifier, AdaptedRegressor
    Join such an embedding and your model as one estimator.
DomainCorrector
    Corrects a new domain in its own columns, for a model that you keep.
DomainScaler
    Standardises each domain by itself.
diagnose, compare, rows_to_label, LabeledKFold, tcakit.plot
    Show whether adapting helped, without target labels or with a few.
column_drift
    Says which columns have changed, and how.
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

import sys

from tcakit._bridge.report import MemoryLimitError, Report, __version__, show_config
from tcakit._bridge.runtime import LongFitWarning
from tcakit._compose.adapted import AdaptedClassifier, AdaptedRegressor
from tcakit._compose.scaler import DomainScaler
from tcakit._corrector import DomainCorrector
from tcakit._embeddings.jda import JDA
from tcakit._embeddings.local_tca import LocalTCA
from tcakit._embeddings.mida import MIDA
from tcakit._embeddings.mmde import MMDE
from tcakit._embeddings.sstca import SSTCA
from tcakit._embeddings.tca import TCA
from tcakit._judging.compare import compare
from tcakit._judging.comparison import CandidateScore, Comparison
from tcakit._judging.diagnose import diagnose
from tcakit._judging.diagnosis import Diagnosis, Measures
from tcakit._judging.drift import ColumnDrift, column_drift
from tcakit._judging.picking import rows_to_label
from tcakit._judging.splitter import LabeledKFold
from tcakit._load import load
from tcakit._predictors.classifier import TransferClassifier
from tcakit._predictors.regressor import TransferRegressor
from tcakit._statistics import MmdTest, hsic, kernel_matrix, knn_laplacian, mmd, mmd_test

__all__ = [
    "JDA",
    "MIDA",
    "MMDE",
    "SSTCA",
    "TCA",
    "AdaptedClassifier",
    "AdaptedRegressor",
    "CandidateScore",
    "ColumnDrift",
    "Comparison",
    "Diagnosis",
    "DomainCorrector",
    "DomainScaler",
    "LabeledKFold",
    "LocalTCA",
    "LongFitWarning",
    "MemoryLimitError",
    "MmdTest",
    "Report",
    "TransferClassifier",
    "TransferRegressor",
    "__version__",
    "column_drift",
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

# A pickle names a class by its module, which must not change when a file moves.
for _kind in [Measures, *map(globals().get, __all__)]:
    if isinstance(_kind, type):
        _kind.__module__ = __name__
# The pickles of release 0.1.0 name these modules, and _statistics.
for _old in ("_classifier", "_regressor", "_report", "_diagnosis"):
    sys.modules[f"{__name__}.{_old}"] = sys.modules[__name__]


def __getattr__(name: str) -> object:
    # Matplotlib is an extra, and slow to import.
    if name == "plot":
        from importlib import import_module

        return import_module("tcakit.plot")
    raise AttributeError(f"module 'tcakit' has no attribute {name!r}")
