"""The user's own classifier, as the maker of JDA's pseudo-labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from tcakit._base.types import Codes, Floats
from tcakit._estimator.weights import fit_weighted


class Labeller:
    """A fit in memory calls it. On Dask the client trains it, and the workers classify with it."""

    def __init__(self, estimator: Any, classes: NDArray[Any], weights: Floats | None) -> None:
        self._estimator, self._classes = estimator, classes
        # The core leaves out the rows of weight 0.
        self._weights = None if weights is None else weights[weights > 0]

    def train(self, embedding: Floats, codes: Codes, weights: Floats | None) -> None:
        weights = None if weights is None or (weights == 1).all() else weights
        self._fitted = fit_weighted(
            clone(self._estimator), embedding, self._classes[codes], weights
        )

    def classify(self, embedding: Floats) -> list[int]:
        predicted = self._fitted.predict(embedding)
        if not np.isin(predicted, self._classes).all():
            raise ValueError(f"estimator={self._estimator!r} must predict y's classes")
        return np.searchsorted(self._classes, predicted).tolist()

    def __call__(self, embedding: Floats, codes: Codes) -> list[int]:
        known = codes >= 0
        if not known.all():
            weights = None if self._weights is None else self._weights[known]
            self.train(embedding[known], codes[known], weights)
            codes[~known] = self.classify(embedding[~known])
        return codes.tolist()
