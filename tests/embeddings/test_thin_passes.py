"""Large fits by thin passes, against the whole sum in dense NumPy."""

import os
from collections import Counter

import dask.array as da
import numpy as np
import pytest
import reference
from scipy import linalg
from sklearn.metrics.pairwise import rbf_kernel

import tcakit
from bench.datasets import clusters

pytestmark = pytest.mark.slow
CASES = int(os.environ.get("TCAKIT_CASES", "3"))
ROWS, COUNT = 50_000, 6


def formula(model, X, domains, landmarks, weights=None):
    """The embedding of TCA on K = FFᵀ."""
    s = np.ones(len(X)) if weights is None else weights
    values, vectors = linalg.eigh(rbf_kernel(landmarks, gamma=model.gamma_))
    kept = values > 1e-11
    F = rbf_kernel(X, landmarks, gamma=model.gamma_) @ (vectors[:, kept] / np.sqrt(values[kept]))
    source, target = (np.average(F[rows], 0, s[rows]) for rows in (domains > 0, domains < 0))
    values, vectors = linalg.eigh(F.T @ (s[:, None] * F))
    root = vectors * np.sqrt(values.clip(0))
    P, shift = (F - np.average(F, 0, s)) @ root, (source - target) @ root
    A = np.outer(shift, shift) + model.mu * np.eye(len(shift))
    c = linalg.eigh(P.T @ (s[:, None] * P), A)[1][:, : -model.n_components - 1 : -1]
    return F @ (root @ (c / np.linalg.norm(c, axis=0)))


def hard_table(seed):
    rng = np.random.default_rng(seed)
    X, _, domains = clusters(ROWS, rng.choice([8, 16, 40]))
    X *= np.geomspace(1, rng.choice([1, 5]), X.shape[1])
    if rng.random() < 0.5:
        X[:, 0] += rng.standard_t(3, ROWS)
    if rng.random() < 0.3:
        X[::2] = X[rng.integers(500, size=ROWS // 2)]
    if rng.random() < 0.3:
        domains = np.where(np.arange(ROWS) % 5000 == 7, -1, 1)
    order = np.argsort(X[:, 1]) if rng.random() < 0.5 else np.arange(ROWS)
    weights = rng.lognormal(size=ROWS) if rng.random() < 0.4 else None
    return X[order], domains, X[rng.permutation(ROWS)[:900]], weights


def test_a_given_tolerance_is_met():
    counts = Counter()
    for seed in range(CASES):
        X, domains, landmarks, weights = hard_table(seed)
        tol = [1e-2, 1e-4, 1e-6][seed % 3]
        model = tcakit.TCA(COUNT, landmarks=landmarks, tol=tol)
        Z = model.fit_transform(X, sample_domain=domains, sample_weight=weights)
        error = reference.error(Z, formula(model, X, domains, landmarks, weights))
        counts["right" if error < 10 * tol else "wrong", model.report_.passes] += 1
    print(dict(counts))
    assert all(verdict == "right" for verdict, _ in counts)


@pytest.mark.parametrize("in_chunks", [False, True])
def test_a_far_group_that_the_sample_lacks_gets_its_component(in_chunks):
    X, _, domains = clusters(ROWS, 16)
    weights, far = np.ones(ROWS), np.arange(6) * 8000 + 11
    X[far] = 30 * np.eye(16)[:6]
    weights[far] = np.geomspace(2000, 6000, 6)
    landmarks = np.r_[X[5::80], X[far]]
    model, rows = tcakit.TCA(10, landmarks=landmarks), da.from_array(X, (20_000, 16))
    model.fit(rows if in_chunks else X, sample_domain=domains, sample_weight=weights)
    expected = formula(model, X, domains, landmarks, weights)
    assert (abs(expected[far]).max(axis=0) > 3 * expected.std(axis=0)).any()
    assert reference.error(model.transform(X), expected) < 0.03


@pytest.mark.parametrize(
    "model",
    [
        tcakit.TCA(),
        tcakit.JDA(max_iter=1),
        tcakit.MIDA(),
        tcakit.LocalTCA(),
        tcakit.SSTCA(graph_weight=0),
    ],
    ids=str,
)
def test_each_method_is_near_its_whole_sum_in_memory_and_in_chunks(model):
    X, y, domains = clusters(ROWS, 16)
    model.set_params(n_components=COUNT, n_landmarks=600, tol=1e-9)
    expected = model.fit(X, y, domains).transform(X[::20])
    for rows in X, da.from_array(X, (20_000, 16)):
        found = model.set_params(tol=None).fit(rows, y, domains).transform(X[::20])
        assert model.report_.converged
        assert reference.signed_error(found, expected) < max(3 * model.report_.residual, 1e-6)


@pytest.mark.parametrize(("columns", "weighted"), [(2, False), (3, True), (4, False)])
def test_an_exact_fit_on_pivots_solves_the_true_problem(columns, weighted):
    X, _, domains = clusters(ROWS, columns)
    X[3000:3010] += 50
    s = np.random.default_rng(0).lognormal(size=ROWS) if weighted else np.ones(ROWS)
    model = tcakit.TCA(30)
    Z = model.fit_transform(X, sample_domain=domains, sample_weight=s)
    some = np.r_[2995:3015, 0:ROWS:100]
    K, W, theta = (
        rbf_kernel(X[some], X, gamma=model.gamma_),
        model.eigenvectors_,
        model.eigenvalues_,
    )
    e = np.where(domains > 0, s / s[domains > 0].sum(), -s / s[domains < 0].sum())
    y = s[:, None] * (Z - np.average(Z, 0, s)) - np.outer(e, e @ Z) * theta
    assert reference.signed_error(K @ W, Z[some]) < 1e-5
    assert reference.signed_error(K @ y, model.mu * theta * (W / s[:, None])[some]) < 1e-5


@pytest.mark.parametrize("kind", [tcakit.TransferClassifier, tcakit.TransferRegressor])
def test_a_predictor_learns_from_all_rows_in_memory_and_in_chunks(kind):
    X, y, _ = clusters(140_000, 6)
    X, y = X[:70_000], (y == 0) if kind is tcakit.TransferClassifier else np.sin(X[:, 0]) + X[:, 1]
    y, test = y[:70_000], slice(60_000, None)
    few, model = (kind(n_landmarks=200).fit(X[:rows], y[:rows]) for rows in (2000, 60_000))
    assert model.score(X[test], y[test]) > few.score(X[test], y[test]) - 0.003
    answer = "predict_proba" if kind is tcakit.TransferClassifier else "predict"
    lazy = kind(n_landmarks=200).fit(da.from_array(X[:60_000], (25_000, 6)), y[:60_000])
    expected = getattr(model, answer)(X[test])
    np.testing.assert_allclose(getattr(lazy, answer)(X[test]), expected, atol=1e-3)
    np.testing.assert_allclose(getattr(model, answer)(X)[test], expected, atol=1e-3)
