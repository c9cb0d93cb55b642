"""Means and variances of columns, joined from those of chunks."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tcakit._columns import Floats


class Moments(NamedTuple):
    """An entry for each column. The mean and the variance are 0 where the weight is."""

    weight: Floats
    mean: Floats
    variance: Floats


def moments_of(values: NDArray[Any], weights: Floats) -> Moments:
    columns = values.reshape(len(values), -1).astype(np.float64)
    # Measured from one row, a constant column has a variance of exactly 0.
    offsets = columns - columns[0]
    mean = np.average(offsets, axis=0, weights=weights)
    variance = np.average((offsets - mean) ** 2, axis=0, weights=weights)
    return Moments(np.full(len(mean), weights.sum()), columns[0] + mean, variance)


def join_moments(parts: list[Moments]) -> Moments:
    weights, means, variances = np.array(parts).swapaxes(0, 1)
    weight = weights.sum(axis=0)
    shares = np.divide(weights, weight, out=np.zeros_like(weights), where=weight > 0)
    origin = np.take_along_axis(means, weights.argmax(axis=0)[None], axis=0)[0]
    mean = origin + (shares * (means - origin)).sum(axis=0)
    return Moments(weight, mean, (shares * (variances + (means - mean) ** 2)).sum(axis=0))
