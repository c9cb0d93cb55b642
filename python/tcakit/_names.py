"""Feature names, kept by scikit-learn's rules."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from tcakit._input import is_frame


def feature_names(X: Any) -> list[str]:
    """The column names, or an empty list. No estimator is changed."""
    if not is_frame(X):
        return []
    probe = BaseEstimator()
    validate_data(probe, X, skip_check_array=True)
    return list(getattr(probe, "feature_names_in_", []))


def record_features(estimator: Any, count: int, names: list[str]) -> None:
    estimator.n_features_in_ = count
    vars(estimator).pop("feature_names_in_", None)
    if names:
        estimator.feature_names_in_ = np.array(names, dtype=object)


def check_input_features(estimator: Any, input_features: Any) -> None:
    check_is_fitted(estimator)
    if input_features is None:
        return
    if not np.array_equal(getattr(estimator, "feature_names_in_", input_features), input_features):
        raise ValueError("input_features is not equal to feature_names_in_")
    if len(input_features) != estimator.n_features_in_:
        raise ValueError(
            "input_features should have length equal to number of features "
            f"({estimator.n_features_in_}), got {len(input_features)}"
        )
