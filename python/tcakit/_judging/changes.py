"""The ways in which one column may differ between the source and the target.

A size is a distance between two distributions in Fisher's metric, so kinds can be compared: 1 is
as large as a move of one standard deviation.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import bdtr, chdtrc, expit, kolmogorov, logit, ndtr, ndtri

from tcakit._base.types import Floats

# Within so many standard errors, a bell curve is exact enough: no such p-value is small.
BELL_CURVE_LIMIT = 2
# In standard errors. At this tilt, every row has gone to one side.
STEEPEST_TILT = 1e4


def rank_pvalue(scores: Floats, source: Floats, target: Floats) -> float:
    """Two-sided, for the sum of the target's scores. The other arguments count each value's rows.

    With rare values a bell curve's tail is far too thin, so the tail is a saddlepoint
    approximation, in which each row joins the target by the toss of a coin.
    """
    counts = source + target
    share = target.sum() / counts.sum()
    scores = scores - np.average(scores, weights=counts)
    error = np.sqrt(share * (1 - share) * (counts @ scores**2))
    if not error > 1e-9:
        return 1.0
    scores = scores / np.copysign(error, target @ scores)
    # The sum moves in steps, and half of one is given away.
    steps = np.diff(np.unique(scores.round(9)))
    total = max(target @ scores - steps.min() / 2, 0)
    if total < BELL_CURVE_LIMIT:
        return float(2 * ndtr(-total))

    def excess(tilt: float) -> float:
        return float((counts * scores) @ expit(logit(share) + tilt * scores) - total)

    tilt = brentq(excess, 0, STEEPEST_TILT) if excess(STEEPEST_TILT) > 0 else STEEPEST_TILT
    log_moment = counts @ np.logaddexp(np.log1p(-share), np.log(share) + tilt * scores)
    return float(2 * ndtr(-np.sqrt(2 * max(tilt * total - log_moment, 0))))


def share_pvalue(marked: Floats, totals: Floats) -> float:
    """For the share of the rows that are marked. Both arguments hold the source's count first."""
    return rank_pvalue(np.array([0.0, 1.0]), *np.column_stack([totals - marked, marked]))


