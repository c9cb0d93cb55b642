"""Opening a pipeline, and fitting its steps so that none takes a placeholder for a label."""

import inspect
import sys
from contextlib import suppress
from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from tcakit._base.types import Floats, Mask
from tcakit._estimator.weights import fit_weighted
from tcakit._input.columns import LARGEST_EXACT_FLOAT, is_numeric
from tcakit._input.dataset import Dataset
from tcakit._input.matrices import stack_rows, take_rows


def is_skada_step(step: Any) -> bool:
    skada = sys.modules.get("skada.base")
    return skada is not None and isinstance(step, skada.BaseSelector)


def flat_steps(model: Any) -> list[Any]:
    """The estimators that rows pass through. skada's work only together, and count as one."""
    if not isinstance(model, Pipeline) or any(is_skada_step(step) for _, step in model.steps):
        return [model]
    steps = [step for _, step in model.steps if step not in (None, "passthrough")]
    return [inner for step in steps for inner in flat_steps(step)]


def _reads_domains(part: Any) -> bool:
    return is_skada_step(part) or has_fit_parameter(part, "sample_domain")


def parts_of(step: Any) -> list[Any]:
    """The step and the estimators inside it, as in a search. One that adapts is not opened."""
    if _reads_domains(step):
        return [step]
    held = [value for name, value in step.get_params().items() if "__" not in name]
    inner = [value for value in held if hasattr(value, "fit") and not isinstance(value, type)]
    return [step, *(part for value in inner for part in parts_of(value))]


def takes_domains(step: Any) -> bool:
    # Asking for its routing instead would recurse without end on scikit-learn's RidgeCV.
    return any(map(_reads_domains, parts_of(step)))


def _needs_y(part: Any) -> bool:
    y = inspect.signature(part.fit).parameters.get("y")
    is_tagged = hasattr(part, "__sklearn_tags__") and get_tags(part).target_tags.required
    # SelectKBest is not tagged, since a rare score function does without labels.
    return is_tagged or hasattr(part, "score_func") or (y is not None and y.default is y.empty)


def supervised_parts(step: Any) -> list[Any]:
    """Those that learn from ``y``, and would take any placeholder in it for a label."""
    return [part for part in parts_of(step) if not takes_domains(part) and _needs_y(part)]


def _takes(step: Any, name: str) -> bool:
    if name == "sample_domain":
        return takes_domains(step)
    return any(has_fit_parameter(part, name) for part in parts_of(step))


def _call(step: Any, method: str, X: Any, y: Any, **offered: Any) -> Any:
    """The step gets each of the offered arguments that it, or an estimator inside it, takes."""
    given = {name: v for name, v in offered.items() if v is not None and _takes(step, name)}
    if all(has_fit_parameter(step, name) for name in given):
        return getattr(step, method)(X, y, **given)
    with config_context(enable_metadata_routing=True):
        for part in parts_of(step) if "sample_weight" in given else ():
            if hasattr(part, "set_fit_request") and has_fit_parameter(part, "sample_weight"):
                part.set_fit_request(sample_weight=True)
        return getattr(step, method)(X, y, **given)


def _follows_skada(step: Any) -> bool:
    """Whether it takes domains but no ``labeled``, and so expects −1 on unlabelled rows."""
    return any(map(is_skada_step, parts_of(step))) or not _takes(step, "labeled")


def spelled_classes(step: Any, classes: NDArray[Any]) -> NDArray[Any]:
    """The classes as a step that adapts gets them: the user's own, where it can take them."""
    if _follows_skada(step):
        are_codes = classes.dtype.kind == "i" and classes[0] >= 0
        return classes if are_codes else np.arange(len(classes))
    if has_fit_parameter(step, "labeled"):
        return classes
    are_floats = is_numeric(classes) and np.abs(classes.astype(float)).max() < LARGEST_EXACT_FLOAT
    return classes.astype(float if are_floats else object)


def _labels_for(step: Any, data: Dataset) -> Any:
    """A label or a missing value for every row."""
    if data.coding.classes is None:
        return data.labels(slice(None)) if data.coding.n_outputs else None
    y = spelled_classes(step, data.coding.classes)[np.asarray(data.coded.classes).clip(0)]
    if _follows_skada(step):
        return np.where(data.labelled, y, -1)
    if has_fit_parameter(step, "labeled"):
        return np.ma.array(y, mask=~data.labelled)
    y[~data.labelled] = None  # Among floats, it becomes NaN.
    return y


