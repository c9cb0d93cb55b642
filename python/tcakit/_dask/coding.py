"""Codes for domains and labels that mean the same in every chunk of a Dask fit."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import dask
import numpy as np
from numpy.typing import NDArray

from tcakit import _labels
from tcakit._columns import Codes, Floats, Mask, as_weights, domain_codes, factorize, labels_per_row
from tcakit._dask.census import distinct, domain_places, places_among, take_census
from tcakit._dask.moments import Moments, join_moments, moments_of
from tcakit._dask.table import Columns, Table
from tcakit._dask.tasks import shared
from tcakit._dataset import as_covariates
from tcakit._roles import Roles, decide_roles, offered_rows, signed_numbers


class Coded(NamedTuple):
    """What comes with one chunk's rows, as the core reads it. The bindings go by these names."""

    domains: Codes
    classes: Codes | None  # −1 on unlabelled rows; with real targets, 0 on the others
    targets: Floats | None
    weights: Floats | None
    covariates: Floats | None

    def counted(self) -> Mask:
        return np.ones(len(self.domains), bool) if self.weights is None else self.weights > 0

    def take(self, rows: NDArray[Any]) -> "Coded":
        return Coded._make(column if column is None else column[rows] for column in self)


@dataclass(frozen=True)
class Coding:
    domains: NDArray[Any]  # sorted
    numbers: Codes  # for each of them, as a fit in memory gives it to the core
    roles: Roles | None = None  # None if the fit reads no labels.
    classes: NDArray[Any] | None = None
    targets: Moments | None = None  # over all labelled rows
    covariates: Moments | None = None

    @property
    def order(self) -> NDArray[np.intp]:
        """The domains in the order of their codes."""
        return np.argsort(self.numbers)

    @property
    def label_width(self) -> int:
        if self.classes is not None:
            return len(self.classes)
        return 0 if self.targets is None else len(self.targets.mean)


class _Read(NamedTuple):
    """A chunk's columns, checked but not yet coded."""

    places: NDArray[np.intp]
    weights: Floats | None
    labelled: Mask
    labels: NDArray[Any]  # of the labelled rows
    covariates: NDArray[Any] | None


def _read(coding: Coding, rows: int, columns: Columns) -> _Read:
    places = domain_places(coding.domains, rows, columns)
    weights = as_weights(columns.sample_weight, rows)
    covariates = None if columns.covariates is None else as_covariates(columns.covariates)
    if covariates is not None and not (finite := np.isfinite(covariates).all(axis=1)).all():
        raise ValueError(f"covariates contains NaN or infinity on row {finite.argmin()}")
    if coding.roles is None:
        return _Read(places, weights, np.zeros(rows, bool), np.empty(0), covariates)
    y = labels_per_row(columns.y, rows)
    labelled = coding.roles.labelled(places, offered_rows(y, columns.labeled))
    if weights is not None:
        labelled &= weights > 0
    return _Read(places, weights, labelled, _labels.known_labels(y, labelled), covariates)


class _Summary(NamedTuple):
    labelled: int
    classes: NDArray[Any] | None  # if the labels could be classes
    targets: Moments | None  # if they are numbers
    covariates: Moments | None


def _summarise(coding: Coding, label_kernel: str | None, rows: int, columns: Columns) -> _Summary:
    read = _read(coding, rows, columns)
    covariates = None if read.covariates is None else moments_of(read.covariates, np.ones(rows))
    if not len(read.labels):
        return _Summary(0, None, None, covariates)
    as_classes = label_kernel != "linear" and _labels.could_be_classes(read.labels)
    weights = np.ones(len(read.labels)) if read.weights is None else read.weights[read.labelled]
    return _Summary(
        len(read.labels),
        factorize(read.labels, "y")[0] if as_classes else None,
        moments_of(read.labels, weights) if read.labels.dtype.kind in "biuf" else None,
        covariates,
    )


def _with_labels(coding: Coding, parts: list[_Summary], label_kernel: str) -> Coding:
    if not parts:
        raise ValueError("no row is labelled: sample_domain, labeled or sample_weight leaves none")
    found = [part.classes for part in parts if part.classes is not None]
    numbers = [part.targets for part in parts if part.targets is not None]
    classes = distinct(found, "y") if len(found) == len(parts) else None
    count, rows = None if classes is None else len(classes), sum(part.labelled for part in parts)
    if (
        _labels.resolve_label_kernel(label_kernel, len(numbers) == len(parts), count, rows)
        == "delta"
    ):
        if count == 1:
            raise ValueError("y has only one class on the labelled rows; it needs two or more")
        return replace(coding, classes=classes)
    if len({len(part.mean) for part in numbers}) > 1:
        raise ValueError("ys and yt must have the same number of columns")
    targets = join_moments(numbers)
    if not targets.variance.all():
        raise ValueError(
            f"column {targets.variance.argmin()} of y is constant on the labelled rows"
        )
    return replace(coding, targets=targets)


def read_coding(table: Table, label_kernel: str | None, *, signed: bool) -> Coding:
    """X is not read. With ``signed``, just the targets get negative numbers."""
    census = take_census(table)
    domains = census.domains
    if not census.weighted_rows.all():
        empty = domains.tolist()[census.weighted_rows.argmin()]
        raise ValueError(
            f"domain {empty!r} has no weight: sample_weight is zero on all of its rows"
        )
    if census.weighted_rows.sum() == 1:
        raise ValueError("X has 1 sample of positive weight; a fit needs 2 rows or more")
    coding = Coding(domains, domain_codes(domains, len(domains)))
    if label_kernel is not None:
        roles = decide_roles(domains, census.counts, table.columns[0].labeled is not None)
        numbers = signed_numbers(coding.numbers, roles) if signed else coding.numbers
        coding = Coding(domains, numbers, roles)
    elif table.columns[0].covariates is None:
        return coding

    parts = dask.compute(*table.map_columns(_summarise, shared(coding), label_kernel))
    if parts[0].covariates is not None:
        coding = replace(coding, covariates=join_moments([part.covariates for part in parts]))
    if label_kernel is None:
        return coding
    return _with_labels(coding, [part for part in parts if part.labelled], label_kernel)


def _encode(coding: Coding, rows: int, columns: Columns) -> Coded:
    read = _read(coding, rows, columns)
    classes = None if coding.roles is None else np.where(read.labelled, 0, -1).astype(np.int32)
    targets = covariates = None
    if coding.targets is not None:
        targets = np.zeros((rows, coding.label_width))
        known = read.labels.reshape(-1, coding.label_width).astype(np.float64)
        targets[read.labelled] = (known - coding.targets.mean) / np.sqrt(coding.targets.variance)
    elif coding.classes is not None and classes is not None and len(read.labels):
        found, places = factorize(read.labels, "y")
        classes[read.labelled] = places_among(coding.classes, found)[places]
    if coding.covariates is not None and read.covariates is not None:
        # The method ignores a common offset, but its sums would lose digits to a timestamp's.
        covariates = read.covariates - coding.covariates.mean
    domains = np.argsort(coding.order).astype(np.int32)[read.places]
    return Coded(domains, classes, targets, read.weights, covariates)


def encode(table: Table, coding: Coding) -> list[Any]:
    """A Coded for each chunk. They stay on the workers, so that labels are read only here."""
    return list(dask.persist(*table.map_columns(_encode, shared(coding))))
