"""Whether the target's rows are a random draw from all rows, by a score for each distinct value."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr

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
