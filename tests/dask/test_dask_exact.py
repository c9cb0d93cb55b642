"""Exact fits in chunks, on rows whose kernel has a low numerical rank."""

import os
import warnings
from collections import Counter

import dask
import dask.array as da
import numpy as np
import pytest
import reference
from low_rank_cases import formula, hard_table
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import tcakit
from tcakit import JDA, MIDA, SSTCA, TCA, LocalTCA

pytestmark = pytest.mark.slow
CASES = int(os.environ.get("TCAKIT_CASES", "3"))
X, Y, DOMAINS = reference.shifted_clusters([3000, 1500], 2)


def lazy(X, rows=2500):
    return da.from_array(X, (rows, -1))


def test_hard_tables_are_within_the_formula():
    counts = Counter()
    for seed in range(CASES):
        X, domains, count = hard_table(seed)
        model = TCA(count, random_state=seed)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            Z = model.fit(lazy(X), sample_domain=domains).transform(X)
        values, _, expected = formula(X, domains, count, model.gamma_)
        is_right = max(reference.error(Z, expected), *abs(model.eigenvalues_ / values - 1)) < 1e-5
        counts["warned" if not model.report_.converged else "right" if is_right else "wrong"] += 1
    print(dict(counts))
    assert not counts["wrong"]
    assert counts["warned"] <= CASES // 10


@pytest.mark.parametrize(
    ("model", "route"),
    [
        (TCA(8), "low_rank"),
        (TCA(4, kernel="poly"), "low_rank"),
        (TCA(2, kernel="linear"), "features"),
        (TCA(2, kernel="primal"), "features"),
        (MIDA(5), "low_rank"),
        (SSTCA(5, graph_weight=0), "low_rank"),
        (JDA(5, max_iter=1), "low_rank"),
        (LocalTCA(5), "low_rank"),
    ],
    ids=str,
)
def test_each_method_gives_its_exact_model(model, route, tmp_path):
    given = {"y": np.where(DOMAINS > 0, Y, -1), "sample_domain": DOMAINS}
    given["sample_weight"] = np.arange(len(X)) % 40 / 7
    expected = clone(model).fit_transform(X, **given)
    model.fit(lazy(X, 1700), **given).save(tmp_path / "model")
    assert (model.report_.route, model.report_.approximation_error) == (route, None)
    assert model.report_.converged
    assert reference.error(tcakit.load(tmp_path / "model").transform(X), expected) < 1e-5


def test_a_far_group_that_the_sample_misses_gets_its_component():
    X, _, domains = reference.shifted_clusters([40_000, 40_000], 2)
    X[3000:3010] += 50
    expected = TCA(45).fit_transform(X, sample_domain=domains)
    Z = TCA(45).fit(lazy(X, 30_000), sample_domain=domains).transform(X)
    assert abs(expected[3000:3010]).max() > 1
    assert reference.error(Z, expected) < 1e-5


def test_where_the_most_pivots_bound_too_little_the_true_error_decides():
    X, _, domains = reference.shifted_clusters([6000, 4000], 5)
    expected = TCA(30, tol=1e-8).fit_transform(X, sample_domain=domains)
    model = TCA(30, max_memory=410_000_000).fit(lazy(X, 5000), sample_domain=domains)
    assert len(model.eigenvectors_) % 128  # Pivots come in whole tiles, and checked rows follow.
    assert model.report_.converged
    assert reference.error(model.transform(X), expected) < 1e-5
    with pytest.raises(ValueError, match="set n_landmarks"):
        model.set_params(tol=model.report_.residual / 2).fit(lazy(X, 5000), sample_domain=domains)


def test_few_rows_are_fitted_whatever_their_rank():
    X, _, domains = reference.shifted_clusters([300, 200], 30)
    expected = TCA(5).fit_transform(X, sample_domain=domains)
    Z = TCA(5).fit(lazy(X, 130), sample_domain=domains).transform(X)
    assert reference.error(Z, expected) < 1e-5


def test_a_high_rank_is_refused_after_one_reading():
    X, _, domains = reference.shifted_clusters([4000, 2000], 20)
    readings = []

    @dask.delayed
    def read():
        readings.append(1)
        return X

    with pytest.raises(ValueError, match=r"need more to come within tol=1e-06; set n_landmarks"):
        TCA(5).fit(da.from_delayed(read(), X.shape, X.dtype), sample_domain=domains)
    assert len(readings) == 1


@pytest.mark.parametrize(
    ("params", "error"),
    [({"kernel": lambda a, b: a @ b.T}, ValueError), ({"max_memory": 10**8}, MemoryError)],
)
def test_what_pivots_cannot_do_says_to_set_landmarks(params, error):
    with pytest.raises(error, match="set n_landmarks"):
        TCA(2, **params).fit(lazy(X), sample_domain=DOMAINS)


@pytest.mark.parametrize("params", [{}, {"n_landmarks": 600}], ids=str)
def test_workers_with_other_processors_sum_the_same_features(params, monkeypatch):
    grid = np.stack(np.meshgrid(*[np.arange(24.0)] * 2), -1).reshape(-1, 2)  # full of ties
    domains = np.where(grid.sum(axis=1) + np.arange(576) % 7 < 27, 1, -1)
    model = TCA(30, **params)
    expected = model.fit(lazy(grid, 200), sample_domain=domains).eigenvalues_
    answer = tcakit._core.answer

    def answer_with_sse2(question, inputs, first_row, runtime):
        with monkeypatch.context() as worker:
            if first_row:
                worker.setenv("TCAKIT_ISA", "baseline")
            return answer(question, inputs, first_row, runtime)

    monkeypatch.setattr(tcakit._core, "answer", answer_with_sse2)
    with dask.config.set(scheduler="synchronous"):
        model.fit(lazy(grid, 200), sample_domain=domains)
    np.testing.assert_allclose(model.eigenvalues_, expected, rtol=1e-6)
