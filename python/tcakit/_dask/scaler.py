"""Each domain's means and variances on Dask."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from tcakit._columns import as_weights
from tcakit._dask.blocks import starts
from tcakit._dask.census import domain_places
from tcakit._dask.moments import Moments, join_moments
from tcakit._dask.table import Columns, Table
from tcakit._dask.tasks import on_chunk, total

# The moments by the domain's place, and whether the rows were sparse.
_Found = tuple[dict[int, Moments], bool]


def _chunk_moments(domains: NDArray[Any], X: Any, columns: Columns) -> _Found:
    places = domain_places(domains, X.shape[0], columns)
    weights = as_weights(columns.sample_weight, X.shape[0])
    counted = np.ones(len(places), bool) if weights is None else weights > 0
    found = {}
    for place in np.unique(places[counted]).tolist():
        rows = counted & (places == place)
        with np.errstate(invalid="ignore", divide="ignore"):  # A chunk's column may be all NaN.
            scaler = StandardScaler(with_mean=False).fit(
                X[rows], sample_weight=None if weights is None else weights[rows]
            )
        seen = np.full(X.shape[1], scaler.n_samples_seen_, np.float64)
        found[place] = Moments(seen, *np.where(seen > 0, [scaler.mean_, scaler.var_], 0))
    return found, sparse.issparse(X)


def _join(parts: list[_Found]) -> _Found:
    found, is_sparse = zip(*parts, strict=True)
    joined = {
        place: join_moments([part[place] for part in found if place in part])
        for place in set().union(*found)
    }
    return joined, any(is_sparse)


def domain_moments(table: Table, domains: NDArray[Any]) -> tuple[list[Moments], bool]:
    """Those of each sorted domain that has weight, ignoring NaN, and whether any row is sparse."""
    chunks = zip(starts(table.sizes), table.X, table.columns, strict=True)
    joined, is_sparse = total(
        [on_chunk(first, _chunk_moments, domains, *c) for first, *c in chunks], _join
    )
    return [joined[place] for place in sorted(joined)], is_sparse
