"""Codes for domains and labels that mean the same in every chunk of a Dask fit."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from tcakit import _labels
from tcakit._columns import (
    Codes,
    Floats,
    Mask,
    as_weights,
    factorize,
    factorize_domains,
    labels_per_row,
    narrowed,
    per_row,
    require_some_weight,
)
from tcakit._roles import Roles, count_rows, decide_roles, offered_rows


class Columns(NamedTuple):
    """What comes with one chunk's rows. Each entry is an array, a delayed one, or None."""

    sample_domain: Any
    y: Any
    labeled: Any
    sample_weight: Any
    covariates: Any


def blocks_of(values: Any, sizes: tuple[int, ...], name: str) -> list[Any]:
    """A column in the same chunks of rows as X."""
    if values is None:
        return [None] * len(sizes)
    if hasattr(values, "to_dask_array"):
        values = values.to_dask_array(lengths=True)
    if not isinstance(values, da.Array):
        values = (labels_per_row if name in ("y", "covariates") else per_row)(
            values, sum(sizes), name
        )
        values = da.from_array(values, chunks=(sizes, *values.shape[1:]))
    if values.ndim not in (1, 2) or values.shape[0] != sum(sizes):
        raise ValueError(f"{name} has shape {values.shape}, but X has {sum(sizes)} rows")
    return list(values.rechunk((sizes, *values.shape[1:])).to_delayed().ravel())


def _domain_values(block: Any, rows: int) -> NDArray[Any]:
    return np.zeros(rows, int) if block is None else per_row(block, rows, "sample_domain")


@dataclass(frozen=True)
class Coding:
    domains: NDArray[Any]
    roles: Roles | None = None  # None if the fit reads no labels.
    classes: NDArray[Any] | None = None
    # Of real targets, over all labelled rows.
    mean: Floats | None = None
    deviation: Floats | None = None

    @property
    def label_width(self) -> int:
        return next((len(held) for held in (self.classes, self.mean) if held is not None), 0)

    def domain_codes(self, block: Any, rows: int) -> Codes:
        values = narrowed(_domain_values(block, rows))
        return np.searchsorted(self.domains, values).astype(np.int32)

    def known(self, domains: Codes, y: Any, labeled: Any) -> tuple[Mask, NDArray[Any]]:
        """A chunk's labelled rows, and their labels."""
        if self.roles is None:
            return np.zeros(len(domains), bool), np.empty(0)
        y = labels_per_row(y, len(domains))
        mask = self.roles.labelled(domains, offered_rows(y, labeled))
        return mask, _labels.known_labels(y, mask)

    def encode(
        self, rows: int, block: Any, y: Any, labeled: Any
    ) -> tuple[Codes, Codes | None, Floats | None]:
        """A chunk's domains, classes and targets."""
        domains, classes, targets = self.domain_codes(block, rows), None, None
        mask, known = self.known(domains, y, labeled)
        if self.classes is not None:
            classes = np.full(rows, -1, np.int32)
            classes[mask] = np.searchsorted(self.classes, known)
        elif self.mean is not None:
            targets = np.zeros((rows, self.label_width))
            targets[mask] = (known.reshape(-1, self.label_width) - self.mean) / self.deviation
        return domains, classes, targets


@dataclass(frozen=True)
class _LabelSummary:
    count: int
    weight: float
    classes: NDArray[Any] | None  # if they could be classes
    mean: Floats | None  # if they are numbers
    variance: Floats | None


def _count(rows: int, columns: Columns) -> tuple[NDArray[Any], Floats]:
    """A chunk's domains, and the counts in each that decide the roles."""
    domains, places = factorize_domains(_domain_values(columns.sample_domain, rows))
    y = np.zeros(rows) if columns.y is None else labels_per_row(columns.y, rows)
    return domains, count_rows(places, y, offered_rows(y, columns.labeled))


def _summarise(
    coding: Coding, label_kernel: str, rows: int, columns: Columns
) -> _LabelSummary | None:
    domains = coding.domain_codes(columns.sample_domain, rows)
    mask, known = coding.known(domains, columns.y, columns.labeled)
    if not len(known):
        return None
    as_classes = label_kernel != "linear" and _labels.could_be_classes(known)
    classes = factorize(known, "y")[0] if as_classes else None
    weights = np.ones(len(known)) if columns.sample_weight is None else columns.sample_weight[mask]
    if known.dtype.kind not in "biuf":
        return _LabelSummary(len(known), weights.sum(), classes, None, None)
    numbers = known.reshape(len(known), -1).astype(np.float64)
    mean = np.average(numbers, axis=0, weights=weights)
    variance = np.average((numbers - mean) ** 2, axis=0, weights=weights)
    return _LabelSummary(len(known), weights.sum(), classes, mean, variance)


