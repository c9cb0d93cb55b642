import pickle

import numpy as np
import pytest
import reference
from reference import shifted_clusters, subspace_match
from scipy import sparse

from tcakit import TCA, _core


@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear", "cosine"])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_it_is_exact_tca_on_the_approximate_kernel(kernel, container):
    X, _, domains = shifted_clusters([300, 200], features=60)
    model = TCA(6, kernel=kernel, n_landmarks=50, random_state=3)
    Z = model.fit_transform(container(X), sample_domain=domains)
    # Domains are numbered in increasing order, so the target is first.
    rows = [(300, 0)[domain] + at for domain, at in _core.choose_landmarks([200, 300], 50, 3)]
    K = reference.kernel_of(X, X, kernel, model.gamma_)
    approximate = K[:, rows] @ np.linalg.solve(K[np.ix_(rows, rows)], K[rows])
    reference.assert_matches(model, Z, reference.tca(approximate, domains, 6))
    assert model.report_.approximation_error == pytest.approx(1 - approximate.trace() / K.trace())
    np.testing.assert_allclose(model.fit(X, sample_domain=domains).transform(X), Z, atol=1e-7)


def test_a_quarter_of_the_rows_give_the_exact_subspace_nearly():
    X, _, domains = shifted_clusters([2000, 2000], features=64, classes=10)
    exact, approximate = (
        TCA(n_landmarks=r).fit_transform(X, sample_domain=domains) for r in (None, 1024)
    )
    assert subspace_match(exact, approximate) > 0.99


@pytest.mark.parametrize("seed", range(20))
def test_every_domain_gets_landmarks(seed):
    rng = np.random.default_rng(seed)
    sizes = (10 ** rng.uniform(0, 5, size=rng.integers(1, 7))).astype(int).tolist()
    count = int(rng.integers(len(sizes), 300))
    chosen = _core.choose_landmarks(sizes, count, seed)
    assert len(set(chosen)) == len(chosen) == min(count, sum(sizes))
    assert {domain for domain, _ in chosen} == set(range(len(sizes)))
    assert all(0 <= position < sizes[domain] for domain, position in chosen)


def test_the_models_size_does_not_depend_on_the_rows():
    def size(rows):
        X, _, domains = shifted_clusters([rows, rows])
        return len(pickle.dumps(TCA(n_landmarks=64).fit(X, sample_domain=domains)))

    assert size(200) == size(20_000)


@pytest.mark.parametrize("features", [2, 3, 4])
def test_faint_components_do_not_depend_on_the_order_of_the_sums(features):
    X, _, domains = shifted_clusters([1500, 1500], features)
    model = TCA(30, gamma=reference.default_gamma(X[::5], "rbf"), landmarks=X[::6])
    Z = model.fit_transform(X, sample_domain=domains)
    assert reference.error(model.fit(X[::-1], sample_domain=domains[::-1]).transform(X), Z) < 1e-6


def test_singular_landmarks_in_two_dimensions():
    X, _, domains = shifted_clusters([700, 700], features=2)
    exact, approximate = (
        TCA(12, n_landmarks=r).fit_transform(X, sample_domain=domains) for r in (None, 700)
    )
    assert reference.signed_error(approximate, exact) < 1e-3
