"""Rows on two axes, and limits for those axes, neither of which a few outliers decide."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.metrics import euclidean_distances

from tcakit._base.types import Floats, Mask
from tcakit._input.matrices import without_empty_columns
from tcakit.plot._style import MOST_CLASSES, as_texts

# The bulk of a domain leaves out this share of its rows at each end.
TAIL = 0.1
# A row does not steer the axes if it is this many times as far out as the edge of the bulk.
FAR = 2
# The limits stretch by up to so many widths to take in a class that lies apart.
CLASS_REACH = 2
# Outliers are not cut off if this share of the width more would hold them all.
SLACK = 0.25
# A second axis with less spread than this, beside the first, holds only rounding.
FLAT = 1e-10
# With more rows and columns than this, finding two components is faster than finding all.
FULL_SVD_SIZE = 100
# The names of classes on the unit circle are written at this radius.
CORNER_TEXT = 1.2


@dataclass(frozen=True)
class Plane:
    """``points`` has a column for each name: two, or one if the rows lie on a line."""

    points: Floats
    names: list[str]
    span: tuple[float, float] | None = None  # Each axis's limits, if the points are bounded.
    corners: dict[str, Floats] = field(default_factory=dict)  # Text to write at places.


def _distances(X: Any, centre_rows: Mask) -> Floats:
    centre = np.asarray(X[centre_rows].mean(axis=0)).reshape(1, -1)
    if sparse.issparse(X):
        return euclidean_distances(X, centre)[:, 0]
    return np.linalg.norm(X - centre, axis=1)


def _is_near(X: Any) -> Mask:
    # Outliers drag the mean, so the centre is that of the nearer half of the rows.
    distances = _distances(X, np.ones(X.shape[0], bool))
    distances = _distances(X, distances <= np.median(distances))
    return distances <= FAR * np.quantile(distances, 1 - TAIL, method="lower")


def _varies(X: Any) -> bool:
    return bool((X.max(axis=0) != X.min(axis=0)).sum())


def principal_plane(X: Any, domains: NDArray[Any]) -> Plane:
    """All rows, on the principal axes of those that are not far from their own domain."""
    X = without_empty_columns(X).astype(np.float64)
    if not _varies(X):
        return Plane(np.zeros((X.shape[0], 1)), ["all rows are equal"])
    near = np.zeros(X.shape[0], bool)
    for domain in np.unique(domains):
        near[domains == domain] = _is_near(X[domains == domain])
    bulk = X[near] if _varies(X[near]) else X
    is_small = min(bulk.shape) <= FULL_SVD_SIZE
    if is_small and sparse.issparse(X):
        X, bulk = X.toarray(), bulk.toarray()
    pca = PCA(min(2, *bulk.shape), svd_solver="full" if is_small else "arpack", random_state=0)
    points = pca.set_output(transform="default").fit(bulk).transform(X)
    count = int((pca.singular_values_ > FLAT * pca.singular_values_[0]).sum())
    shares = enumerate(pca.explained_variance_ratio_[:count], 1)
    return Plane(
        points[:, :count], [f"principal axis {i} ({v:.0%} of variance)" for i, v in shares]
    )


def probability_plane(probabilities: Floats, classes: NDArray[Any]) -> Plane:
    """Two classes lie on a line. More stand on a circle, and each pulls by its probability.

    Principal axes would set two or three classes apart, and heap the others in the middle.
    """
    texts = as_texts(classes)
    if len(classes) == 2:
        return Plane(probabilities[:, 1:], [f"probability of “{texts[1]}”"], (0, 1))
    angles = 2 * np.pi * np.arange(len(classes)) / len(classes)
    corners = np.column_stack([np.sin(angles), np.cos(angles)])
    named = dict(zip(texts, CORNER_TEXT * corners, strict=True))
    names = ["each class pulls a dot by its probability", "classes on a circle"]
    span = -CORNER_TEXT, CORNER_TEXT
    return Plane(probabilities @ corners, names, span, named if len(texts) <= MOST_CLASSES else {})


def _outlier_bounds(values: Floats) -> tuple[float, float]:
    """The range of the values that are within one width of the bulk."""
    low = np.quantile(values, TAIL, method="higher")
    high = np.quantile(values, 1 - TAIL, method="lower")
    width = high - low
    inside = values[(values >= low - width) & (values <= high + width)] if width >= 0 else values
    return inside.min(), inside.max()


def limits_of(
    values: Floats, domains: NDArray[Any], classes: list[NDArray[Any]]
) -> tuple[float, float]:
    """A range that holds the bulk of each domain and, if it is not too far off, of each class."""
    ends = [_outlier_bounds(values[domains == domain]) for domain in np.unique(domains)]
    low, high = np.min(ends), np.max(ends)
    reach = CLASS_REACH * (high - low)
    for rows in classes:
        first, last = np.quantile(values[rows], [0.25, 0.75])
        if first >= low - reach and last <= high + reach:
            ends.append((first, last))
    low, high, least, most = np.min(ends), np.max(ends), values.min(), values.max()
    slack = SLACK * (high - low) or np.inf
    return least if least >= low - slack else low, most if most <= high + slack else high
