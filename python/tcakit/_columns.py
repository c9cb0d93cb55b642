"""Arguments with one entry for each row: sample_domain, sample_weight, labeled and y."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import get_tags
from sklearn.utils.validation import column_or_1d

from tcakit._frames import as_frame

Codes = NDArray[np.int32]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


def _column(values: Any, rows: int, name: str, *, wide: bool) -> NDArray[Any]:
    array = np.asarray(values)
    if array.ndim == 0:
        as_frame(values, name)  # This names the cause if it is a lazy frame.
    if isinstance(values, np.ndarray) and np.ma.is_masked(values):
        array = values
    elif array.dtype.kind in "US" and not isinstance(values, np.ndarray):
        array = np.asarray(values, dtype=object)  # or a NaN among strings becomes "nan"
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim not in ((1, 2) if wide else (1,)) or len(array) != rows:
        hint = "; to give a target matrix, call adapt" if array.ndim == 2 else ""
        raise ValueError(f"{name} has shape {array.shape}, but there are {rows} rows{hint}")
    return array


def per_row(values: Any, rows: int, name: str) -> NDArray[Any]:
    """A vector with one entry a row; a single column counts as a vector."""
    if isinstance(values, np.ndarray) and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked values; fill them or drop their rows")
    return _column(values, rows, name, wide=False)


def labels_per_row(y: Any, rows: int, name: str = "y") -> NDArray[Any]:
    """As per_row, but there may be several columns, and a masked array keeps its mask."""
    return _column(y, rows, name, wide=True)


def labels_of_estimator(estimator: Any, y: Any, rows: int, name: str = "y") -> NDArray[Any]:
    """As labels_per_row, with scikit-learn's warning for a column where a vector is expected."""
    labels = labels_per_row(y, rows, name)
    is_column = labels.ndim == 1 and np.asarray(y).ndim == 2
    if is_column and not get_tags(estimator).target_tags.multi_output:
        column_or_1d(labels[:, None], warn=True)
    return labels


def is_masked(y: NDArray[Any]) -> Mask:
    """For each row, whether a mask hides any of its values."""
    hidden = np.ma.getmaskarray(y)
    return hidden if y.ndim == 1 else np.asarray(hidden.any(axis=1))


def is_missing(values: NDArray[Any]) -> Mask:
    """For each row, whether it holds NaN, None or pandas' NA."""
    if values.dtype == object:
        # NA compares to NA, which has no truth value.
        flat = [type(v) is not str and (v is None or str(v == v) != "True") for v in values.flat]
        missing = np.array(flat, bool).reshape(values.shape)
    else:
        missing = values != values
    return missing if values.ndim == 1 else np.asarray(missing.any(axis=1))


def narrowed(values: NDArray[Any]) -> NDArray[Any]:
    """Objects that are all numbers, as a numeric array."""
    if values.dtype == object and all(isinstance(v, Real | np.bool_) for v in values.flat):
        return np.array(values.tolist())
    return values


def factorize(values: NDArray[Any], name: str) -> tuple[NDArray[Any], NDArray[np.intp]]:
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


def is_negative(domains: NDArray[Any]) -> Mask:
    return domains < 0 if domains.dtype.kind in "if" else np.zeros(len(domains), bool)


def factorize_domains(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    if (missing := is_missing(values)).any():
        raise ValueError(f"sample_domain is missing (NaN or None) on row {missing.argmax()}")
    return factorize(values, "sample_domain")


def domains_of(sample_domain: Any, rows: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted domains, and each row's place. One name stands for all rows, and None for 0."""
    if sample_domain is None or np.isscalar(sample_domain):
        name = np.array([0 if sample_domain is None else sample_domain])
        return factorize_domains(name)[0], np.zeros(rows, np.intp)
    return factorize_domains(per_row(sample_domain, rows, "sample_domain"))


def domain_codes(sample_domain: Any, rows: int) -> Codes:
    """Equal for equal domains, and negative for negative numbers."""
    if sample_domain is None:
        return np.zeros(rows, np.int32)
    values = per_row(sample_domain, rows, "sample_domain")
    if values.dtype.kind in "iub" and values.min() > -(2**31) and values.max() < 2**31:
        return np.ascontiguousarray(values, np.int32)
    domains, codes = factorize_domains(values)
    return (codes - is_negative(domains).sum()).astype(np.int32)


def as_weights(sample_weight: Any, rows: int) -> Floats | None:
    """A number stands for the same weight on every row."""
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(rows, sample_weight)
    values = per_row(sample_weight, rows, "sample_weight")
    if (missing := is_missing(values)).any():
        raise ValueError(f"sample_weight is NaN or None on row {missing.argmax()}")
    if narrowed(values).dtype.kind not in "biuf":
        raise ValueError(f"sample_weight must hold numbers, but has dtype {values.dtype}")
    weights = np.ascontiguousarray(values, np.float64)
    if (bad := ~np.isfinite(weights) | (weights < 0)).any():
        raise ValueError(
            f"sample_weight is {weights[bad][0]} on row {bad.argmax()}; a weight must be finite "
            "and not negative"
        )
    return weights


def require_some_weight(weights: Floats | None) -> None:
    if weights is not None and not weights.any():
        raise ValueError("sample_weight is zero on every row; some weights must be positive")


def as_mask(labeled: Any, rows: int) -> Mask:
    mask = narrowed(per_row(labeled, rows, "labeled"))
    if not np.isin(mask, [0, 1]).all():
        raise ValueError("labeled must be a mask, true or false for each row")
    return mask.astype(bool)
