"""MMD, its test and HSIC against their definitions."""

import numpy as np
import pytest
import reference
from reference import shifted_clusters
from scipy import sparse

from tcakit import hsic, mmd, mmd_test

DATA, LABELS, DOMAINS = shifted_clusters([211, 150])
X, Y = DATA[DOMAINS > 0], DATA[DOMAINS < 0]


def gram(A, kernel):
    return reference.kernel_of(A, A, kernel, reference.default_gamma(A, kernel))


def dense_hsic(K, L):
    H = np.eye(len(K)) - 1 / len(K)
    return np.trace(H @ K @ H @ L) / (len(K) - 1) ** 2


@pytest.mark.parametrize("kernel", reference.KERNELS[:-1])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_mmd(kernel, container):
    K, n = gram(DATA, kernel), len(X)
    within = [block[~np.eye(len(block), dtype=bool)].mean() for block in (K[:n, :n], K[n:, n:])]
    biased = np.trace(K @ reference.mmd_matrix(DOMAINS))
    assert mmd(container(X), Y, kernel) == pytest.approx(biased, rel=1e-10)
    unbiased = sum(within) - 2 * K[:n, n:].mean()
    assert mmd(X, container(Y), kernel, unbiased=True) == pytest.approx(unbiased, rel=1e-10)


@pytest.mark.parametrize("kernel", reference.KERNELS[:-1])
def test_hsic(kernel):
    A, B = DATA[:, :5], DATA[:, 3:] ** 2
    assert hsic(A, B, kernel) == pytest.approx(dense_hsic(gram(A, kernel), gram(B, kernel)))
    mixed = hsic(A, B[:, 0], kernel, kernel_y="laplacian", gamma_y=0.3)
    L = reference.kernel_of(B[:, :1], B[:, :1], "laplacian", 0.3)
    assert mixed == pytest.approx(dense_hsic(gram(A, kernel), L))


def test_hsic_with_classes_and_with_one_gamma_for_both():
    expected = dense_hsic(gram(DATA, "rbf"), LABELS[:, None] == LABELS)
    assert hsic(DATA, LABELS.astype(str), kernel_y="delta") == pytest.approx(expected)
    K, L = (reference.kernel_of(A, A, "rbf", 0.1) for A in (DATA, DATA[:, :2]))
    assert hsic(DATA, DATA[:, :2], gamma=0.1) == pytest.approx(dense_hsic(K, L))


@pytest.mark.parametrize("statistic", [mmd, hsic])
def test_a_large_offset_costs_the_linear_kernel_nothing(statistic):
    A, B = np.round(X[:150] * 16), np.round(Y * 16)
    assert statistic(A + 1e9, B + 1e9, "linear") == pytest.approx(statistic(A, B, "linear"))


@pytest.mark.parametrize("kernel", reference.KERNELS[:-1])
def test_a_biased_estimate_is_never_negative(kernel):
    for rows in range(3, 40):
        test = mmd_test(X[:rows], X[:rows], kernel, n_permutations=9)
        assert 0 <= mmd(X[:rows], X[:rows], kernel) < 1e-12
        assert min(test.statistic, *test.null_distribution) >= 0


@pytest.mark.parametrize("kernel", reference.KERNELS[:-1])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_constant_samples(kernel, container):
    constant = container(np.full((211, 2), 0.3))
    assert hsic(X, constant, kernel) == hsic(constant, X, kernel) == 0
    test = mmd_test(constant, constant[:50], kernel)
    assert test.statistic == pytest.approx(0, abs=1e-14)
    assert test.pvalue == 1


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_large_column_that_both_samples_share_leaves_the_linear_mmd(container):
    A, B = (container(np.c_[np.tile([0, 1e8], 75), rows[:150]]) for rows in (X, Y))
    expected = np.square(X[:150].mean(axis=0) - Y.mean(axis=0)).sum()
    assert mmd(A, B, "linear") == pytest.approx(expected, rel=1e-10)
    assert mmd_test(A, B, "linear").statistic == pytest.approx(expected, rel=1e-10)


def test_the_test_holds_its_level():
    rng = np.random.default_rng(0)
    samples = rng.normal(size=(400, 55, 3))
    p = np.array(
        [
            mmd_test(s[:30], s[30:], n_permutations=99, random_state=i).pvalue
            for i, s in enumerate(samples)
        ]
    )
    # Three standard errors either side.
    assert 0.017 < np.mean(p <= 0.05) < 0.083
    assert 0.425 < np.mean(p <= 0.5) < 0.575


def test_the_test_detects_a_shift_and_follows_its_seed():
    result = mmd_test(X, Y, random_state=1)
    assert result.pvalue == 1 / 1000
    assert result.statistic == pytest.approx(mmd(X, Y))
    np.testing.assert_array_equal(result.null_distribution, mmd_test(X, Y, random_state=1)[2])
    assert not np.array_equal(result.null_distribution, mmd_test(X, Y, random_state=2)[2])
    assert mmd_test(X, X).pvalue == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mmd(X, Y[:, :3]), "8 features but Y has 3"),
        (lambda: mmd(X, Y[:1], unbiased=True), "2 rows or more"),
        (lambda: mmd(X, Y, gamma=-1), "gamma=-1"),
        (lambda: mmd_test(X, Y, n_permutations=0), "n_permutations=0"),
        (lambda: mmd_test(X, Y, n_permutations=2**62), "n_permutations=.* too many"),
        (lambda: hsic(X, Y), "211 rows but Y has 150"),
        (lambda: hsic(X, X * np.nan), "Y contains NaN"),
        (lambda: hsic(X * 1e100, X * 1e100, "linear"), "overflows"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_linear_hsic_keeps_its_digits_beside_a_huge_balanced_column(container):
    y, small = np.arange(200) % 2, np.random.default_rng(0).normal(size=200)
    huge = 1e9 * (np.arange(200) // 2 % 2)  # It has no covariance with y at all.
    found = hsic(container(np.c_[huge, small]), y, "linear")
    assert found == pytest.approx(np.cov(small, y)[0, 1] ** 2, rel=1e-6)
