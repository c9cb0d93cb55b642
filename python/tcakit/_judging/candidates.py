"""The models that the judging tools fit: a baseline for raw tables, and any candidate."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from tcakit._base.types import Rows
from tcakit._compose.pipelines import (
    fit_adapting,
    fit_on_labelled,
    fit_transform_steps,
    flat_steps,
    spelled_classes,
    takes_domains,
)
from tcakit._input.arguments import of_fit
from tcakit._input.dataset import Dataset
from tcakit._input.frames import raw_columns
from tcakit._input.matrices import as_matrix, refuse_values, take_rows
from tcakit._input.tables import learn_schema
from tcakit._judging.pooled import Responses, responses_of


def needs_encoding(X: Any) -> bool:
    """Whether it is dense, and has categories or missing values."""
    return bool(raw_columns(X)) or (not sparse.issparse(X) and bool(np.isnan(as_matrix(X)).any()))


class TableEncoder(TransformerMixin, BaseEstimator):
    """A category becomes an indicator for each level, and a missing number gets the median."""

    def fit(self, X: Any, y: Any = None) -> "TableEncoder":
        self.schema_ = learn_schema(of_fit(X))
        columns = np.ma.masked_invalid(as_matrix(self.schema_.coded(X)))
        self.medians_ = np.ma.median(columns, axis=0).filled(0)
        return self

    def transform(self, X: Any) -> Any:
        coded, levels = as_matrix(self.schema_.coded(X)), self.schema_.levels
        refuse_values(coded, X, "X", allows_missing=True)
        numbers = np.delete(np.where(np.isnan(coded), self.medians_, coded), list(levels), axis=1)
        indicators = [coded[:, [j]] == np.arange(len(own)) for j, own in levels.items()]
        return np.hstack([numbers, *indicators], dtype=float)


def as_plain(*parts: Any) -> list[Any]:
    """Matrices without missing values, all encoded as the first is. If none needs it, they stay."""
    if not any(map(needs_encoding, parts)):
        return list(parts)
    encoder = TableEncoder().fit(parts[0])
    return list(map(encoder.transform, parts))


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
