"""The ways in which work is put to Dask."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import dask

from tcakit import _core
from tcakit._bridge.runtime import runtime
from tcakit._input.columns import RowError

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
