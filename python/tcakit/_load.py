"""Opening a model file as an estimator."""

import os

from tcakit import _core
from tcakit._bridge.options import params_of
from tcakit._corrector import DomainCorrector
from tcakit._embeddings.base import Embedding
from tcakit._embeddings.jda import JDA
from tcakit._embeddings.local_tca import LocalTCA
from tcakit._embeddings.mida import MIDA
from tcakit._embeddings.sstca import SSTCA
from tcakit._embeddings.tca import TCA
from tcakit._estimator.stored import path_bytes
from tcakit._predictors.classifier import TransferClassifier
from tcakit._predictors.regressor import TransferRegressor

ESTIMATORS: dict[str, type[Embedding]] = {
    kind._method: kind for kind in (TCA, LocalTCA, SSTCA, JDA, MIDA)
}


def load(
    path: str | os.PathLike[str],
) -> Embedding | DomainCorrector | TransferClassifier | TransferRegressor:
    """Open a model that Python or C++ saved. No code in the file is run.

    Parameters
    ----------
    path : str or path-like
        A file written by an estimator's ``save``, or by ``Model::save`` in C++, on any system.

    Returns
    -------
    TCA, LocalTCA, SSTCA, JDA, MIDA, DomainCorrector, TransferClassifier or TransferRegressor
        A fitted estimator of the class that was saved. The file does not hold ``n_jobs`` or
        ``verbose``, so these have their defaults.

    Raises
    ------
    OSError
        If the file cannot be read.
    ValueError
        If it is no model, or is truncated, damaged or from a newer release.

    Examples
    --------
    >>> import numpy as np
    >>> import tcakit
    >>> Xs, Xt = np.random.default_rng(0).normal(size=(2, 50, 4))
    >>> model = tcakit.TCA(2)
    >>> Zs, Zt = model.adapt(Xs, Xt + 1)
    >>> model.save("sensors.tcakit")
    >>> again = tcakit.load("sensors.tcakit")
    >>> again
    TCA(n_components=2)
    >>> np.allclose(again.transform(Xs), Zs)
    True
    """
    model = _core.Model.load(path_bytes(path))
    if _core.corrector_info(model) is not None:
        return DomainCorrector()._restore(model)
    if (info := _core.predictor_info(model)) is not None:
        predictor = TransferClassifier() if info.classifies else TransferRegressor()
        predictor._restore(model, info.options)
        return predictor
    estimator = ESTIMATORS[model.options.method.name]()
    stored = params_of(model.options, model.class_names)
    estimator.set_params(**{name: stored[name] for name in stored.keys() & estimator.get_params()})
    estimator._adopt(model, model.column_labels)
    return estimator
