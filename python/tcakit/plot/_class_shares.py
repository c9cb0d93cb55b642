"""How common each class is in the source, and how common it seems to be in the target."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tcakit._base.types import Floats
from tcakit._input.columns import factorize, joined, read_column
from tcakit._input.truth import with_a_class
from tcakit._judging.diagnosis import Diagnosis
from tcakit._judging.stages import steps_of
from tcakit._predictors.base import Predictor
from tcakit.plot import _style as style

# In inches: the height of a bar, and the gap between two classes.
BAR_HEIGHT, GAP_HEIGHT = 0.15, 0.1
# The bars of a class fill this much of its line.
LINE_FILL = 0.8
# The axis is this much longer than the longest bar, for the figure at its end.
ROOM_FOR_TEXT = 1.15
# A smaller share is written as 0%.
NO_SHARE = 1e-6

Shares = dict[Any, float]


def _estimates(model: Any) -> dict[str, Shares]:
    """Each target's shares, by the text for the legend."""
    if isinstance(model, Diagnosis):
        if not model.class_shares:
            raise ValueError("this Diagnosis has no class shares: give diagnose classes as ys")
        return {"target, estimated": model.class_shares}
    steps = [s for s in steps_of(model) if hasattr(s, "class_shares_") and hasattr(s, "classes_")]
    if not steps:
        raise ValueError(
            f"model={model!r} has no class shares; give a Diagnosis, a fitted TransferClassifier, "
            "or an adapter that was fitted on classes with class_shares='estimate'"
        )
    step = steps[-1]
    rows = np.atleast_2d(step.class_shares_)
    names = step.domains_[: len(rows)] if isinstance(step, Predictor) else range(1, len(rows) + 1)
    targets = [f"target {text}" for text in style.as_texts(names)] if len(rows) > 1 else ["target"]
    how = "as given" if hasattr(getattr(step, "class_shares", None), "items") else "estimated"
    return {
        f"{target}, {how}": dict(zip(step.classes_.tolist(), row, strict=True))
        for target, row in zip(targets, rows, strict=True)
    }


def _counted(y: Any, name: str, classes: Shares) -> tuple[Shares, int]:
    """The shares among the labels that are present, and their number."""
    is_list = isinstance(y, list | tuple) and len(y) > 0 and any(np.ndim(part) for part in y)
    parts = [part for part in y if part is not None] if is_list else [y]
    column = joined([read_column(part, len(part), name) for part in parts])
    found, codes = factorize(column[with_a_class(column, list(classes))].known(), name)
    if not len(found):
        raise ValueError(f"{name} holds no label, only NaN, None or masked values; leave it out")
    if not classes.keys() & set(found.tolist()):
        raise ValueError(f"{name} holds none of the model's classes, {list(classes)[:20]}")
    counts = np.bincount(codes)
    return dict(zip(found.tolist(), counts / counts.sum(), strict=True)), counts.sum()


def _percent(share: float) -> str:
    """With enough digits that a rare class does not read as absent, nor the rest as all."""
    gap = min(share, 1 - share)
    decimals = 0 if gap >= 0.1 or gap < NO_SHARE else max(1, int(np.ceil(-np.log10(100 * gap))))
    return f"{share:.{decimals}%}"


def _tick_text(share: float, position: int) -> str:
    return f"{100 * share:g}%" if share <= 1 else ""


def _most_changed(table: Floats) -> NDArray[np.intp]:
    """The classes to show, in their own order. With one bar a class, they are the commonest."""
    change = np.ptp(table, axis=0) if len(table) > 1 else table[0]
    return np.sort(np.argsort(-change, kind="stable")[: style.MOST_CLASSES])


def class_shares(model: Any, ys: Any = None, *, yt: Any = None, ax: Any = None) -> Any:
    """Draw each class's estimated share of the target, beside its share of the source.

    Of more than 20 classes, those whose shares differ most are shown, and the title says so.

    Parameters
    ----------
    model : Diagnosis or estimator
        The result of :func:`tcakit.diagnose`, a fitted ``TransferClassifier``, an adapter fitted
        with ``class_shares``, or an adapted classifier or pipeline that holds one of these.
    ys : array, or list of arrays, optional
        The sources' classes, which add the source's bars. A Diagnosis has them already.
    yt : array, optional
        The target's known classes, with NaN or None on its other rows. They add hatched bars.
    ax : Matplotlib axes, optional
        Where to draw. None makes a new figure.

    Returns
    -------
    Matplotlib axes
        The axes drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import TransferClassifier, plot
    >>> ys, yt = np.arange(200) < 100, np.arange(200) < 20
    >>> Xs, Xt = np.random.default_rng(0).normal(size=(2, 200, 5))
    >>> model = TransferClassifier()
    >>> predicted = model.adapt(Xs + 3 * ys[:, None], Xt + 3 * yt[:, None], ys)
    >>> ax = plot.class_shares(model, ys)
    >>> [round(float(bar.get_width()), 1) for bar in ax.patches]
    [0.5, 0.5, 0.9, 0.1]
    """
    estimates = _estimates(model)
    first = next(iter(estimates.values()))
    series: list[tuple[str, Shares, dict[str, Any]]] = []
    if ys is not None or isinstance(model, Diagnosis):
        source = model.source_shares if ys is None else _counted(ys, "ys", first)[0]
        series.append(("source", source, {"color": style.SOURCE}))
    for position, (text, shares) in enumerate(estimates.items()):
        series.append((text, shares, {"color": style.target_shade(position, len(estimates))}))
    if yt is not None:
        shares, count = _counted(yt, "yt", first)
        hatched = {"facecolor": "white", "edgecolor": style.TARGET, "hatch": "/////"}
        series.append((f"target, {count:,} known", shares, hatched))

    classes = list(dict.fromkeys([*first, *(name for _, shares, _ in series for name in shares)]))
    table = np.array([[shares.get(name, 0) for name in classes] for _, shares, _ in series])
    shown = _most_changed(table)
    if ax is None:
        line = max(2, len(series)) * BAR_HEIGHT + GAP_HEIGHT
        ax = style.new_axes(style.FRAME_HEIGHT + len(shown) * line)
    thickness = LINE_FILL / len(series)
    for position, (text, _, look) in enumerate(series):
        heights = np.arange(len(shown)) + (position + 0.5) * thickness - LINE_FILL / 2
        bars = ax.barh(heights, table[position, shown], thickness, label=text, **look)
        ax.bar_label(bars, list(map(_percent, table[position, shown])), padding=3, fontsize=8)
    style.name_lines(ax, style.as_texts(classes[i] for i in shown))
    which = "that differ most" if len(series) > 1 else "commonest"
    part = f": of {len(classes)}, the {len(shown)} {which}" if len(shown) < len(classes) else ""
    ax.set(title=f"Class shares{part}", xlabel="share of the rows", ylabel="class")
    ax.set_xlim(0, ROOM_FOR_TEXT * table[:, shown].max())
    ax.xaxis.set_major_formatter(_tick_text)
    style.legend_beside(ax)
    return ax
