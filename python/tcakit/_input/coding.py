"""Codes for domains and labels that mean the same in every part of a fit.

A part is one of ``adapt``'s matrices, or a chunk on Dask. Each is counted by itself, the counts
decide the coding, and each part is then encoded by itself.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tcakit._base.types import Codes, Floats, Inputs, Mask, Rows
from tcakit._input.beside import Beside, read_beside
from tcakit._input.columns import column_of, distinct_values, factorize, is_numeric, places_among
from tcakit._input.labels import (
    LabelUse,
    check_known,
    could_be_classes,
    extremes_of,
    refuse_codes,
    refuse_foreign,
    refuse_placeholder,
    refuse_twins,
    takes_classes,
)
from tcakit._input.roles import (
    NO_ROLES,
    Counts,
    Roles,
    as_counts,
    count_rows,
    decide_roles,
    is_negative,
    labelled_rows,
)

# Gives a function's result for each part.
Each = Callable[[Callable[[Beside], Any]], list[Any]]


class Coded(NamedTuple):
    """What comes with some rows, as the core reads it."""

    domains: Codes  # places among Coding.domains
    classes: Codes | None  # −1 on unlabelled rows; with real targets, 0 on the others
    targets: Floats | None  # NaN where there is no label
    weights: Floats | None
    covariates: Floats | None

    def inputs(self, X: Any) -> Inputs:
        """As the bindings take a Chunk."""
        return {name: rows for name, rows in {"X": X, **self._asdict()}.items() if rows is not None}


@dataclass(frozen=True)
class Coding:
    """Each array has an entry for each domain, in the order of their numbers."""

    domains: NDArray[Any]
    numbers: Codes  # what the core calls them
    counts: Counts
    roles: Roles
    classes: NDArray[Any] | None = None
    n_outputs: int = 0  # of real targets
    n_labelled: int = 0
    n_covariates: int = 0

    @property
    def label_width(self) -> int:
        return self.n_outputs if self.classes is None else len(self.classes)

    def places(self, beside: Beside) -> Rows:
        order = np.argsort(self.domains)
        return order[places_among(self.domains[order], beside.domains.names)][beside.domains.places]


def _count(beside: Beside) -> tuple[NDArray[Any], Floats, int]:
    covariates = 0 if beside.covariates is None else beside.covariates.shape[1]
    return beside.domains.names, count_rows(beside), covariates


def _numbers(domains: NDArray[Any], is_target: Mask, signed: bool) -> Codes:
    """For the sorted domains. They are the user's own where those are whole and tell the roles."""
    places, negatives = np.arange(len(domains)), is_negative(domains).sum()
    if signed and not negatives:
        return np.where(is_target, -1 - places, places).astype(np.int32)
    are_own = domains.dtype.kind in "iub" and -(2**31) < domains[0] <= domains[-1] < 2**31
    return (domains if are_own else places - negatives).astype(np.int32)


def _read_domains(each: Each, use: LabelUse | None, is_told: bool) -> Coding:
    found = each(_count)
    domains = distinct_values([names for names, *_ in found], "sample_domain")
    table = np.zeros((len(found[0][1]), len(domains)))
    for names, counts, _ in found:
        table[:, places_among(domains, names)] += counts
    if not as_counts(table).weighted.any():
        raise ValueError("sample_weight is zero on every row; some weights must be positive")
    roles = Roles(is_negative(domains), np.zeros(len(domains), bool))
    if use is not None:
        roles = decide_roles(domains, as_counts(table), is_told, use.kind)
    numbers = _numbers(domains, roles.is_target, use is not None and use.signed)
    order = np.argsort(numbers)
    roles = replace(roles, is_target=roles.is_target[order], is_read=roles.is_read[order])
    return Coding(
        domains[order], numbers[order], as_counts(table[:, order]), roles, n_covariates=found[0][2]
    )


class _Labels(NamedTuple):
    rows: int
    width: int
    numeric: bool
    classes: NDArray[Any] | None  # if they could be classes
    counts: tuple[Counter[Any], Counter[Any]]  # of those, in the sources and in the targets
    extremes: list[Floats]  # of each column of numbers


