"""Pictures of an adaptation. Each function takes and returns Matplotlib axes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError

from tcakit._columns import factorize, is_masked, labels_per_row
from tcakit._input import row_count, stack_domains, without_empty_columns
from tcakit._labels import could_be_classes, known_labels
from tcakit._runtime import import_extra
from tcakit._stages import join_sources, sample_rows, stages, steps_of

__all__ = ["before_after", "spectrum"]

pyplot = import_extra("matplotlib.pyplot", "plot")

DOTS: dict[str, Any] = {"s": 10, "alpha": 0.7, "linewidths": 0}
MOST_CLASSES = 20


def _plane(X: Any) -> NDArray[Any]:
    """The first two principal components, padded with zeros if there is one."""
    X = without_empty_columns(X)
    if sparse.issparse(X) and min(X.shape) <= 2:
        X = X.toarray()  # The sparse solver cannot find every component.
    count = min(2, *X.shape)
    points = PCA(count, random_state=0).set_output(transform="default").fit_transform(X)
    return np.pad(points, ((0, 0), (0, 2 - count)))


def _by_label(ax: Any, source: NDArray[Any], target: NDArray[Any], labels: NDArray[Any]) -> Any:
    """Gives the dots for a colour bar, if the labels are not a few classes."""
    ax.scatter(*target.T, color="0.75", label="target", **DOTS)
    classes, codes = factorize(labels, "ys")
    if not could_be_classes(labels) or len(classes) > MOST_CLASSES:
        return ax.scatter(*source.T, c=labels if labels.dtype.kind in "iuf" else codes, **DOTS)
    colours = pyplot.get_cmap("tab10" if len(classes) <= 10 else "tab20")
    for code, name in enumerate(classes):
        # Matplotlib would read $…$ as mathematics, and hide a name that starts with _.
        text = " " + str(name).replace("$", r"\$")
        ax.scatter(*source[codes == code].T, color=colours(code), label=text, **DOTS)
    return None


def before_after(
    model: Any, Xs: Any, Xt: Any, ys: Any = None, *, axes: Any = None, max_rows: int = 2000
) -> NDArray[Any]:
    """The input and the embedding on two principal axes, by domain and, with ``ys``, by label.

    The first four arguments are as for ``diagnose``. ``axes`` holds two axes, or with ``ys`` 2 × 2.
    Of several real targets the first is shown, and of each domain at most ``max_rows`` rows.
    """
    joined = join_sources(Xs, Xt, ys)
    sources, targets = len(joined.domains), row_count(Xt, "Xt")
    rng = np.random.default_rng(0)
    shown = sample_rows(sources, max_rows, rng)
    rows = np.concatenate([shown, sources + sample_rows(targets, max_rows, rng)])
    labels = None
    if ys is not None:
        y = labels_per_row(joined.y, sources, "ys")
        labelled = ~is_masked(y)
        labels = known_labels(y, labelled & np.isin(np.arange(sources), shown))
        labels = labels if labels.ndim == 1 else labels[:, 0]
    height = 1 if labels is None else 2
    if axes is not None and np.size(axes) != 2 * height:
        raise ValueError(f"axes holds {np.size(axes)} axes, but {2 * height} are needed")
    staged = stages(model, Xs, Xt, ys)
    before, after = (stack_domains(*pair)[0][rows] for pair in (staged.before, staged.after))
    spaces = {"Before": before, "After": after}
    if axes is None:
        axes = pyplot.subplots(height, 2, figsize=(9, 3.6 * height), layout="constrained")[1]
    grid = np.reshape(axes, (height, 2))

    for column, (name, points) in zip(grid.T, spaces.items(), strict=True):
        source, target = np.split(_plane(points), [len(shown)])
        column[0].scatter(*source.T, color="tab:blue", label="source", **DOTS)
        column[0].scatter(*target.T, color="tab:orange", label="target", **DOTS)
        dots = None
        if labels is not None:
            dots = _by_label(column[1], source[labelled[shown]], target, labels)
        for ax, colouring in zip(column, ("domain", "label"), strict=False):
            ax.set(title=f"{name}, by {colouring}", xticks=[], yticks=[])
    if dots is not None:
        grid[1, 1].figure.colorbar(dots, ax=grid[1, 1], label="source label (target in grey)")
    for ax in grid[: height if dots is None else 1, 1]:
        ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, markerscale=2)
    return np.asarray(axes)


def spectrum(model: Any, *, ax: Any = None) -> Any:
    """A fitted model's eigenvalues on a log scale. A sharp drop suggests ``n_components``."""
    solved = [step for step in steps_of(model) if hasattr(step, "eigenvalues_")]
    if not solved:
        raise NotFittedError(f"model={model!r} holds no fitted step that has eigenvalues")
    values = solved[0].eigenvalues_
    if ax is None:
        ax = pyplot.subplots(figsize=(5, 3.2), layout="constrained")[1]
    ax.semilogy(np.arange(1, len(values) + 1), values, marker="o", markersize=4)
    ax.set(xlabel="component", ylabel="eigenvalue θ", title="Spectrum")
    ax.xaxis.get_major_locator().set_params(integer=True)
    return ax
