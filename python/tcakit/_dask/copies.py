"""Equal rows in any chunks become one, with the sum of their weights, as they do in memory.

Only a hash and a weight for each row travel, and only between workers. Equal hashes meet in one
bucket, where the first takes the weight of the others.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import dask
import numpy as np
from numpy.typing import NDArray

from tcakit import _core
from tcakit._base.types import Floats, Rows
from tcakit._dask.blocks import starts, task_runtime
from tcakit._dask.table import ChunkedTable
from tcakit._input.coding import Coded

Hashes = NDArray[np.uint64]

# A bucket should sort quickly and in little memory, but each costs two tasks for every chunk.
ROWS_PER_BUCKET = 2**19
MOST_BUCKETS = 64


class _Distinct(NamedTuple):
    """A chunk's distinct rows of positive weight, in the order of their hashes."""

    hashes: Hashes
    rows: Rows
    weights: Floats


def _distinct_rows(
    domains: int, labels: int, n_jobs: int | None, X: Any, coded: Coded
) -> _Distinct:
    hashes = _core.fingerprints(coded.inputs(X), domains, labels, task_runtime(n_jobs))
    given = np.ones(len(hashes)) if coded.weights is None else coded.weights
    weights = _core.merge_copies(hashes, given)
    rows = np.flatnonzero(weights)
    rows = rows[np.argsort(hashes[rows])]
    return _Distinct(hashes[rows], rows, weights[rows])


def _share(chunk: _Distinct, bucket: int, buckets: int) -> tuple[Hashes, Floats]:
    """The buckets cut the range of the hashes into equal parts."""
    lowest = np.array([k * 2**64 // buckets for k in range(buckets)], np.uint64)
    edges = [*np.searchsorted(chunk.hashes, lowest), len(chunk.hashes)]
    own = slice(edges[bucket], edges[bucket + 1])
    return chunk.hashes[own], chunk.weights[own]


def _weigh_bucket(shares: list[tuple[Hashes, Floats]]) -> list[Floats]:
    hashes, weights = zip(*shares, strict=True)
    totals = _core.merge_copies(np.concatenate(hashes), np.concatenate(weights))
    return np.split(totals, starts(list(map(len, hashes)))[1:])


def _reweigh(coded: Coded, chunk: _Distinct, totals: list[Floats]) -> Coded:
    weights = np.zeros(len(coded.domains))
    weights[chunk.rows] = np.concatenate(totals)
    return coded._replace(weights=weights)


def without_copies(table: ChunkedTable, n_jobs: int | None) -> ChunkedTable:
    sizes = len(table.coding.domains), table.coding.label_width
    pairs = zip(table.X, table.coded, strict=True)
    chunks = [dask.delayed(_distinct_rows)(*sizes, n_jobs, X, coded) for X, coded in pairs]
    count = min(sum(table.sizes) // ROWS_PER_BUCKET + 1, len(chunks), MOST_BUCKETS)
    buckets = [
        dask.delayed(_weigh_bucket)([dask.delayed(_share)(chunk, k, count) for chunk in chunks])
        for k in range(count)
    ]
    reweighed = [
        dask.delayed(_reweigh)(told, chunk, [bucket[place] for bucket in buckets])
        for place, (told, chunk) in enumerate(zip(table.coded, chunks, strict=True))
    ]
    return replace(table, coded=list(dask.persist(*reweighed)))
