"""Kernel statistics. None stores an n × n matrix."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tcakit import _core
from tcakit._columns import factorize, per_row
from tcakit._input import as_columns, as_matrix, as_pair
from tcakit._kernels import make_kernel
from tcakit._labels import known_labels
from tcakit._options import integer, seed_of
from tcakit._runtime import runtime


class MmdTest(NamedTuple):
    """The biased squared MMD, its p-value, and its value under each permutation."""

    statistic: float
    pvalue: float
    null_distribution: NDArray[np.float64]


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
) -> float:
    """The squared maximum mean discrepancy between two samples.

    The default gamma comes from the rows of both. The unbiased estimate can be negative. With
    ``kernel="precomputed"``, ``X`` and ``Y`` are each sample's rows of the kernel matrix of both.
    """
    function = make_kernel(kernel, gamma, degree, coef0)
    X, Y = as_pair(as_columns(X, "X"), as_columns(Y, "Y"), ("X", "Y"))
    return _core.mmd(X, Y, function, bool(unbiased), runtime(n_jobs))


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
) -> MmdTest:
    """A permutation test of whether two samples come from one distribution.

    The kernels are those of :func:`mmd`.
    """
    function = make_kernel(kernel, gamma, degree, coef0)
    X, Y = as_pair(as_columns(X, "X"), as_columns(Y, "Y"), ("X", "Y"))
    count = integer("n_permutations", n_permutations)
    return MmdTest(*_core.mmd_test(X, Y, function, count, seed_of(random_state), runtime(n_jobs)))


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
    """The Hilbert-Schmidt independence criterion of paired rows: tr(H K H K_y) / (n − 1)².

    With no ``kernel_y``, ``Y`` takes ``kernel`` and, unless ``gamma_y`` is given, ``gamma``.
    ``kernel_y="delta"`` takes ``Y`` as class labels. Where a kernel is ``"precomputed"``, give its
    matrix in place of the rows.
    """
    X = as_matrix(as_columns(X, "X"))
    if kernel_y is None:
        kernel_y, gamma_y = kernel, gamma if gamma_y is None else gamma_y
    if kernel_y == "delta":
        rows = X.shape[0]
        codes = factorize(known_labels(per_row(Y, rows, "Y"), np.ones(rows, bool)), "Y")[1]
        Y, kernel_y = sparse.csr_array((np.ones(rows), (np.arange(rows), codes))), "linear"
    return _core.hsic(
        X,
        as_matrix(as_columns(Y, "Y"), "Y"),
        make_kernel(kernel, gamma, degree, coef0),
        make_kernel(kernel_y, gamma_y, degree, coef0),
        runtime(n_jobs),
    )
