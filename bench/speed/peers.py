"""What tcakit is measured against. An embedding has columns of W of length 1."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh, get_blas_funcs
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel

Array = NDArray[Any]


def mean_difference(domains: Array) -> Array:
    source = domains >= 0
    return source / source.sum() - ~source / (~source).sum()


def inverse_root(u: Array, mu: float) -> Callable[[Array], Array]:
    """v ↦ (uuᵀ + μI)^(−1/2) v, for a vector or a block."""
    length = float(np.linalg.norm(u))
    direction = u / length
    along = (length**2 + mu) ** -0.5 - mu**-0.5
    return lambda v: v * mu**-0.5 + along * np.multiply.outer(direction, direction @ v)


def tuned_scipy(
    X: Array,
    domains: Array,
    count: int,
    gamma: float,
    mu: float,
    *,
    triangle: bool = False,
    tol: float = 1e-8,
) -> Array:
    """K stored once, A whitened by its rank-one form, and ARPACK on the resulting operator.

    With `triangle`, products read half of K through BLAS's symv.
    """
    K = rbf_kernel(X, gamma=gamma)
    symv = get_blas_funcs("symv", (K,))

    def times_k(v: Array) -> Array:
        return symv(1, K.T, v) if triangle else K @ v

    whiten = inverse_root(times_k(mean_difference(domains).astype(K.dtype)), mu)

    def apply(v: Array) -> Array:
        z = times_k(whiten(v))
        return whiten(times_k(z - z.mean()))

    start = np.random.default_rng(0).normal(size=len(K)).astype(K.dtype)
    operator = LinearOperator(K.shape, apply, dtype=K.dtype)
    W = whiten(eigsh(operator, count, which="LA", tol=tol, v0=start)[1][:, ::-1])
    return K @ (W / np.linalg.norm(W, axis=0))


def dense_scipy(X: Array, domains: Array, count: int, gamma: float, mu: float) -> Array:
    """The same whitening, then LAPACK: the fastest peer on a few hundred rows."""
    K = rbf_kernel(X, gamma=gamma)
    whiten = inverse_root(K @ mean_difference(domains).astype(K.dtype), mu)
    G = whiten(K - K.mean(axis=1, keepdims=True))
    W = whiten(eigh(G @ G.T, subset_by_index=[len(K) - count, len(K) - 1])[1][:, ::-1])
    return K @ (W / np.linalg.norm(W, axis=0))


def sklearn_nystroem(
    X: Array, domains: Array, count: int, gamma: float, mu: float, landmarks: int
) -> Array:
    """scikit-learn's features in blocks of rows, and the reduction that tcakit uses."""
    features = Nystroem(gamma=gamma, n_components=landmarks, random_state=0).fit(X)
    blocks = [slice(first, first + 8192) for first in range(0, len(X), 8192)]
    probes = np.stack([mean_difference(domains), np.ones(len(X))])
    gram, sums = np.zeros((landmarks, landmarks)), np.zeros((2, landmarks))
    for block in blocks:
        phi = features.transform(X[block])
        gram += phi.T @ phi
        sums += probes[:, block] @ phi
    values, vectors = eigh(gram)
    root = vectors * np.sqrt(values.clip(0))  # P = Φ · root
    shift, total = sums @ root
    B = np.diag(values**2) - np.outer(total, total) / len(X)
    A = np.outer(shift, shift) + mu * np.eye(landmarks)
    C = eigh(B, A, subset_by_index=[landmarks - count, landmarks - 1])[1][:, ::-1]
    # Folding the normalisation into the weights spares the second pass a square product.
    weights = features.normalization_.T @ root @ (C / np.linalg.norm(C, axis=0))
    return np.concatenate(
        [rbf_kernel(X[b], features.components_, gamma=gamma) @ weights for b in blocks]
    )


def lightgbm(Xs: Array, Xt: Array, ys: Array) -> Array:
    """At its defaults, with no adaptation."""
    from lightgbm import LGBMClassifier

    return np.asarray(LGBMClassifier(verbose=-1).fit(Xs, ys).predict(Xt))


def coral(Xs: Array, Xt: Array, ys: Array) -> Array:
    from skada import CORAL

    domains = np.repeat([1, -1], [len(Xs), len(Xt)])
    model = CORAL(LogisticRegression(max_iter=1000))
    model.fit(np.vstack([Xs, Xt]), np.r_[ys, np.full(len(Xt), -1)], sample_domain=domains)
    return np.asarray(model.predict(Xt, sample_domain=domains[len(Xs) :]))
