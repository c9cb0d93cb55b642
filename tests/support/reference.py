"""The methods as their formulas, in dense NumPy and SciPy. Nothing here calls tcakit."""

from itertools import combinations

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics.pairwise import pairwise_kernels

KERNELS = ["linear", "rbf", "laplacian", "exponential", "poly", "cosine", "primal"]
METRICS = {"rbf": "sqeuclidean", "laplacian": "cityblock", "exponential": "euclidean"}


def shifted_clusters(sizes, features=8, classes=3, seed=0):
    """X, y and sample_domain, with the first domain as the source and the rest as targets."""
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=sum(sizes))
    y[:classes] = np.arange(classes)[: len(y)]
    index = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(len(y), features)) * np.linspace(1.5, 0.5, features)
    X += (
        rng.normal(size=(classes, features))[y]
        + 0.5 * rng.normal(size=(len(sizes), features))[index]
    )
    return X, y, np.where(index == 0, 1, -index)


def default_gamma(X, kernel):
    if kernel not in METRICS:
        return 1 / X.shape[1] if kernel == "poly" else None
    distances = pdist(X, METRICS[kernel])
    return 1 / np.median(distances[distances > 0])


def kernel_of(X, Y, kernel, gamma, **poly):
    X, Y = np.asarray(X, float), np.asarray(Y, float)
    if kernel in ("primal", "precomputed"):
        return X
    if kernel in METRICS:
        return np.exp(-gamma * cdist(X, Y, METRICS[kernel]))
    return pairwise_kernels(X, Y, kernel, filter_params=True, gamma=gamma, **poly)


def difference(first, second):
    """e, for two masks. A side with no row drops out."""
    return first / max(first.sum(), 1) - second / max(second.sum(), 1)


def mmd_matrix(domains):
    pairs = [difference(domains == a, domains == b) for a, b in combinations(np.unique(domains), 2)]
    return sum(np.outer(e, e) for e in pairs) / len(pairs)


def laplacian(X, k, sigma=None):
    distances = cdist(X, X, "sqeuclidean")
    order = np.argsort(distances + np.diag(np.full(len(X), np.inf)), axis=1, kind="stable")
    edges = np.zeros(distances.shape, bool)
    np.put_along_axis(edges, order[:, :k], True, axis=1)
    edges |= edges.T
    variance = distances[edges].mean() if sigma is None else sigma**2
    M = edges * np.exp(-distances / (2 * variance))
    return np.diag(M.sum(axis=1)) - M


def label_kernel(y, labelled, real=False):
    if not real:
        return (y[:, None] == y) * np.outer(labelled, labelled).astype(float)
    y = y.reshape(len(y), -1)
    Y = np.where(labelled[:, None], (y - y[labelled].mean(axis=0)) / y[labelled].std(axis=0), 0)
    return Y @ Y.T


def solve(K, M, count, mu=0.01, scaling="unit", dependence=None):
    """θ, W and KW for A = KᵀMK + μI and B = KᵀH·dependence·HK."""
    HK = K - K.mean(axis=0)
    B = HK.T @ HK if dependence is None else HK.T @ dependence @ HK
    size = K.shape[1]
    values, W = eigh(B, K.T @ M @ K + mu * np.eye(size), subset_by_index=[size - count, size - 1])
    values, W = values[::-1], W[:, ::-1]
    W = W / (np.linalg.norm(W, axis=0) if scaling == "unit" else np.sqrt(values))
    return values, W, K @ W


def tca(K, domains, count, **options):
    return solve(K, mmd_matrix(domains), count, **options)


def sstca(K, domains, count, labels, graph, label_weight, graph_weight, **options):
    dependence = label_weight * labels + (1 - label_weight) * np.eye(len(K))
    return solve(
        K, mmd_matrix(domains) + graph_weight * graph, count, dependence=dependence, **options
    )


def mida(K, D, count, mu=1.0, dependence=0):
    """The eigenvectors of KᵀH(μI + dependence − DDᵀ)HK with the largest eigenvalues."""
    HK = K - K.mean(axis=0)
    values, W = np.linalg.eigh(HK.T @ (mu * np.eye(len(K)) + dependence - D @ D.T) @ HK)
    return values[::-1][:count], W[:, ::-1][:, :count], K @ W[:, ::-1][:, :count]


def nystrom(X, landmarks, kernel, gamma):
    across = kernel_of(X, landmarks, kernel, gamma)
    return across @ np.linalg.solve(kernel_of(landmarks, landmarks, kernel, gamma), across.T)


def nearest_on_sphere(Zs, ys, Zt):
    Zs, Zt = (Z / np.linalg.norm(Z, axis=1, keepdims=True) for Z in (Zs, Zt))
    return ys[cdist(Zt, Zs).argmin(axis=1)]


def jda(K, domains, y, count, solves, mu, balance=0.5, predict=nearest_on_sphere, **options):
    source, classes = domains >= 0, np.unique(y[domains >= 0])
    marginal = len(classes) * mmd_matrix(domains)
    M, y = marginal, y.copy()
    for _ in range(solves):
        result = solve(K, M / np.linalg.norm(M), count, mu, **options)
        y[~source] = predict(result[2][source], y[source], result[2][~source])
        parts = [difference(source & (y == c), ~source & (y == c)) for c in classes]
        M = (1 - balance) * marginal + balance * sum(np.outer(e, e) for e in parts)
    return result


def error(found, expected):
    """The largest relative error of any column, whatever its sign."""
    assert found.shape == expected.shape
    signs = np.sign((found * expected).sum(axis=0))
    return signed_error(found * signs, expected)


def signed_error(found, expected):
    return (np.linalg.norm(found - expected, axis=0) / np.linalg.norm(expected, axis=0)).max()


def assert_matches(model, Z, expected, tol=1e-5):
    values, W, embedding = expected
    np.testing.assert_allclose(model.eigenvalues_, values, rtol=tol)
    assert error(Z, embedding) < tol
    if model.report_.route != "nystrom":
        assert error(model.eigenvectors_, W) < tol
    assert model.report_.converged


def subspace_match(A, B):
    """The mean cos² of the angles between two centred embeddings."""
    Q, R = (np.linalg.qr(Z - Z.mean(axis=0))[0] for Z in (A, B))
    return np.square(Q.T @ R).sum() / A.shape[1]
