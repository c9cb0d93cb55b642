"""The labels of a fit's columns. Text is kept by scikit-learn's rules, and other types by ours."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from tcakit._input.frames import as_frame, column_labels


def _is_text(labels: list[Any]) -> bool:
    return all(type(label) is str for label in labels)


def _as_native(X: Any) -> Any:
    """X as scikit-learn may see it. It would refuse labels of mixed types."""
    if (frame := as_frame(X)) is None:
        return X
    return frame.to_native() if _is_text(frame.columns) else np.empty((0, frame.shape[1]))


def feature_names(labels: list[Any]) -> list[str]:
    """The labels if scikit-learn takes them for names, or else an empty list."""
    return labels if _is_text(labels) else []


def label_texts(labels: Any) -> list[str]:
    """400, 400.0 and "400" are one label, which a file or another library may spell in any way."""
    return [
        str(int(label) if isinstance(label, float) and label.is_integer() else label)
        for label in labels
    ]


def unnamed_columns(labels: list[Any]) -> list[str]:
    """The text of labels that are no names, such as wavelengths."""
    return [] if _is_text(labels) else label_texts(labels)


def check_labels(fitted: list[str], X: Any) -> None:
    """Where the fit and X both have labels, they must agree."""
    given = label_texts(column_labels(X))
    if not fitted or not given or given == fitted:
        return
    # Beside text, the labels 0, 1, 2 and so on are those of an array that was put in a frame.
    positions = label_texts(range(len(given)))
    if positions in (given, fitted) and not any(
        map(str.isdigit, given if fitted == positions else fitted)
    ):
        return
    if sorted(given) == sorted(fitted):
        raise ValueError("X's columns must be in the same order as they were in fit")
    unshared = sorted(set(given) ^ set(fitted))
    raise ValueError(f"X's columns must be those of the fit, but only one has {unshared[:10]}")


def check_features(estimator: Any, header: Any, *, by_label: bool = True) -> None:
    """The number of the columns and, unless they are a result's own, their labels."""
    names = list(getattr(estimator, "feature_names_in_", []))
    fitted = names or label_texts(estimator._unnamed_columns)
    if by_label and label_texts(column_labels(header)) != fitted:
        if not (names and feature_names(column_labels(header))):
            check_labels(fitted, header)
        validate_data(estimator, _as_native(header), reset=False, skip_check_array=True)
    if header.shape[1] != estimator.n_features_in_:
        raise ValueError(
            f"X has {header.shape[1]} features, but {type(estimator).__name__} is expecting "
            f"{estimator.n_features_in_} features as input"
        )


def record_features(estimator: Any, count: int, names: list[str], unnamed: list[str]) -> None:
    estimator.n_features_in_, estimator._unnamed_columns = count, unnamed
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
