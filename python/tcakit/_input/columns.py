"""Arguments with an entry for each row, in any container, as values and a mask."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tcakit._base.types import Floats, Mask, Rows
from tcakit._input.frames import as_frame, as_series

# From here on, a float does not hold every whole number.
LARGEST_EXACT_FLOAT = 2**53


class RowError(ValueError):
    """Its message names a row, which in a chunk is counted from the chunk's start."""


@dataclass(frozen=True)
class Column:
    """A vector, or a matrix for several outputs. The missing values mean nothing."""

    values: NDArray[Any]
    missing: Mask
    is_masked: bool = False  # Whether a NumPy mask marked what is missing.

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> "Column":
        return Column(self.values[rows], self.missing[rows], self.is_masked)

    @property
    def present(self) -> Mask:
        """The rows that hold any value."""
        return np.asarray(~self.missing.reshape(len(self), -1).all(axis=1))

    @property
    def whole(self) -> Mask:
        """The rows that have no missing value."""
        return np.asarray(~self.missing.reshape(len(self), -1).any(axis=1))

    def only(self, rows: Mask) -> "Column":
        """With all other rows missing."""
        return Column(self.values, (self.missing.T | ~rows).T)

    def known(self) -> NDArray[Any]:
        """The values that are present, as one vector of the narrowest type."""
        return narrowed(self.values[~self.missing])

    def floats(self) -> Floats:
        """With NaN for a missing value."""
        values = np.full(self.values.shape, np.nan)
        values[~self.missing] = self.known()
        return values

    def without_missing(self, name: str) -> NDArray[Any]:
        if self.is_masked and self.missing.any():
            raise ValueError(f"{name} has masked values; fill them or drop their rows")
        if self.missing.any():
            raise RowError(f"{name} is missing (NaN or None) on row {self.whole.argmin()}")
        return narrowed(self.values)


def narrowed(values: NDArray[Any]) -> NDArray[Any]:
    """Objects that are all numbers, as a numeric array."""
    if values.dtype == object and all(isinstance(v, Real | np.bool_) for v in values.flat):
        return np.array(values.tolist())
    return values


def is_numeric(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "biuf"


def joined(columns: list[Column], join: Any = np.concatenate) -> Column:
    """Unlike types are joined as objects, since NumPy would turn numbers into text or floats."""
    alike = len({column.values.dtype for column in columns}) == 1
    return Column(
        join([column.values if alike else column.values.astype(object) for column in columns]),
        join([column.missing for column in columns]),
        any(column.is_masked for column in columns),
    )


def _of_array(values: NDArray[Any]) -> Column:
    if values.dtype.kind not in "OTS":
        return Column(values, values != values)
    values = values.astype(object, copy=False)
    # pandas' NA compares to NA, which has no truth value.
    flags = [type(v) is not str and (v is None or str(v == v) != "True") for v in values.flat]
    missing = np.array(flags, bool).reshape(values.shape)
    if values.size and isinstance(values.flat[missing.argmin()], bytes):
        values = np.frompyfunc(lambda v: v.decode() if isinstance(v, bytes) else v, 1, 1)(values)
    return Column(values, missing)


def column_of(values: Any, name: str) -> Column:
    """NaN, NaT, None, NA, null and a mask all mark missing values."""
    if (series := as_series(values)) is not None:
        # The nulls are taken out first, since with them whole numbers would become floats.
        is_null = series.is_null()
        known = _of_array(np.asarray(series.filter(~is_null).to_native()))
        missing = np.array(is_null.to_numpy(), bool)
        filled = np.zeros(len(missing), known.values.dtype)
        filled[~missing] = known.values
        missing[~missing] = known.missing
        return Column(filled, missing)
    if (frame := as_frame(values, name)) is not None:
        return joined(
            [column_of(s.to_native(), name) for s in frame.iter_columns()], np.column_stack
        )
    array = np.asarray(values)
    if np.ma.isMaskedArray(values):
        return Column(array, _of_array(array).missing | values.mask, np.ma.is_masked(values))
    # Beside a NaN in a list, text would make it "nan", and large whole numbers would be rounded.
    is_changed = array.dtype.kind in "US" or (
        array.dtype.kind == "f" and (np.abs(array) >= LARGEST_EXACT_FLOAT).any()
    )
    if is_changed and not isinstance(values, np.ndarray):
        array = np.asarray(values, dtype=object)
    return _of_array(array)


def read_column(values: Any, rows: int, name: str, *, wide: bool = False) -> Column:
    """A single column counts as a vector. If ``wide``, there may be several."""
    column = column_of(values, name)
    if column.values.ndim == 2 and column.values.shape[1] == 1:
        column = column[:, 0]
    shape = column.values.shape
    if len(shape) not in ((1, 2) if wide else (1,)) or shape[0] != rows:
        hint = "; to give a target matrix, call adapt" if len(shape) == 2 else ""
        raise ValueError(f"{name} has shape {shape}, but there are {rows} rows{hint}")
    return column


def factorize(values: NDArray[Any], name: str) -> tuple[NDArray[Any], Rows]:
    """The sorted distinct values, and each value's place among them."""
    values = narrowed(values)
    try:
        if values.dtype != object:
            return np.unique(values, return_inverse=True)
        # Objects are slow to compare, so only the distinct ones are sorted.
        distinct = np.sort(np.fromiter(dict.fromkeys(values), object))
        places = {value: place for place, value in enumerate(distinct)}
        return distinct, np.fromiter(map(places.__getitem__, values), np.intp, len(values))
    except TypeError as error:
        raise ValueError(f"{name} mixes types that cannot be compared: {error}") from error


def distinct_values(found: list[NDArray[Any]], name: str) -> NDArray[Any]:
    """The sorted values of all the arrays, as whole numbers if one array has those."""
    whole = [values for values in found if values.dtype.kind in "biu"]
    floats = [values for values in found if values.dtype.kind == "f"]
    if whole and any((np.abs(values) >= LARGEST_EXACT_FLOAT).any() for values in floats):
        raise ValueError(
            f"{name} mixes whole numbers with floats that are too large to hold them exactly; mark "
            "missing ones with None, or with a type such as pandas' Int64, and not with NaN"
        )
    as_objects = len({values.dtype.kind for values in found}) > 1
    distinct = factorize(np.concatenate(found, dtype=object if as_objects else None), name)[0]
    for values in whole if is_numeric(distinct) else ():
        if np.array_equal(distinct.astype(values.dtype), distinct):
            return distinct.astype(values.dtype)
    return distinct


def places_among(known: NDArray[Any], values: NDArray[Any]) -> Rows:
    places = np.searchsorted(known, values).clip(max=len(known) - 1)
    if (known[places] != values).any():
        raise ValueError("the domains or the labels changed from one reading to the next")
    return places
