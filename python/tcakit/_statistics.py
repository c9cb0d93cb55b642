"""Kernel matrices, the neighbour graph, and kernel statistics, which store no n × n matrix."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tcakit import _core
from tcakit._base.checks import choice, integer, real, seed_of
from tcakit._base.docs import shared_docs
from tcakit._bridge.options import make_kernel
from tcakit._bridge.runtime import runtime
from tcakit._input.beside import read_groups
from tcakit._input.columns import factorize, read_column
from tcakit._input.matrices import (
    as_columns,
    as_matrix,
    as_pair,
    result_dtype,
    stack_rows,
    without_empty_columns,
)
from tcakit._input.order import check_matched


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


# A column with ten times another's range has a hundred times its say in a squared distance.
UNLIKE_RANGES = 10


class MmdTest(NamedTuple):
    """The result of :func:`mmd_test`.

    Attributes
    ----------
    statistic : float
        The biased squared MMD of the two samples.
    pvalue : float
        The chance of so large a statistic if the samples had one distribution. It is never below
        1 / (n_permutations + 1).
    null_distribution : ndarray of shape (n_permutations,)
        The statistic for each random split of the rows.

    Examples
    --------
    >>> from tcakit import mmd_test
    >>> statistic, pvalue, null_distribution = mmd_test([0, 1, 2], [0, 1, 2], n_permutations=9)
    >>> pvalue, null_distribution.shape
    (1.0, (9,))
    """

    statistic: float
    pvalue: float
    null_distribution: NDArray[np.float64]


def _landmark_count(n_landmarks: Any) -> int | None:
    return None if n_landmarks is None else integer("n_landmarks", n_landmarks)


def _in_common_units(X: Any, Y: Any) -> tuple[Any, Any]:
    """Each column over its range in the pooled rows, if wide columns would drown narrow ones."""

    def end(name: str, A: Any) -> Any:
        found = getattr(A, name)(axis=0)
        return (found if sparse.issparse(A) else found[None]).astype(np.float64)

    if sparse.issparse(X) or sparse.issparse(Y):
        # A very wide matrix must cost only what it stores.
        both = without_empty_columns(stack_rows([X, Y]))
        ends = np.vstack([end(name, both).toarray() for name in ("min", "max")])
        narrow = both[: X.shape[0]], both[X.shape[0] :]
    else:
        ends, narrow = np.vstack([end(name, A) for name in ("min", "max") for A in (X, Y)]), (X, Y)
    ranges = np.ptp(ends, axis=0)
    if not np.isfinite(ranges).all():
        return X, Y
    # A range under this is a constant's rounding.
    rounding = 1e-6 * np.abs(ends).max(axis=0)
    is_varied = ranges > rounding
    if not is_varied.any() or ranges.max() <= UNLIKE_RANGES * ranges[is_varied].min():
        return X, Y
    factors = 1 / np.where(ranges > 0, np.maximum(ranges, rounding), 1)
    a, b = (as_matrix(A.multiply(factors) if sparse.issparse(A) else A * factors) for A in narrow)
    return a, b


@shared_docs
def mmd(
    X: Any,
    Y: Any,
    kernel: str = "rbf",
    *,
    gamma: float | None = None,
    degree: float = 3,
    coef0: float = 1,
    unbiased: bool = False,
    n_jobs: int | None = None,
    n_landmarks: int | None = None,
    random_state: Any = None,
) -> float:
    """The squared maximum mean discrepancy (MMD), a distance between two samples.

    Parameters
    ----------
    $two_samples
    $statistic_kernel
    unbiased : bool, default=False
        Whether to leave out each row's kernel with itself. That estimate can be negative.
    $n_jobs
    $statistic_landmarks
    random_state : int or NumPy generator, optional
        The seed of the landmarks. None is a fixed seed.

    Returns
    -------
    float
        The squared distance between the samples' means in the kernel's feature space.

    Examples
    --------
    >>> from tcakit import mmd
    >>> mmd([[0, 0], [2, 0]], [[1, 2], [1, 4]], "linear")
    9.0
    """
    function = make_kernel(kernel, gamma, degree, coef0)
    X, Y = as_pair(as_columns(X, "X"), as_columns(Y, "Y"), ("X", "Y"))
    landmarks, seed = _landmark_count(n_landmarks), seed_of(random_state)
    return _core.mmd(X, Y, function, bool(unbiased), runtime(n_jobs), landmarks, seed)


@shared_docs
def mmd_test(
    X: Any,
    Y: Any,
    kernel: str = "rbf",
    *,
    gamma: float | None = None,
    degree: float = 3,
    coef0: float = 1,
    n_permutations: int = 999,
    random_state: Any = None,
    n_jobs: int | None = None,
    n_landmarks: int | None = None,
    groups: Any = None,
) -> MmdTest:
    """A permutation test of whether two samples come from one distribution.

    It compares their :func:`mmd` with that of random splits of the same rows. The p-value holds
    with ``n_landmarks`` too. Rows that are not independent need ``groups``. With the default
    ``gamma``, columns whose ranges differ over tenfold are first divided by their ranges.

    Parameters
    ----------
    $two_samples
    $statistic_kernel
    n_permutations : int, default=999
        The number of random splits.
    random_state : int or NumPy generator, optional
        The seed of the splits and the landmarks. None is a fixed seed.
    $n_jobs
    $statistic_landmarks
    groups : array of shape (n_rows_X + n_rows_Y,), or a pair of arrays, optional
        Each row's group, such as the recording that a window was cut from. The splits then move
        whole groups. A name that both samples have is one group that was measured twice, and its
        two parts only change places with each other.

    Returns
    -------
    MmdTest
        The ``statistic``, the ``pvalue`` and the ``null_distribution``.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import mmd_test
    >>> before, after = np.random.default_rng(0).normal(size=(2, 5000, 3))
    >>> mmd_test(before, after + 0.1, n_landmarks=100).pvalue
    0.001
    """
    function = make_kernel(kernel, gamma, degree, coef0)
    given = {"X": X, "Y": Y}
    X, Y = as_pair(as_columns(X, "X"), as_columns(Y, "Y"), ("X", "Y"))
    codes = None if groups is None else read_groups(groups, given, [X.shape[0], Y.shape[0]])
    count = integer("n_permutations", n_permutations)
    if gamma is None and kernel in ("rbf", "laplacian", "exponential"):
        X, Y = _in_common_units(X, Y)
    landmarks, seed = _landmark_count(n_landmarks), seed_of(random_state)
    return MmdTest(*_core.mmd_test(X, Y, function, count, seed, runtime(n_jobs), landmarks, codes))


@shared_docs
def hsic(
    X: Any,
    Y: Any,
    kernel: str = "rbf",
    *,
    gamma: float | None = None,
    kernel_y: str | None = None,
    gamma_y: float | None = None,
    degree: float = 3,
    coef0: float = 1,
    n_jobs: int | None = None,
) -> float:
    """The Hilbert-Schmidt independence criterion (HSIC): how far paired rows depend on each other.

    Parameters
    ----------
    X, Y : matrix or vector, each with n rows
        The pairs. Where a kernel is "precomputed", give its matrix in place of the rows.
    kernel : str, default="rbf"
        The kernel on ``X``, as for :func:`mmd`.
    gamma : float, optional
        Its γ. None chooses it from ``X``, as :func:`mmd` does from its samples.
    kernel_y : str, optional
        The kernel on ``Y``. "delta" takes ``Y`` as class labels, and None takes ``kernel``.
    gamma_y : float, optional
        Its γ. None takes ``gamma`` if there is no ``kernel_y``, and else chooses it from ``Y``.
    degree : float, default=3
        The power of a "poly" kernel.
    coef0 : float, default=1
        The constant of a "poly" kernel.
    $n_jobs

    Returns
    -------
    float
        tr(H K H K_y) / (n − 1)², where H takes off the mean. It is 0 if either side is constant.

    Examples
    --------
    With linear kernels it is the squared covariance.

    >>> from tcakit import hsic
    >>> round(hsic([1, 2, 3], [2, 4, 6], "linear"), 6)
    4.0
    """
    check_matched({"X": X, "Y": Y})
    X = as_matrix(as_columns(X, "X"))
    if kernel_y is None:
        kernel_y, gamma_y = kernel, gamma if gamma_y is None else gamma_y
    if kernel_y == "delta":
        rows = X.shape[0]
        codes = factorize(read_column(Y, rows, "Y").without_missing("Y"), "Y")[1]
        Y, kernel_y = sparse.csr_array((np.ones(rows), (np.arange(rows), codes))), "linear"
    return _core.hsic(
        X,
        as_matrix(as_columns(Y, "Y"), "Y"),
        make_kernel(kernel, gamma, degree, coef0),
        make_kernel(kernel_y, gamma_y, degree, coef0),
        runtime(n_jobs),
    )
