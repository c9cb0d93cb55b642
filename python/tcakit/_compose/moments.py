"""Each domain's means and variances, found in chunks and joined. Rows in memory are one chunk."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from tcakit._base.types import Floats
from tcakit._input.coding import Coded


class Moments(NamedTuple):
    """An entry for each column, ignoring NaN. Mean and variance are 0 where the weight is."""

    weight: Floats
    mean: Floats
    variance: Floats


class Found(NamedTuple):
    moments: dict[int, Moments]  # by the domain's place
    is_sparse: bool


def moments_of(X: Any, coded: Coded) -> Found:
    weights, found = coded.weights, {}
    counted = np.ones(len(coded.domains), bool) if weights is None else weights > 0
    for place in np.unique(coded.domains[counted]).tolist():
        rows = counted & (coded.domains == place)
        with np.errstate(invalid="ignore", divide="ignore"):  # A chunk's column may be all NaN.
            scaler = StandardScaler(with_mean=False).fit(
                X[rows], sample_weight=None if weights is None else weights[rows]
            )
        seen = np.full(X.shape[1], scaler.n_samples_seen_, np.float64)
        found[place] = Moments(seen, *np.where(seen > 0, [scaler.mean_, scaler.var_], 0))
    return Found(found, sparse.issparse(X))


def _joined(parts: list[Moments]) -> Moments:
    weights, means, variances = np.array(parts).swapaxes(0, 1)
    weight = weights.sum(axis=0)
    shares = np.divide(weights, weight, out=np.zeros_like(weights), where=weight > 0)
    origin = np.take_along_axis(means, weights.argmax(axis=0)[None], axis=0)[0]
    mean = origin + (shares * (means - origin)).sum(axis=0)
    return Moments(weight, mean, (shares * (variances + (means - mean) ** 2)).sum(axis=0))


def join_moments(parts: list[Found]) -> Found:
    moments = {
        place: _joined([part.moments[place] for part in parts if place in part.moments])
        for place in set().union(*(part.moments for part in parts))
    }
    return Found(moments, any(part.is_sparse for part in parts))


def with_moments(
    scaler: StandardScaler, weight: Floats, mean: Floats, variance: Floats
) -> StandardScaler:
    """The scaler as its fit would leave it, on columns that have these moments."""
    mean, variance = np.where(weight > 0, [mean, variance.clip(min=0)], np.nan)
    # scikit-learn takes a column for constant if its variance is within this bound on rounding.
    rounding = weight * np.finfo(np.float64).eps
    is_constant = variance <= rounding * variance + (rounding * mean) ** 2
    scaler.n_features_in_ = len(mean)
    scaler.n_samples_seen_ = weight if np.ptp(weight) else weight[0]
    scaler.mean_ = mean if scaler.with_mean or scaler.with_std else None
    scaler.var_ = variance if scaler.with_std else None
    scaler.scale_ = np.where(is_constant, 1, np.sqrt(variance)) if scaler.with_std else None
    return scaler
