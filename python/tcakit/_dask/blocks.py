"""Dask collections as delayed blocks of whole rows, and the ways in which work is put to them."""

from collections.abc import Callable
from importlib import import_module
from itertools import accumulate
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np

from tcakit import _core
from tcakit._base.types import Floats
from tcakit._bridge.runtime import runtime
from tcakit._input.beside import read_argument
from tcakit._input.columns import Column, RowError, joined
from tcakit._input.frames import is_dask, is_dask_frame
from tcakit._input.matrices import as_matrix
from tcakit._input.order import Order, computed, joined_order, order_of, refuse_reshuffled

# The parts that one task joins.
TREE_WIDTH = 4


def check_workers() -> None:
    """A worker of another release would fail on the first task, with no word of the cause."""
    client = getattr(dask.base.get_scheduler(), "__self__", None)
    if not hasattr(client, "run"):
        return
    # A lambda travels as code, so it runs whatever modules the worker's release has.
    for worker, release in client.run(lambda: import_module("tcakit").__version__).items():  # type: ignore[union-attr]
        if release != _core.version:
            raise ValueError(
                f"the worker {worker} has release {release} of tcakit, but this process has "
                f"{_core.version}; install the same release on all of them"
            )


def shared(value: Any) -> Any:
    """One copy in the graph, for many tasks to use."""
    return dask.delayed(value, traverse=False)


def task_jobs(n_jobs: int | None) -> int:
    """Dask already runs a task on each core."""
    return 1 if n_jobs is None else n_jobs


def task_runtime(n_jobs: int | None) -> _core.Runtime:
    return runtime(task_jobs(n_jobs))


def total(parts: list[Any], join: Callable[..., Any], *arguments: Any) -> Any:
    """Compute ``join(*arguments, parts)`` as a tree of such calls on neighbours.

    The tree is fixed, so a part that is computed again changes no digit.
    """
    while len(parts) > 1:
        parts = [
            dask.delayed(join)(*arguments, parts[first : first + TREE_WIDTH])
            for first in range(0, len(parts), TREE_WIDTH)
        ]
    return parts[0].compute()


def on_chunk(first_row: int, function: Callable[..., Any], *arguments: Any) -> Any:
    """A delayed call whose errors say where the chunk is, as they count rows from its start."""
    return dask.delayed(_located)(first_row, function, *arguments)


def _located(first_row: int, function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except RowError as error:
        if first_row:
            error.args = (f"{error} (counting from row {first_row}, where its chunk starts)",)
        raise


# A matrix in memory that joins a Dask fit goes to the workers in blocks of so many values.
VALUES_PER_BLOCK = 2**22
# So many rows of a partition are compared from one reading to the next.
PROBED_ROWS = 16
# A partition that is computed again may round otherwise, in single precision too.
PROBE_TOLERANCE = 1e-4


class Blocks(NamedTuple):
    blocks: list[Any]
    sizes: list[int]
    order: Order


def is_splittable(values: Any) -> bool:
    return isinstance(values, da.Array) or is_dask_frame(values)


def split(values: Any) -> tuple[list[Any], list[int] | None]:
    """The blocks, and their numbers of rows if Dask knows them. Nothing is computed."""
    if is_dask_frame(values):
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


def _measure(block: Any, name: str) -> tuple[Order, Floats | None]:
    return order_of(block), _probe(as_matrix(block, name)) if block.shape[0] else None


def _read_again(block: Any, name: str, rows: int, probe: Floats) -> Any:
    X = as_matrix(block, name)
    if X.shape[0] != rows or not np.allclose(_probe(X), probe, PROBE_TOLERANCE, 0, equal_nan=True):
        raise ValueError(
            f"{name} gave other rows when it was read again, as a shuffled, merged or sampled "
            "frame may, so they cannot be matched with their labels; persist() the frame, or "
            "write it to Parquet, and take X and its labels from that"
        )
    return X


def matrix_blocks(given: Any, name: str) -> Blocks:
    """Blocks that the core can read, none of them empty. Unknown sizes cost a reading of X."""
    if not is_dask(given):
        X = as_matrix(given, name)
        step = max(VALUES_PER_BLOCK // X.shape[1], 1)
        pieces = [X[first : first + step] for first in range(0, X.shape[0], step)]
        return Blocks(list(map(shared, pieces)), [p.shape[0] for p in pieces], order_of(given))
    refuse_reshuffled(given, name)
    parts, sizes = split(given)
    if sizes is None:
        orders, probes = zip(
            *dask.compute(*(dask.delayed(_measure)(p, name) for p in parts)), strict=True
        )
        sizes, order = [own.rows for own in orders], joined_order(orders)
        read = dask.delayed(_read_again)
        parts = [read(part, name, *seen) for part, *seen in zip(parts, sizes, probes, strict=True)]
    else:
        parts, order = [dask.delayed(as_matrix)(part, name) for part in parts], order_of(given)
    if not any(sizes):
        raise ValueError(f"{name} has 0 samples; it needs at least one row")
    filled = np.flatnonzero(sizes)
    return Blocks([parts[i] for i in filled], [sizes[i] for i in filled], order)


def counted(values: Any) -> Blocks:
    """The blocks as they are, with their sizes. Those that Dask does not know are computed."""
    parts, sizes = split(values)
    if sizes is not None:
        return Blocks(parts, sizes, order_of(values))
    orders = dask.compute(*map(dask.delayed(order_of), parts))
    return Blocks(parts, [own.rows for own in orders], joined_order(orders))


def _piece(block: Any, name: str, outputs: list[Any], first: int, end: int) -> Column:
    return read_argument(block, block.shape[0], name, outputs)[first:end]


def cut_like(values: Any, sizes: list[int], name: str, outputs: list[Any]) -> Blocks:
    """An argument as Columns of these sizes, matched by position."""
    ranges = [(first, first + size) for first, size in zip(starts(sizes), sizes, strict=True)]
    if not is_splittable(values):
        values = computed(values, name)
        column = read_argument(values, sum(sizes), name, outputs)
        return Blocks([shared(column[first:end]) for first, end in ranges], sizes, order_of(values))

    refuse_reshuffled(values, name)
    parts, own, order = counted(values)
    if values.ndim not in (1, 2) or sum(own) != sum(sizes):
        shape = (sum(own), *values.shape[1:])
        raise ValueError(f"{name} has shape {shape}, but X has {sum(sizes)} rows")
    tops, bottoms = starts(own), np.cumsum(own)
    blocks = []
    for first, end in ranges:
        touched = range(np.searchsorted(bottoms, first, "right"), np.searchsorted(tops, end))
        pieces = [
            dask.delayed(_piece)(parts[i], name, outputs, max(first - tops[i], 0), end - tops[i])
            for i in touched
            if own[i]
        ]
        blocks.append(dask.delayed(joined)(pieces) if end > first else None)
    return Blocks(blocks, sizes, order)
