"""What only large fits use: mixed precision, a warm start and rounded sums."""

import os
from collections import Counter
from functools import partial

import numpy as np
import pytest
from low_rank_cases import formula, hard_table, verdict
from scipy import sparse
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel

import tcakit
from bench.datasets import clusters
from bench.speed.peers import mean_difference, tuned_scipy

pytestmark = pytest.mark.slow
COUNT = 6
# From this many rows on, a sample may show that single precision needs no refinement.
CHECKED_ROWS = 8100
# In hundreds, TCAKIT_CASES makes the hard tables a long run. pytest -n0 -s shows the counts.
CASES = int(os.environ.get("TCAKIT_CASES", "2"))


def relative(a, b):
    signs = np.sign((a * b).sum(axis=0))
    return (
        np.linalg.norm(a * signs - b, axis=0) / np.linalg.norm(b - b.mean(axis=0), axis=0)
    ).max()


def residual(model, X, domains, Z, kernel=rbf_kernel):
    """The errors of Z = KW and of K(HZ − eeᵀZθ) = μWθ, on every 20th row, by scikit-learn."""
    K = kernel(X[::20], X, gamma=model.gamma_)
    e, W, theta = mean_difference(domains), model.eigenvectors_, model.eigenvalues_
    y = Z - Z.mean(axis=0) - np.outer(e, e @ Z) * theta
    return max(relative(K @ W, Z[::20]), relative(K @ y, model.mu * W[::20] * theta))


def mixed_and_plain(make, X, y=None, **data):
    """A fit with too little memory for K takes mixed precision, which a small tolerance forbids."""
    mixed, plain = make(max_memory=70e6), make(tol=1e-9)
    embeddings = [model.fit_transform(X, y, **data) for model in (mixed, plain)]
    assert mixed.report_.converged
    assert mixed.report_.residual > 1e-10  # more than double precision leaves of rounding
    assert np.allclose(mixed.eigenvalues_, plain.eigenvalues_, rtol=1e-6)
    return mixed, *embeddings


def test_mixed_precision_matches_arpack():
    X, _, domains = clusters(4100, 16)
    model = tcakit.TCA(COUNT, max_memory=70e6)
    Z = model.fit_transform(X, sample_domain=domains)
    assert relative(Z, tuned_scipy(X, domains, COUNT, model.gamma_, model.mu, triangle=True)) < 2e-6
    assert residual(model, X, domains, Z) < 2e-6
    assert relative(model.transform(X), Z) < 1e-7


@pytest.mark.parametrize(
    "case", ["weights", "offset", "sparse", "laplacian", "mida", "sstca", "jda"]
)
def test_mixed_precision_gives_what_double_precision_gives(case):
    X, y, domains = clusters(4100, 8)
    rng = np.random.default_rng(1)
    method = {"mida": tcakit.MIDA, "sstca": tcakit.SSTCA, "jda": tcakit.JDA}.get(case, tcakit.TCA)
    params = {"laplacian": {"kernel": "laplacian"}, "jda": {"max_iter": 3}}.get(case, {})
    data = {"sample_weight": rng.lognormal(size=len(X))} if case == "weights" else {}
    if case == "offset":
        X = X * np.logspace(0, 1, 8) + 1.7e9
    if case == "sparse":
        X = sparse.csr_array(X * (X > 0.5))
    model, Z, expected = mixed_and_plain(
        lambda **more: method(COUNT, **params, **more), X, y, sample_domain=domains, **data
    )
    assert relative(Z, expected) < 5e-6
    if case == "laplacian":
        assert residual(model, X, domains, Z, laplacian_kernel) < 2e-6


@pytest.mark.parametrize("case", ["faint", "huge", "far group", "few distinct"])
def test_rows_that_single_precision_cannot_hold_are_still_right(case):
    X, _, domains = clusters(4100, 1 if case == "faint" else 4)
    if case == "huge":
        X *= 1e30
    if case == "far group":
        X[::4, 0] -= 1e9
    if case == "few distinct":
        X = X[np.arange(len(X)) % 9]
    gamma = 1e-61 if case == "huge" else 0.1
    fits = [tcakit.TCA(7, gamma=gamma, max_memory=budget) for budget in (70e6, None)]
    Z, expected = (model.fit_transform(X, sample_domain=domains) for model in fits)
    assert relative(Z, expected) < 5e-6


def test_mixed_precision_fits_of_hard_tables_are_within_the_formula():
    counts = Counter()
    for seed in range(CASES):
        X, domains, count = hard_table(seed, CHECKED_ROWS, widths=(10, 50))
        counts[verdict(tcakit.TCA(count, random_state=seed), X, domains)] += 1
    print(dict(counts))
    assert counts["wrong"] == 0 and counts["warned"] <= CASES // 10


