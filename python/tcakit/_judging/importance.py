"""How much one column says about the source's labels."""

from typing import Any

import numpy as np
from scipy import sparse

from tcakit._base.types import Floats, Rows
from tcakit._input.arguments import Arguments
from tcakit._input.columns import factorize, is_numeric, joined
from tcakit._input.dataset import read_label_columns
from tcakit._input.labels import FEW_CLASSES, are_many, check_known, could_be_classes

# A number is cut into so many ranges.
RANGES = 10


def _ranges(cells: Floats, is_category: bool) -> Rows:
    """Each cell's range, numbered from 0. The missing ones are one."""
    edges = np.unique(cells)
    if not is_category and len(edges) > RANGES:
        known = np.sort(cells[~np.isnan(cells)])
        edges = np.r_[known[np.arange(RANGES) * len(known) // RANGES], np.nan]
    return np.unique(np.searchsorted(edges, cells, "right"), return_inverse=True)[1]


class _Responses:
    """The labels as a sparse matrix: an indicator for each class, or z-scores."""

    def __init__(self, values: Any) -> None:
        self.values, self.count = sparse.csr_array(values), values.shape[0]
        self.mean = self.values.sum(axis=0) / self.count
        self.squares = self.values.power(2).sum() - self.count * self.mean @ self.mean

    def explained(self, rows: Rows, ranges: Rows) -> float:
        """Kelley's ε²: the share of the variance between the ranges, less what chance gives."""
        sizes = np.bincount(ranges)
        members = sparse.csr_array((np.ones(len(rows)), (ranges, np.arange(len(rows)))))
        sums = (members @ self.values[rows]).toarray() - np.outer(sizes, self.mean)
        if len(rows) < self.count:  # The other rows hold 0, which is a range of its own.
            sizes, sums = np.r_[sizes, self.count - len(rows)], np.vstack([sums, -sums.sum(axis=0)])
        if len(sizes) == self.count or not self.squares > 1e-9:
            return 0.0
        left = 1 - (sums**2).sum(axis=1) @ (1 / sizes) / self.squares
        return max(1 - left * (self.count - 1) / (self.count - len(sizes)), 0.0)


class Importance:
    """Many whole numbers may be classes or values, and are read in the way that explains more."""

    def __init__(self, arguments: Arguments) -> None:
        columns, in_target = read_label_columns(arguments)
        sources = columns[:-1]
        if any(column is None for column in sources):
            raise ValueError(
                "ys must hold labels for each source, with None or NaN for a missing one"
            )
        labels = joined([column for column in sources if column is not None])
        # Each row's place among the labelled ones, or −1.
        self.places = np.full(len(in_target), -1)
        self.places[np.flatnonzero(labels.whole)] = np.arange(count := labels.whole.sum())
        if count < 2:
            raise ValueError(f"ys has {count} labels; a column's importance needs 2 or more")
        known = labels[labels.whole].without_missing("ys")
        check_known(known)
        self.readings, classes = [], count
        if could_be_classes(known):
            codes = factorize(known, "ys")[1]
            classes = codes.max() + 1
            if not (is_numeric(known) and are_many(classes, count)):
                indicators = sparse.csr_array((np.ones(count), (np.arange(count), codes)))
                self.readings.append(_Responses(indicators))
        if not self.readings or (is_numeric(known) and classes > FEW_CLASSES):
            values = known.astype(float).reshape(count, -1)
            spreads = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), np.inf)
            self.readings.append(_Responses((values - values.mean(axis=0)) / spreads))

    def of(self, rows: Rows, cells: Floats, is_category: bool) -> float:
        """For a column that holds these cells on these rows, and 0 on the others."""
        places = self.places[rows]
        if not (is_labelled := places >= 0).any():
            return 0.0
        ranges = _ranges(cells[is_labelled], is_category)
        return max(reading.explained(places[is_labelled], ranges) for reading in self.readings)
