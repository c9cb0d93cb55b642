"""Weights for a scikit-learn estimator that may not take any."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import has_fit_parameter

from tcakit._base.checks import warn
from tcakit._base.types import Floats

# Repeating rows may give this many, or ten times the rows if that is more.
MOST_REPEATED_ROWS = 1_000_000


def fit_weighted(estimator: Any, X: NDArray[Any], y: NDArray[Any], weights: Floats | None) -> Any:
    """An estimator without ``sample_weight`` gets each row as often as a whole weight says."""
    if weights is None:
        return estimator.fit(X, y)
    if has_fit_parameter(estimator, "sample_weight"):
        return estimator.fit(X, y, sample_weight=weights)
    if (weights % 1).any() or weights.sum() > max(MOST_REPEATED_ROWS, 10 * len(y)):
        warn(
            f"{type(estimator).__name__} takes no sample_weight, and these weights are no small "
            "whole numbers, so only the adapter is weighted; choose an estimator that takes them"
        )
        weights = np.sign(weights)
    rows = np.repeat(np.arange(len(y)), weights.astype(int))
    return estimator.fit(X[rows], y[rows])
