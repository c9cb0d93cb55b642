"""Whether labels are classes or real values."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import get_tags

from tcakit._base.messages import warn
from tcakit._base.parameters import choice

# More distinct whole numbers than this may as well be counts or ages as classes.
FEW_CLASSES = 20


@dataclass(frozen=True)
class LabelUse:
    """What an estimator or a function wants of ``y``."""

    # "delta" for classes, "linear" for real values, "auto" for either, "sure" for either unless
    # that is in doubt, and "none" if the labels serve only to tell the targets.
    kind: str = "auto"
    # Whether it does without labels where there are no classes, or no source and target.
    optional: bool = False
    # Whether just the targets must get negative numbers.
    signed: bool = False
    # For a fitted model: labels that stand for those of its source.
    known: NDArray[Any] | None = None
    # Otherwise, several domains that are all labelled are sources.
    needs_target: bool = True


def label_kind(label_kernel: Any) -> str:
    return choice("label_kernel", label_kernel, ("auto", "delta", "linear"))


def warn_of_column_vector(estimator: Any, y: Any) -> None:
    """As scikit-learn's estimators of one output do."""
    is_column = isinstance(y, np.ndarray) and y.shape[1:] == (1,)
    if is_column and not get_tags(estimator).target_tags.multi_output:
        message = "A column-vector y was passed when a 1d array was expected; give y.ravel()"
        warn(message, DataConversionWarning)


def check_known(known: NDArray[Any]) -> None:
    if known.dtype.kind == "c":
        raise ValueError("Complex data not supported in y")
    if known.dtype.kind == "f" and np.isinf(known).any():
        raise ValueError("y contains infinity on a labelled row")


def could_be_classes(known: NDArray[Any]) -> bool:
    return known.ndim == 1 and (known.dtype.kind != "f" or bool((known == np.floor(known)).all()))


def are_many(classes: int, rows: int) -> bool:
    """Whether so many distinct whole numbers are surely real values."""
    return classes > max(FEW_CLASSES, rows // 4)


def takes_classes(use: LabelUse, numeric: bool, classes: int | None, rows: int) -> bool:
    """``classes`` counts the distinct labels on so many rows, if they could be classes."""
    if classes is None and use.kind == "delta" and not use.optional:
        raise ValueError("Unknown label type: y is continuous or has several columns, not classes")
    if not numeric and (classes is None or use.kind == "linear") and not use.optional:
        raise ValueError("y must be numbers to serve as real targets, as for a regressor")
    if classes is None or use.kind == "linear":
        return False
    if use.kind == "sure" and numeric and classes > FEW_CLASSES:
        raise ValueError(
            f"the labels are {classes} distinct whole numbers, which may be classes or real "
            "values; say which with a model that predicts, such as AdaptedClassifier or "
            "AdaptedRegressor, with the adapter's label_kernel or, in compare, with scoring"
        )
    if use.kind == "delta" or not numeric or not are_many(classes, rows):
        return True
    if not use.optional:
        warn(
            f"y has {classes} distinct whole numbers on {rows} labelled rows, so it is taken "
            "as a real target; set label_kernel='linear' or 'delta' to say which is meant"
        )
    return False
