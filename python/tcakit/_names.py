"""Feature names, kept by scikit-learn's rules."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from tcakit._frames import as_frame


def feature_names(X: Any) -> list[str]:
    """The column names, or an empty list. No estimator is changed."""
    if (frame := as_frame(X)) is None:
        return []
    probe = BaseEstimator()
    validate_data(probe, frame.to_native(), skip_check_array=True)
    return list(getattr(probe, "feature_names_in_", []))


def unnamed_columns(X: Any) -> list[Any]:
    """Column labels that scikit-learn takes for no names, such as a file's without a header."""
    frame = as_frame(X)
    return [] if frame is None or feature_names(X) else list(frame.columns)


def check_features(estimator: Any, X: Any) -> None:
    """scikit-learn's check of the names, and of the order of the labels that it ignores."""
    if (frame := as_frame(X)) is not None:
        validate_data(estimator, frame.to_native(), reset=False, skip_check_array=True)
    elif hasattr(estimator, "feature_names_in_"):
        validate_data(estimator, X, reset=False, skip_check_array=True)
    fitted = getattr(estimator, "_unnamed_columns", [])
    given = unnamed_columns(X) if fitted else []
    if given != fitted and set(given) == set(fitted):
        raise ValueError("X's columns must be in the same order as they were in fit")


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
