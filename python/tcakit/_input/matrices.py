"""Users' matrices and data frames as arrays that the core can read in place."""

from numbers import Number
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.validation import check_array

from tcakit._base.types import Rows
from tcakit._input.columns import column_of, is_numeric
from tcakit._input.frames import (
    as_frame,
    as_series,
    as_table,
    check_same_columns,
    column_labels,
    holds_numbers,
    is_dask,
    is_dask_frame,
    refuse_dask,
    stack_frames,
)
from tcakit._input.texts import is_number

CORE_DTYPES = tuple(map(np.dtype, ["float64", "float32", "uint8", "int16", "int32", "int64"]))
INDEX_DTYPES = tuple(map(np.dtype, ["int32", "int64"]))


class NotNumbersError(ValueError, TypeError):
    """Bad input is a ValueError here, but scikit-learn expects a TypeError for stray objects."""


def _as_csr(X: Any) -> Any:
    X = X.tocsr()
    in_place = (
        X.indices.dtype == X.indptr.dtype
        and X.indices.dtype in INDEX_DTYPES
        and all(a.flags.c_contiguous and a.flags.aligned for a in (X.data, X.indices, X.indptr))
    )
    if not (in_place and X.has_canonical_format):
        X = X.copy()
        X.sum_duplicates()
    return X


def _as_numbers(X: Any, name: str) -> NDArray[Any]:
    parts = X if isinstance(X, list | tuple) else [X]
    if any(np.ma.isMaskedArray(part) and np.ma.is_masked(part) for part in parts):
        raise ValueError(f"{name} has masked values; fill them or drop their rows")
    X = np.asarray(X)
    # NumPy would turn "007", or a date, into a number without a word.
    held = set(map(type, X.flat)) if X.dtype == object else {X.dtype.type}
    if any(issubclass(kind, str | bytes | np.datetime64 | np.timedelta64) for kind in held):
        raise ValueError(f"{name} holds strings or dates ({X.dtype}); it must hold numbers")
    try:
        return X.astype(np.float64) if X.dtype == object else X
    except TypeError as error:
        raise NotNumbersError(
            f"{name} holds objects that are not numbers; fill or encode them ({error})"
        ) from error


def _of_pandas(frame: Any) -> Any:
    """Sparse columns stay so only if all are, and if the cells that they leave out are 0."""
    fills = [getattr(dtype, "fill_value", None) for dtype in frame.dtypes]
    if all(fill == 0 for fill in fills):
        return frame.sparse.to_coo()
    if any(fill is not None for fill in fills):
        return column_of(frame, "X").floats()
    return frame


def _numbers_of(frame: "nw.DataFrame[Any]", name: str) -> Any:
    """The frame's values, ready for scikit-learn's check_array."""
    has_odd_missing = False
    odd = [
        (label, t) for label, t in frame.schema.items() if not t.is_numeric() and t != nw.Boolean
    ]
    are_numbers = dict(zip(frame.columns, holds_numbers(frame), strict=True)) if odd else {}
    for label, dtype in odd:
        if are_numbers[label]:
            continue
        column = column_of(frame.get_column(label).to_native(), name)
        has_odd_missing |= bool(column.missing.any())
        known = column.known()
        for value in () if is_numeric(known) else sorted(known, key=is_number):
            if not isinstance(value, Number | np.bool_) or isinstance(value, np.timedelta64):
                raise ValueError(
                    f"{name}'s column {label!r} holds {value!r} ({dtype}), which is not a "
                    "number; read the file with na_values= or decimal= if it should be one, or "
                    "else encode the column, as with a ColumnTransformer, or drop it"
                )
    if has_odd_missing:
        return column_of(frame.to_native(), name).floats()
    # scikit-learn would widen the float32 of frames other than pandas'.
    if not frame.implementation.is_pandas():
        return frame.to_numpy()
    return _of_pandas(frame.to_native()) if odd else frame.to_native()


def as_matrix(X: Any, name: str = "X") -> Any:
    """A 2-D array or a CSR matrix: X itself if it is well formed. The core checks the values."""
    refuse_dask(X, name)
    X = as_table(X)
    if sparse.issparse(X):
        if X.ndim != 2:
            raise ValueError(f"{name} is a {X.ndim}-D sparse array; reshape it to a 2D one")
    elif (frame := as_frame(X, name)) is not None:
        X = _numbers_of(frame, name)
    else:
        X = _as_numbers(X, name)
        if X.ndim == 2 and X.size and X.dtype in CORE_DTYPES and X.flags.aligned:
            return X
    if not sparse.issparse(X) and np.shape(X)[:1] == (0,):
        raise ValueError(f"{name} has 0 samples (shape={np.shape(X)}); it needs at least one row")
    if isinstance(X, np.ndarray) and X.dtype.kind == "f" and X.dtype.itemsize == 4:
        X = X.astype(np.float32)  # from the other byte order, or unaligned
    X = check_array(
        X, accept_sparse="csr", dtype=list(CORE_DTYPES), ensure_all_finite=False, input_name=name
    )
    if sparse.issparse(X):
        return _as_csr(X)
    return np.require(X, X.dtype.newbyteorder("="), "A")


