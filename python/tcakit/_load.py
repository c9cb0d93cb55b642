"""Opening a model file as an estimator."""

import os

from tcakit import _core
from tcakit._adapter import Adapter, path_bytes
from tcakit._classifier import TransferClassifier
from tcakit._jda import JDA
from tcakit._mida import MIDA
from tcakit._regressor import TransferRegressor
from tcakit._settings import params_of
from tcakit._sstca import SSTCA
from tcakit._tca import TCA

ESTIMATORS: dict[str, type[Adapter]] = {kind._method: kind for kind in (TCA, SSTCA, JDA, MIDA)}


def load(path: str | os.PathLike[str]) -> Adapter | TransferClassifier | TransferRegressor:
    """Open a model that Python or C++ saved. No code in the file is run.

    Raises OSError if it cannot be read, and ValueError if it is no model, or is truncated,
    damaged or from a newer release.
    """
    model = _core.Model.load(path_bytes(path))
    if (info := _core.predictor_info(model)) is not None:
        predictor = TransferClassifier() if info.classifies else TransferRegressor()
        predictor._restore(model, info.options)
        return predictor
    estimator = ESTIMATORS[model.options.method.name]()
    stored = params_of(model.options, model.class_names)
    estimator.set_params(**{name: stored[name] for name in stored.keys() & estimator.get_params()})
    estimator._adopt(model)
    return estimator