def holm(pvalues: Floats) -> Floats:
    """Corrected for their number, whatever their dependence (Holm, 1979)."""
    order = np.argsort(pvalues)
    corrected = np.maximum.accumulate(pvalues[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)[np.argsort(order)]


# The moments leave out what lies beyond this share of each tail, so that no outlier sets them.
TRIMMED_SHARE = 0.01
# A value is tested by itself if it has so many rows. Rarer levels are tested as one.
FEWEST_TESTED_ROWS = 5
# A column is dead if the target has under this part of the source's spread.
DEAD_SPREAD = 0.02
# A change of shape is measured on so many ranges, which hold equally many rows.
RANGES = 16


class Tally(NamedTuple):
    """A column's distinct values in order, and counts that have the source's row first."""

    values: Floats
    counts: Floats  # of shape (2, n_values)
    missing: Floats


class Change(NamedTuple):
    kind: str
    size: float
    pvalue: float
    detail: str


def _distance(before: Floats, after: Floats) -> float:
    """Between two lists of shares. For two levels it is Cohen's h."""
    return float(2 * np.arccos(min(np.sqrt(before * after).sum(), 1)))


def _distance_of_one(before: float, after: float) -> float:
    return _distance(np.array([before, 1 - before]), np.array([after, 1 - after]))


def _missing(tally: Tally) -> Change:
    rows = tally.counts.sum(axis=1) + tally.missing
    before, after = tally.missing / rows
    size, pvalue = _distance_of_one(before, after), share_pvalue(tally.missing, rows)
    kind = "dead" if after == 1 else "gaps"
    return Change(kind, size, pvalue, f"gaps from {before:.0%} to {after:.0%}")


def _pvalue_of_values(counts: Floats) -> float:
    """That no value has changed its share. The one that seems to have changed most is tested."""
    is_rare = counts.sum(axis=0) < FEWEST_TESTED_ROWS
    cells = np.column_stack([counts[:, ~is_rare], counts[:, is_rare].sum(axis=1)])
    rows = cells.sum(axis=1)
    angles = np.arcsin(np.sqrt(cells / rows[:, None]))
    most = np.abs(angles[1] - angles[0]).argmax()
    return min(np.count_nonzero(cells.sum(axis=0)) * share_pvalue(cells[:, most], rows), 1)


def _pvalue_of_all_values(counts: Floats) -> float:
    """The same, for many small changes: Fisher's combination of each value's mid-p."""
    rows, target = counts.sum(axis=0).astype(int), counts[1].astype(int)
    share = target.sum() / rows.sum()
    # Each tail is taken from its own end, so that a small one keeps its digits.
    tails = [
        (bdtr(own, rows, chance) + np.where(own > 0, bdtr((own - 1).clip(0), rows, chance), 0)) / 2
        for own, chance in ((target, share), (rows - target, 1 - share))
    ]
    pvalues = (2 * np.minimum(*tails)).clip(1e-300, 1)
    return float(chdtrc(2 * len(rows), -2 * np.log(pvalues).sum()))


def _of_levels(tally: Tally, levels: list[str]) -> Change:
    before, after = tally.counts / tally.counts.sum(axis=1, keepdims=True)
    size, pvalue = _distance(before, after), _pvalue_of_values(tally.counts)
    if len(before) > 2:
        pvalue = min(2 * pvalue, 2 * _pvalue_of_all_values(tally.counts), 1)
    names = [levels[int(value)] for value in tally.values]
    if after.max() == 1:
        return Change("dead", size, pvalue, f"always {names[after.argmax()]!r}")
    new = after * (before == 0)
    # Good and Turing: as many rows would be new by chance as have a level of their own.
    by_chance = before[tally.counts[0] == 1].sum()
    if _distance_of_one(by_chance, np.clip(new.sum(), by_chance, 1)) > size / np.sqrt(2):
        detail = f"{new.sum():.0%} of the rows, such as {names[new.argmax()]!r}"
        return Change("new levels", size, pvalue, detail)
    most = np.abs(after - before).argmax()
    detail = f"{names[most]!r} from {before[most]:.0%} to {after[most]:.0%}"
    return Change("level", size, pvalue, detail)


def _moments(values: Floats, counts: Floats) -> tuple[float, float]:
    """The mean and the standard deviation. The tails are pulled in, unless only they vary."""
    ends = np.searchsorted(
        counts.cumsum(), counts.sum() * np.array([TRIMMED_SHARE, 1 - TRIMMED_SHARE])
    )
    if ends[0] < ends[1]:
        values = values.clip(*values[ends])
    deviations = values - values[ends[0]]  # A constant must have no spread from rounding.
    move = np.average(deviations, weights=counts)
    return values[ends[0]] + move, np.sqrt(np.average((deviations - move) ** 2, weights=counts))


def _shape(counts: Floats) -> tuple[float, float]:
    """The distance on ranges, less what chance gives; and Kolmogorov and Smirnov's p-value."""
    rows = counts.sum(axis=1)
    shares, chance = counts / rows[:, None], (1 / rows).sum()
    largest = np.abs(np.cumsum(shares[0] - shares[1])).max()
    ranges = ((shares.cumsum(axis=1) - shares / 2).mean(axis=0) * RANGES).astype(int)
    distance = _distance(*np.array([np.bincount(ranges, own) for own in shares]))
    return np.sqrt(max(distance**2 - RANGES * chance, 0)), kolmogorov(largest / np.sqrt(chance))


def _of_numbers(tally: Tally) -> Change:
    counts = tally.counts.sum(axis=0)
    scores = ndtri((counts.cumsum() - counts / 2) / counts.sum())
    # Van der Waerden's test of the level, and Klotz's of the spread. Two values have only a share.
    pvalues = [rank_pvalue(scores, *tally.counts)]
    shape, of_shape = _shape(tally.counts)
    if len(counts) > 2:
        pvalues += [rank_pvalue(scores**2, *tally.counts), of_shape]
    if len(counts) > 2 and counts.max() >= FEWEST_TESTED_ROWS:
        pvalues.append(_pvalue_of_values(tally.counts))
    pvalue = min(len(pvalues) * min(pvalues), 1)

    (mean, spread), (new_mean, new_spread) = (_moments(tally.values, own) for own in tally.counts)
    before, after = tally.counts / tally.counts.sum(axis=1, keepdims=True)
    if new_spread < DEAD_SPREAD * spread:
        usual = before[np.abs(tally.values - new_mean) <= 3 * new_spread].sum()
        return Change(
            "dead", _distance_of_one(min(usual, 1), 1), pvalue, f"stuck at {new_mean:.4g}"
        )
    if len(counts) == 2 or spread == 0:
        detail = f"mean from {mean:.4g} to {new_mean:.4g}"
        usual = before.argmax()
        return Change("level", _distance_of_one(before[usual], after[usual]), pvalue, detail)
    ratio = new_spread / spread
    move = (new_mean - mean) / spread
    # Only the rows away from the commonest value show a spread.
    stretch = abs(np.log(ratio)) * np.sqrt(2 * (1 - min(before.max(), after.max())))
    # Another unit moves the mean too.
    is_gain = abs(new_mean - ratio * mean) < abs(new_mean - mean) / 2 and stretch > 1 / 3
    kind = "spread" if is_gain or stretch > abs(move) else "level"
    detail = f"mean from {mean:.4g} to {new_mean:.4g}, spread × {ratio:.3g}"
    size = float(np.hypot(move, stretch))
    # A move or a stretch shows on the ranges too, but no larger than it is.
    return Change(*(("shape", shape) if shape > 2 * size else (kind, size)), pvalue, detail)


def changes_in(tally: Tally, levels: list[str] | None) -> list[Change]:
    """That of the missing share and that of the values, as far as the column has such."""
    found = [_missing(tally)] if tally.missing.any() and tally.counts.any() else []
    if len(tally.values) > 1 and tally.counts.any(axis=1).all():
        found.append(_of_levels(tally, levels) if levels else _of_numbers(tally))
    return found
