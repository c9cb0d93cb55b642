"""Checks on the type of a single parameter. The core checks its range."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np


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
