"""The result of ``column_drift``."""

from typing import Any

from tcakit._base.checks import integer
from tcakit._judging.drift import ColumnDrift
from tcakit.plot import _style as style

LINE_HEIGHT = 0.3
KINDS = ["level", "dead", "spread", "gaps", "new levels", "shape"]
COLOURS = {**dict(zip(KINDS, style.CLASS_COLOURS, strict=False)), "none": style.BACKDROP}


def column_drift(result: ColumnDrift, *, max_columns: int = 15, ax: Any = None) -> Any:
    """Draw the size of each column's change, with the worst at the top.

    A bar's colour is the kind of change, and a grey one may be chance. If the columns have
    importances, those stand at the right.

    Parameters
    ----------
    result : ColumnDrift
        What :func:`tcakit.column_drift` returned.
    max_columns : int, default=15
        The most columns to draw.
    ax : Matplotlib axes, optional
        Where to draw. None makes a new figure.

    Returns
    -------
    Matplotlib axes
        The axes drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import column_drift, plot
    >>> Xs, Xt = np.random.default_rng(0).normal(size=(2, 500, 2))
    >>> ax = plot.column_drift(column_drift(Xs, Xt + [0, 1]))
    >>> [name.get_text() for name in ax.get_yticklabels()]
    ['1', '0']
    """
    if not isinstance(result, ColumnDrift):
        raise ValueError(
            f"result must be what column_drift returns, but is a {type(result).__name__}"
        )
    if integer("max_columns", max_columns) < 1:
        raise ValueError(f"max_columns={max_columns} must be at least 1")
    judged = len(result.columns) - len(result.skipped)
    max_columns = min(max_columns, judged)
    kinds = result.kinds[:max_columns]
    if ax is None:
        ax = style.new_axes(style.FRAME_HEIGHT + LINE_HEIGHT * len(kinds))
    for kind in dict.fromkeys(kinds):
        lines = [line for line, own in enumerate(kinds) if own == kind]
        label = "within chance" if kind == "none" else kind
        ax.barh(lines, result.sizes[lines], color=COLOURS[kind], label=label)
    style.name_lines(ax, style.as_texts(result.columns[:max_columns]))
    if result.importances is not None:
        figures = [f"{share:.2f}" for share in result.importances[:max_columns]]
        style.figures_beside(ax, figures, "importance")
    changed = f"{len(result.changed):,} of {judged:,} columns changed"
    ax.set_xlabel(f"size of the change, in standard deviations ({changed})")
    style.legend_above(ax, ax.containers)
    return ax