def row_count(X: Any, name: str = "X") -> int:
    """The rows of a matrix, or of a table or column of text that a pipeline has yet to encode."""
    refuse_dask(X, name)
    X = as_table(X)
    has_rows = len(getattr(X, "shape", ())) > 0 and not sparse.issparse(X)
    return (X if has_rows else as_matrix(X, name)).shape[0]


def header_of(X: Any, name: str = "X") -> Any:
    """Something in memory that has X's columns: their number, and their labels if they have any."""
    if not is_dask(X):
        return X if as_frame(X, name) is not None else as_matrix(X, name)
    if not (is_dask_frame(X) or hasattr(X, "rechunk")) or X.ndim != 2:
        raise ValueError(
            f"{name} must be a 2-D Dask array or a Dask data frame; of a series, give to_frame(), "
            "and of an xarray DataArray, give its data"
        )
    if not X.shape[1] > 0:
        raise ValueError(
            f"{name} has {X.shape[1]} columns; it needs at least one, and if Dask does not know "
            "their number, call compute_chunk_sizes() first"
        )
    return X._meta if is_dask_frame(X) else np.empty((0, X.shape[1]), X.dtype)


def take_rows(X: Any, rows: Rows) -> Any:
    """Some rows of a matrix, or of a table or column that a pipeline has yet to encode."""
    if (frame := as_frame(X)) is not None:
        return frame[rows].to_native()
    if (series := as_series(X)) is not None:
        return series[rows].to_native()
    return (X.tocsr() if sparse.issparse(X) else np.asarray(X))[rows]


def without_empty_columns(X: Any) -> Any:
    """The same distances between rows, in memory that follows a CSR matrix's stored values."""
    if not sparse.issparse(X):
        return X
    used, columns = np.unique(X.indices, return_inverse=True)
    parts = X.data, columns.astype(X.indices.dtype), X.indptr
    return sparse.csr_array(parts, shape=(X.shape[0], max(len(used), 1)))


def result_dtype(*matrices: Any) -> type[np.floating[Any]]:
    return np.float32 if all(X.dtype == np.float32 for X in matrices) else np.float64


def as_pair(first: Any, second: Any, names: tuple[str, str]) -> tuple[Any, Any]:
    """Two matrices with the same features."""
    check_same_columns(first, second, names)
    a, b = as_matrix(first, names[0]), as_matrix(second, names[1])
    if a.shape[1] != b.shape[1]:
        raise ValueError(f"{names[0]} has {a.shape[1]} features but {names[1]} has {b.shape[1]}")
    return a, b


def as_columns(values: Any, name: str) -> Any:
    """A vector is one feature."""
    refuse_dask(values, name)
    if (series := as_series(values)) is not None:
        return series.to_frame().to_native()
    if sparse.issparse(values) or as_frame(values, name) is not None or np.ndim(values) != 1:
        return values
    return np.asanyarray(values)[:, None]


def refuse_values(X: Any, given: Any, name: str, *, allows_missing: bool) -> None:
    """Name the columns that hold infinity or NaN. ``given`` is X as the user holds it."""
    with np.errstate(invalid="ignore", over="ignore"):
        if np.isfinite(X.sum(dtype=np.float64)):
            return
    steps = {
        "NaN": (np.isnan, "fill the missing values first, as with scikit-learn's SimpleImputer"),
        "infinity": (np.isinf, "put a finite number there"),
    }
    for value, (test, step) in list(steps.items())[allows_missing:]:
        places = X.indices[test(X.data)] if sparse.issparse(X) else test(X).any(axis=0).nonzero()
        if found := np.unique(places).tolist():
            labels = column_labels(given, name)
            columns = [labels[j] for j in found] if labels else found
            raise ValueError(
                f"Input {name} contains {value}, in the columns {columns[:10]}; {step}"
            )


def stack_matrices(parts: list[Any], names: list[str], *, allows_missing: bool = False) -> Any:
    """The rows of matrices that have the same features, one above the next.

    With ``allows_missing``, whoever reads them judges NaN and infinity.
    """
    matrices = [as_matrix(parts[0], names[0])]
    for part, name in zip(parts[1:], names[1:], strict=True):
        check_same_columns(parts[0], part, (names[0], name))
        matrices.append(as_pair(matrices[0], part, (names[0], name))[1])
    for name, given, X in () if allows_missing else zip(names, parts, matrices, strict=True):
        refuse_values(X, given, name, allows_missing=False)
    return stack_rows(matrices)


def stack_rows(parts: list[Any]) -> Any:
    """Frames of one library stay frames, and sparse rows stay sparse. No value is checked."""
    if (frame := stack_frames(parts)) is not None:
        return frame
    if any(map(sparse.issparse, parts)):
        return sparse.vstack(list(map(sparse.csr_array, parts)), format="csr")
    return np.concatenate(parts)


def stack_domains(Xs: Any, Xt: Any) -> tuple[Any, NDArray[np.int32]]:
    """The source's rows above the target's, and their sample_domain."""
    X = stack_matrices([Xs, Xt], ["Xs", "Xt"])
    return X, np.repeat(np.array([1, -1], np.int32), [row_count(Xs), row_count(Xt)])
