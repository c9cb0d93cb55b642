"""The formulas of docs/predictors.md in dense NumPy, for one source, one target and few rows."""

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform
from scipy.special import softmax


def features(X, kernel="rbf", sharpness=1):
    if kernel == "linear":
        return (X - X.mean(0)) / np.sqrt(X.var(0).sum())
    distances = pdist(X, "sqeuclidean" if kernel == "rbf" else "euclidean")
    H = np.eye(len(X)) - 1 / len(X)
    K = H @ np.exp(-sharpness * squareform(distances) / np.median(distances)) @ H
    values, vectors = np.linalg.eigh(K * len(X) / np.trace(K))
    kept = values > 1e-10 * values.max()
    return vectors[:, kept] * np.sqrt(values[kept])


def laplacian(X):
    nearest = np.argsort(squareform(pdist(X)), axis=1)[:, 1 : 1 + min(10, len(X) // 20)]
    M = np.zeros((len(X), len(X)))
    np.put_along_axis(M, nearest, 1, axis=1)
    M = np.maximum(M, M.T)
    return np.eye(len(X)) - M / np.sqrt(np.outer(M.sum(1), M.sum(1)))


def nearest_mixture(points):
    products = points @ points.T / (points**2).sum()
    start = np.full(len(points), 1 / len(points))
    return minimize(
        lambda p: p @ products @ p,
        start,
        jac=lambda p: 2 * products @ p,
        bounds=[(0, 1)] * len(start),
        constraints={"type": "eq", "fun": lambda p: p.sum() - 1},
        tol=1e-16,
    ).x


class Ridge:
    """The source is the first len(Y) rows. Each solve is direct, with an intercept column."""

    def __init__(self, F, Y, w, groups, L=None, decades=5, tolerance=0.02):
        self.F, self.Y, self.w, self.n = F, Y - w @ Y, w, len(Y)
        self.graph = 0 if L is None else F.T @ L @ F / len(F)
        self.means = np.array([F[: self.n][groups == g].mean(0) for g in np.unique(groups)])
        ridges, errors = np.logspace(0, -decades, 2 * decades + 1), []
        for self.ridge in ridges:
            errors.append(w @ (self.residuals(self.scores()) ** 2).sum(1) / (w @ self.Y**2).sum())
        chosen = np.argmax(np.array(errors) <= 1.001 * min(errors) + tolerance)
        self.ridge, self.error = ridges[chosen], errors[chosen]

    def hat(self, E=None):
        G = np.column_stack([self.F, np.ones(len(self.F))])
        weighted = G[: self.n].T * self.w
        A = weighted @ G[: self.n]
        A[:-1, :-1] += self.graph + self.ridge * np.eye(len(A) - 1) + (0 if E is None else E.T @ E)
        return G @ np.linalg.solve(A, weighted)

    def scores(self, E=None):
        return self.hat(E) @ self.Y

    def residuals(self, scores):
        return (self.Y - scores[: self.n]) / (1 - np.diag(self.hat()))[:, None]

    def gaps(self):
        return self.means - self.F[self.n :].mean(0)

    def unexplained(self):
        return ((nearest_mixture(self.gaps()) @ self.gaps()) ** 2).sum()


def likeliest_shares(logits):
    shares = even = np.full(logits.shape[1], 1 / logits.shape[1])
    for _ in range(30):
        shares = 0.98 * softmax(logits + np.log(shares), axis=1).mean(0) + 0.02 * even
    return shares


def belief_in(estimate, before, unexplained, rows):
    change = np.abs(estimate - before).sum() / 2
    return change**4 / (change**4 + (3 * unexplained + np.sqrt(len(before) / rows) / 2) ** 4)


def aligned(Xs, Xt, groups, shares, spreads=True):
    w = (shares / np.bincount(groups))[groups]
    mean = w @ Xs
    spread = np.sqrt(w @ (Xs - mean) ** 2)
    trust = len(Xt) ** 2 / (len(Xt) ** 2 + 100)
    moved = Xt - mean - trust * (Xt.mean(0) - mean)
    if not spreads:
        return np.vstack([Xs, moved + mean])
    middle = np.sqrt((spread**2 + Xt.var(0)) / 2)
    floor = middle.mean() / 10
    stretch = (spread + floor) / (spread + trust * (Xt.std(0) - spread) + floor)
    return np.vstack([Xs, moved * stretch + mean]) * (middle + floor) / (spread + floor)


def vote(voters, shifts=lambda ridge: None):
    """The logits of all rows, the held-out logits of the source, and the scores' noise."""
    first, total = voters[0][0], sum(weight for _, weight in voters)
    scores = [(ridge, weight / total, ridge.scores(shifts(ridge))) for ridge, weight in voters]
    held_out = first.Y - sum(weight * ridge.residuals(S) for ridge, weight, S in scores)
    signal = first.w @ (held_out * first.Y).sum(1) / (first.w @ first.Y**2).sum()
    noise = first.w @ ((held_out - signal * first.Y) ** 2).sum(1) / (first.Y.shape[1] - 1)
    return sum(w * S for _, w, S in scores) * signal / noise, held_out * signal / noise, noise


def adapted_vote(voters, ys, shares):
    logits, held_out, noise = vote(voters)
    for part in np.arange(1, 9) / 8:
        target = logits[len(ys) :] + np.log(shares)
        margins = np.diff(np.sort(target, axis=1)[:, -2:])[:, 0]
        won = (held_out + np.log(shares)).argmax(1)
        contrasts = np.zeros((len(shares), len(logits)))
        for c, contrast in enumerate(contrasts):
            members = np.flatnonzero(target.argmax(1) == c)
            source, count = (won == c) * (shares / np.bincount(ys))[ys], part * len(members)
            if count and source.any():
                contrast[: len(ys)] = source / source.sum()
                surest = len(ys) + members[np.argsort(-margins[members])]
                contrast[surest] = -np.clip(count - np.arange(len(members)), 0, 1) / count
                contrast *= np.sqrt(10 / len(shares) * count / (count + 3))
        logits, held_out, noise = vote(voters, lambda ridge, C=contrasts: C @ ridge.F)
    return logits[len(ys) :], noise


def class_probabilities(Xs, Xt, ys, balanced):
    """The target's probabilities, and its shares."""
    counts, X = np.bincount(ys), np.vstack([Xs, Xt])
    before, labels = counts / len(ys), (np.eye(len(counts))[ys], 1 / counts[ys] / len(counts), ys)
    first = Ridge(features(X), *labels)
    estimate, shift = likeliest_shares(vote([(first, 1)])[0][len(ys) :]), first.unexplained()
    belief = belief_in(estimate, before, shift, len(Xt)) / (1 + (0.25 / (1 - first.error)) ** 4)
    shares = before + belief * (estimate - before)

    def view(rows):
        return Ridge(features(rows), *labels, laplacian(rows))

    given = view(X)
    found = likeliest_shares(adapted_vote([(given, 1)], ys, shares)[0])
    unchanged, changed = (view(aligned(Xs, Xt, ys, supposed)) for supposed in (before, found))
    part = (1 - belief) / (1 + (unchanged.unexplained() / changed.unexplained() / 2) ** 2)
    voters = [(ridge, 2 * p) for ridge, p in ((unchanged, part), (changed, 1 - part)) if p > 0.02]
    logits, noise = adapted_vote([(given, 1), *voters], ys, shares)
    caution = noise / np.hypot(noise, 0.025 + 0.1 * shift / (shift + 0.1))
    if balanced:
        shares = shares / np.median([before, shares, np.full(len(counts), 1 / len(counts))], axis=0)
    return softmax(caution * logits + np.log(shares), axis=1), likeliest_shares(logits)


def regression(Xs, Xt, ys, groups, foreign):
    """The target's values. `foreign` says whether its shift is to be removed."""
    Y, w = (ys - ys.mean(0)) / ys.std(0), np.full(len(ys), 1 / len(ys))

    def view(rows, *kernel):
        return Ridge(features(rows, *kernel), Y, w, groups, decades=9, tolerance=0)

    X, before = np.vstack([Xs, Xt]), np.bincount(groups) / len(ys)
    linear = view(X, "linear")
    estimate = nearest_mixture(linear.gaps())
    belief = belief_in(estimate, before, linear.unexplained(), len(Xt))
    shares = before + belief * (estimate - before)
    X = aligned(Xs, Xt, groups, shares, spreads=False) if foreign else X
    ridges = [view(X, *kernel) for kernel in (["linear"], ["rbf", 0.5], ["exponential"])]
    scores = [r.scores(foreign * np.sqrt(10) * shares[None] @ r.gaps()) for r in ridges]
    residuals = [r.residuals(S).ravel() for r, S in zip(ridges, scores, strict=True)]
    blend = np.tensordot(nearest_mixture(np.array(residuals)), scores, 1)
    return blend[len(ys) :] * ys.std(0) + ys.mean(0)
