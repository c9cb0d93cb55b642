"""Estimator parameters to and from the core's options. Types are checked here, ranges there."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tcakit import _core
from tcakit._base.checks import byte_count, choice, integer, real, seed_of
from tcakit._base.types import Floats
from tcakit._bridge.names import values_of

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


ESTIMATES_SHARES = {"auto": None, "estimate": True}


def set_numbers(options: Any, params: dict[str, Any]) -> None:
    """The seed, and each option that is a plain number, from the parameter of the same name."""
    options.seed = seed_of(params["random_state"])
    for name, (whole, optional) in options.numeric.items():
        # The core leaves mu to each method, but every estimator names its own.
        if name in params and not (params[name] is None and optional and name != "mu"):
            read = byte_count if name == "max_memory" else integer if whole else real
            setattr(options, name, read(name, params[name]))


def numbers_of(options: Any) -> dict[str, Any]:
    """The reverse of ``set_numbers``."""
    numbers = {name: getattr(options, name) for name in options.numeric}
    return {"random_state": options.seed or None, **numbers}


def make_options(
    method: str, params: dict[str, Any], function: _core.KernelFunction | None = None
) -> _core.Options:
    """All options but known class shares, whose order depends on the labels."""
    options = _core.Options()
    options.method = _core.Method.__members__[method]
    kernel, gamma, degree, coef0 = (params[n] for n in ("kernel", "gamma", "degree", "coef0"))
    options.kernel = make_kernel(kernel, gamma, degree, coef0, function)
    scalings = _core.Scaling.__members__
    options.scaling = scalings[choice("scaling", params["scaling"], scalings)]
    searches = _core.NeighborSearch.__members__
    search = choice("neighbor_search", params.get("neighbor_search", "auto"), searches)
    options.neighbor_search = searches[search]
    set_numbers(options, params)
    shares = params.get("class_shares")
    if isinstance(shares, str) and shares in ESTIMATES_SHARES:
        options.estimate_shares = ESTIMATES_SHARES[shares]
    elif shares is None or hasattr(shares, "items"):
        options.estimate_shares = False
    else:
        raise ValueError(
            f"class_shares={shares!r} must be 'auto', None, 'estimate', or a mapping from class to "
            "share"
        )
    return options


def ordered_shares(shares: Mapping[Any, Any], classes: NDArray[Any] | None) -> list[float]:
    """Known shares in the order of the classes. A class that is not named has none."""
    if classes is None:
        raise ValueError("real targets have no classes to give shares for; use 'estimate'")
    given, known = dict(shares.items()), classes.tolist()
    if unknown := [label for label, share in given.items() if label not in known and share != 0]:
        raise ValueError(f"class_shares names {unknown[:10]}, but no labelled row has such a class")
    return [real(f"class_shares[{label!r}]", given.get(label, 0)) for label in known]


def params_of(options: _core.Options, names: _core.ClassNames) -> dict[str, Any]:
    """The parameters of every method for these options, but for any that are unset."""
    kernel = options.kernel
    params = {
        "kernel": kernel.type.name,
        "gamma": kernel.gamma,
        "degree": int(kernel.degree) if kernel.degree.is_integer() else kernel.degree,
        "coef0": int(kernel.coef0) if kernel.coef0.is_integer() else kernel.coef0,
        "scaling": options.scaling.name,
        "neighbor_search": options.neighbor_search.name,
        **numbers_of(options),
    }
    params = {name: value for name, value in params.items() if value is not None}
    params["class_shares"] = {None: "auto", True: "estimate"}.get(options.estimate_shares)
    if options.class_shares:
        labels = values_of(names).tolist()
        shares = options.class_shares
        params["class_shares"] = dict(zip(labels or range(len(shares)), shares, strict=True))
    return params
