"""Kernel matrices and the neighbour graph."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tcakit import _core
from tcakit._input import as_matrix, as_pair, result_dtype
from tcakit._kernels import make_kernel
from tcakit._options import integer, real
from tcakit._runtime import runtime


def kernel_matrix(
    X: Any,
    Y: Any = None,
    kernel: str = "rbf",
    *,
    gamma: float | None = None,
    degree: float = 3,
    coef0: float = 1,
    n_jobs: int | None = None,
) -> NDArray[Any]:
    """k(x, y) for each row of ``X`` and of ``Y``, which defaults to ``X``.

    The kernels are those of :class:`TCA`. The default gamma comes from ``Y``, so
    ``kernel_matrix(X_new, X_train)`` matches ``kernel_matrix(X_train)``.
    """
    function = make_kernel(kernel, gamma, degree, coef0)
    X, Y = (as_matrix(X),) * 2 if Y is None else as_pair(X, Y, ("X", "Y"))
    matrix = np.empty((X.shape[0], Y.shape[0]), result_dtype(X, Y))
    _core.kernel_matrix(X, Y, matrix, function, runtime(n_jobs))
    return matrix


def knn_laplacian(
    X: Any, n_neighbors: int = 5, sigma: float | None = None, *, n_jobs: int | None = None
) -> sparse.csr_array:
    """D − M, with Mᵢⱼ = exp(−‖xᵢ − xⱼ‖² / 2σ²) where either row is a neighbour of the other.

    The search is exact. A row is not its own neighbour, and a tie goes to the lower index.
    ``sigma`` defaults to the root mean square edge length.
    """
    X = as_matrix(X)
    width = None if sigma is None else real("sigma", sigma)
    parts = _core.knn_laplacian(X, integer("n_neighbors", n_neighbors), width, runtime(n_jobs))
    return sparse.csr_array(parts, shape=(X.shape[0], X.shape[0]))
