"""mmd and mmd_test with n_landmarks."""

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.metrics.pairwise import pairwise_kernels

from tcakit import mmd, mmd_test


def samples(n, m, columns=4, shift=0.3, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, columns)), rng.normal(size=(m, columns)) + shift


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "poly", "linear", "cosine"])
@pytest.mark.parametrize("sizes", [(40, 70), (70, 40)])
def test_every_row_as_a_landmark_gives_the_formula(kernel, sizes):
    X, Y = samples(*sizes)
    (n, m), options = sizes, {} if kernel in ("linear", "cosine") else {"gamma": 0.3}
    xx, yy, xy = (pairwise_kernels(a, b, kernel, **options) for a, b in [(X, X), (Y, Y), (X, Y)])
    unbiased = (xx.sum() - xx.trace()) / (n * (n - 1)) + (yy.sum() - yy.trace()) / (m * (m - 1))
    options["n_landmarks"] = 500
    assert mmd(X, Y, kernel, **options) == pytest.approx(xx.mean() + yy.mean() - 2 * xy.mean())
    assert mmd(X, Y, kernel, unbiased=True, **options) == pytest.approx(unbiased - 2 * xy.mean())


def test_groups_and_their_leftovers_count_every_row():
    X, Y = samples(5003, 7001)
    X[:, 0] += 1e9
    Y[:, 0] += 1e9
    gap = (X - X[0]).mean(axis=0) - (Y - X[0]).mean(axis=0)
    assert mmd(X, Y, "linear", n_landmarks=8) == pytest.approx(gap @ gap, rel=1e-9)


def test_more_landmarks_come_nearer_from_below():
    X, Y = samples(1300, 1100)
    few, many = (mmd(X, Y, n_landmarks=count) for count in (5, 200))
    assert few < many <= mmd(X, Y) < 1.001 * many
    assert mmd_test(X, Y, n_landmarks=200, n_permutations=9).statistic == pytest.approx(many)
    assert mmd(sparse.csr_array(X), sparse.csr_array(Y), n_landmarks=200) == pytest.approx(many)
    assert mmd(X, Y, n_landmarks=5, random_state=1) != few


@pytest.mark.parametrize("sizes", [(30, 45), (1100, 1601), (2100, 6)])
def test_the_level_holds_on_sorted_and_skewed_rows(sizes):
    rng = np.random.default_rng(0)
    pvalues = []
    for seed in range(150):
        X, Y = (np.sort(rng.lognormal(size=size)) for size in sizes)
        options = {"n_permutations": 19, "n_landmarks": 8, "gamma": 0.5, "random_state": seed}
        pvalues.append(mmd_test(X, Y, **options).pvalue)
    # Each of the 20 possible values is equally likely.
    quarters = np.bincount((np.round(np.array(pvalues) * 20).astype(int) - 1) // 5, minlength=4)
    assert stats.chisquare(quarters).pvalue > 0.01


def test_a_slight_drift_shows_in_many_rows():
    X, Y = samples(30_000, 20_000, shift=0.03)
    assert mmd_test(X, Y, n_landmarks=32, n_permutations=199).pvalue == 1 / 200


def test_the_null_distribution_is_that_of_single_rows():
    X, Y = samples(1100, 1500, shift=0)
    grouped = mmd_test(X, Y, n_landmarks=150, n_permutations=2100).null_distribution
    assert len(set(grouped)) == 2100
    assert grouped.mean() == pytest.approx(mmd_test(X, Y).null_distribution.mean(), rel=0.08)


def test_equal_constant_samples_do_not_differ():
    test = mmd_test(np.ones((20, 2)), np.ones((30, 2)), n_landmarks=5)
    assert (test.statistic, test.pvalue) == (0, 1)


@pytest.mark.parametrize("function", [mmd, mmd_test])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_landmarks": 0}, "n_landmarks=0 must be at least 1"),
        ({"n_landmarks": 2.5}, "must be an integer"),
        ({"n_landmarks": 5, "kernel": "precomputed"}, "needs the rows themselves"),
        ({"n_landmarks": 5, "kernel": "poly", "coef0": -1}, "semidefinite"),
        ({"n_landmarks": 10**6}, "too many"),
    ],
)
def test_refusals(function, options, message):
    with pytest.raises(ValueError, match=message):
        function(*samples(300_000, 10, 1), **options)
