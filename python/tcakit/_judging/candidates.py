"""Fitting any kind of model on partly labelled domains, for ``compare``."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from tcakit._base.types import Rows
from tcakit._compose.pipelines import (
    fit_adapting,
    fit_on_labelled,
    fit_transform_steps,
    spelled_classes,
)
from tcakit._compose.steps import flat_steps, takes_domains
from tcakit._input.dataset import Dataset
from tcakit._input.matrices import take_rows
from tcakit._judging.pooled import Responses, responses_of

# Spectra need almost no penalty and noisy tables a heavy one.
RIDGE_PENALTIES = np.logspace(-6, 4, 11)


def linear_baseline(X: Any, classify: bool, balanced: bool) -> Pipeline:
    """What a careful user would try first."""
    # Standardising would make the rarest words the loudest.
    scaler = MaxAbsScaler() if sparse.issparse(X) else StandardScaler()
    scaler.set_output(transform="default")  # A frame could not hold sparse rows.
    if not classify:
        return make_pipeline(scaler, RidgeCV(RIDGE_PENALTIES))
    weights = "balanced" if balanced else None
    return make_pipeline(scaler, LogisticRegression(class_weight=weights, max_iter=1000))


def held_out_responses(model: Any, data: Dataset, rows: Rows) -> Responses:
    """Those of a clone that is fitted on all rows, and sees only the dataset's labels."""
    model, classes = clone(model), data.coding.classes
    steps = flat_steps(model)
    adapting = max((i + 1 for i, step in enumerate(steps) if takes_domains(step)), default=0)
    if adapting < len(steps):
        X = fit_transform_steps(steps[:adapting], data)
        plain = make_pipeline(*steps[adapting:]) if adapting else model
        return responses_of(fit_on_labelled(plain, X, data), take_rows(X, rows), classes)
    X = fit_transform_steps(steps[:-1], data)
    fit_adapting(steps[-1], "fit", X, data)
    if classes is None:
        return responses_of(steps[-1], take_rows(X, rows), None)
    spelled = spelled_classes(steps[-1], classes)
    found = responses_of(steps[-1], take_rows(X, rows), spelled)
    return {**found, "predict": classes[np.searchsorted(spelled, found["predict"])]}
