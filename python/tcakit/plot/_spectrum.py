"""The eigenvalues that a model keeps, and those that it leaves out."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from tcakit._base.checks import integer
from tcakit._base.types import Floats
from tcakit._embeddings.base import Embedding
from tcakit._embeddings.mmde import MMDE
from tcakit._input.arguments import Arguments, of_adapt
from tcakit._judging.stages import fit_steps, label_kind_of, steps_of
from tcakit.plot import _style as style

HEIGHT = 3.4
# By default the second fit has twice the model's components, and at least so many more.
FEWEST_PAST_THE_CUT = 20
# How a fit's warning begins if it finds fewer components than it was asked for.
FEWER_COMPONENTS = r"n_components=\d+, but only|only \d+ components"


def _eigenvalues(steps: list[Any], rows: Arguments, kind: str, **settings: int) -> Floats:
    """Fit clones of the steps, of which the last is the solver and gets the settings."""
    *front, solver = map(clone, steps)
    solver.set_params(**settings)
    fit_steps([*front, solver], rows, kind)
    return solver.eigenvalues_


def _draw_rest(ax: Any, kept: int, wider: Floats, asked: int) -> None:
    # The whole second fit is drawn, so it shows if its first eigenvalues are not the model's.
    hollow = {"color": "0.55", "marker": "o", "markersize": 4, "markerfacecolor": "white"}
    label = f"a fit with {asked}" + (f",\nwhich found {len(wider)}" if len(wider) < asked else "")
    ax.plot(np.arange(1, len(wider) + 1), wider, linewidth=1, zorder=1, label=label, **hollow)
    ax.axvline(kept + 0.5, color=style.INK, linestyle="--", linewidth=0.8, label="the cut")
    style.legend_beside(ax)


def spectrum(
    model: Any,
    *,
    ax: Any = None,
    Xs: Any = None,
    Xt: Any = None,
    ys: Any = None,
    yt: Any = None,
    n_components: int | None = None,
) -> Any:
    """Draw a model's eigenvalues on a log scale. A sharp drop suggests ``n_components``.

    A model holds only the eigenvalues that it keeps. To see past that cut, give its data too: a
    clone is then fitted with more components, which takes at least as long as the model's own fit.

    Parameters
    ----------
    model : estimator
        An adapter with components, or an adapted predictor or pipeline that holds one. It is not
        changed. Without ``Xs`` and ``Xt`` it must be fitted.
    ax : Matplotlib axes, optional
        Where to draw. None makes a new figure.
    Xs : matrix, or list of matrices, optional
        The model's sources.
    Xt : matrix, optional
        The model's target.
    ys : array, or list of arrays, optional
        The sources' labels, for a model that reads them.
    yt : array, optional
        The target's labels that the model was fitted with, and NaN or None on its other rows.
    n_components : int, optional
        The components of the second fit. None gives twice the model's, and at least 20 more.

    Returns
    -------
    Matplotlib axes
        The axes drawn on. Their first line holds the model's own eigenvalues.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import TCA, plot
    >>> Xs, Xt = np.random.default_rng(0).normal(size=(2, 100, 4))
    >>> ax = plot.spectrum(TCA(3), Xs=Xs, Xt=Xt + 1, n_components=10)
    >>> [len(line.get_ydata()) for line in ax.lines[:2]]
    [3, 10]
    """
    has_data = Xs is not None and Xt is not None
    if not has_data and any(given is not None for given in (Xs, Xt, ys, yt, n_components)):
        raise ValueError("the spectrum past the cut needs both Xs and Xt")
    steps = steps_of(model)
    solvers = [i for i, step in enumerate(steps) if isinstance(step, Embedding | MMDE)]
    solvers = solvers or [i for i, step in enumerate(steps) if hasattr(step, "eigenvalues_")]
    values: Any = getattr(steps[solvers[0]], "eigenvalues_", None) if solvers else None
    if not solvers or (values is None and not has_data):
        raise NotFittedError(f"model={model!r} holds no fitted step that has eigenvalues")
    if has_data:
        steps, rows, kind = steps[: solvers[0] + 1], of_adapt(Xs, Xt, ys, yt), label_kind_of(model)
        values = _eigenvalues(steps, rows, kind) if values is None else values
        if n_components is None:
            n_components = len(values) + max(len(values), FEWEST_PAST_THE_CUT)
        if integer("n_components", n_components) <= len(values):
            raise ValueError(f"n_components={n_components} must exceed the model's {len(values)}")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", FEWER_COMPONENTS)  # The legend says so.
            wider = _eigenvalues(steps, rows, kind, n_components=n_components)

    ax = style.new_axes(HEIGHT) if ax is None else ax
    kept = len(values)
    solid = {"marker": "o", "markersize": 4, "color": style.ACCENT, "label": f"the model's {kept}"}
    ax.semilogy(np.arange(1, kept + 1), values, **solid)
    if n_components is not None:
        _draw_rest(ax, kept, wider, n_components)
    ax.set(xlabel="component", ylabel="eigenvalue θ", title="Spectrum")
    ax.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
    return ax
