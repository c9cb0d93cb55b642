"""Tables whose kernel has a low numerical rank, and TCA's formula on some thousands of rows."""

import warnings

import numpy as np
import reference
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel

ROWS = 6400


def formula(X, domains, count, gamma, mu=0.01):
    """θ, W and KW from the stored K, on a Krylov space that is grown until they settle."""
    K, e = (
        rbf_kernel(X - np.median(X, axis=0), gamma=gamma),
        reference.difference(domains > 0, domains < 0),
    )
    block = np.c_[
        np.ones(len(X)), e, np.random.default_rng(0).normal(size=(len(X), 3 * count + 20))
    ]
    V = P = np.empty((len(X), 0))
    earlier = None
    for _ in range(12):
        for _ in range(2):
            block = np.linalg.qr(block - V @ (V.T @ block))[0]
        V, block = np.c_[V, block], K @ block
        P = np.c_[P, block]
        shift = e @ P
        # A = μI + shift shiftᵀ, and this is its inverse root.
        along = np.outer(shift, shift) / (shift @ shift)
        root = (np.eye(len(shift)) - along) / np.sqrt(mu) + along / np.sqrt(mu + shift @ shift)
        _, values, axes = np.linalg.svd((P - P.mean(axis=0)) @ root, full_matrices=False)
        values, c = values[:count] ** 2, root @ axes[:count].T
        c /= np.linalg.norm(c, axis=0)
        W, Z = V @ c, P @ c
        if earlier is not None and reference.error(Z, earlier) < 1e-7:
            return values, W, Z
        earlier = Z
    raise AssertionError("the reference did not converge")


def hard_table(seed, rows=ROWS, widths=(2, 5)):
    """A table with some of heavy tails, duplicates, far groups, offsets and sorted rows."""
    rng = np.random.default_rng(seed)
    columns = rng.integers(*widths)
    X, _, domains = reference.shifted_clusters([rows - rows // 3, rows // 3], columns, seed=seed)
    if rng.random() < 0.4:
        X[:, 0] += 0.3 * rng.standard_t(rng.choice([2, 3, 5]), rows)
    if rng.random() < 0.4:
        X[rng.permutation(rows)[: rows // 2]] = X[
            rng.integers(rng.choice([5, 500]), size=rows // 2)
        ]
    if rng.random() < 0.5:
        size = rng.choice([1, 10, 100])
        X[rng.permutation(rows)[:size]] = rng.choice([8, 30]) + 0.3 * rng.normal(
            size=(size, columns)
        )
    order = np.argsort(X[:, 0]) if rng.random() < 0.3 else np.arange(rows)
    return (
        X[order] + rng.choice([0, 1e4]),
        domains[order],
        int(rng.integers(3, 60 // columns if columns < 5 else 30)),
    )


def verdict(model, X, domains):
    """Fits the model, and says whether it is "right" by the formula, "warned" or "wrong"."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        Z = model.fit_transform(X, sample_domain=domains)
    values, W, expected = formula(X, domains, model.n_components, model.gamma_)
    errors = [reference.error(Z, expected), reference.error(model.eigenvectors_, W)]
    is_right = max(*errors, *abs(model.eigenvalues_ / values - 1)) < 1e-5
    return "warned" if not model.report_.converged else "right" if is_right else "wrong"
