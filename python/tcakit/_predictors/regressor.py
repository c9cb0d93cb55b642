"""A regressor for the target domain."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin

from tcakit import _core
from tcakit._base.docs import shared_docs
from tcakit._base.types import Inputs
from tcakit._bridge.names import names_of, values_of
from tcakit._predictors.base import Answers, Predictor


@shared_docs
class TransferRegressor(RegressorMixin, Predictor):
    """A regressor that learns from labelled sources and predicts a shifted target.

    It needs no tuning. It blends a linear and two kernel ridge regressions. If the target has moved
    in a way that no source row does, as under another instrument, that shift is taken off its
    columns. It works on landmark features, so its time is linear in the rows and it takes sparse
    input. ``y`` may have several columns, and each is learnt from the rows that have a value in it.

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

    score = Predictor.score  # in place of the mixin's
    _label_kind = "linear"

    def _outputs(self) -> list[Any]:
        return values_of(self._fitted_model().class_names).tolist()

    def _known_labels(self) -> NDArray[Any]:
        width = self._info().n_outputs
        return np.zeros((1, width) if width > 1 else 1)

    def _add_labels(
        self, options: _core.PredictorOptions, inputs: Inputs, classes: Any, outputs: list[Any]
    ) -> None:
        if len(outputs) > 1:
            inputs["class_names"] = names_of(np.array(outputs))

    def _present(self, answers: Answers) -> NDArray[Any]:
        return answers.values[:, 0] if answers.values.shape[1] == 1 else answers.values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
