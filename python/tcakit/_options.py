"""Estimator parameters to and from the core's options. Types are checked here, ranges there."""

from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

from tcakit import _core


def real(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise ValueError(f"{name}={value!r} must be a number")
    return float(value)


def integer(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or abs(int(value)) >= 2**63:
        raise ValueError(f"{name}={value!r} must be an integer below 2**63")
    return int(value)


def byte_count(name: str, value: Any) -> int:
    """Sizes are often written as floats, such as 2e9."""
    return integer(name, int(value) if np.isfinite(real(name, value)) else value)


def choice(name: str, value: Any, choices: Iterable[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name}={value!r} must be one of {', '.join(map(repr, choices))}")
    return value


def seed_of(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4), "little")
    seed = 0 if random_state is None else integer("random_state", random_state)
    if seed < 0:
        raise ValueError(f"random_state={seed} must not be negative")
    return seed


def make_kernel(kernel: Any, gamma: Any, degree: Any, coef0: Any) -> _core.Kernel:
    types = _core.KernelType.__members__
    return _core.Kernel(
        types[choice("kernel", kernel, types)],
        None if gamma is None else real("gamma", gamma),
        real("degree", degree),
        real("coef0", coef0),
    )


# Parameters that are options of the same name.
_READERS: dict[str, Callable[[str, Any], Any]] = {
    "n_components": integer,
    "mu": real,
    "n_landmarks": integer,
    "max_memory": byte_count,
    "tol": real,
    "max_passes": integer,
    "label_weight": real,
    "graph_weight": real,
    "n_neighbors": integer,
    "sigma": real,
    "max_iter": integer,
    "balance": real,
}


_OPTIONAL = {"n_components", "n_landmarks", "max_memory", "tol", "sigma", "balance"}


def make_options(method: str, params: dict[str, Any]) -> _core.Options:
    options = _core.Options()
    options.method = _core.Method.__members__[method]
    options.kernel = make_kernel(*(params[name] for name in ("kernel", "gamma", "degree", "coef0")))
    scalings = _core.Scaling.__members__
    options.scaling = scalings[choice("scaling", params["scaling"], scalings)]
    options.seed = seed_of(params["random_state"])
    for name, read in _READERS.items():
        if name in params and not (params[name] is None and name in _OPTIONAL):
            setattr(options, name, read(name, params[name]))
    return options


def params_of(options: _core.Options) -> dict[str, Any]:
    """The parameters of every method for these options, but for any that are unset."""
    kernel = options.kernel
    params = {
        "kernel": kernel.type.name,
        "gamma": kernel.gamma,
        "degree": int(kernel.degree) if kernel.degree.is_integer() else kernel.degree,
        "coef0": int(kernel.coef0) if kernel.coef0.is_integer() else kernel.coef0,
        "scaling": options.scaling.name,
        "random_state": options.seed or None,
        **{name: getattr(options, name) for name in _READERS},
    }
    return {name: value for name, value in params.items() if value is not None}
