"""Fitting any kind of model on partly labelled domains, for ``compare``."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from tcakit._columns import Codes, Mask
from tcakit._pairs import with_placeholders
from tcakit._pipelines import fit_with_roles

# Spectra need almost no penalty and noisy tables a heavy one.
RIDGE_PENALTIES = np.logspace(-6, 4, 11)


def linear_baseline(X: Any, classify: bool, balanced: bool) -> Pipeline:
    """What a careful user would try first."""
    # Standardising would make the rarest words the loudest.
    scaler = MaxAbsScaler() if sparse.issparse(X) else StandardScaler()
    if not classify:
        return make_pipeline(scaler, RidgeCV(RIDGE_PENALTIES))
    weights = "balanced" if balanced else None
    return make_pipeline(scaler, LogisticRegression(class_weight=weights, max_iter=1000))


def flat_steps(model: Any) -> list[Any]:
    """The estimators that rows pass through, with nested pipelines opened."""
    if not isinstance(model, Pipeline):
        return [model]
    steps = [step for _, step in model.steps if step not in (None, "passthrough")]
    return [inner for step in steps for inner in flat_steps(step)]


def takes_domains(step: Any) -> bool:
    """Whether the step does, or an estimator inside it, as in a search."""
    if type(step).__module__.startswith("skada."):
        return True  # Its steps all do, and work only together.
    # Asking for its routing instead would recurse without end on scikit-learn's RidgeCV.
    parts = [step, *step.get_params().values()]
    return any(has_fit_parameter(part, "sample_domain") for part in parts if hasattr(part, "fit"))


def fit_for_rows(
    model: Any, X: Any, domains: Codes, labelled: Mask, labels: NDArray[Any], rows: NDArray[np.intp]
) -> tuple[Any, Any]:
    """Fit a clone that sees only ``labels``. Gives a predictor, and its input for ``rows``.

    Steps up to the last that takes domains see every row. Later ones would learn the placeholders,
    so they see just the labelled rows.
    """
    model, y = clone(model), with_placeholders(labels, labelled)
    steps = flat_steps(model)
    adapting = max((i + 1 for i, step in enumerate(steps) if takes_domains(step)), default=0)
    if adapting == len(steps):
        fit_with_roles(model, "fit", X, y, domains, labelled)
        return model, _safe_indexing(X, rows)
    if adapting:
        front = make_pipeline(*steps[:adapting])
        X = fit_with_roles(front, "fit_transform", X, y, domains, labelled)
        model = make_pipeline(*steps[adapting:])
    model.fit(_safe_indexing(X, np.flatnonzero(labelled)), labels)
    return model, _safe_indexing(X, rows)
