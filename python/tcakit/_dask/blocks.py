"""Dask arrays, data frames and series as delayed blocks of whole rows."""

from itertools import accumulate
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from tcakit._columns import Floats, labels_per_row, per_row
from tcakit._input import as_matrix, is_dask

# A matrix in memory that joins a Dask fit goes to the workers in blocks of so many values.
VALUES_PER_BLOCK = 2**22
# So many rows of a partition are compared from one reading to the next.
PROBED_ROWS = 16
# A partition that is computed again may round otherwise, in single precision too.
PROBE_TOLERANCE = 1e-4


def is_frame(values: Any) -> bool:
    """Whether it is a Dask data frame or series."""
    return is_dask(values) and hasattr(values, "to_dask_array")


def is_splittable(values: Any) -> bool:
    return isinstance(values, da.Array) or is_frame(values)


def split(values: Any) -> tuple[list[Any], list[int] | None]:
    """The blocks, and their numbers of rows if Dask knows them. Nothing is computed."""
    if is_frame(values):
        # Simplifying reads only the columns in use. A full optimisation would also join small
        # partitions, and differently for each choice of columns.
        return list(values.simplify().to_delayed(optimize_graph=False)), None
    whole_rows = values.rechunk(dict.fromkeys(range(1, values.ndim), -1))
    sizes = whole_rows.chunks[0]
    return list(whole_rows.to_delayed().ravel()), None if np.isnan(sizes).any() else list(sizes)


def starts(sizes: list[int]) -> list[int]:
    return [0, *accumulate(sizes[:-1])]


def _probe(X: Any) -> Floats:
    """A number for each of a few rows, by which another order of the rows would show."""
    rows = np.linspace(0, X.shape[0] - 1, PROBED_ROWS).astype(int)
    return np.asarray(abs(X[rows]).sum(axis=1, dtype=np.float64)).ravel()


def _measure(block: Any, name: str) -> tuple[int, Floats | None]:
    return block.shape[0], _probe(as_matrix(block, name)) if block.shape[0] else None


def _read_again(block: Any, name: str, rows: int, probe: Floats) -> Any:
    X = as_matrix(block, name)
    if X.shape[0] != rows or not np.allclose(_probe(X), probe, PROBE_TOLERANCE, 0, equal_nan=True):
        raise ValueError(
            f"{name} gave other rows when it was read again, as a shuffled, merged or sampled "
            "frame may, so they cannot be matched with their labels; persist() the frame, or "
            "write it to Parquet, and take X and its labels from that"
        )
    return X


def matrix_blocks(X: Any, name: str) -> tuple[list[Any], list[int]]:
    """Blocks that the core can read, and their sizes. None is empty.

    X is read once if Dask does not know the sizes.
    """
    if not is_dask(X):
        X = as_matrix(X, name)
        step = max(VALUES_PER_BLOCK // X.shape[1], 1)
        pieces = [X[first : first + step] for first in range(0, X.shape[0], step)]
        return [dask.delayed(piece) for piece in pieces], [piece.shape[0] for piece in pieces]
    parts, sizes = split(X)
    if sizes is None:
        found = dask.compute(*(dask.delayed(_measure)(part, name) for part in parts))
        sizes = [rows for rows, _ in found]
        read = dask.delayed(_read_again)
        parts = [read(part, name, *seen) for part, seen in zip(parts, found, strict=True)]
    else:
        parts = [dask.delayed(as_matrix)(part, name) for part in parts]
    if not any(sizes):
        raise ValueError(f"{name} has 0 samples; it needs at least one row")
    filled = np.flatnonzero(sizes)
    return [parts[i] for i in filled], [sizes[i] for i in filled]


def _as_column(values: Any, rows: int, name: str) -> NDArray[Any]:
    may_be_wide = name in ("y", "ys", "yt", "covariates")
    return (labels_per_row if may_be_wide else per_row)(values, rows, name)


def _piece(block: Any, name: str, first: int, end: int) -> NDArray[Any]:
    return _as_column(block, len(block), name)[first:end]


def _joined(pieces: list[NDArray[Any]]) -> NDArray[Any]:
    if not pieces:
        return np.empty(0)
    masked = any(map(np.ma.isMaskedArray, pieces))
    return np.ma.concatenate(pieces) if masked else np.concatenate(pieces)


def cut_like(values: Any, sizes: list[int], name: str) -> list[Any]:
    """A column in blocks of these sizes, matched by position. None or one value stands for all."""
    if values is None or np.isscalar(values):
        return [values] * len(sizes)
    ranges = [(first, first + size) for first, size in zip(starts(sizes), sizes, strict=True)]
    if not is_splittable(values):
        values = _as_column(values, sum(sizes), name)
        return [dask.delayed(values[first:end]) for first, end in ranges]

    parts, own = split(values)
    own = own or list(dask.compute(*map(dask.delayed(len), parts)))
    if values.ndim not in (1, 2) or sum(own) != sum(sizes):
        shape = (sum(own), *values.shape[1:])
        raise ValueError(f"{name} has shape {shape}, but X has {sum(sizes)} rows")
    tops, bottoms = starts(own), np.cumsum(own)
    blocks = []
    for first, end in ranges:
        touched = range(np.searchsorted(bottoms, first, "right"), np.searchsorted(tops, end))
        pieces = [
            dask.delayed(_piece)(parts[i], name, max(first - tops[i], 0), end - tops[i])
            for i in touched
            if own[i]
        ]
        blocks.append(dask.delayed(_joined)(pieces))
    return blocks