def _with_labels(coding: Coding, parts: list[_LabelSummary], label_kernel: str) -> Coding:
    if not parts:
        raise ValueError("no row is labelled: sample_domain or labeled leaves none")
    counts, weights = [part.count for part in parts], [part.weight for part in parts]
    found = [part.classes for part in parts if part.classes is not None]
    classes = np.unique(np.concatenate(found)) if len(found) == len(parts) else None
    numeric = all(part.mean is not None for part in parts)
    distinct = None if classes is None else len(classes)
    if _labels.resolve_label_kernel(label_kernel, numeric, distinct, sum(counts)) == "delta":
        if distinct == 1:
            raise ValueError("y has only one class on the labelled rows; it needs two or more")
        return replace(coding, classes=classes)
    means, variances = np.array([[part.mean, part.variance] for part in parts]).swapaxes(0, 1)
    mean = np.average(means, axis=0, weights=weights)
    deviation = np.sqrt(np.average(variances + (means - mean) ** 2, axis=0, weights=weights))
    if (constant := deviation <= 1e-14 * np.abs(mean)).any():
        raise ValueError(f"column {constant.argmax()} of y is constant on the labelled rows")
    return replace(coding, mean=mean, deviation=deviation)


def _weigh(rows: int, columns: Columns) -> tuple[int, set[Any], set[Any]]:
    """A chunk's count of rows that have weight, its domains, and those of them that have any."""
    kept = np.asarray(as_weights(columns.sample_weight, rows)) > 0
    domains, places = factorize_domains(_domain_values(columns.sample_domain, rows))
    return int(kept.sum()), set(domains.tolist()), set(domains[np.unique(places[kept])].tolist())


def _weighted_rows(values: Any, weights: Any) -> Any:
    return values[np.flatnonzero(np.asarray(weights, float))]


def without_unweighted(
    sizes: tuple[int, ...], chunks: list[Any], columns: list[Columns]
) -> tuple[tuple[int, ...], list[Any], list[Columns]]:
    """The chunks' sizes, rows and columns, less the rows of weight 0. X is not read."""
    counts, domains, weighted = zip(
        *dask.compute(*map(dask.delayed(_weigh), sizes, columns)), strict=True
    )
    require_some_weight(np.array(counts, float))
    if empty := set().union(*domains) - set().union(*weighted):
        raise ValueError(
            f"domain {empty.pop()!r} has no weight: sample_weight is zero on all of its rows"
        )
    keep, filled = dask.delayed(_weighted_rows), np.flatnonzero(counts)
    return (
        tuple(counts[i] for i in filled),
        [keep(chunks[i], columns[i].sample_weight) for i in filled],
        [
            Columns(
                *(
                    part if part is None else keep(part, columns[i].sample_weight)
                    for part in columns[i]
                )
            )
            for i in filled
        ],
    )


def read_coding(
    sizes: tuple[int, ...], columns: list[Columns], label_kernel: str | None
) -> tuple[Coding, NDArray[np.int64]]:
    """The coding, and each chunk's count of rows in each domain. X is not read."""
    chunks = list(zip(sizes, columns, strict=True))
    counted = dask.compute(*(dask.delayed(_count)(*chunk) for chunk in chunks))
    domains = np.unique(np.concatenate([found for found, _ in counted]))
    sizes_in_chunks = np.zeros((len(sizes), len(domains)), np.int64)
    totals = np.zeros((len(domains), counted[0][1].shape[1]))
    for chunk_sizes, (found, counts) in zip(sizes_in_chunks, counted, strict=True):
        places = np.searchsorted(domains, found)
        chunk_sizes[places] = counts[:, 0]
        totals[places] += counts
    if label_kernel is None:
        return Coding(domains), sizes_in_chunks

    coding = Coding(domains, decide_roles(domains, totals, columns[0].labeled is not None))
    shared = dask.delayed(coding, traverse=False)
    parts = dask.compute(*(dask.delayed(_summarise)(shared, label_kernel, *c) for c in chunks))
    return _with_labels(coding, [part for part in parts if part], label_kernel), sizes_in_chunks
