"""Distances on raw columns, sparse and dense, against arithmetic in 60 digits.

TCAKIT_CASES sets the number of random cases.
"""

import os

import mpmath
import numpy as np
import pytest
import reference
from reference import shifted_clusters, signed_error
from scipy import sparse

from tcakit import TCA, hsic, kernel_matrix, knn_laplacian, mmd

CASES = int(os.environ.get("TCAKIT_CASES", "40"))
KERNELS = ["rbf", "laplacian", "exponential"]
CONTAINERS = [np.asarray, sparse.csr_array]
TOLERANCE = {np.float64: 1e-11, np.float32: 2e-5}


def raw_table(rng, dtype):
    """Columns of any scale, some with an offset or zeros in part of the rows, and repeated rows."""
    rows, columns = rng.integers(8, 20), rng.integers(2, 7)
    X = rng.normal(size=(rows, columns)) * 10 ** rng.uniform(-3, rng.uniform(-2, 7), columns)
    for column in X.T:
        if rng.random() < 0.6:
            offset = rng.choice([-1, 1]) * 10 ** rng.uniform(2, 7)
            column[rng.random(rows) < rng.choice([0.3, 0.7, 1])] += offset
        column[rng.random(rows) < rng.choice([0, 0.3, 0.6])] = 0
    X[0, 0] += 1
    X[rng.integers(2, rows, 2)] = X[1]
    return X.astype(dtype)


def exact_distances(X, kernel):
    rows = [[mpmath.mpf(float(value)) for value in row] for row in X]
    power = 1 if kernel == "laplacian" else 2
    sums = [
        [sum(abs(a - b) ** power for a, b in zip(x, y, strict=True)) for y in rows] for x in rows
    ]
    distances = np.array(sums, dtype=object)
    return np.frompyfunc(mpmath.sqrt, 1, 1)(distances) if kernel == "exponential" else distances


@pytest.mark.parametrize("seed", range(CASES))
@mpmath.workdps(60)
def test_random_raw_tables(seed):
    rng = np.random.default_rng(seed)
    kernel, dtype = KERNELS[seed % 3], [np.float64, np.float32][seed % 2]
    X = raw_table(rng, dtype)
    rows, half, tol = len(X), len(X) // 2, TOLERANCE[dtype]
    distances = exact_distances(X, kernel)
    apart = np.sort([float(d) for d in distances[np.triu_indices(rows, 1)] if d > 0])
    # A kernel as narrow as the nearer pairs shows any error in their distances.
    gamma = 1 / apart[rng.integers(1 + len(apart) // 4)]
    K = np.frompyfunc(mpmath.exp, 1, 1)(distances * -gamma).astype(float)
    domains = np.where(np.arange(rows) < half, 1, -1)
    e = np.where(domains > 0, 1 / half, -1 / (rows - half))
    centred = K - K.mean(axis=0) - K.mean(axis=1)[:, None] + K.mean()

    for container in CONTAINERS:
        data = container(X)
        np.testing.assert_allclose(kernel_matrix(data, None, kernel, gamma=gamma), K, 0, tol)
        across = kernel_matrix(data[:half], data[half:], kernel, gamma=gamma)
        np.testing.assert_allclose(across, K[:half, half:], 0, tol)
        found = mmd(data[:half], data[half:], kernel, gamma=gamma)
        assert found == pytest.approx(e @ K @ e, abs=1e-11)
        found = hsic(data, data, kernel, gamma=gamma)
        assert found == pytest.approx(np.square(centred).sum() / (rows - 1) ** 2, abs=1e-11)

        model = TCA(1, kernel=kernel).fit(data, sample_domain=domains)
        assert model.gamma_ == pytest.approx(1 / np.median(apart), rel=1e-11)
        model.set_params(gamma=gamma).fit(data, sample_domain=domains)
        W = model.eigenvectors_
        np.testing.assert_allclose(model.transform(data), K @ W, 0, tol * np.abs(W).sum())

    graphs = [knn_laplacian(container(X), 3).toarray() for container in CONTAINERS]
    np.testing.assert_array_equal(*graphs)


@pytest.mark.parametrize("dtype", TOLERANCE)
def test_a_column_that_is_large_in_some_rows(dtype):
    X = sparse.csr_array([[9999, 1, 0], [9999, 0, 1], [0, 0, 1], [0, 1, 0], [0, 1, 1]], dtype=dtype)
    assert kernel_matrix(X, gamma=1)[0, 1] == pytest.approx(np.exp(-2), rel=1e-6)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("dtype", "tol"), [(np.float64, 1e-5), (np.float32, 5e-3)])
@pytest.mark.parametrize("share", [0.2, 0.8])
def test_far_clusters_on_every_route(route, kernel, dtype, tol, share):
    X, _, domains = route.data()
    far = np.random.default_rng(0).random(len(X)) < share
    X[far, 0] = 1e7
    X = X.astype(dtype)
    gamma = reference.default_gamma(X.astype(float), kernel)
    K = reference.kernel_of(X, X, kernel, gamma)
    expected = TCA(3, kernel="precomputed", tol=1e-10).fit_transform(K, sample_domain=domains)
    for container in CONTAINERS:
        model = TCA(3, kernel=kernel)
        Z = route.fit_transform(model, container(X), sample_domain=domains)
        assert model.gamma_ == pytest.approx(gamma, rel=1e-11)
        assert signed_error(Z, expected) < tol
        assert signed_error(model.transform(container(X)), expected) < tol


def test_near_ties_among_neighbours_fall_alike():
    """Tenths are not exact, so equal distances differ by how their terms are added."""
    X = np.round(shifted_clusters([400], features=20)[0] / 8, 1)
    graphs = [knn_laplacian(container(X), 7).toarray() for container in CONTAINERS]
    np.testing.assert_array_equal(*graphs)