@pytest.mark.parametrize("case", ["plain", "near tie", "copies"])
def test_the_errors_of_single_precision_do_not_show(case):
    X, _, domains = clusters(CHECKED_ROWS, 16)
    if case == "near tie":
        # Turned by a right angle these rows are nearly the same, so two components nearly tie.
        X[:, :2] *= 3
        X[1::2] = X[::2]
        X[1::2, :2] = X[::2, 1::-1] * [1, -1.00001]
        X[2::4], X[3::4] = (X[k::4] * np.r_[-1, -1, np.ones(14)] for k in (0, 1))
        domains = np.repeat(domains[::4], 4)
    if case == "copies":  # Their errors are the same, so they add up.
        X[::2] = X[np.arange(len(X) // 2) % 3 * 2 + 1]
    model = tcakit.TCA(COUNT)
    Z = model.fit_transform(X, sample_domain=domains)
    assert relative(model.transform(X[::9]), Z[::9]) < 1e-6
    assert residual(model, X, domains, Z) < 2e-6
    if case != "near tie":
        assert relative(Z, formula(X, domains, COUNT, model.gamma_)[2]) < 2e-6


def test_a_warm_start_finds_a_group_that_its_sample_missed():
    X, _, domains = clusters(12_300, 3, spacing=0)
    # One row of each 12 is in the sample, so it is likely to miss some of these heavy rows.
    lonely = np.arange(4) * 3000 + 5
    X[lonely] = 12 * np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [-1, 0, 0]])
    weights = np.ones(len(X))
    weights[lonely] = [1500, 1700, 1900, 2100]
    data = {"sample_domain": domains, "sample_weight": weights}
    make = partial(tcakit.TCA, COUNT, kernel="laplacian")  # Its rank is too high for pivots.
    warm, stored = make(max_memory=60e6), make(tol=1e-8)
    Z, expected = warm.fit_transform(X, **data), stored.fit_transform(X, **data)
    assert warm.report_.route == "tiled"
    assert np.allclose(warm.eigenvalues_, stored.eigenvalues_, rtol=1e-6)
    assert relative(Z, expected) < 5e-6


@pytest.mark.parametrize("method", [tcakit.TCA, tcakit.JDA])
@pytest.mark.parametrize("tol", [None, 1e-5, 1e-6, 1e-9])
def test_a_large_fits_own_embedding_is_within_tol_of_its_transform(method, tol):
    X, y, domains = clusters(50_100, 48)
    X += np.linspace(-300, 1e6, 48)
    model = method(
        COUNT, n_landmarks=650, tol=tol, **({"max_iter": 2} if method is tcakit.JDA else {})
    )
    Z, expected = model.fit_transform(X, y, domains), model.transform(X)
    errors = np.linalg.norm(Z - expected, axis=0) / np.linalg.norm(Z - Z.mean(axis=0), axis=0)
    assert errors.max() < (tol or 3e-4)
    assert np.array_equal(model.fit(X, y, domains).transform(X[:500]), expected[:500])


def test_an_approximate_graph_is_solved_to_the_tolerance_of_single_precision():
    X, y, domains = clusters(50_100, 48)
    model = tcakit.SSTCA(COUNT, n_landmarks=650, n_neighbors=3)
    default, strict = model.fit_path([{}, {"tol": 1e-8}], X, y, domains)
    assert default.report_.converged and default.tol is None
    assert strict.report_.residual < 1e-8 < default.report_.residual
    assert relative(default.transform(X[::50]), strict.transform(X[::50])) < 1e-4


@pytest.mark.parametrize("case", ["weights", "float32", "sstca", "jda"])
def test_quick_sums_give_what_double_precision_gives(case):
    X, y, domains = clusters(50_100, 48)
    rng = np.random.default_rng(2)
    data = {"sample_domain": domains}
    method, params = tcakit.TCA, {}
    if case == "weights":
        data["sample_weight"] = rng.lognormal(size=len(X)) * 1e40
        params = {"mu": 1e38}
    elif case == "float32":
        X = X.astype(np.float32)
    elif case == "sstca":
        ring = sparse.diags_array([1.0], offsets=[7], shape=(len(X), len(X)))
        method, params, data["graph"] = tcakit.SSTCA, {"graph_weight": 1e-7}, ring + ring.T
    else:
        method, params = tcakit.JDA, {"max_iter": 2}
    # The second tolerance is more than the quick sums can meet, so that fit sums again.
    tolerances = [{"tol": 1e-4 if case in ("sstca", "float32") else 1e-6}, {"tol": 1e-10}]
    rounded, again = method(COUNT, n_landmarks=650, **params).fit_path(tolerances, X, y, **data)
    assert rounded.report_.converged
    assert again.report_.residual < 1e-10 < rounded.report_.residual
    assert np.allclose(rounded.eigenvalues_, again.eigenvalues_, rtol=1e-5)
    assert relative(rounded.transform(X[::50]), again.transform(X[::50])) < 1e-5
