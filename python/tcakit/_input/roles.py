"""The one rule for which domains are targets and which rows are labelled.

1. A domain with a negative number is a target. If there is none, the targets are the domains with
   no labelled row, or else those that are under half labelled.
2. A row is labelled if its ``y`` is not missing and ``labeled`` does not leave it out. But unless
   ``labeled`` or ``adapt`` says so, a negative domain with no missing label holds placeholders.
3. Among classes, a −1 that only targets have is a missing label.

The rule reads only counts for each domain, so the chunks of a Dask array can be counted apart.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tcakit._base.types import Floats, Mask
from tcakit._input.beside import Beside
from tcakit._input.columns import Column, is_numeric

NO_ROLES = (
    "cannot tell the source from the target: in sample_domain, make the target's number a "
    "negative integer and the source's a positive one, or mark the labelled rows with labeled=, "
    "or call adapt(Xs, Xt, ys)"
)
# What becomes of a missing label, or of −1, in an array of text.
MISSING_TEXTS = ("", " ", "nan", "NaN", "None", "<NA>", "NaT", "-1", "-1.0")


class Counts(NamedTuple):
    """For each domain, the number of rows of each kind."""

    rows: Floats
    weighted: Floats  # of positive weight
    offered: Floats
    whole: Floats  # with no missing value in y, or no weight
    labelled: Floats  # offered, and with a label; the rest count only these
    minus_ones: Floats
    ones: Floats
    fractions: Floats
    texts: Floats  # a row for each of MISSING_TEXTS


def is_negative(domains: NDArray[Any]) -> Mask:
    return domains < 0 if domains.dtype.kind in "if" else np.zeros(len(domains), bool)


def is_minus_one(y: Column) -> Mask:
    return _holds(y, -1)


def _holds(y: Column, value: Any) -> Mask:
    found = np.zeros(y.values.shape, bool)
    if y.values.dtype.kind in ("OU" if isinstance(value, str) else "Oiuf"):
        found[~y.missing] = y.values[~y.missing] == value
    return np.asarray(found.reshape(len(y), -1).any(axis=1))


def count_rows(beside: Beside) -> Floats:
    """The fields of Counts, one above the next, with a column for each of the rows' domains."""
    y, (names, places) = beside.y, beside.domains
    nothing = np.zeros(len(places), bool)
    kinds = [~nothing, beside.counted, beside.offered]
    if y is None:
        kinds += [nothing, nothing if beside.labeled is None else beside.labeled]
    else:
        known, labelled = y.known(), beside.offered & y.present
        fractions = nothing | (y.values.ndim > 1)
        if y.values.ndim == 1 and known.dtype.kind == "f":
            fractions[~y.missing] = known != np.floor(known)
        texts = set() if is_numeric(known) else {v for v in known.tolist() if isinstance(v, str)}
        marks = [is_minus_one(y), _holds(y, 1), fractions]
        marks += [_holds(y, text) if text in texts else nothing for text in MISSING_TEXTS]
        kinds += [y.whole | ~beside.counted, labelled, *(labelled & mark for mark in marks)]
    counts = np.zeros((len(Counts._fields) - 1 + len(MISSING_TEXTS), len(names)))
    for row, kind in zip(counts, kinds, strict=False):
        row += np.bincount(places[kind], minlength=len(names))
    return counts


def as_counts(table: Floats) -> Counts:
    plain = len(Counts._fields) - 1
    return Counts._make([*table[:plain], table[plain:]])


@dataclass(frozen=True)
class Roles:
    """For each of the sorted domains, whether it is a target and whether its labels are read."""

    is_target: Mask
    is_read: Mask
    minus_one_is_missing: bool = False

    @property
    def has_both(self) -> bool:
        return bool(self.is_target.any() and not self.is_target.all())


def _least_labelled(labelled: Floats, rows: Floats, is_told: bool) -> Mask:
    """Unless the user told which rows are labelled, a few missing labels make no target."""
    share = labelled / rows
    if not is_told and (share.min() >= 0.5 or share.max() == 0):
        return np.zeros(len(rows), bool)
    mostly_unlabelled = (share.min() > 0) & (share < 0.5) & (share.max() >= 0.5)
    return np.asarray((share == share.min()) | mostly_unlabelled)


def _refuse_mark(mark: str, marked: Floats, suspect: Mask, counts: Counts, roles: Roles) -> None:
    """A target that holds nothing else may be left unread as placeholders."""
    is_used = roles.is_read | (marked < counts.labelled)
    if (suspect & is_used & roles.is_target).any() and not marked[~roles.is_target].any():
        raise ValueError(
            f"the target's labels hold {mark}, and no source's do; if that marks the unlabelled "
            "rows, put None or NaN there, and if it is a label, label a source row with it too"
        )


def decide_roles(domains: NDArray[Any], counts: Counts, is_told: bool, kind: str) -> Roles:
    """``is_told`` says that ``labeled`` or ``adapt`` vouches for the targets' labels."""
    negative = is_target = is_negative(domains)
    # −1 and 1 alone are two classes.
    may_be_missing = kind != "linear" and (counts.labelled > counts.minus_ones + counts.ones).any()
    if len(domains) > 1 and not negative.any():
        is_marked = is_told or (counts.offered < counts.rows).any()
        is_target = _least_labelled(counts.labelled, counts.rows, bool(is_marked))
        if may_be_missing and not is_target.any():
            by_minus = _least_labelled(counts.labelled - counts.minus_ones, counts.rows, False)
            is_target = by_minus & (not counts.minus_ones[~by_minus].any())
    is_read = ~negative | is_told | (counts.whole < counts.rows)
    are_real = kind == "linear" or (kind != "delta" and counts.fractions[is_read].any())
    is_missing = bool(may_be_missing and not are_real and not counts.minus_ones[~is_target].any())
    roles = Roles(is_target, is_read | (is_missing & (counts.minus_ones > 0)), is_missing)
    if are_real:
        is_common = counts.minus_ones > np.maximum(counts.labelled / 2, 1)
        _refuse_mark("-1 on most rows", counts.minus_ones, is_common, counts, roles)
    for text, marked in zip(MISSING_TEXTS, counts.texts, strict=True):
        _refuse_mark(f"the text {text!r}", marked, marked > 0, counts, roles)
    return roles


def labelled_rows(beside: Beside, places: NDArray[Any], roles: Roles) -> Mask:
    """``places`` has each row's domain among all the domains."""
    if beside.y is None:
        return np.zeros(len(places), bool)
    labelled = beside.offered & beside.counted & beside.y.present & roles.is_read[places]
    return labelled & ~is_minus_one(beside.y) if roles.minus_one_is_missing else labelled
