"""Kernel matrices and the neighbour graph against their definitions."""

import numpy as np
import pytest
import reference
from reference import shifted_clusters
from scipy import sparse

from tcakit import kernel_matrix, knn_laplacian


@pytest.mark.parametrize("kernel", reference.KERNELS[:-1])
@pytest.mark.parametrize(("dtype", "tol"), [(np.float64, 1e-12), (np.float32, 2e-5)])
@pytest.mark.parametrize(
    ("left", "right"),
    [(np.asarray,) * 2, (np.asarray, sparse.csr_array), (sparse.csc_matrix, np.asarray)],
)
def test_kernel_matrix(kernel, dtype, tol, left, right, isa):
    data = shifted_clusters([301], features=131)[0].astype(dtype)
    data[data < 0.3] = 0
    X, Y = data[:170], data[160:]
    expected = reference.kernel_of(X, Y, kernel, reference.default_gamma(Y.astype(float), kernel))
    found = kernel_matrix(left(X), right(Y), kernel)
    assert found.dtype == dtype
    np.testing.assert_allclose(found, expected, rtol=0, atol=tol * np.abs(expected).max())


def test_exp_over_its_whole_range(isa):
    x = np.linspace(0, 760, 20_001)[:, None]
    found = kernel_matrix(x, [[0.0]], "laplacian", gamma=1)
    np.testing.assert_allclose(found, np.exp(-x), rtol=1e-15, atol=4e-308)


@pytest.mark.parametrize(("degree", "coef0"), [(1, 0), (2, -1), (2.5, 30), (20, 1)])
def test_poly_parameters(degree, coef0):
    X = shifted_clusters([50])[0]
    found = kernel_matrix(X, kernel="poly", gamma=0.1, degree=degree, coef0=coef0)
    np.testing.assert_allclose(found, (0.1 * X @ X.T + coef0) ** degree, rtol=1e-10, atol=1e-12)


GRAPH_DATA = {
    "gaussian": lambda X: X,
    "ties": np.round,
    "duplicates": lambda X: X[np.arange(len(X)) % 20],
    "offset": lambda X: np.round(X * 4) + 1e9,
    "far clusters": lambda X: np.round(X * 4) + 1e9 * (np.arange(len(X)) % 3)[:, None],
    "float32": lambda X: X.astype(np.float32),
}


@pytest.mark.parametrize("form", GRAPH_DATA)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("rows", "k", "sigma"), [(777, 5, None), (130, 129, 2.0), (300, 1, 0.5)])
def test_laplacian(form, container, rows, k, sigma, isa):
    X = GRAPH_DATA[form](shifted_clusters([rows], features=4)[0])
    sigma = sigma or (1.0 if form == "duplicates" else None)
    found = knn_laplacian(container(X), k, sigma)
    assert sparse.issparse(found)
    np.testing.assert_allclose(found.toarray(), reference.laplacian(X, k, sigma), atol=1e-12)


def test_edges_that_all_have_length_zero_weigh_one():
    X = np.repeat([[0.0], [5]], 2, axis=0)
    np.testing.assert_array_equal(
        knn_laplacian(X, 1).toarray(), np.kron(np.eye(2), [[1, -1], [-1, 1]])
    )


def test_bad_arguments():
    X = np.eye(4)
    with pytest.raises(ValueError, match="n_neighbors=4"):
        knn_laplacian(X, 4)
    with pytest.raises(ValueError, match="sigma=-1"):
        knn_laplacian(X, 2, -1)
    with pytest.raises(ValueError, match="X has 4 features but Y has 3"):
        kernel_matrix(X, X[:, :3])
    with pytest.raises(ValueError, match="kernel='primal'"):
        kernel_matrix(X, kernel="primal")
    with pytest.raises(ValueError, match="Y contains NaN"):
        kernel_matrix(X, X * np.nan)
