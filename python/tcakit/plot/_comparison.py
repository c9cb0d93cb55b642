"""The result of ``compare``."""

from typing import Any

import numpy as np

from tcakit._judging.comparison import BASELINE, Comparison
from tcakit.plot import _style as style

LINE_HEIGHT = 0.45
# A score is off the axis if it is further behind the better ones than so many of their widths.
FAR_BEHIND = 10
MARGIN = 0.08
VERDICTS = {
    "best": {"marker": "D", "color": style.ACCENT},
    "cannot be told from the best": {"marker": "o", "color": style.ACCENT},
    "worse than the best": {"marker": "o", "color": "0.4", "markerfacecolor": "white"},
}


def _limits(result: Comparison) -> tuple[float, float]:
    """A range for the scores and their bars, less any failure that would squash the others."""
    rows = [row for row in result.scores.values() if np.isfinite(row.score)]
    ends: list[float] = []
    for position, row in enumerate(rows):
        # The best two set the scale. Metrics from 0 to 1 are never cut.
        is_far = position > 1 and min(ends) - row.score > FAR_BEHIND * np.ptp(ends)
        if is_far and row.score < 0:
            break
        ends.extend(row.score + np.nan_to_num(row.score_error) * np.array([-1, 1]))
    low, high = min(ends, default=0), max(ends, default=0)
    margin = MARGIN * (high - low or abs(high) or 1)
    return low - margin, high + margin


def comparison(result: Comparison, *, ax: Any = None) -> Any:
    """Draw each candidate's score and standard error, with the best at the top.

    A dashed line marks no adaptation. The markers give the verdict of the paired tests, which can
    tell two candidates apart even where their bars overlap. A score so low that it would squash the
    others is drawn as an arrow at the edge.

    Parameters
    ----------
    result : Comparison
        What :func:`tcakit.compare` returned.
    ax : Matplotlib axes, optional
        Where to draw. None makes a new figure.

    Returns
    -------
    Matplotlib axes
        The axes drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import DomainScaler, compare, plot
    >>> X = np.random.default_rng(0).normal(size=(400, 3))
    >>> y = X[:, 0] - X[:, 1]
    >>> few = np.where(np.arange(200) < 20, y[200:], np.nan)
    >>> result = compare({"scaled": DomainScaler()}, X[:200], 3 * X[200:] + 5, y[:200], few)
    >>> [name.get_text() for name in plot.comparison(result).get_yticklabels()]
    ['scaled', 'no adaptation']
    """
    if not isinstance(result, Comparison):
        raise ValueError(f"result must be what compare returns, but is a {type(result).__name__}")
    if ax is None:
        ax = style.new_axes(style.FRAME_HEIGHT + LINE_HEIGHT * len(result.scores))
    low, high = _limits(result)
    best, tied, worse = VERDICTS
    decimals, figures, verdicts = result._decimals(), [], []
    for line, (name, row) in enumerate(result.scores.items()):
        verdicts.append(best if name == result.best else tied if name in result.tied else worse)
        look = VERDICTS[verdicts[-1]]
        if low <= row.score <= high:
            ax.errorbar(row.score, line, xerr=row.score_error, capsize=3, **look)
        else:
            ax.plot(low, line, clip_on=False, zorder=3, **{**look, "marker": "<"})
            ax.annotate("off the axis", (low, line), (8, -3), textcoords="offset points", size=8)
        gain = f"  ({row.gain:+.{decimals}f}, p = {row.pvalue:.3f})" if name != BASELINE else ""
        figures.append(f"{row.score:.{decimals}f}{gain}")
    ax.axvline(result.scores[BASELINE].score, color="0.6", linestyle="--", linewidth=1, zorder=0)

    style.name_lines(ax, style.as_texts(result.scores))
    style.figures_beside(ax, figures, "score  (gain, p-value)")
    ax.set_xlim(low, high)
    ax.set_xlabel(result._title(style.as_texts([result.scoring])[0]))
    marks = [
        style.pyplot.Line2D([], [], ls="", label=v, **VERDICTS[v]) for v in dict.fromkeys(verdicts)
    ]
    style.legend_above(ax, marks, handletextpad=0.1)
    return ax
