"""The labels to show, read as classes or as real values."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier, is_regressor

from tcakit._columns import Mask, factorize, is_masked, is_missing, labels_per_row
from tcakit._labels import could_be_classes, known_labels
from tcakit._pairs import _stack_labels
from tcakit._stages import predictor_of, steps_of
from tcakit.plot._style import MOST_CLASSES


@dataclass(frozen=True)
class Known:
    """One argument's labels, with an entry for each row that it covers."""

    present: Mask
    values: NDArray[Any]  # Positions among the classes, or real values.


def _first_column(y: Any, rows: int, name: str) -> NDArray[Any]:
    """The labels, masked where they are missing."""
    y = labels_per_row(y, rows, name)
    y = y if y.ndim == 1 else y[:, 0]
    missing = is_masked(y) | is_missing(np.ma.getdata(y))
    if missing.all():
        raise ValueError(f"{name} holds no label, only NaN, None or masked values; leave it out")
    return np.ma.array(y, mask=missing)


def says_classes(model: Any) -> bool | None:
    """Whether the model takes its labels as classes, or None if it does not say."""
    predictor = predictor_of(model)
    if predictor is not None and (is_classifier(predictor) or is_regressor(predictor)):
        return is_classifier(predictor)
    kinds = {getattr(step, "label_kernel", "auto") for step in steps_of(model)} - {"auto"}
    return "delta" in kinds if kinds else None


def read_known(
    given: dict[str, tuple[Any, int]], are_classes: bool | None
) -> tuple[dict[str, Known], NDArray[Any] | None]:
    """From each argument's labels and row count, its ``Known``; and the classes of all, if any."""
    if not given:
        return {}, None
    columns = [_first_column(y, rows, name) for name, (y, rows) in given.items()]
    sizes = [len(column) for column in columns]
    y, present = map(np.asarray, _stack_labels(columns[:-1], columns[-1], sizes))
    y, classes = known_labels(y, np.ones(len(y), bool)), None
    numeric = y.dtype.kind in "iuf"
    if not numeric or (could_be_classes(y) and are_classes is not False):
        names, codes = factorize(y, " with ".join(given))
        if not numeric or are_classes or len(names) <= MOST_CLASSES:
            classes, y = names, codes
    cuts = np.cumsum(sizes)[:-1]
    parts = map(Known, np.split(present, cuts), np.split(y, cuts))
    return dict(zip(given, parts, strict=True)), classes
