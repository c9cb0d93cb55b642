"""The user's own kernel function, and the user's own landmarks."""

import pickle
import threading

import numpy as np
import pandas as pd
import pytest
import reference
from conftest import least_memory
from reference import assert_matches, shifted_clusters, signed_error
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics.pairwise import euclidean_distances

from tcakit import JDA, MIDA, SSTCA, TCA, hsic, kernel_matrix, mmd, mmd_test

X, Y, DOMAINS = shifted_clusters([60, 50])


def cauchy(A, B):
    return 1 / (1 + euclidean_distances(A, B, squared=True) / 20)


@pytest.mark.parametrize(
    "model", [TCA(5), SSTCA(5, graph_weight=0.01), JDA(5, max_iter=3), MIDA(5)], ids=repr
)
def test_each_method_and_route_equals_the_precomputed_kernel(model, route):
    X, y, domains = route.data()
    laplacian = reference.laplacian(X, 5)
    graph = {"graph": np.diag(laplacian.diagonal()) - laplacian} if isinstance(model, SSTCA) else {}
    given = clone(model).set_params(kernel="precomputed")
    expected = given.fit_transform(cauchy(X, X), y, domains, **graph)
    model = clone(model).set_params(kernel=cauchy)
    assert signed_error(route.fit_transform(model, X, y, sample_domain=domains), expected) < 1e-5
    assert signed_error(model.transform(X[:9] + 1), given.transform(cauchy(X[:9] + 1, X))) < 1e-5


def test_blocks_come_on_the_calling_thread_and_are_stored_if_they_fit():
    X, _, domains = shifted_clusters([700, 600])
    calls = []

    def watched(A, B):
        calls.append((threading.get_ident(), max(len(A), len(B))))
        return cauchy(A, B)

    model = TCA(4, kernel=watched)
    Z = model.fit_transform(X, sample_domain=domains)
    assert_matches(model, Z, reference.tca(cauchy(X, X), domains, 4))
    assert (len(calls), max(calls)) == (6, (threading.get_ident(), 512))
    model.set_params(max_memory=least_memory(model, X, sample_domain=domains))
    assert signed_error(model.fit_transform(X, sample_domain=domains), Z) < 1e-5
    assert len(calls) == 6 + 6 * model.report_.passes


@pytest.mark.parametrize("params", [{}, {"n_landmarks": 30}])
def test_a_function_pickles_but_is_not_saved(params, tmp_path):
    model = TCA(3, kernel=cauchy, **params).fit(sparse.csr_array(X), sample_domain=DOMAINS)
    with pytest.raises(ValueError, match=r"cannot hold a kernel function.*pickle"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())
    again = pickle.loads(pickle.dumps(model.set_params(kernel="rbf")))
    np.testing.assert_array_equal(again.transform(X), model.transform(X))


@pytest.mark.parametrize("params", [{}, {"n_landmarks": 30}])
@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda A, B: 1 / 0, ZeroDivisionError, "division"),
        (lambda A, B: cauchy(A, B)[1:], ValueError, "kernel function gave shape"),
        (lambda A, B: 1.0, ValueError, "a number for each pair"),
        (lambda A, B: None, ValueError, "a number for each pair"),
        (lambda A, B: cauchy(A, B) * np.nan, ValueError, "kernel function gave NaN"),
        (lambda A, B: cauchy(A, B + 1), ValueError, "must be symmetric"),
    ],
)
def test_a_bad_function_is_named_and_the_model_is_kept(function, error, message, params):
    model = TCA(3, kernel=cauchy, **params).fit(X, sample_domain=DOMAINS)
    before = model.transform(X)
    with pytest.raises(error, match=message):
        model.set_params(kernel=function).fit(X, sample_domain=DOMAINS)
    np.testing.assert_array_equal(model.transform(X), before)


def test_landmarks_refuse_an_indefinite_function():
    with pytest.raises(ValueError, match="positive semidefinite"):
        TCA(kernel=lambda A, B: np.tanh(A @ B.T), n_landmarks=40).fit(X, sample_domain=DOMAINS)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "poly", "linear"])
@pytest.mark.parametrize("rows", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("given", [np.asarray, sparse.csr_array])
def test_own_landmarks_give_the_nystrom_kernel(kernel, rows, given):
    X, _, domains = shifted_clusters([150, 100], features=40)
    landmarks = np.random.default_rng(5).normal(size=(25, 40))
    model = TCA(6, kernel=kernel, landmarks=given(landmarks))
    Z = model.fit_transform(rows(X), sample_domain=domains)
    K = reference.nystrom(X, landmarks, kernel, reference.default_gamma(X, kernel))
    assert_matches(model, Z, reference.tca(K, domains, 6))
    assert model.eigenvectors_.shape == (25, 6)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"landmarks": X[:9, :7]}, "landmarks has 7 features, but X has 8"),
        ({"landmarks": X[:0]}, "landmarks has 0 samples"),
        ({"landmarks": X[:9] * np.nan}, "landmarks contains NaN"),
        ({"landmarks": X[:9], "n_landmarks": 20}, "give only one"),
        ({"landmarks": pd.DataFrame(X[:9]).iloc[:, ::-1]}, "order differs"),
    ],
)
def test_bad_landmarks_are_refused(params, message):
    with pytest.raises(ValueError, match=message):
        TCA(**params).fit(pd.DataFrame(X), sample_domain=DOMAINS)


def test_statistics_on_precomputed_kernels():
    X = shifted_clusters([170, 130])[0]
    K, L = kernel_matrix(X, gamma=0.1), kernel_matrix(X[:, :2], kernel="poly")
    for unbiased in (False, True):
        expected = mmd(X[:170], X[170:], gamma=0.1, unbiased=unbiased)
        assert mmd(K[:170], K[170:], "precomputed", unbiased=unbiased) == pytest.approx(expected)
    found, named = mmd_test(K[:170], K[170:], "precomputed"), mmd_test(X[:170], X[170:], gamma=0.1)
    np.testing.assert_allclose(found.null_distribution, named.null_distribution)
    H = np.eye(300) - 1 / 300
    expected = np.trace(H @ K @ H @ L) / 299**2
    assert hsic(K, L, "precomputed") == pytest.approx(expected)
    assert hsic(K, X[:, :2], "precomputed", kernel_y="poly") == pytest.approx(expected)
    with pytest.raises(ValueError, match="X above Y has shape"):
        mmd(K[:170], K[170:200], "precomputed")
    with pytest.raises(ValueError, match="must be symmetric"):
        hsic(np.triu(K), L, "precomputed")
    with pytest.raises(ValueError, match="kernel='precomputed'"):
        mmd(X, X, cauchy)
