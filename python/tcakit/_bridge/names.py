"""Classes and domains as a model file holds them: as text, with the kind of value it spells."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tcakit import _core

_KINDS = {
    "b": "boolean",
    "i": "integer",
    "u": "integer",
    "f": "real",
    "M": "datetime64",
    "m": "timedelta64",
}


def _duration(text: str) -> np.timedelta64:
    count, unit = text.split()
    return np.array(int(count), f"timedelta64[{unit}]")[()]  # type: ignore[return-value]


_READERS: dict[str, Callable[[str], Any]] = {
    "boolean": lambda text: text == "True",
    "integer": int,
    "real": float,
    "text": str,
    "date": lambda text: (datetime if ":" in text else date).fromisoformat(text),
    "datetime64": np.datetime64,
    "timedelta64": _duration,
}


def is_storable(values: NDArray[Any]) -> bool:
    """Whether a file gives these values back, and not only their text."""
    return values.dtype.kind in _KINDS or all(isinstance(value, str | date) for value in values)


def names_of(values: NDArray[Any]) -> _core.ClassNames:
    kind = _KINDS.get(values.dtype.kind, "text")
    if kind == "text" and all(isinstance(value, date) for value in values) and len(values):
        kind = "date"
    if kind == "timedelta64":
        unit = np.datetime_data(values.dtype)[0]
        texts = [f"{count} {unit}" for count in values.astype(f"timedelta64[{unit}]").view("i8")]
    else:
        texts = list(map(str, values.tolist() if values.dtype.kind in "biuf" else values))
    return _core.ClassNames(texts, _core.ClassKind.__members__[kind])


def values_of(held: _core.ClassNames) -> NDArray[Any]:
    values = [_READERS[held.kind.name](text) for text in held.names]
    # NumPy would make floats of whole numbers on both sides of 2⁶³.
    is_unsigned = held.kind.name == "integer" and max(values, default=0) >= 2**63
    return np.array(values, np.uint64 if is_unsigned else None)
