"""The labels that a model is scored against. Rows that have none do not count."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import r2_score

from tcakit._base.types import Floats, Mask
from tcakit._input.beside import is_single, read_argument, read_weights
from tcakit._input.columns import Column, distinct_values, factorize, places_among
from tcakit._input.labels import could_be_classes, extremes_of, refuse_codes, refuse_foreign
from tcakit._input.order import check_matched, computed
from tcakit._input.roles import is_minus_one


def _read(
    X: Any, rows: int, y: Any, sample_weight: Any, outputs: list[Any]
) -> tuple[Column, Floats]:
    y, weights = computed(y, "y"), computed(sample_weight, "sample_weight")
    check_matched({"X": X, "y": y, "sample_weight": weights})
    if not is_single(weights):
        weights = read_argument(weights, rows, "sample_weight", [])
    weights, truth = read_weights(weights, rows), read_argument(y, rows, "y", outputs)
    if not truth.present.any():
        raise ValueError("no row is labelled: y is all NaN, None or masked")
    return truth, np.ones(rows) if weights is None else weights


def with_a_class(y: Column, classes: list[Any]) -> Mask:
    """A −1 that is none of the model's classes marks an unlabelled row."""
    return y.present if -1 in classes else y.present & ~is_minus_one(y)


def accuracy(
    X: Any, predicted: NDArray[Any], y: Any, sample_weight: Any, classes: NDArray[Any]
) -> float:
    truth, weights = _read(X, len(predicted), y, sample_weight, [])
    rows = with_a_class(truth, classes.tolist())
    if truth.values.ndim > 1 or not could_be_classes(known := truth[rows].known()):
        raise ValueError("Unknown label type: y is continuous or has several columns, not classes")
    # Codes let any type of class be compared, and a mix of text and numbers be refused.
    sides = factorize(known, "y"), factorize(predicted[rows], "y")
    both = distinct_values([names for names, _ in sides], "y, beside the model's classes,")
    refuse_foreign(set(classes.tolist()), set(sides[0][0].tolist()), "y")
    codes = [places_among(both, names)[places] for names, places in sides]
    return float(np.average(codes[0] == codes[1], weights=weights[rows]))


def r2(X: Any, predicted: NDArray[Any], y: Any, sample_weight: Any, outputs: list[Any]) -> float:
    """The mean over the outputs that have labels, each on its own labelled rows."""
    truth, weights = _read(X, len(predicted), y, sample_weight, outputs)
    values, predicted = truth.floats().reshape(len(truth), -1), predicted.reshape(len(truth), -1)
    if values.shape != predicted.shape:
        raise ValueError(f"y has {values.shape[1]} outputs, but the model has {predicted.shape[1]}")
    for column in values.T:
        refuse_codes(extremes_of(column))
    scores = [
        r2_score(values[rows, j], predicted[rows, j], sample_weight=weights[rows])
        for j, rows in enumerate(~np.isnan(values.T))
        if rows.any()
    ]
    return float(np.mean(scores))
