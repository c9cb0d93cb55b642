"""The labels to show, read as classes or as real values."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tcakit._base.types import Mask
from tcakit._input.arguments import of_adapt
from tcakit._input.columns import Column, distinct_values, factorize, joined, places_among
from tcakit._input.dataset import read_label_columns
from tcakit._input.labels import check_known, could_be_classes
from tcakit._input.matrices import row_count
from tcakit.plot._style import MOST_CLASSES


@dataclass(frozen=True)
class Known:
    """One argument's labels, with an entry for each row that it covers."""

    present: Mask
    values: NDArray[Any]  # Positions among the classes, or real values.


def _first_column(y: Column, name: str) -> Column:
    y = y if y.values.ndim == 1 else y[:, 0]
    if not y.present.any():
        raise ValueError(f"{name} holds no label, only NaN, None or masked values; leave it out")
    check_known(y.known())
    return y


def read_shown(Xs: Any, Xt: Any, ys: Any, **of_target: Any) -> dict[str, Column]:
    """The arguments that are given, each matched with its rows as in a fit."""
    shown = {}
    for name, y in {"ys": None, **of_target}.items():
        if (ys if name == "ys" else y) is None:
            continue
        given = of_adapt(Xs, Xt, ys)
        given.parts[-1] = given.parts[-1]._replace(y_name=name, y=y)
        columns = read_label_columns(given)[0]
        if name == "ys":
            sizes = [row_count(part.X) for part in given.parts]
            gaps = [Column(np.zeros(size), np.ones(size, bool)) for size in sizes[:-1]]
            own = [c if c is None or c.values.ndim == 1 else c[:, 0] for c in columns]
            columns = [joined([c or gap for c, gap in zip(own, gaps, strict=False)])]
        shown[name] = _first_column(columns[-1], name)  # type: ignore[arg-type]
    return shown


def read_known(shown: dict[str, Column], kind: str) -> tuple[dict[str, Known], NDArray[Any] | None]:
    """Each argument's ``Known``, and the classes of all, if any. ``kind`` is that of a LabelUse."""
    known, classes = [column.known() for column in shown.values()], None
    numeric = all(values.dtype.kind in "iuf" for values in known)
    if known and (not numeric or (kind != "linear" and all(map(could_be_classes, known)))):
        name = " with ".join(shown)
        classes = distinct_values([factorize(values, name)[0] for values in known], name)
        if numeric and kind != "delta" and len(classes) > MOST_CLASSES:
            classes = None
    found = {}
    for (name, column), values in zip(shown.items(), known, strict=True):
        full = np.zeros(len(column), float if classes is None else np.intp)
        full[column.present] = values if classes is None else places_among(classes, values)
        found[name] = Known(column.present, full)
    return found, classes
