"""A regressor for the target domain."""

from typing import Any

from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from tcakit._dataset import Dataset
from tcakit._docs import shared_docs
from tcakit._labels import read_labels
from tcakit._predictor import Answers, Predictor


@shared_docs
class TransferRegressor(RegressorMixin, Predictor):
    """A regressor that learns from labelled sources and predicts a shifted target.

    It needs no tuning. It blends a linear and two kernel ridge regressions. If the target has moved
    in a way that no source row does, as under another instrument, TCA's penalty makes them ignore
    that shift. It works on landmark features, so its time is linear in the rows and it takes sparse
    input. ``y`` may have several columns.

    Parameters
    ----------
    $predictor_parameters
    $max_memory
    $n_jobs
    $predictor_seed
    $verbose

    Attributes
    ----------
    $predictor_attributes
    $feature_attributes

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

    _label_kernel = "linear"

    @shared_docs
    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        sample_domain: Any = None,
        allow_source: bool = True,
    ) -> float:
        """The R² of ``predict(X, sample_domain)``.

        Parameters
        ----------
        $score_parameters

        Returns
        -------
        float
            It is 1 for perfect predictions, and 0 for the mean of ``y``.
        """
        return float(r2_score(**self._scored(X, y, sample_weight, sample_domain)))

    def _read_labels(self, data: Dataset, y: Any, labeled: Any) -> None:
        read_labels(data, y, labeled, self._label_kernel, signed=True)

    def _present(self, answers: Answers) -> NDArray[Any]:
        return answers.values[:, 0] if answers.values.shape[1] == 1 else answers.values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
