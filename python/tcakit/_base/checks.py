"""Checks on a parameter's type, and the warnings and errors that point at the user's code."""

import inspect
import warnings
from collections.abc import Iterable
from importlib import import_module
from numbers import Integral, Real
from types import ModuleType
from typing import Any

import numpy as np


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the user's line, however deep in tcakit or scikit-learn the call is."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(("tcakit.", "sklearn.")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_of_one_domain() -> None:
    """For the estimators that have no core to say so."""
    warn("all rows are in one domain, so nothing is adapted: give sample_domain, or call adapt")


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"this needs {module}, from tcakit's extra '{extra}'. "
            f"In tcakit's source folder, run: pip install '.[{extra}]'"
        ) from error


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
