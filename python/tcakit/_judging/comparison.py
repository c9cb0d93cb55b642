"""What ``compare`` gives, and how it follows from the candidates' answers."""

from dataclasses import dataclass, field
from functools import cache
from math import comb
from textwrap import fill
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tcakit._base.types import Floats
from tcakit._judging.pooled import PooledScorer, Responses

BASELINE = "no adaptation"
# Among candidates that are all equally good, the chance of calling any of them better.
LEVEL = 0.05
# With this many swaps for each pair, a p-value can fall to a tenth of its share of LEVEL.
SWAPS_PER_PAIR = 200
FEWEST_SWAPS = 499


@dataclass(frozen=True)
class CandidateScore:
    """One row of a :class:`Comparison`.

    Attributes
    ----------
    score : float
        The metric on the out-of-fold predictions of all folds together. Higher is better.
    score_error : float
        The score's standard error, from resampling the labelled rows.
    gain : float
        The score less that of no adaptation.
    gain_error : float
        The gain's standard error, from resampling the same rows for both models.
    pvalue : float
        The p-value of a paired permutation test of the gain, multiplied by the number of pairs of
        candidates. At 0.05 or below, the gain or loss is unlikely to be chance.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import DomainScaler, compare
    >>> y = np.arange(60) % 2
    >>> X = np.random.default_rng(0).normal(size=(60, 2)) + 4 * y[:, None]
    >>> row = compare({"scaled": DomainScaler()}, X, X + 9, y, y).scores["scaled"]
    >>> row.score > 0.9, row.gain > 0, row.pvalue < 0.05
    (True, True, True)
    """

    score: float
    score_error: float
    gain: float
    gain_error: float
    pvalue: float


@dataclass(frozen=True)
class Comparison:
    """The result of :func:`compare`. Printing it gives a table and a verdict.

    :func:`tcakit.plot.comparison` draws it.

    Attributes
    ----------
    scores : dict of CandidateScore
        Each candidate's row by its name, with the best first. One name is "no adaptation".
    best : str
        The name with the highest score. No adaptation wins a tie.
    tied : list of str
        The other names that the labels cannot tell from the best. If empty, the best is clear.
    scoring : str
        The metric's name.
    rows : array of int
        The positions of the labelled rows in ``Xt``.
    predictions : dict of arrays
        Each candidate's out-of-fold predictions for those rows, by its name.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import DomainScaler, compare
    >>> Xs, Xt = np.random.default_rng(0).normal(size=(2, 200, 3))
    >>> few = np.where(np.arange(200) < 20, Xt[:, 0], np.nan)
    >>> result = compare({"scaled": DomainScaler()}, Xs, Xt + 5, Xs[:, 0], few)
    >>> list(result.scores), result.scoring, len(result.rows)
    (['scaled', 'no adaptation'], 'r2', 20)
    >>> print(result)
    r2 on 20 target labels, ± one standard error
    ...
    'scaled' is better than every other candidate.
    """

    scores: dict[str, CandidateScore]
    best: str
    tied: list[str]
    scoring: str
    rows: NDArray[np.intp] = field(repr=False, compare=False)
    predictions: dict[str, NDArray[Any]] = field(repr=False, compare=False)

    def _decimals(self) -> int:
        """Enough for every score to show three digits or more."""
        sizes = [abs(row.score) for row in self.scores.values() if 0 < abs(row.score) < np.inf]
        return max(0, 2 - int(np.floor(np.log10(min(sizes, default=0.5)))))

    def __str__(self) -> str:
        decimals = self._decimals()
        cells = [["", "score", "gain", "p-value"]]
        for name, row in self.scores.items():
            score = f"{row.score:.{decimals}f} ± {row.score_error:.{decimals}f}"
            gain = f"{row.gain:+.{decimals}f} ± {row.gain_error:.{decimals}f}"
            paired = ["", ""] if name == BASELINE else [gain, f"{row.pvalue:.3f}"]
            cells.append([name, score, *paired])
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = [
            "   ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]).rstrip()
            for name, *figures in cells
        ]
        title = f"{self.scoring} on {len(self.rows)} target labels, ± one standard error"
        return "\n".join([title, *lines, fill(self._verdict(), 100)])

    def _verdict(self) -> str:
        if not self.tied:
            return f"{self.best!r} is better than every other candidate."
        if len(self.tied) == len(self.scores) - 1:
            return "These labels cannot tell the candidates apart. Label more rows to decide."
        beaten = [name for name in self.scores if name not in (self.best, *self.tied)]
        return (
            f"{self.best!r} is better than {', '.join(map(repr, beaten))}, but these labels cannot "
            f"tell it from {', '.join(map(repr, self.tied))}."
        )


def _standard_error(draws: Floats) -> float:
    draws = draws[np.isfinite(draws)]
    return float(draws.std(ddof=1)) if len(draws) > 1 else np.nan


def judge(
    answers: dict[str, Responses], scorer: PooledScorer, seed: int
) -> tuple[dict[str, CandidateScore], list[str]]:
    """The table's rows with the best first, and the names that are tied with it."""
    scores = {name: scorer.score(responses) for name, responses in answers.items()}
    best, *others = sorted(scores, key=lambda name: (-scores[name], name != BASELINE))
    draws = {name: scorer.resampled(responses, seed) for name, responses in answers.items()}
    # The labels choose the best, so every pair that might have been tested counts.
    pairs = comb(len(answers), 2)
    swaps = max(FEWEST_SWAPS, SWAPS_PER_PAIR * pairs)

    @cache
    def pvalue(*names: str) -> float:
        return min(1.0, pairs * scorer.pvalue(answers[names[0]], answers[names[1]], swaps, seed))

    table = {
        name: CandidateScore(
            scores[name],
            _standard_error(draws[name]),
            scores[name] - scores[BASELINE],
            _standard_error(draws[name] - draws[BASELINE]),
            pvalue(*sorted([name, BASELINE])),
        )
        for name in (best, *others)
    }
    return table, [name for name in others if pvalue(*sorted([name, best])) > LEVEL]
