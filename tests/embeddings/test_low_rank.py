"""Exact fits in linear time, on rows whose kernel has a low numerical rank."""

import os
from collections import Counter
from functools import partial

import numpy as np
import pytest
import reference
from low_rank_cases import ROWS, formula, hard_table, verdict
from processes import run
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel

import tcakit
from bench.datasets import clusters

pytestmark = pytest.mark.slow
# In hundreds, TCAKIT_CASES makes this the long run. pytest -n0 -s shows the counts.
CASES = int(os.environ.get("TCAKIT_CASES", "6"))


def test_hard_tables_are_within_the_formula():
    counts = Counter()
    for seed in range(CASES):
        X, domains, count = hard_table(seed)
        counts[verdict(tcakit.TCA(count, random_state=seed), X, domains)] += 1
    print(dict(counts))
    assert not counts["wrong"]
    assert counts["warned"] <= CASES // 10


def test_a_far_group_of_ten_rows_gets_its_component():
    X, _, domains = clusters(ROWS, 2)
    X[3000:3010] += 50
    model = tcakit.TCA(32)
    Z = model.fit_transform(X, sample_domain=domains)
    assert model.report_.route == "low_rank"
    reference.assert_matches(model, Z, formula(X, domains, 32, model.gamma_))
    assert (np.square(model.eigenvectors_[3000:3010]).sum(axis=0) > 0.5).any()


@pytest.mark.parametrize(("rows", "columns"), [(30_000, 4), (20_000, 6)])
def test_more_pivots_or_a_true_pass_refine_the_first_solution(rows, columns):
    X, _, domains = clusters(rows, columns)
    model = tcakit.TCA(6)
    Z = model.fit_transform(X, sample_domain=domains)
    assert (model.report_.route, model.report_.converged) == ("low_rank", True)
    # Both sides of Z = KW and of K(HZ − eeᵀZθ) = μWθ, on the outermost rows and on some others.
    some = np.r_[np.argsort(np.abs(X).sum(axis=1))[-5:], 0:rows:40]
    K = rbf_kernel(X[some], X, gamma=model.gamma_)
    e, W, theta = (
        reference.difference(domains > 0, domains < 0),
        model.eigenvectors_,
        model.eigenvalues_,
    )
    y = Z - Z.mean(axis=0) - np.outer(e, e @ Z) * theta
    assert reference.signed_error(K @ W, Z[some]) < 1e-5
    assert reference.signed_error(K @ y, model.mu * W[some] * theta) < 1e-5


@pytest.mark.parametrize(
    ("make", "change"),
    [
        (tcakit.SSTCA, None),
        (tcakit.MIDA, None),
        (tcakit.LocalTCA, None),
        (partial(tcakit.JDA, max_iter=3), None),
        (partial(tcakit.TCA, class_shares="estimate"), None),
        (tcakit.TCA, "weights"),
        (tcakit.TCA, "sparse"),
    ],
)
def test_each_method_gives_what_it_gives_on_the_stored_kernel(make, change):
    X, y, domains = clusters(ROWS, 3, spacing=2)
    weights = np.random.default_rng(0).lognormal(size=ROWS) if change == "weights" else None
    data = {"y": y, "sample_domain": domains, "sample_weight": weights}
    model, stored = make(5, gamma=0.02), make(5, kernel=partial(rbf_kernel, gamma=0.02), tol=1e-8)
    Z = model.fit_transform(sparse.csr_array(X) if change == "sparse" else X, **data)
    assert (model.report_.route, model.report_.converged) == ("low_rank", True)
    assert reference.signed_error(Z, stored.fit_transform(X, **data)) < 1e-5


def test_a_path_reuses_the_pivots():
    X, _, domains = clusters(ROWS, 3)
    settings = [{"mu": 1e-4}, {"mu": 1e4}, {"n_components": 8}]
    for model in tcakit.TCA(4).fit_path(settings, X, sample_domain=domains):
        assert model.report_.route == "low_rank"
        expected = formula(X, domains, model.n_components, model.gamma_, model.mu)
        reference.assert_matches(model, model.transform(X), expected)


@pytest.mark.parametrize("count", [5, 30])
def test_a_poly_kernel_has_the_components_of_its_monomials(count):
    X, _, domains = clusters(ROWS, 2)
    a, b = X.T / np.sqrt(2)
    monomials = np.c_[np.ones(ROWS), np.sqrt(2) * np.c_[a, b, a * b], a**2, b**2]
    expected = tcakit.TCA(5, kernel="linear").fit_transform(monomials, sample_domain=domains)
    model = tcakit.TCA(None if count == 30 else count, kernel="poly", degree=2)
    assert reference.signed_error(model.fit_transform(X, sample_domain=domains), expected) < 1e-6
    assert model.report_.route == "low_rank"


def test_single_precision_and_the_threads_change_nothing():
    X, _, domains = clusters(ROWS, 3)
    X = X.astype(np.float32)
    expected = tcakit.TCA(5, n_jobs=1).fit_transform(X.astype(float), sample_domain=domains)
    model = tcakit.TCA(5, n_jobs=3)
    Z = model.fit_transform(X, sample_domain=domains)
    assert (Z.dtype, model.report_.route) == (np.float32, "low_rank")
    assert reference.signed_error(Z, expected) < 1e-4


def test_a_large_batch_of_new_rows_is_within_the_tolerance_on_each():
    X, _, domains = clusters(20_000, 3)
    model = tcakit.TCA(10).fit(X, sample_domain=domains)
    new = 1.2 * clusters(20_001, 3)[0][:20_000]
    new[:40] *= np.geomspace(1, 30, 40)[:, None]  # from among the fitted rows to far beyond them
    Z, some = model.transform(new), np.r_[0:40, 40:20_000:40]
    expected = rbf_kernel(new[some], X, gamma=model.gamma_) @ model.eigenvectors_
    errors = np.abs(Z[some] - expected) / Z.std(axis=0)
    assert errors.max() < 1e-6
    assert errors.max() > 1e-12  # It was interpolated.


def test_the_budget_holds():
    route, peak = run("""
X = np.random.default_rng(0).normal(size=(30_000, 3))
TCA().fit(*data(400))
model = TCA(10, max_memory=150e6)
peak = peak_of(lambda: model.fit(X, sample_domain=np.arange(30_000) % 2))
print(model.report_.route, peak)
""")
    assert route == "low_rank"
    assert int(peak) <= 150e6
