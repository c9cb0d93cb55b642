"""How well an embedding mixes the domains, and Harmony as the peer in that."""

from typing import Any

import numpy as np
from sklearn.neighbors import NearestNeighbors

from bench.datasets import Array

NEIGHBOURS = 15


def neighbours_of(Z: Array) -> Array:
    return NearestNeighbors(n_neighbors=NEIGHBOURS).fit(Z).kneighbors(return_distance=False)


def mixing(Z: Array, y: Array, domains: Array) -> float:
    """The neighbours from other domains, in percent of what mixing within each class would give."""
    foreign = domains[neighbours_of(Z)] != domains[:, None]
    classes, places = (np.unique(values, return_inverse=True)[1] for values in (y, domains))
    counts = np.zeros((classes.max() + 1, places.max() + 1))
    np.add.at(counts, (classes, places), 1)
    ideal = 1 - counts[classes, places] / counts.sum(axis=1)[classes]
    return float(100 * foreign.mean() / ideal.mean())


def harmony(X: Array, domains: Array, **options: Any) -> Array:
    import harmonypy

    batches = {"batch": domains.astype(str)}
    return np.asarray(harmonypy.run_harmony(X, batches, "batch", verbose=False, **options).Z_corr)
