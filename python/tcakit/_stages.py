"""The rows before and after a model adapts them, for ``diagnose`` and the plots."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from tcakit._adapted import _Adapted
from tcakit._input import as_pair
from tcakit._mmde import MMDE
from tcakit._pairs import stack
from tcakit._pipelines import fit_with_roles


def steps_of(model: Any) -> list[Any]:
    """The estimators that rows pass through, with pipelines and adapted predictors opened."""
    if isinstance(model, Pipeline):
        steps = [step for _, step in model.steps if step not in (None, "passthrough")]
        return [inner for step in steps for inner in steps_of(step)]
    if isinstance(model, _Adapted):
        adapter = model.adapter_ if hasattr(model, "adapter_") else model._new_adapter()
        return [*steps_of(adapter), model._estimator()]
    return [model]


def adapter_position(steps: list[Any]) -> int:
    """The first step that adapts. A step of another library has no such mark, and counts as 0."""
    return next((i for i, step in enumerate(steps) if hasattr(step, "adapt")), 0)


def predictor_of(model: Any) -> Any:
    """The model's last step if that predicts from the embedding, or else None."""
    last = steps_of(model)[-1]
    return last if hasattr(last, "predict") else None


def _fitted(model: Any, Xs: Any, Xt: Any, ys: Any) -> Any:
    try:
        check_is_fitted(model)
    except NotFittedError:
        model = clone(model)
    else:
        return model
    if hasattr(model, "adapt"):
        model.adapt(Xs, Xt, ys)
        return model
    if hasattr(model, "predict") and not isinstance(model[-1], _Adapted):
        model = model[:-1]  # A plain predictor would learn the target's placeholder labels.
    rows = stack(Xs, Xt, ys, as_frames=True)
    fit_with_roles(model, "fit", rows.X, rows.y, rows.domains, rows.labeled)
    return model


def stages(model: Any, Xs: Any, Xt: Any, ys: Any) -> tuple[tuple[Any, Any], list[NDArray[Any]]]:
    """Both domains as the adapter gets them, and embedded. An unfitted model's clone is fitted."""
    if isinstance(model, MMDE):  # It maps no rows but its own.
        return as_pair(Xs, Xt, ("Xs", "Xt")), list(clone(model).adapt(Xs, Xt, ys))
    if not any(hasattr(step, "transform") for step in steps_of(model)):
        raise ValueError(f"model={model!r} must be an adapter, or hold one")
    steps = steps_of(_fitted(model, Xs, Xt, ys))
    if hasattr(steps[-1], "predict"):
        steps.pop()
    for position, step in enumerate(steps):
        if position == adapter_position(steps):
            inputs = as_pair(Xs, Xt, ("Xs", "Xt"))
        Xs, Xt = step.transform(Xs), step.transform(Xt)
    return inputs, [np.asarray(Xs), np.asarray(Xt)]


def sample_rows(count: int, most: int, rng: np.random.Generator) -> NDArray[np.intp]:
    return np.sort(rng.choice(count, min(count, most), replace=False))
