"""Data that is valid, but numerically awkward."""

from itertools import product

import numpy as np
import pytest
import reference
from reference import assert_matches, error, shifted_clusters, signed_error
from scipy.linalg import null_space
from sklearn.exceptions import ConvergenceWarning

from tcakit import TCA

SOURCE, TARGET = [[0, 1], [0, -1]], [[4, 1], [4, -1]]


@pytest.mark.parametrize(("mu", "first"), [(1, [1, -1, 1, -1]), (1000, [0, 0, 1, 1])])
def test_a_rectangle_by_hand(mu, first):
    model = TCA(kernel="linear", mu=mu)
    Z = np.vstack(model.adapt(SOURCE, TARGET))
    np.testing.assert_allclose(model.eigenvalues_, sorted([16 / mu, 512 / (512 + mu)])[::-1])
    np.testing.assert_allclose(Z[:, 0] / Z[2, 0], first, atol=1e-12)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("kernel", ["linear", "primal", "precomputed"])
@pytest.mark.parametrize(("rows", "copies"), [(40, 1), (40, 5), (40, 30), (600, 300)])
def test_more_components_than_exist(dtype, kernel, rows, copies):
    X, _, domains = shifted_clusters([rows // 2, rows // 2], features=3)
    if copies > 1:
        X = X @ np.random.default_rng(0).normal(size=(3, 3 * copies))
    X = X @ X.T if kernel == "precomputed" else X
    with pytest.warns(UserWarning, match="n_components=10, but only 3"):
        Z = TCA(10, kernel=kernel).fit_transform(X.astype(dtype), sample_domain=domains)
    assert Z.shape == (rows, 3)
    assert TCA(kernel=kernel).fit(X.astype(dtype), sample_domain=domains).n_components_ == 3


@pytest.mark.parametrize("kernel", reference.KERNELS)
def test_a_zero_row_and_a_constant_column(kernel):
    X, _, domains = shifted_clusters([40, 30])
    X[:, 2], X[:, 3], X[5] = 3, 0, 0
    model = TCA(4, kernel=kernel)
    Z = model.fit_transform(X, sample_domain=domains)
    assert_matches(
        model, Z, reference.tca(reference.kernel_of(X, X, kernel, model.gamma_), domains, 4)
    )


def test_mostly_duplicate_rows(route):
    X, _, domains = route.data()
    X[np.arange(len(X)) % 5 > 0] = X[0]
    model = TCA(4)
    Z = route.fit_transform(model, X, sample_domain=domains)
    assert model.gamma_ == pytest.approx(reference.default_gamma(X, "rbf"))
    assert_matches(
        model, Z, reference.tca(reference.kernel_of(X, X, "rbf", model.gamma_), domains, 4)
    )


def test_one_distinct_row_among_thousands():
    X = np.ones((5000, 2))
    X[4321] = 3
    model = TCA().fit(X, sample_domain=np.arange(5000) % 2)
    assert (model.gamma_, model.n_components_) == (1 / 8, 1)


@pytest.mark.parametrize("change", [lambda X: 1000 * X, lambda X: X + 1.7e9, lambda X: 1e-30 * X])
def test_scale_and_offset_do_not_matter(route, change):
    X, _, domains = route.data()
    X = np.round(X * 64) / 64
    plain, changed = (route.fit_transform(TCA(5), A, sample_domain=domains) for A in (X, change(X)))
    assert signed_error(changed, plain) < 1e-5


def test_an_offset_and_an_outlier_in_float32(route):
    X, _, domains = route.data()
    X = np.round(X * 8) / 8 + 1e6
    X[7] = 1e12
    Z = route.fit_transform(TCA(5, gamma=0.05), X.astype(np.float32), sample_domain=domains)
    assert error(Z, reference.tca(reference.kernel_of(X, X, "rbf", 0.05), domains, 5)[2]) < 3e-4


def limit_of_small_mu(K, domains, count):
    """As μ → 0, the leading w are those of HK's SVD among the w with eᵀKw = 0."""
    centred = K - K.mean(axis=0)
    shift = reference.difference(domains > 0, domains < 0) @ centred
    allowed = null_space(shift.astype(float)[None])
    W = allowed @ np.linalg.svd((centred @ allowed).astype(float))[2][:count].T
    return (K @ W).astype(float)


def test_a_tiny_mu(route):
    X, _, domains = route.data()
    Z = route.fit_transform(TCA(5, gamma=0.05, mu=1e-20), X, sample_domain=domains)
    assert error(Z, limit_of_small_mu(reference.kernel_of(X, X, "rbf", 0.05), domains, 5)) < 1e-5


@pytest.mark.parametrize(("rows", "features"), [(300, 6), (60, 100), (400, 500)])
@pytest.mark.parametrize(("scale", "offset"), [(1e5, 0), (1e3, 1e5), (30, 1e5)])
def test_raw_features_with_a_linear_kernel(rows, features, scale, offset):
    X, _, domains = shifted_clusters([rows // 2, rows // 2], features)
    X = X * scale + offset
    Z = TCA(4, kernel="linear").fit_transform(X, sample_domain=domains)
    expected = limit_of_small_mu(X.astype(np.longdouble) @ X.T, domains, 4)
    assert error(Z - Z.mean(axis=0), expected - expected.mean(axis=0)) < 1e-5


@pytest.mark.parametrize("rows", [200, 800])
def test_small_components_keep_their_digits(rows):
    """On a line θ falls by 14 orders of magnitude, too many for the formula's KHK."""
    X, _, domains = shifted_clusters([rows // 2, rows // 2], features=1)
    Z = TCA(17, gamma=0.3, mu=1e-20).fit_transform(X, sample_domain=domains)
    assert error(Z, limit_of_small_mu(reference.kernel_of(X, X, "rbf", 0.3), domains, 17)) < 1e-5


def test_components_that_rounding_spoils_are_left_out_or_warned_of():
    X, _, domains = shifted_clusters([200, 200], features=1)
    Z = TCA(gamma=0.3, mu=1e-30).fit_transform(X, sample_domain=domains)
    K = reference.kernel_of(X, X, "rbf", 0.3)
    assert 17 <= Z.shape[1] < 30
    assert error(Z, limit_of_small_mu(K, domains, Z.shape[1])) < 1e-5
    with pytest.warns(ConvergenceWarning, match=f"the first {Z.shape[1]} of"):
        model = TCA(Z.shape[1] + 3, gamma=0.3, mu=1e-30).fit(X, sample_domain=domains)
    assert not model.report_.converged


def test_float32_rows_get_double_precision_where_single_would_not_do():
    X, _, domains = shifted_clusters([200, 200], features=1)
    X = X.astype(np.float32)
    Z = TCA(14, gamma=0.3, mu=1e-20).fit_transform(X, sample_domain=domains)
    assert error(Z, limit_of_small_mu(reference.kernel_of(X, X, "rbf", 0.3), domains, 14)) < 1e-5


@pytest.mark.parametrize("kernel", ["poly", "precomputed", lambda A, B: A @ B.T])
def test_a_kernel_matrix_that_has_lost_a_column_is_warned_of(kernel):
    X, _, domains = shifted_clusters([20, 20], features=3)
    X *= [1e9, 1e7, 1]
    with pytest.warns(UserWarning, match="rounding"):
        TCA(kernel=kernel, degree=1).fit(
            X @ X.T if kernel == "precomputed" else X, sample_domain=domains
        )


def test_rows_so_far_apart_that_the_kernel_is_the_identity(route):
    X, _, domains = route.data()
    with pytest.warns(UserWarning, match="gamma=1e"):
        assert route.fit_transform(TCA(5, gamma=1e6), X, sample_domain=domains).shape[1] == 5


@pytest.mark.parametrize("count", [8, 30, 50])
def test_every_copy_of_a_repeated_eigenvalue(count):
    X = np.array(list(product([0.0, 1], repeat=10)))
    domains = X[:, 0].astype(int)
    model = TCA(count, gamma=0.2).fit(X, sample_domain=domains)
    expected = reference.tca(reference.kernel_of(X, X, "rbf", 0.2), domains, count)[0]
    np.testing.assert_allclose(model.eigenvalues_, expected, rtol=1e-8)


def test_more_copies_than_a_block_has_vectors():
    rng = np.random.default_rng(0)
    Q = np.linalg.qr(rng.normal(size=(700, 700)))[0]
    K = Q * np.r_[np.full(27, 50.0), np.linspace(30, 20, 10), np.linspace(1, 0, 663)] @ Q.T
    domains = np.arange(700) % 2
    model = TCA(30, kernel="precomputed").fit(K, sample_domain=domains)
    np.testing.assert_allclose(model.eigenvalues_, reference.tca(K, domains, 30)[0], rtol=1e-8)


@pytest.mark.parametrize("rows", [80, 500])
def test_an_indefinite_kernel(rows):
    X, _, domains = shifted_clusters([rows // 2, rows // 2])
    K = np.tanh(X @ X.T / 4 - 1)
    assert np.linalg.eigvalsh(K)[0] < -1
    model = TCA(12, kernel="precomputed")
    assert_matches(
        model, model.fit_transform(K, sample_domain=domains), reference.tca(K, domains, 12)
    )


@pytest.mark.parametrize("sizes", [(1, 600), (10, 1200), (1, 1), (8,) * 60])
def test_tiny_domains(sizes):
    X, _, domains = shifted_clusters(sizes)
    count = min(5, len(X) - 1)
    model = TCA(count)
    Z = model.fit_transform(X, sample_domain=domains)
    K = reference.kernel_of(X, X, "rbf", model.gamma_)
    assert_matches(model, Z, reference.tca(K, domains, count))


@pytest.mark.parametrize("passes", [1, 2, 4])
def test_too_few_passes(passes):
    X, _, domains = shifted_clusters([500, 500], features=30)
    with pytest.warns(ConvergenceWarning, match="max_passes"):
        model = TCA(30, max_passes=passes).fit(X, sample_domain=domains)
    assert not model.report_.converged
    assert model.report_.passes <= passes
    assert model.n_components_ == 30


def test_a_long_fit_is_announced_before_it_starts():
    X = np.random.default_rng(0).normal(size=(1_000_000, 4))
    # The suite turns warnings into errors, which ends the fit.
    with pytest.raises(UserWarning, match=r"expected to take about \d+ \w+; n_landmarks"):
        TCA(kernel="laplacian", max_memory=7e9).fit(X, sample_domain=np.arange(len(X)) % 2)
