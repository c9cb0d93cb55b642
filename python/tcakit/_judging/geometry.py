"""How the source and the target lie in one space: the part of ``diagnose`` that needs no label."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import orth
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import KernelCenterer

from tcakit._base.types import Codes, Floats
from tcakit._input.matrices import stack_domains, without_empty_columns
from tcakit._judging.diagnosis import NO_SHIFT_AUC_MARGIN, Measures, shows_shift
from tcakit._statistics import kernel_matrix, mmd_test

# Sparse rows with at most this many columns in use are measured as dense ones, in a few megabytes.
FEW_COLUMNS = 256
# So many rows vote on the domain of their neighbour.
NEIGHBORS = 15
# A column with three times another's spread has about ten times its say in a squared distance.
UNLIKE_SPREADS = 3


def narrow_pair(source: Any, target: Any) -> list[Any]:
    """Both domains in float64, with no column that is empty in both."""
    X = without_empty_columns(stack_domains(source, target)[0]).astype(np.float64)
    if sparse.issparse(X) and X.shape[1] <= FEW_COLUMNS:
        X = X.toarray()
    return [X[: source.shape[0]], X[source.shape[0] :]]


def _measure(X: Any, domains: Codes, seed: int) -> Measures:
    test = mmd_test(X[domains > 0], X[domains < 0], n_permutations=199, random_state=seed)
    # The nearest row is left out, since it may be this one's copy in the other domain.
    search = NearestNeighbors(n_neighbors=NEIGHBORS + 1).fit(X)
    votes = domains[search.kneighbors(return_distance=False)[:, 1:]].mean(axis=1)
    return Measures(
        test.statistic, test.pvalue, max(float(roc_auc_score(domains, votes)), 0.5), None
    )


def _spreads(X: Any) -> Floats:
    """For each column, a width that a few outliers do not decide."""
    if sparse.issparse(X):
        return abs(X).max(axis=0).toarray().ravel()
    bulk = np.subtract(*np.quantile(X, [0.95, 0.05], axis=0))
    return np.where(bulk > 0, bulk, np.ptp(X, axis=0))


def measure_shift(source: Any, target: Any, seed: int, *, in_any_unit: bool = False) -> Measures:
    """If ``in_any_unit``, a shift in a narrow column is found though wide ones drown it."""
    X, domains = stack_domains(source, target)
    found = _measure(X, domains, seed)
    if not in_any_unit or found.domain_score > 0.5 + NO_SHIFT_AUC_MARGIN:
        return found
    spreads = _spreads(X)
    if spreads.max() <= UNLIKE_SPREADS * spreads.min(initial=np.inf, where=spreads > 0):
        return found
    scaled = _measure(X @ sparse.diags(1 / np.where(spreads > 0, spreads, 1)), domains, seed)
    return scaled if shows_shift(scaled) else found


def _scatter(X: Any) -> float:
    """The sum of the squared distances from the mean."""
    means = np.ravel(X.mean(axis=0))
    if not sparse.issparse(X):
        return np.square(X - means).sum()
    # Stored values and zeros are summed apart, so that no large mean cancels.
    zeros = X.shape[0] - np.bincount(X.indices, minlength=X.shape[1])
    return np.square(X.data - means[X.indices]).sum() + zeros @ np.square(means)


def variance_kept(inputs: list[Any], embedded: list[NDArray[Any]]) -> float:
    """Each domain is centred by itself: losing the shift between them is the aim."""
    if sparse.issparse(embedded[0]):
        return 1.0  # Only a scaler leaves rows sparse, and it loses nothing.
    Z = np.concatenate([part - part.mean(axis=0) for part in embedded])
    bases = np.split(orth(Z), [len(embedded[0])])
    recovered = sum(
        (X if sparse.issparse(X) else X - X.mean(axis=0)).T @ basis
        for X, basis in zip(inputs, bases, strict=True)
    )
    total = sum(map(_scatter, inputs))
    return float(np.square(recovered).sum() / total) if total > 0 else 1.0


def pca_variance(inputs: list[Any], count: int) -> float:
    """The share that each domain's own principal components keep, which no embedding can beat."""
    kept = 0.0
    for X in inputs:
        if count >= min(X.shape) or _scatter(X) == 0:
            kept += _scatter(X)
        else:
            pca = PCA(count, svd_solver="arpack", random_state=0).fit(X)
            kept += np.square(pca.singular_values_).sum()
    return float(kept / sum(map(_scatter, inputs)))


def dimensions(source: Any, target: Any) -> float:
    X = stack_domains(source, target)[0]
    X = X[:: 1 + X.shape[0] // 500]
    # Taking off one row first keeps a large offset out of the products.
    X = X - X[np.zeros(X.shape[0], int)]
    centerer = KernelCenterer().set_output(transform="default")
    gram = centerer.fit_transform(kernel_matrix(X, kernel="linear"))
    return float(np.trace(gram) ** 2 / np.square(gram).sum()) if gram.any() else 0.0
