"""The one rule for which domains are targets and which rows are labelled.

1. A domain with a negative number is a target. If there is none, the targets are the domains with
   no labelled row. If there is none of those either, they are those that are under half
   labelled or, where all or none are, the least labelled.
2. The labelled rows are those that ``labeled`` marks. Without it, they are all rows but those of a
   domain with a negative number or, if there is none, of a domain whose ``y`` is all missing.
3. A row whose ``y`` is masked is never labelled.

The rule reads only counts for each domain, so the chunks of a Dask array can be counted apart.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tcakit._columns import Codes, Mask, as_mask, is_masked, is_missing, is_negative

NO_ROLES = (
    "cannot tell the source from the target: in sample_domain, give target rows a negative "
    "integer and source rows a positive one, or mark the labelled rows with labeled=, or call "
    "adapt(Xs, Xt, ys)"
)


def offered_rows(y: NDArray[Any], labeled: Any) -> Mask:
    """The rows whose label neither ``labeled`` nor a mask on ``y`` withholds."""
    shown = ~is_masked(y)
    return shown if labeled is None else shown & as_mask(labeled, len(y))


def count_rows(places: NDArray[Any], y: NDArray[Any], offered: Mask) -> NDArray[np.float64]:
    """For each domain: its rows, those that are offered, and those of them that hold a label."""
    kinds = np.ones(len(y)), offered, offered & ~is_missing(np.ma.getdata(y))
    return np.column_stack([np.bincount(places, kind) for kind in kinds])


@dataclass(frozen=True)
class Roles:
    """For each of the sorted domains, whether it is a target and whether its labels are read."""

    is_target: Mask
    is_read: Mask

    def labelled(self, places: NDArray[Any], offered: Mask) -> Mask:
        return offered & self.is_read[places]


def decide_roles(domains: NDArray[Any], counts: NDArray[np.float64], has_labeled: bool) -> Roles:
    rows, offered, present = counts.T
    negative = is_negative(domains)
    if negative.any() or len(domains) == 1:
        return Roles(negative, ~negative | has_labeled)
    is_read = (present > 0) | has_labeled
    share = is_read * offered / rows
    if share.min() == 1 and not has_labeled:
        raise ValueError(NO_ROLES)
    mostly_unlabelled = (share.min() > 0) & (share < 0.5) & (share.max() >= 0.5)
    return Roles((share == share.min()) | mostly_unlabelled, is_read)


def signed_numbers(numbers: Codes, roles: Roles) -> Codes:
    """For the sorted domains' numbers, ones that are negative for just the targets."""
    if numbers[0] < 0:
        return numbers
    places = np.arange(len(numbers), dtype=np.int32)
    return np.where(roles.is_target, -1 - places, places)


def assign_roles(codes: Codes, y: NDArray[Any], labeled: Any) -> tuple[Codes, Mask]:
    """For rows in memory: domain codes that are negative for targets, and the labelled rows."""
    domains, places = np.unique(codes, return_inverse=True)
    offered = offered_rows(y, labeled)
    roles = decide_roles(domains, count_rows(places, y, offered), labeled is not None)
    return signed_numbers(domains, roles)[places], roles.labelled(places, offered)
