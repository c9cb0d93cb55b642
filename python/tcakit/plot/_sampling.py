"""Which rows are drawn, and in which order, so that no small group is lost."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# A sample holds this many rows of each group, if there is room: enough to show where it lies.
ROWS_OF_EACH_GROUP = 50
# A group is rare if it has less than this share of the largest group's rows. A domain must be
# smaller than a class, or several sources together would cover the target.
RARE_CLASS, RARE_DOMAIN = 1 / 3, 1 / 10


def _random_ranks(groups: NDArray[Any], rng: np.random.Generator) -> NDArray[np.intp]:
    """Each row's place in a shuffle of its own group."""
    order = np.lexsort((rng.random(len(groups)), groups))
    ranks = np.empty(len(groups), np.intp)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks


def sample_groups(
    keys: list[NDArray[Any]], most: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """At most so many rows: a few for each combination of the keys, and the rest at random."""
    groups = np.zeros(len(keys[0]), np.intp)
    for key in keys:
        codes = np.unique(key, return_inverse=True)[1]
        groups = np.unique(groups * (codes.max() + 1) + codes, return_inverse=True)[1]
    # The reserved rows take at most half of the sample, unless one for each group is more.
    reserved = np.clip(most // (2 * (groups.max() + 1)), 1, ROWS_OF_EACH_GROUP)
    turns = np.minimum(_random_ranks(groups, rng), reserved)
    return np.sort(np.lexsort((rng.random(len(groups)), turns))[:most])


def is_rare(groups: NDArray[Any], share: float) -> NDArray[np.bool_]:
    """For each row, whether its group is rare."""
    counts = np.bincount(groups)
    return counts[groups] < share * counts.max(initial=0)


def drawing_order(
    sides: NDArray[Any], rare: NDArray[np.bool_], rng: np.random.Generator
) -> NDArray[np.intp]:
    """From bottom to top. The sides take turns at the top, and the rare rows lie over them."""
    return np.lexsort((rng.random(len(sides)), -_random_ranks(sides, rng), rare))
