"""Codes for domains and labels that mean the same in every chunk of a Dask fit."""

from dataclasses import dataclass
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from tcakit import _labels
from tcakit._labels import Codes, Mask

Floats = NDArray[np.float64]


def blocks_of(values: Any, sizes: tuple[int, ...], name: str) -> list[Any]:
    """A column in the same chunks of rows as X."""
    if values is None:
        return [None] * len(sizes)
    if hasattr(values, "to_dask_array"):
        values = values.to_dask_array(lengths=True)
    if not isinstance(values, da.Array):
        values = _labels.per_row(values, sum(sizes), name, wide=name == "y")
        values = da.from_array(values, chunks=(sizes, *values.shape[1:]))
    if values.ndim not in (1, 2) or values.shape[0] != sum(sizes):
        raise ValueError(f"{name} has shape {values.shape}, but X has {sum(sizes)} rows")
    return list(values.rechunk((sizes, *values.shape[1:])).to_delayed().ravel())


def _domain_values(block: Any, rows: int) -> NDArray[Any]:
    return np.zeros(rows, int) if block is None else _labels.per_row(block, rows, "sample_domain")


def _known(domains: NDArray[Any], y: Any, labeled: Any) -> tuple[Mask, NDArray[Any]]:
    rows = len(domains)
    mask = (
        _labels.domain_codes(domains, rows) >= 0
        if labeled is None
        else _labels.as_mask(labeled, rows)
    )
    return mask, _labels.known_labels(_labels.per_row(y, rows, "y", wide=True), mask)


@dataclass(frozen=True)
class Coding:
    domains: NDArray[Any]
    classes: NDArray[Any] | None = None
    # Of real targets, over all labelled rows.
    mean: Floats | None = None
    deviation: Floats | None = None

    @property
    def label_width(self) -> int:
        return next((len(held) for held in (self.classes, self.mean) if held is not None), 0)

    def domain_codes(self, block: Any, rows: int) -> Codes:
        values = _labels.narrowed(_domain_values(block, rows))
        return np.searchsorted(self.domains, values).astype(np.int32)

    def encode(
        self, rows: int, block: Any, y: Any, labeled: Any
    ) -> tuple[Codes, Codes | None, Floats | None]:
        """A chunk's domains, classes and targets."""
        domains, classes, targets = self.domain_codes(block, rows), None, None
        if self.label_width:
            mask, known = _known(_domain_values(block, rows), y, labeled)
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
    classes: NDArray[Any] | None  # if they could be classes
    mean: Floats | None  # if they are numbers
    variance: Floats | None


def _summarise(rows: int, block: Any, y: Any, labeled: Any, label_kernel: str | None) -> Any:
    values = _domain_values(block, rows)
    domains, codes = _labels.factorize_domains(values)
    known = np.empty(0) if y is None else _known(values, y, labeled)[1]
    if not len(known):
        return domains, np.bincount(codes), None
    as_classes = label_kernel != "linear" and _labels.could_be_classes(known)
    classes = _labels.factorize(known, "y")[0] if as_classes else None
    summary = _LabelSummary(len(known), classes, None, None)
    if known.dtype.kind in "biuf":
        numbers = known.reshape(len(known), -1).astype(np.float64)
        summary = _LabelSummary(len(known), classes, numbers.mean(axis=0), numbers.var(axis=0))
    return domains, np.bincount(codes), summary


def _label_coding(domains: NDArray[Any], parts: list[_LabelSummary], label_kernel: str) -> Coding:
    if not parts:
        raise ValueError("no row is labelled: sample_domain or labeled leaves none")
    counts = [part.count for part in parts]
    found = [part.classes for part in parts if part.classes is not None]
    classes = np.unique(np.concatenate(found)) if len(found) == len(parts) else None
    numeric = all(part.mean is not None for part in parts)
    distinct = None if classes is None else len(classes)
    if _labels.resolve_label_kernel(label_kernel, numeric, distinct, sum(counts)) == "delta":
        if distinct == 1:
            raise ValueError("y has only one class on the labelled rows; it needs two or more")
        return Coding(domains, classes)
    means, variances = np.array([[part.mean, part.variance] for part in parts]).swapaxes(0, 1)
    mean = np.average(means, axis=0, weights=counts)
    deviation = np.sqrt(np.average(variances + (means - mean) ** 2, axis=0, weights=counts))
    if (constant := deviation <= 1e-14 * np.abs(mean)).any():
        raise ValueError(f"column {constant.argmax()} of y is constant on the labelled rows")
    return Coding(domains, None, mean, deviation)


def read_coding(
    sizes: tuple[int, ...], columns: list[list[Any]], label_kernel: str | None
) -> tuple[Coding, NDArray[np.int64]]:
    """The coding, and each chunk's count of rows in each domain. X is not read."""
    chunks = zip(sizes, *columns, strict=True)
    summaries = dask.compute(*(dask.delayed(_summarise)(*chunk, label_kernel) for chunk in chunks))
    domains = np.unique(np.concatenate([found for found, _, _ in summaries]))
    counts = np.zeros((len(sizes), len(domains)), np.int64)
    for row, (found, count, _) in zip(counts, summaries, strict=True):
        row[np.searchsorted(domains, found)] = count
    if label_kernel is None:
        return Coding(domains), counts
    if columns[2][0] is None and len(domains) > 1 and not _labels.count_targets(domains):
        raise ValueError(_labels.NO_ROLES)
    return _label_coding(domains, [s for _, _, s in summaries if s], label_kernel), counts
