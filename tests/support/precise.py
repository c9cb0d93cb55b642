"""The dot kernels' eigenproblems in 150 digits, with mpmath. Nothing here calls tcakit."""

from itertools import combinations

import mpmath
import numpy as np

mp = mpmath.mp.clone()
mp.dps = 150
exact = np.frompyfunc(lambda value: mp.mpf(float(value)), 1, 1)


def span(columns):
    """An orthonormal basis, by Gram and Schmidt."""
    basis = []
    for column in columns.T:
        rest = column
        for vector in basis:
            rest = rest - vector * (vector @ rest)
        if rest @ rest > mp.mpf(10) ** -160 * (column @ column):
            basis.append(rest / mp.sqrt(rest @ rest))
    return np.array(basis).T


def mean_of(rows, P):
    return P[rows].sum(axis=0) / int(rows.sum()) if rows.any() else 0 * P[0]


def squares(rows):
    return sum(np.outer(row, row) for row in rows)


def domain_shifts(domains, P):
    pairs = list(combinations(np.unique(domains), 2))
    rows = [mean_of(domains == a, P) - mean_of(domains == b, P) for a, b in pairs]
    return [row / mp.sqrt(len(pairs)) for row in rows]


def terms(method, P, y, domains, params, affinities=None, covariates=None):
    """B, and A but for its ridge, on the columns P. For JDA, y holds the pseudo-labels too."""
    centred, source = P - mean_of(np.ones(len(P), bool), P), domains >= 0
    B, A = centred.T @ centred, squares(domain_shifts(domains, P))
    if method in ("SSTCA", "MIDA"):
        gamma = mp.mpf(params["label_weight"])
        labels = squares([centred[source & (y == c)].sum(axis=0) for c in np.unique(y[source])])
    if method == "SSTCA":
        edges = zip(*np.nonzero(np.triu(affinities, 1)), strict=True)
        rough = squares([mp.sqrt(affinities[i, j]) * (P[i] - P[j]) for i, j in edges])
        return (1 - gamma) * B + gamma * labels, A + mp.mpf(params["graph_weight"]) * rough
    if method == "MIDA":
        D = exact(np.c_[domains[:, None] == np.unique(domains), covariates / np.ptp(covariates)])
        return mp.mpf(params["mu"]) * B + gamma * labels - squares(D.T @ centred), 0 * A
    if method == "JDA":
        classes = np.unique(y[source])

        def rows_on(P):
            rows = [mp.sqrt(len(classes)) * row for row in domain_shifts(domains, P)]
            return rows + [
                mean_of(source & (y == c), P) - mean_of(~source & (y == c), P) for c in classes
            ]

        E = np.array(rows_on(exact(np.eye(len(P)))))
        A = squares(rows_on(P)) / mp.sqrt(((E @ E.T) ** 2).sum())
    return B, A


def solve(method, X, y, domains, params, landmarks=None, **extras):
    """Every θ above 0, and the centred embedding of each w of length 1."""
    X = exact(X)
    if params["kernel"] == "cosine":
        X = np.array([row / (mp.sqrt(row @ row) or 1) for row in X])
    if landmarks is not None:
        X = X @ span(X[landmarks].T)
    P = X @ (span(X.T) if params["kernel"] == "primal" else X.T @ span(X))
    B, A = terms(method, P, y, domains, params, **extras)
    ridge = 1 if method == "MIDA" else mp.mpf(params["mu"])
    whiten = mp.inverse(mp.cholesky(mp.matrix(A.tolist()) + ridge * mp.eye(len(A))))
    values, vectors = mp.eigsy(whiten * mp.matrix(B.tolist()) * whiten.T)
    values, C = np.array(values.tolist())[:, 0], np.array((whiten.T * vectors).tolist())
    kept = [j for j in np.argsort(-values) if values[j] > mp.mpf(10) ** -110 * max(abs(values))]
    Z = P @ C[:, kept] / np.array([mp.sqrt(c @ c) for c in C[:, kept].T])
    return values[kept].astype(float), (Z - mean_of(np.ones(len(Z), bool), Z)).astype(float)
