"""Opening a model file as an estimator."""

import os

from tcakit import _core
from tcakit._adapter import path_bytes
from tcakit._jda import JDA
from tcakit._options import params_of
from tcakit._sstca import SSTCA
from tcakit._tca import TCA


def load(path: str | os.PathLike[str]) -> TCA | SSTCA | JDA:
    """Open a model that Python or C++ saved. No code in the file is run.

    Raises OSError if it cannot be read, and ValueError if it is no model, or is truncated,
    damaged or from a newer release.
    """
    model = _core.Model.load(path_bytes(path))
    estimators: dict[str, TCA | SSTCA | JDA] = {"tca": TCA(), "sstca": SSTCA(), "jda": JDA()}
    estimator = estimators[model.options.method.name]
    stored = params_of(model.options)
    estimator.set_params(**{name: stored[name] for name in stored.keys() & estimator.get_params()})
    estimator._adopt(model)
    return estimator
