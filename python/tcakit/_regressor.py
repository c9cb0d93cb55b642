"""A regressor for the target domain."""

from typing import Any

from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from tcakit import _core
from tcakit._dataset import Dataset
from tcakit._labels import read_labels
from tcakit._predictor import Answers, Predictor


class TransferRegressor(RegressorMixin, Predictor):
    """A regressor that learns from labelled sources and predicts a shifted target.

    It needs no tuning. It blends a linear and two kernel ridge regressions. If the target has moved
    in a way that no source row does, as under another instrument, TCA's penalty makes them ignore
    that shift. It works on landmark features, so its time is linear in the rows and it takes sparse
    input. ``y`` may have several columns.

    Parameters
    ----------
    scale_columns : "auto" or bool, default="auto"
        Whether to bring the columns to one scale first. "auto" does so if their units differ and
        held-out source labels are then predicted clearly better.
    n_landmarks : int, default=1000
        The rows on which the kernel is taken. Time and memory grow with its square.
    max_memory : float, optional
        Bytes of working memory; by default half of what is free. A fit that needs more raises
        MemoryLimitError before its heavy work.
    n_jobs : int, optional
        Threads. By default OpenMP's limit; -1 is every processor.
    random_state : int or generator, optional
        Picks the landmarks and the sample of rows. None is the same as 0.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    domains_ : array
        The fit's domains, with the targets first.
    scaled_columns_ : bool
        Whether the columns were brought to one scale.
    report_ : Report
        What the fit used, and its time by phase.
    n_features_in_ : int
    feature_names_in_ : array of str
        Set if the columns had names.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import TransferRegressor
    >>> rng = np.random.default_rng(0)
    >>> contents, bands = rng.normal(size=(400, 3)), rng.normal(size=(3, 50))
    >>> spectra, y = contents @ bands, contents[:, 0]
    >>> other_instrument = spectra[200:] + rng.normal(size=50)
    >>> model = TransferRegressor()
    >>> predicted = model.adapt(spectra[:200], other_instrument, y[:200])
    >>> model.score(other_instrument, y[200:]) > 0.9
    True
    """

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        sample_domain: Any = None,
        allow_source: bool = True,
    ) -> float:
        """The R² of ``predict(X, sample_domain)``, on the rows whose ``y`` is not masked.

        skada's scorers pass ``allow_source``. It changes nothing: source rows are always allowed.
        """
        return float(r2_score(**self._scored(X, y, sample_weight, sample_domain)))

    def _read_labels(self, data: Dataset, y: Any, labeled: Any) -> None:
        read_labels(data, y, labeled, "linear", signed=True)

    def _solve(
        self, data: Dataset, options: _core.PredictorOptions, runtime: _core.Runtime
    ) -> _core.Model:
        return _core.fit_regressor(data, options, runtime)

    def _present(self, answers: Answers) -> NDArray[Any]:
        return answers.values[:, 0] if answers.values.shape[1] == 1 else answers.values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