def _find_labels(coding: Coding, kind: str, beside: Beside) -> _Labels | None:
    places = coding.places(beside)
    labelled = labelled_rows(beside, places, coding.roles)
    if beside.y is None or not labelled.any():
        return None
    known, is_vector = beside.y[labelled].known(), beside.y.values.ndim == 1
    check_known(known)
    as_classes = kind != "linear" and is_vector and could_be_classes(known)
    width = 1 if is_vector else beside.y.values.shape[1]
    classes, counts, extremes = None, (Counter[Any](), Counter[Any]()), []
    if as_classes:
        classes, codes = factorize(known, "y")
        sides = codes + len(classes) * coding.roles.is_target[places[labelled]]
        table = np.bincount(sides, minlength=2 * len(classes)).reshape(2, -1)
        for side, own in zip(counts, table, strict=True):
            side.update(dict(zip(classes[own > 0].tolist(), own[own > 0].tolist(), strict=True)))
    if kind != "delta" and is_numeric(known):
        extremes = list(map(extremes_of, beside.y[labelled].floats().reshape(-1, width).T))
    return _Labels(int(labelled.sum()), width, is_numeric(known), classes, counts, extremes)


def _refuse_strays(coding: Coding, parts: list[_Labels], use: LabelUse) -> None:
    """A fitted model's own labels, which are the first part, are not judged again."""
    is_fitted = use.known is not None
    if coding.classes is None:
        for columns in zip(*(part.extremes for part in parts[is_fitted:]), strict=True):
            refuse_codes(np.concatenate(columns))
        return
    source, target = (sum((part.counts[k] for part in parts), Counter[Any]()) for k in (0, 1))
    refuse_foreign(set(source), set(target), "the target")
    refuse_placeholder(set(source), target, coding.counts.rows[coding.roles.is_target].sum())
    refuse_twins(target if is_fitted else source + target)


def _with_source(each: Each, known: NDArray[Any], ask: Callable[[Beside], Any]) -> list[Any]:
    return [ask(read_beside(len(known), column_of(known, "y"), 1)), *each(ask)]


def read_coding(each: Each, use: LabelUse | None, is_told: bool) -> Coding:
    """``is_told`` is as for decide_roles."""
    if use is not None and use.known is not None:
        each = partial(_with_source, each, use.known)
    coding = _read_domains(each, use, is_told)
    if use is None or use.kind == "none" or (use.optional and not coding.roles.has_both):
        return coding
    if (
        len(coding.domains) > 1
        and not coding.roles.is_target.any()
        and coding.counts.labelled.any()
        and use.needs_target
    ):
        raise ValueError(NO_ROLES)
    parts = [part for part in each(partial(_find_labels, coding, use.kind)) if part]
    if not parts and use.optional:
        return coding
    if not parts:
        raise ValueError(
            "no row is labelled: y is all NaN or None, sample_domain marks every row as a target, "
            "or labeled or sample_weight leaves none"
        )
    if len({part.width for part in parts}) > 1:
        raise ValueError(
            "the source's and the target's labels must have the same number of columns"
        )
    found = [part.classes for part in parts if part.classes is not None]
    classes = distinct_values(found, "y") if len(found) == len(parts) else None
    coding = replace(coding, n_labelled=sum(part.rows for part in parts))
    count, numeric = None if classes is None else len(classes), all(part.numeric for part in parts)
    if not takes_classes(use, numeric, count, coding.n_labelled):
        if use.optional and not (numeric and use.takes_values):
            return coding
        coding = replace(coding, n_outputs=parts[0].width)
    elif use.optional and count == 1:
        return coding
    else:
        coding = replace(coding, classes=classes)
    # Whole numbers that only may be classes can differ between domains in any way.
    if not (use.optional and numeric):
        _refuse_strays(coding, parts, use)
    return coding


def encode(coding: Coding, beside: Beside) -> Coded:
    places, classes, targets = coding.places(beside), None, None
    if coding.label_width:
        labelled = labelled_rows(beside, places, coding.roles)
        classes = np.where(labelled, 0, -1).astype(np.int32)
        targets = np.full((len(places), coding.n_outputs), np.nan) if coding.n_outputs else None
        y = beside.y[labelled] if beside.y is not None and labelled.any() else None
        if y is not None and targets is not None:
            targets[labelled] = y.floats().reshape(len(y), -1)
        elif y is not None and coding.classes is not None:
            found, codes = factorize(y.known(), "y")
            classes[labelled] = places_among(coding.classes, found)[codes]
    return Coded(places.astype(np.int32), classes, targets, beside.weights, beside.covariates)
