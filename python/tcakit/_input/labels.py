"""Whether labels are classes or real values, and whether a file has spoilt them."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import get_tags

from tcakit._base.checks import choice, warn
from tcakit._base.types import Floats
from tcakit._input.texts import marks_missing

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
    # Whether optional labels are read if they are real values.
    takes_values: bool = False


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


# Two classes that differ only in letter case are one if the rarer has under this part of the rows.
STRAY_SHARE = 0.1


def _core_of(label: Any) -> Any:
    return label.strip(" \t\r\n\xa0.,;'\"").casefold() if isinstance(label, str) else label


def _shown(classes: Any) -> list[Any]:
    return [str(label) if isinstance(label, str) else label for label in sorted(classes)[:10]]


def refuse_twins(counts: Counter[Any]) -> None:
    """Classes are given back as they were spelled, so two spellings of one cannot be joined."""
    commonest: dict[Any, Any] = {}
    for label, rows in counts.most_common():
        first = commonest.setdefault(_core_of(label), label)
        if first != label and (
            first.strip() == label.strip()
            or (len(label) > 1 and rows < STRAY_SHARE * counts[first])
        ):
            raise ValueError(
                f"y has the classes {str(first)!r} and {str(label)!r}, which seem to be one; "
                "spell them alike, as with y.str.strip().str.lower(), or give them different names"
            )


def refuse_foreign(known: set[Any], given: set[Any], name: str) -> None:
    """A new class is ordinary. Another spelling or numbering of the known ones is not."""
    new = given - known
    if not new or len(known) < 2:
        return
    cores = set(map(_core_of, known))
    is_respelled = any(_core_of(label) in cores for label in new)
    is_renumbered = False
    if len(given) == len(known) and not any(isinstance(label, str) for label in known | given):
        # As 1 and 2 are for 0 and 1.
        is_renumbered = all(isinstance(label, int | float) for label in known | given) and {
            label - min(given) for label in given
        } == {label - min(known) for label in known}
    if is_respelled or is_renumbered or len(new) > max(1, len(given & known)):
        raise ValueError(
            f"{name} has the classes {_shown(given)}, but the source has {_shown(known)}; spell "
            "and number them as the source does"
        )


def refuse_placeholder(known: set[Any], counts: Counter[Any], rows: float) -> None:
    """``counts`` has the labels of the targets, which have so many rows in all."""
    for label, count in counts.most_common(1):
        is_word = isinstance(label, str) and marks_missing(label)
        if (
            known
            and label not in known
            and 2 * count > (counts.total() if is_word else max(rows, 2))
        ):
            raise ValueError(
                f"most of the target's labels are {_shown([label])[0]!r}, and no source's is; if "
                "that marks the unlabelled rows, put None or NaN there, and if it is a class, "
                "label a source row with it too"
            )


def extremes_of(values: Floats) -> Floats:
    """The two least and the two greatest distinct values. The outer ones come twice if repeated."""
    values = values[~np.isnan(values)]
    if not len(values):
        return values
    ends = [values[values == end][:2] for end in {values.min(), values.max()}]
    inner = values[(values > values.min()) & (values < values.max())]
    return np.concatenate([*ends, [inner.min(), inner.max()] if len(inner) else []])


def _is_nines(value: float) -> bool:
    """Such as 99, −9999 or −999.25."""
    return re.fullmatch(r"-?99+\.(0|9+|25)", str(float(value))) is not None


def refuse_codes(extremes: Floats) -> None:
    """A real label is a code if it is far from all others, and is nines or the only negative."""
    for value in np.unique(extremes)[[0, -1]] if len(extremes) else ():
        others = extremes[extremes != value]
        others = others[[not _is_nines(other) for other in others]] if len(others) else others
        is_repeated = np.count_nonzero(extremes == value) > 1
        if not len(others):
            is_code = is_repeated and abs(value) > 100 and _is_nines(value)
        else:
            is_far = np.abs(others - value).min() > np.ptp(others) > 0
            is_code = is_far and (_is_nines(value) or (is_repeated and value < 0 < others.min()))
        if is_code:
            raise ValueError(
                f"y holds {value:g}, far from its other values; if that marks a missing label, put "
                f"NaN there, as with na_values=[{value:g}], and if it is real, rescale y"
            )
