"""TCA against its dense formula, on every route."""

import numpy as np
import pytest
import reference
from conftest import least_memory
from reference import assert_matches, shifted_clusters, signed_error
from scipy import sparse

from tcakit import TCA, kernel_matrix


def formula(X, domains, count, kernel="rbf", **options):
    K = reference.kernel_of(X, X, kernel, reference.default_gamma(X, kernel))
    return reference.tca(K, domains, count, **options)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "exponential", "poly"])
def test_each_kernel_route_and_instruction_set(kernel, route, isa):
    X, _, domains = shifted_clusters([route.rows // 2, route.rows // 3, 17])
    model = TCA(9, kernel=kernel)
    Z = route.fit_transform(model, X, sample_domain=domains)
    assert_matches(model, Z, formula(X, domains, 9, kernel))
    assert model.report_.isa == isa
    assert model.gamma_ == pytest.approx(reference.default_gamma(X, kernel), rel=1e-12)
    assert signed_error(model.transform(X), Z) < 1e-9


@pytest.mark.parametrize("kernel", ["linear", "cosine", "primal"])
@pytest.mark.parametrize(
    ("name", "features", "container"),
    [
        ("features", 37, np.asarray),
        ("features", 37, sparse.csc_matrix),
        ("wide", 450, np.asarray),
        ("sparse", 300, sparse.csr_array),
    ],
)
def test_dot_product_kernels(kernel, name, features, container, isa):
    X, _, domains = shifted_clusters([201, 150, 50], features)
    X[np.abs(X) < 1] = 0
    model = TCA(7, kernel=kernel, mu=1)
    Z = model.fit_transform(container(X), sample_domain=domains)
    assert model.report_.route == name
    assert_matches(model, Z, formula(X, domains, 7, kernel, mu=1))
    assert signed_error(model.transform(X), Z) < 1e-9


@pytest.mark.parametrize("seed", range(25))
def test_random_problems(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(5, 300, size=rng.integers(2, 5))
    features, kernel = rng.integers(6, 40), rng.choice(reference.KERNELS)
    count = rng.integers(1, min(features, sizes.sum() - 1))
    options = {"mu": 10 ** rng.uniform(-2, 2), "scaling": str(rng.choice(["unit", "whiten"]))}
    X, _, domains = shifted_clusters(sizes, features, seed=seed)
    model = TCA(count, kernel=str(kernel), **options)
    Z = model.fit_transform(X, sample_domain=domains)
    assert_matches(model, Z, formula(X, domains, count, kernel, **options))


@pytest.mark.parametrize("seed", range(4))
def test_components_are_exact_where_the_spectrum_is_flat(seed):
    X, _, domains = shifted_clusters([350, 350], 300, seed=seed)
    gamma = 8 * reference.default_gamma(X, "laplacian")
    model = TCA(kernel="laplacian", gamma=gamma)
    Z = model.fit_transform(X, sample_domain=domains)
    expected = reference.tca(reference.kernel_of(X, X, "laplacian", gamma), domains, 30)
    assert expected[0][-1] > 0.999 * expected[0][-2]
    assert_matches(model, Z, expected)


def test_whitened_components_meet_the_constraint(route):
    X, _, domains = route.data()
    Z = route.fit_transform(TCA(6, scaling="whiten"), X, sample_domain=domains)
    Z -= Z.mean(axis=0)
    np.testing.assert_allclose(Z.T @ Z, np.eye(6), atol=1e-8)


def test_float32(route, isa):
    X, _, domains = route.data()
    model = TCA(6)
    Z = route.fit_transform(model, X.astype(np.float32), sample_domain=domains)
    assert Z.dtype == model.transform(X.astype(np.float32)).dtype == np.float32
    assert_matches(model, Z, formula(X, domains, 6), tol=3e-4)


@pytest.mark.parametrize("rows", [100, 600])
def test_precomputed_kernel_equals_the_named_one(rows):
    X, _, domains = shifted_clusters([rows // 2, rows // 2])
    named, given = TCA(5), TCA(5, kernel="precomputed")
    Z = given.fit_transform(kernel_matrix(X), sample_domain=domains)
    assert signed_error(Z, named.fit_transform(X, sample_domain=domains)) < 1e-5
    new = X[:9] + 0.1
    assert signed_error(given.transform(kernel_matrix(new, X)), named.transform(new)) < 1e-5


def test_new_rows_map_through_the_kernel(pair):
    Xs, Xt, _, _ = pair
    model = TCA(4)
    Zs, Zt = model.adapt(Xs, Xt)
    new = np.random.default_rng(1).normal(size=(1000, 5))
    K = reference.kernel_of(new, np.vstack([Xs, Xt]), "rbf", model.gamma_)
    np.testing.assert_allclose(model.transform(new), K @ model.eigenvectors_, atol=1e-12)
    np.testing.assert_allclose(model.transform(Xt[3:4]), Zt[3:4], atol=1e-12)
    assert (Zs.shape, Zt.shape) == ((70, 4), (50, 4))


@pytest.mark.parametrize("tol", [1e-3, 1e-6, 1e-10])
def test_the_reported_residual_bounds_the_true_one(tol):
    X, _, domains = shifted_clusters([400, 300], features=30)
    model = TCA(10, tol=tol).fit(X, sample_domain=domains)
    K = reference.kernel_of(X, X, "rbf", model.gamma_)
    A = K @ reference.mmd_matrix(domains) @ K + model.mu * np.eye(len(K))
    W, theta = model.eigenvectors_, model.eigenvalues_
    R = K @ (K @ W - (K @ W).mean(axis=0)) - A @ W * theta
    true = np.sqrt((R * np.linalg.solve(A, R)).sum(axis=0) / (W * (A @ W)).sum(axis=0)) / theta
    assert model.report_.residual <= tol
    assert true.max() <= model.report_.residual + 0.2 * tol


def test_signs_and_values_do_not_depend_on_how_the_fit_ran(route, isa):
    X, _, domains = route.data()
    order = np.random.default_rng(0).permutation(len(X))
    Z = route.fit_transform(
        TCA(8, n_jobs=3, random_state=7), X[order], sample_domain=domains[order]
    )
    expected = formula(X, domains, 8)[2]
    expected *= np.sign(((expected - expected.mean(axis=0)) ** 3).sum(axis=0))
    assert signed_error(Z, expected[order]) < 1e-5


def test_the_same_input_gives_the_same_bits():
    X, _, domains = shifted_clusters([900, 800])
    first, second = (TCA().fit_transform(X, sample_domain=domains) for _ in range(2))
    np.testing.assert_array_equal(first, second)


def test_more_memory_keeps_more_tiles():
    X, _, domains = shifted_clusters([1500, 1500])
    exact = TCA(5).fit_transform(X, sample_domain=domains)
    least = least_memory(TCA(5), X, sample_domain=domains)
    fractions = []
    # The first 25 MB go to a larger basis.
    for extra in (0, 35e6, 50e6, 80e6):
        model = TCA(5, max_memory=least + extra)
        assert signed_error(model.fit_transform(X, sample_domain=domains), exact) < 1e-5
        fractions.append(model.report_.stored_fraction)
    assert fractions == sorted(set(fractions))
    assert (fractions[0], fractions[-1]) == (0, 1)
