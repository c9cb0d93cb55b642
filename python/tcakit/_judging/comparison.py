"""What ``compare`` gives, and how it follows from the candidates' answers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from math import comb
from textwrap import fill
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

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

    If the sources took turns as the target, the score is the mean of theirs, the errors come from
    their spread, and the test is a paired t-test.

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
        The positions of the labelled rows in ``Xt`` or, if they took turns, in the stacked sources.
    predictions : dict of arrays
        Each candidate's out-of-fold predictions for those rows, by its name.
    source_scores : dict of arrays, or None
        If the sources took turns as the target, each candidate's score on each of them. It is NaN
        where the metric is undefined.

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
    source_scores: dict[str, Floats] | None = field(default=None, repr=False, compare=False)

    def _title(self, metric: str) -> str:
        if self.source_scores is None:
            return f"{metric} on {len(self.rows):,} target labels, ± one standard error"
        turns = np.isfinite(self.source_scores[BASELINE]).sum()
        return f"mean {metric} of {turns} sources, each as the target, ± one standard error"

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
        return "\n".join([self._title(self.scoring), *lines, fill(self._verdict(), 100)])

    def _verdict(self) -> str:
        if not self.tied:
            return f"{self.best!r} is better than every other candidate."
        if len(self.tied) == len(self.scores) - 1:
            advice = "Label more rows" if self.source_scores is None else "Label some target rows"
            return f"These labels cannot tell the candidates apart. {advice} to decide."
        beaten = [name for name in self.scores if name not in (self.best, *self.tied)]
        return (
            f"{self.best!r} is better than {', '.join(map(repr, beaten))}, but these labels cannot "
            f"tell it from {', '.join(map(repr, self.tied))}."
        )


def _standard_error(draws: Floats) -> float:
    draws = draws[np.isfinite(draws)]
    return float(draws.std(ddof=1)) if len(draws) > 1 else np.nan


Verdict = tuple[dict[str, CandidateScore], list[str]]


def _verdict(
    scores: dict[str, float],
    draws: dict[str, Floats],
    error: Callable[[Floats], float],
    test: Callable[[str, str], float],
) -> Verdict:
    """The table's rows with the best first, and the names that are tied with it."""
    best, *others = sorted(scores, key=lambda name: (-scores[name], name != BASELINE))

    @cache
    def pvalue(*names: str) -> float:
        # The labels choose the best, so every pair that might have been tested counts.
        return min(1.0, comb(len(scores), 2) * test(*names))

    table = {
        name: CandidateScore(
            scores[name],
            error(draws[name]),
            scores[name] - scores[BASELINE],
            error(draws[name] - draws[BASELINE]),
            pvalue(*sorted([name, BASELINE])),
        )
        for name in (best, *others)
    }
    return table, [name for name in others if pvalue(*sorted([name, best])) > LEVEL]


def judge_rows(answers: dict[str, Responses], scorer: PooledScorer, seed: int) -> Verdict:
    swaps = max(FEWEST_SWAPS, SWAPS_PER_PAIR * comb(len(answers), 2))
    return _verdict(
        {name: scorer.score(responses) for name, responses in answers.items()},
        {name: scorer.resampled(responses, seed) for name, responses in answers.items()},
        _standard_error,
        lambda first, second: scorer.pvalue(answers[first], answers[second], swaps, seed),
    )


def judge_sources(source_scores: dict[str, Floats]) -> Verdict:
    is_scored = np.isfinite(list(source_scores.values())).all(axis=0)
    if (count := is_scored.sum()) < 2:
        raise ValueError(
            f"scoring is defined on only {count} of the sources, and compare needs 2; the others "
            "may lack a class"
        )
    draws = {name: scores[is_scored] for name, scores in source_scores.items()}

    def error(scores: Floats) -> float:
        return float(_standard_error(scores) / np.sqrt(count))

    def test(first: str, second: str) -> float:
        gains = draws[first] - draws[second]
        if error(gains) < 1e-12:  # Equal gains give no spread, but they all have one sign.
            return 0.5 ** (count - 1) if gains.any() else 1.0
        return float(2 * stats.t.sf(abs(gains.mean()) / error(gains), count - 1))

    return _verdict({name: float(own.mean()) for name, own in draws.items()}, draws, error, test)
