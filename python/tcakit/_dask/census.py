"""The domains of a Dask fit, and the counts that decide their roles."""

from dataclasses import dataclass
from typing import Any

import dask
import numpy as np
from numpy.typing import NDArray

from tcakit._columns import (
    Floats,
    as_weights,
    domains_of,
    factorize,
    labels_per_row,
    require_some_weight,
)
from tcakit._dask.table import Columns, Table
from tcakit._roles import count_rows, offered_rows


@dataclass(frozen=True)
class Census:
    domains: NDArray[Any]  # sorted
    counts: Floats  # as count_rows gives them
    weighted_rows: NDArray[Any]  # for each domain, its rows of positive weight


def distinct(found: list[NDArray[Any]], name: str) -> NDArray[Any]:
    """The sorted values that occur in any of the chunks."""
    # NumPy would join numbers and text by turning the numbers into text.
    mixed = len({values.dtype.kind in "biuf" for values in found}) > 1
    joined = factorize(np.concatenate(found, dtype=object if mixed else None), name)[0]
    # NaN turns whole numbers into floats, but only in the chunks that hold any.
    for whole in (values.dtype for values in found if values.dtype.kind in "biu"):
        if joined.dtype.kind == "f" and np.array_equal(joined.astype(whole), joined):
            return joined.astype(whole)
    return joined


def places_among(known: NDArray[Any], values: NDArray[Any]) -> NDArray[np.intp]:
    places = np.searchsorted(known, values).clip(max=len(known) - 1)
    if (known[places] != values).any():
        raise ValueError("the domains or the labels changed from one reading to the next")
    return places


def domain_places(known: NDArray[Any], rows: int, columns: Columns) -> NDArray[np.intp]:
    """For each of a chunk's rows, its domain's place among the known ones."""
    found, places = domains_of(columns.sample_domain, rows)
    return places_among(known, found)[places]


def _count(rows: int, columns: Columns) -> Census:
    domains, places = domains_of(columns.sample_domain, rows)
    y = np.zeros(rows) if columns.y is None else labels_per_row(columns.y, rows)
    weights = as_weights(columns.sample_weight, rows)
    weighted = np.bincount(places, np.ones(rows) if weights is None else weights > 0)
    return Census(domains, count_rows(places, y, offered_rows(y, columns.labeled)), weighted)


def take_census(table: Table) -> Census:
    parts = dask.compute(*table.map_columns(_count))
    domains = distinct([part.domains for part in parts], "sample_domain")
    counts, weighted = np.zeros((len(domains), parts[0].counts.shape[1])), np.zeros(len(domains))
    for part in parts:
        places = places_among(domains, part.domains)
        counts[places] += part.counts
        weighted[places] += part.weighted_rows
    require_some_weight(weighted)
    return Census(domains, counts, weighted)