def fit_adapting(step: Any, method: str, X: Any, data: Dataset) -> Any:
    """Call ``fit`` or ``fit_transform`` of a step that takes domains, on all rows."""
    if supervised := supervised_parts(step):
        raise ValueError(
            f"{type(step).__name__} holds {type(supervised[0]).__name__} beside a step that "
            "adapts, so it would learn from the unlabelled rows too; make it a step of the "
            "pipeline, or the estimator of an AdaptedClassifier or AdaptedRegressor"
        )
    if data.coded.weights is not None and not _takes(step, "sample_weight"):
        raise ValueError(f"adapter={step!r} takes no sample_weight")
    y = _labels_for(step, data)
    is_ours = not _follows_skada(step)
    return _call(
        step,
        method,
        X,
        y,
        sample_domain=data.domains if is_ours else data.numbers,
        labeled=data.labelled if is_ours and y is not None else None,
        sample_weight=data.coded.weights,
        covariates=data.coded.covariates,
    )


def _fit_transform_plain(step: Any, X: Any, data: Dataset) -> Any:
    """It learns from the rows of positive weight or, if it reads ``y``, from the labelled ones."""
    weights, has_labels = data.coded.weights, data.labelled.any()
    if not (has_labels and supervised_parts(step)):
        counted = np.ones(len(data.labelled), bool) if weights is None else weights > 0
        # A user's step may need y without saying so. Any other fault comes up again below.
        with suppress(*([TypeError, ValueError, AttributeError] if has_labels else [])):
            return _fit_transform_on(step, X, counted, None, weights)
    return _fit_transform_on(
        step, X, data.fully_labelled, data.labels(data.fully_labelled), weights
    )


def _fit_transform_on(step: Any, X: Any, learnt: Mask, y: Any, weights: Floats | None) -> Any:
    rows, others = np.flatnonzero(learnt), np.flatnonzero(~learnt)
    own = take_rows(X, rows) if len(others) else X
    Z = _call(
        step, "fit_transform", own, y, sample_weight=None if weights is None else weights[rows]
    )
    if not len(others):
        return Z
    # fit_transform may differ from transform, as in a TargetEncoder, so its rows are kept.
    both = stack_rows([Z, step.transform(take_rows(X, others))])
    return take_rows(both, np.argsort(np.concatenate([rows, others])))


def fit_transform_steps(steps: list[Any], data: Dataset) -> Any:
    """Fit the steps in place, each on the rows that the last one gave, and give the final rows."""
    if data.coded.covariates is not None and not any(_takes(s, "covariates") for s in steps):
        raise ValueError(f"adapter={steps[-1]!r} takes no covariates")
    X = data.X
    for step in steps:
        if isinstance(step, FrozenEstimator):
            for inner in flat_steps(step.estimator):
                is_scaler = "sample_domain" in signature(inner.transform).parameters
                X = inner.transform(X, **({"sample_domain": data.domains} if is_scaler else {}))
        elif takes_domains(step):
            X = fit_adapting(step, "fit_transform", X, data)
        else:
            X = _fit_transform_plain(step, X, data)
    return X


def fit_on_labelled(estimator: Any, X: Any, data: Dataset) -> Any:
    """A clone of a plain predictor, trained on the labelled rows."""

    def fitted(rows: Mask, y: NDArray[Any]) -> Any:
        weights = None if data.coded.weights is None else data.coded.weights[rows]
        return fit_weighted(clone(estimator), take_rows(X, np.flatnonzero(rows)), y, weights)

    if (data.labelled == data.fully_labelled).all():
        return fitted(data.labelled, data.labels(data.labelled))
    # Some rows lack an output, so each output gets a clone of its own.
    outputs, joined = np.asarray(data.coded.targets).T, MultiOutputRegressor(estimator)
    if np.isnan(outputs).all(axis=1).any():
        raise ValueError("a column of y has no label on any row")
    joined.estimators_ = [fitted(~np.isnan(y), y[~np.isnan(y)]) for y in outputs]
    return joined
