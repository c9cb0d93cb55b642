"""A kernel's name or function, as the core takes it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from tcakit import _core
from tcakit._base.parameters import choice, real
from tcakit._base.types import Floats

NAMES = [name for name in _core.KernelType.__members__ if name != "function"]


def _call_on_blocks(function: Callable[[Any, Any], Any], *blocks: Any) -> Floats:
    A, B = (sparse.csr_array(*block) if isinstance(block, tuple) else block for block in blocks)
    given = function(A, B)
    values = np.asarray(given.toarray() if sparse.issparse(given) else given)
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        raise ValueError(
            f"the kernel function gave shape {values.shape} and dtype {values.dtype} for blocks of "
            f"{A.shape[0]} and {B.shape[0]} rows; it must give a number for each pair of rows"
        )
    return np.ascontiguousarray(values, np.float64)


def wrap_function(kernel: Any) -> _core.KernelFunction:
    """The core's handle on a kernel function, which is empty for a named kernel."""
    if not callable(kernel):
        return _core.KernelFunction()
    return _core.KernelFunction(lambda A, B: _call_on_blocks(kernel, A, B))


def make_kernel(
    kernel: Any, gamma: Any, degree: Any, coef0: Any, function: _core.KernelFunction | None = None
) -> _core.Kernel:
    """Kernels that are given one ``function`` handle are the same kernel to the core."""
    name = "function" if callable(kernel) else choice("kernel", kernel, NAMES)
    return _core.Kernel(
        _core.KernelType.__members__[name],
        None if gamma is None else real("gamma", gamma),
        real("degree", degree),
        real("coef0", coef0),
        function or wrap_function(kernel),
    )
