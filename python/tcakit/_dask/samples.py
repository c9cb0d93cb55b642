"""Samples of a Dask fit's rows: the very rows that a fit in memory would draw."""

from collections.abc import Callable
from typing import Any, NamedTuple

import dask
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tcakit._dask.coding import Coded
from tcakit._dask.table import Table


class Draw(NamedTuple):
    """How to draw one sample from the rows of positive weight."""

    n_groups: int
    group_of: Callable[[Coded], NDArray[Any]]  # for each row
    # From the groups' sizes to each drawn row's group, and its position within that.
    choose: Callable[[list[int]], list[tuple[int, int]]]


class Sample(NamedTuple):
    """The rows are in the table's order."""

    X: Any
    groups: NDArray[np.intp]
    weights: NDArray[np.float64] | None


def _group_sizes(group_of: Callable[[Coded], NDArray[Any]], count: int, coded: Coded) -> Any:
    return np.bincount(group_of(coded)[coded.counted()], minlength=count)


def _take(
    group_of: Callable[[Coded], NDArray[Any]], ranks: NDArray[np.intp], X: Any, coded: Coded
) -> Sample:
    """``ranks`` are places among the chunk's counted rows, once those are sorted by group."""
    groups, counted = group_of(coded), np.flatnonzero(coded.counted())
    rows = np.sort(counted[np.argsort(groups[counted], kind="stable")[ranks]])
    return Sample(X[rows], groups[rows], coded.take(rows).weights)


def _requests(draw: Draw, table: Table, coded: list[Any]) -> list[Any]:
    count = dask.delayed(_group_sizes)
    sizes = np.array(dask.compute(*(count(draw.group_of, draw.n_groups, told) for told in coded)))
    groups, positions = np.array(draw.choose(sizes.sum(axis=0).tolist()), np.intp).T
    requests = []
    for X, told, own, before in zip(
        table.X, coded, sizes, sizes.cumsum(axis=0) - sizes, strict=True
    ):
        within = positions - before[groups]
        here = (within >= 0) & (within < own[groups])
        if here.any():
            ranks = (own.cumsum() - own)[groups[here]] + within[here]
            requests.append(dask.delayed(_take)(draw.group_of, ranks, X, told))
    return requests


def _stacked(parts: list[Sample]) -> Sample:
    blocks, groups, weights = zip(*parts, strict=True)
    if any(map(sparse.issparse, blocks)):
        X = sparse.vstack(list(map(sparse.csr_array, blocks)), format="csr")
    else:
        X = np.concatenate(blocks)
    return Sample(
        X, np.concatenate(groups), None if weights[0] is None else np.concatenate(weights)
    )


def gather(table: Table, coded: list[Any], draws: dict[str, Draw]) -> dict[str, Sample]:
    """All the samples, from one reading of X."""
    (parts,) = dask.compute({name: _requests(draw, table, coded) for name, draw in draws.items()})
    return {name: _stacked(taken) for name, taken in parts.items()}
