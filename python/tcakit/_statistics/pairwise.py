"""Kernel matrices and the neighbour graph."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tcakit import _core
from tcakit._base.docs import shared_docs
from tcakit._base.parameters import choice, integer, real, seed_of
from tcakit._bridge.kernels import make_kernel
from tcakit._bridge.runtime import runtime
from tcakit._input.matrices import as_matrix, as_pair, result_dtype


@shared_docs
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
    """Give the kernel's value for each row of ``X`` with each row of ``Y``.

    Parameters
    ----------
    X : matrix of shape (n_rows, n_features)
        An array, a data frame or a SciPy sparse matrix.
    Y : matrix of shape (n_other_rows, n_features), optional
        None takes ``X``.
    kernel : str, default="rbf"
        "linear", "rbf", "laplacian", "exponential", "poly" or "cosine", as for :class:`TCA`.
    gamma : float, optional
        The kernel's γ. None chooses it as a fit on ``Y`` would, so that
        ``kernel_matrix(X_new, X_train)`` matches ``kernel_matrix(X_train)``.
    degree : float, default=3
        The degree of the "poly" kernel.
    coef0 : float, default=1
        The constant term of the "poly" kernel.
    $n_jobs

    Returns
    -------
    K : array of shape (n_rows, n_other_rows)
        In float32 if both matrices are, and otherwise in float64.

    Examples
    --------
    >>> from tcakit import kernel_matrix
    >>> kernel_matrix([[0, 0], [1, 0]], gamma=1).round(2)
    array([[1.  , 0.37],
           [0.37, 1.  ]])
    """
    function = make_kernel(kernel, gamma, degree, coef0)
    X, Y = (as_matrix(X),) * 2 if Y is None else as_pair(X, Y, ("X", "Y"))
    matrix = np.empty((X.shape[0], Y.shape[0]), result_dtype(X, Y))
    _core.kernel_matrix(X, Y, matrix, function, runtime(n_jobs))
    return matrix


@shared_docs
def knn_laplacian(
    X: Any,
    n_neighbors: int = 5,
    sigma: float | None = None,
    *,
    n_jobs: int | None = None,
    random_state: Any = None,
    neighbor_search: str = "exact",
) -> sparse.csr_array:
    """Give the Laplacian of the graph that joins each row to its nearest neighbours.

    It is D − M, where Mᵢⱼ = exp(−‖xᵢ − xⱼ‖² / 2σ²) if either row is a neighbour of the other, and
    the diagonal matrix D holds the sums of M's rows. A row is not its own neighbour.

    Parameters
    ----------
    X : matrix of shape (n_rows, n_features)
        An array, a data frame or a SciPy sparse matrix.
    n_neighbors : int, default=5
        The number of neighbours of each row, by Euclidean distance.
    sigma : float, optional
        The width σ of the edge weights. None gives the root mean square length of the edges.
    $n_jobs
    random_state : int or NumPy generator, optional
        The seed of the approximate search. None is a fixed seed.
    neighbor_search : {"exact", "approximate"}, default="exact"
        The exact search takes quadratic time, and gives a tie to the lower index. The approximate
        one takes linear time, is exact on small input, and warns if its recall is below 0.9.

    Returns
    -------
    L : scipy.sparse.csr_array of shape (n_rows, n_rows)
        The Laplacian, which is symmetric and whose rows sum to 0.

    Examples
    --------
    >>> from tcakit import knn_laplacian
    >>> knn_laplacian([[0], [1], [3]], n_neighbors=1, sigma=1).toarray().round(2)
    array([[ 0.61, -0.61,  0.  ],
           [-0.61,  0.74, -0.14],
           [ 0.  , -0.14,  0.14]])
    """
    X = as_matrix(X)
    count = integer("n_neighbors", n_neighbors)
    width = None if sigma is None else real("sigma", sigma)
    name = choice("neighbor_search", neighbor_search, ("exact", "approximate"))
    search = _core.NeighborSearch.__members__[name]
    parts = _core.knn_laplacian(X, count, width, runtime(n_jobs), search, seed_of(random_state))
    return sparse.csr_array(parts, shape=(X.shape[0], X.shape[0]))
