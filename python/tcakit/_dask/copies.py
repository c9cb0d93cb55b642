"""Equal rows in any chunks become one, with the sum of their weights, as they do in memory.

Only a hash and a weight for each row travel, and only between workers. Equal hashes meet in one
bucket, where the first takes the weight of the others.
"""

from typing import Any, NamedTuple

import dask
import numpy as np
from numpy.typing import NDArray

from tcakit import _core
from tcakit._columns import Floats
from tcakit._dask.blocks import starts
from tcakit._dask.coding import Coded, Coding
from tcakit._dask.table import Table
from tcakit._dask.tasks import on_chunk, task_runtime

Hashes = NDArray[np.uint64]

# A bucket should sort quickly and in little memory, but each costs two tasks for every chunk.
ROWS_PER_BUCKET = 2**19
MOST_BUCKETS = 64


class _Distinct(NamedTuple):
    """A chunk's distinct rows of positive weight, in the order of their hashes."""

    hashes: Hashes
    rows: NDArray[np.intp]
    weights: Floats


def _merge(hashes: Hashes, weights: Floats) -> _Distinct:
    distinct, firsts, places = np.unique(hashes, return_index=True, return_inverse=True)
    return _Distinct(distinct, firsts, np.bincount(places, weights).astype(np.float64))


def _distinct_rows(
    domains: int, labels: int, n_jobs: int | None, X: Any, coded: Coded
) -> _Distinct:
    hashes = _core.fingerprints(X, coded, domains, labels, task_runtime(n_jobs))
    counted = np.flatnonzero(coded.counted())
    weights = np.ones(len(counted)) if coded.weights is None else coded.weights[counted]
    merged = _merge(hashes[counted], weights)
    return merged._replace(rows=counted[merged.rows])


def _share(chunk: _Distinct, bucket: int, buckets: int) -> tuple[Hashes, Floats]:
    """The buckets cut the range of the hashes into equal parts."""
    lowest = np.array([k * 2**64 // buckets for k in range(buckets)], np.uint64)
    edges = [*np.searchsorted(chunk.hashes, lowest), len(chunk.hashes)]
    own = slice(edges[bucket], edges[bucket + 1])
    return chunk.hashes[own], chunk.weights[own]


def _weigh_bucket(shares: list[tuple[Hashes, Floats]]) -> list[Floats]:
    hashes, weights = zip(*shares, strict=True)
    merged = _merge(np.concatenate(hashes), np.concatenate(weights))
    totals = np.zeros(sum(map(len, hashes)))
    totals[merged.rows] = merged.weights
    return np.split(totals, starts(list(map(len, hashes)))[1:])


def _reweigh(coded: Coded, chunk: _Distinct, totals: list[Floats]) -> Coded:
    weights = np.zeros(len(coded.domains))
    weights[chunk.rows] = np.concatenate(totals)
    return coded._replace(weights=weights)


def merge_copies(table: Table, coded: list[Any], coding: Coding, n_jobs: int | None) -> list[Any]:
    """``coded`` with the new weights, kept on the workers."""
    sizes = len(coding.domains), coding.label_width
    chunks = [
        on_chunk(first, _distinct_rows, *sizes, n_jobs, X, told)
        for first, X, told in zip(starts(table.sizes), table.X, coded, strict=True)
    ]
    count = min(sum(table.sizes) // ROWS_PER_BUCKET + 1, len(chunks), MOST_BUCKETS)
    buckets = [
        dask.delayed(_weigh_bucket)([dask.delayed(_share)(chunk, k, count) for chunk in chunks])
        for k in range(count)
    ]
    reweighed = [
        dask.delayed(_reweigh)(told, chunk, [bucket[place] for bucket in buckets])
        for place, (told, chunk) in enumerate(zip(coded, chunks, strict=True))
    ]
    return list(dask.persist(*reweighed))
