"""The arguments of ``adapt`` as those of ``fit``: one or more sources above a target."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tcakit._columns import Codes, Mask, is_masked, is_missing, labels_per_row, narrowed
from tcakit._frames import refuse_dask, stack_frames
from tcakit._input import row_count, stack_matrices


@dataclass(frozen=True)
class Stacked:
    """The sources are the domains 1, 2 and so on, and the target is −1."""

    X: Any
    domains: Codes
    y: NDArray[Any] | None  # Unlabelled rows hold a placeholder.
    labeled: Mask | None
    parts: list[Any]  # The matrices as they were given, with the target last.
    is_list: bool  # Whether the sources came as a list.

    def split(self, rows: Any) -> tuple[Any, Any]:
        """An array with a row for each of X's, as the sources' rows and the target's."""
        return self.paired(np.split(rows, np.flatnonzero(np.diff(self.domains)) + 1))

    def paired(self, parts: list[Any]) -> tuple[Any, Any]:
        return parts[:-1] if self.is_list else parts[0], parts[-1]


def _holds_matrices(Xs: Any) -> bool:
    """A list of rows is one matrix, and a list of matrices is several."""
    if not isinstance(Xs, list | tuple) or not Xs:
        return False
    return len(Xs[0].shape if hasattr(Xs[0], "shape") else np.shape(Xs[0])) == 2


def _like(labels: NDArray[Any], model: NDArray[Any]) -> NDArray[Any]:
    """NaN on a target's unlabelled rows turns whole numbers into floats. This turns them back."""
    if labels.dtype.kind == "f" and model.dtype.kind in "biu" and np.isfinite(labels).all():
        whole = labels.astype(model.dtype)
        return whole if np.array_equal(whole, labels) else labels
    return labels


def _stack_labels(
    ys: list[Any], yt: Any, sizes: list[int]
) -> tuple[NDArray[Any] | None, Mask | None]:
    known: list[NDArray[Any]] = []
    masks = []
    for position, (y, rows) in enumerate(zip([*ys, yt], sizes, strict=True)):
        is_target = position == len(ys)
        if y is None:
            masks.append(np.zeros(rows, bool))
            continue
        y = labels_per_row(y, rows, "yt" if is_target else "ys")
        values = np.ma.getdata(y)
        masks.append(~is_masked(y) & ~is_missing(values) if is_target else ~is_masked(y))
        if masks[-1].any():
            labels = narrowed(values[masks[-1]])
            known.append(_like(labels, known[0]) if known else labels)
    labelled = np.concatenate(masks)
    if not known:
        if all(y is None for y in [*ys, yt]):
            return None, None
        return np.zeros(len(labelled), int), labelled
    if len({labels.shape[1:] for labels in known}) > 1:
        raise ValueError("ys and yt must have the same number of columns")
    # NumPy would join numbers and text by turning the numbers into text.
    mixed = len({labels.dtype.kind in "biuf" for labels in known}) > 1
    return with_placeholders(
        np.concatenate(known, dtype=object if mixed else None), labelled
    ), labelled


def _shape(values: Any) -> tuple[int, ...]:
    """The shape of an array, frame or series; () for anything else."""
    return tuple(getattr(values, "shape", ()))


def _refuse_common_mistakes(Xs: Any, Xt: Any, ys: Any, yt: Any) -> None:
    """Name the slips that the later checks would report only as a wrong shape or type."""
    source, target, labels = _shape(Xs), _shape(Xt), _shape(ys)
    if isinstance(Xs, Mapping) and not source:  # SciPy's DOK matrix is a mapping too.
        raise ValueError("Xs is a mapping; give a data frame, or for several sources a list")
    if isinstance(ys, str):
        raise ValueError(f"ys={ys!r} must be the labels themselves, such as Xs.pop({ys!r})")
    if len(source) == 2 and target[:1] == source[:1] and target[1:] != source[1:] == labels[1:]:
        raise ValueError("Xt is shaped like labels and ys like rows; the order is Xs, Xt, ys")
    if target and _shape(yt) and _shape(yt)[0] < target[0]:
        raise ValueError(
            f"yt has shape {_shape(yt)}, but Xt has {target[0]} rows; give an entry for each, "
            "with NaN or None where the label is not known"
        )


def stack(Xs: Any, Xt: Any, ys: Any = None, yt: Any = None, *, as_frames: bool = False) -> Stacked:
    """With ``as_frames``, frames stay frames, for pipeline steps that use their names."""
    refuse_dask(Xs, "Xs")
    refuse_dask(Xt, "Xt")
    _refuse_common_mistakes(Xs, Xt, ys, yt)
    is_list = _holds_matrices(Xs)
    parts = [*Xs, Xt] if is_list else [Xs, Xt]
    names = [f"Xs[{i}]" for i in range(len(Xs))] + ["Xt"] if is_list else ["Xs", "Xt"]
    X = stack_frames(parts, names) if as_frames else None
    if X is None:
        X = stack_matrices(parts, names)
    sizes = list(map(row_count, parts, names))
    domains = np.repeat(np.array([*range(1, len(parts)), -1], np.int32), sizes)

    if is_list and ys is not None and (not isinstance(ys, list | tuple) or len(ys) != len(Xs)):
        raise ValueError(f"Xs is a list of {len(Xs)} sources, so ys must be a list of as many")
    each = list(ys) if is_list and ys is not None else [ys] * (len(parts) - 1)
    return Stacked(X, domains, *_stack_labels(each, yt, sizes), parts, is_list)


def with_placeholders(known: NDArray[Any], labelled: Mask) -> NDArray[Any]:
    """A label for every row, which on unlabelled rows is a copy of the first known one."""
    return known[np.where(labelled, np.cumsum(labelled) - 1, 0)]
