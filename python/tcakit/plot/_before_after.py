"""The rows as the model gets them and as it leaves them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tcakit._base.checks import real
from tcakit._base.docs import shared_docs
from tcakit._input.arguments import of_adapt
from tcakit._input.matrices import row_count, stack_domains
from tcakit._judging.stages import Stages, label_kind_of, source_domains, stages
from tcakit._predictors.classifier import TransferClassifier
from tcakit._predictors.regressor import TransferRegressor
from tcakit.plot import _style as style
from tcakit.plot._colouring import (
    UNLABELLED,
    Colouring,
    Known,
    by_domain,
    by_label,
    coloured_classes,
    read_known,
    read_shown,
)
from tcakit.plot._dots import add_colour_bar, add_legend, draw_dots
from tcakit.plot._plane import Plane, limits_of, principal_plane, probability_plane
from tcakit.plot._sampling import sample_groups

TITLES = {"ys": "source label", "yt": "target label", "predictions": "prediction"}
# In inches. The figure is wider than its panels by its widest legend, and by any colour bar.
PANELS_WIDTH, ROW_HEIGHT, BAR_WIDTH = 8.8, 3.3, 1.2
# Fewer rows of a class may be outliers themselves, and so do not widen the limits.
FEWEST_CLASS_ROWS = 5


def _sample(
    domains: NDArray[Any], known: list[Known], are_classes: bool, most: int
) -> NDArray[np.intp]:
    """Rows of the sources or of the target, among them some of each domain and class."""
    keys = [np.where(k.present, k.values if are_classes else 0, UNLABELLED) for k in known]
    return sample_groups([domains, *keys], int(min(most, len(domains))), np.random.default_rng(0))


def _planes(staged: Stages, domains: NDArray[Any]) -> dict[str, Plane]:
    before, after = (stack_domains(*pair)[0] for pair in (staged.before, staged.after))
    last = staged.steps[-1]
    if isinstance(last, TransferClassifier):
        plane = probability_plane(after, last.classes_)
    elif isinstance(last, TransferRegressor) and after.shape[1] == 1:
        plane = Plane(after, ["prediction"])
    else:
        plane = principal_plane(after, domains)
    return {"Before": principal_plane(before, domains), "After": plane}


def _class_rows(colourings: list[Colouring], rows: NDArray[np.intp]) -> list[NDArray[Any]]:
    members = [c.codes[rows] == code for c in colourings for code in c.groups if code != UNLABELLED]
    return [mask for mask in members if mask.sum() >= FEWEST_CLASS_ROWS]


def _shading(known: list[Known], zoom: bool) -> Any:
    """One scale of colours for the real values of all panels."""
    parts = [labels.values[labels.present].astype(float) for labels in known]
    values, origins = np.concatenate(parts), np.repeat(range(len(parts)), list(map(len, parts)))
    ends = limits_of(values, origins, []) if zoom else (values.min(), values.max())
    return style.pyplot.cm.ScalarMappable(style.pyplot.Normalize(*ends), style.VALUE_SHADES)


def _widen_for_legends(figure: Any, has_bar: bool) -> None:
    legends = [ax.get_legend() for ax in figure.axes if ax.get_legend()]
    widest = max(legend.get_window_extent().width for legend in legends)
    figure.set_figwidth(PANELS_WIDTH + widest / figure.dpi + has_bar * BAR_WIDTH)


@shared_docs
def before_after(
    model: Any,
    Xs: Any,
    Xt: Any,
    ys: Any = None,
    *,
    axes: Any = None,
    max_rows: int = 2000,
    yt: Any = None,
    predictions: Any = None,
    domain_names: Any = None,
    classes: Any = None,
    zoom: bool = True,
) -> NDArray[Any]:
    """Draw the rows before and after adapting, by domain and by label.

    The left column shows the input and the right one the embedding, each on its first two principal
    axes. The top row is coloured by domain. Each of ``ys``, ``yt`` and ``predictions`` that is
    given adds a row, with the dots in the same places. If adapting has worked, the domains overlap
    on the right while the classes stay apart.

    Parameters
    ----------
    model : estimator
        An adapter, an adapted or transfer predictor, or a pipeline that holds one. If it is not
        fitted, a clone is fitted on all rows. A transfer predictor has no embedding, so its
        probabilities or predictions are drawn.
    $Xs_Xt
    ys : array of shape (n_source_rows,), or list of arrays, optional
        The sources' classes or real values. Of several columns, the first is shown.
    axes : array of Matplotlib axes, optional
        Two axes for each row of panels. None makes a new figure.
    max_rows : int, default=2000
        The most rows of the sources, and of the target, to draw. The sample keeps rare classes,
        small sources and labelled target rows, and the legend gives the counts.
    yt : array of shape (n_target_rows,), optional
        The target's known labels, with NaN or None on its other rows. They are only shown, and no
        model is fitted on them.
    predictions : array of shape (n_target_rows,), optional
        Predicted classes or values for the target, from any model.
    domain_names : list, optional
        A name for each source, and then one for the target.
    classes : list, optional
        Up to 20 classes to colour; the others are grey. None takes the 20 commonest.
    zoom : bool, default=True
        Whether the axes and the colour bar span just the bulk of the rows. Outliers are then drawn
        at the edge, past a dotted line, and counted under the panel.

    Returns
    -------
    array of Matplotlib axes
        ``axes`` if it was given. Otherwise its shape is (n_rows_of_panels, 2), or (2,) for one row.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import TCA, AdaptedClassifier, plot
    >>> ys = np.arange(100) % 2
    >>> Xs, Xt = np.random.default_rng(0).normal(size=(2, 100, 4)) + 3 * ys[:, None]
    >>> Xt[:, 0] += 5
    >>> model = AdaptedClassifier(TCA(2))
    >>> predicted = model.adapt(Xs, Xt, ys)
    >>> axes = plot.before_after(model, Xs, Xt, ys, predictions=predicted)
    >>> [ax.get_title() for ax in axes[:, 1]]
    ['After, by domain', 'After, by source label', 'After, by prediction']
    >>> axes[0, 0].figure.savefig("before-after.png")
    """
    if not real("max_rows", max_rows) >= 1:
        raise ValueError(f"max_rows={max_rows} must be 1 or more")
    of_rows = source_domains(of_adapt(Xs, Xt))
    sources, targets = len(of_rows), row_count(Xt, "Xt")
    shown = read_shown(Xs, Xt, ys, yt=yt, predictions=predictions)
    known, names = read_known(shown, label_kind_of(model) if classes is None else "delta")
    if names is None and classes is not None:
        raise ValueError("classes is given, but none of ys, yt and predictions holds classes")
    coloured = [] if names is None else coloured_classes(names, list(known.values()), classes)
    colourings = [by_domain(of_rows, targets, domain_names)]
    for name, labels in known.items():
        others = sources + targets - len(labels.present)
        colourings.append(by_label(TITLES[name], labels, name != "ys", others, names, coloured))
    height = len(colourings)
    if axes is not None and np.size(axes) != 2 * height:
        raise ValueError(f"axes holds {np.size(axes)} axes, but {2 * height} are needed")

    of_sources = [labels for name, labels in known.items() if name == "ys"]
    of_target = [labels for name, labels in known.items() if name != "ys"]
    picked = (
        _sample(of_rows, of_sources, names is not None, max_rows),
        _sample(np.zeros(targets), of_target, names is not None, max_rows),
    )
    rows = np.concatenate([picked[0], sources + picked[1]])
    domains = np.pad(of_rows, (0, targets))[rows]
    planes = _planes(stages(model, Xs, Xt, ys, picked), domains)
    shading = _shading(list(known.values()), zoom) if known and names is None else None
    class_rows = _class_rows(colourings[1:], rows)

    is_new = axes is None
    if is_new:
        size = PANELS_WIDTH, ROW_HEIGHT * height
        axes = style.pyplot.subplots(height, 2, figsize=size, layout="constrained")[1]
    grid = np.reshape(axes, (height, 2))
    for column, (stage, plane) in zip(grid.T, planes.items(), strict=True):
        limits = [
            plane.span or (limits_of(v, domains, class_rows) if zoom else (v.min(), v.max()))
            for v in plane.points.T
        ]
        for ax, colouring in zip(column, colourings, strict=True):
            draw_dots(ax, plane, limits, colouring, rows, shading)
            ax.set_title(f"{stage}, by {colouring.title}")
    for ax, colouring in zip(grid[:, 1], colourings, strict=True):
        if colouring.values is None:
            add_legend(ax, colouring, rows)
        else:
            add_colour_bar(ax, colouring, shading)
    if is_new:
        _widen_for_legends(grid[0, 0].figure, shading is not None)
    return np.asarray(axes)
