"""Users' matrices and data frames as arrays that the core can read in place."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.validation import check_array

from tcakit._frames import as_frame, check_same_columns, is_dask, numbers_of, refuse_dask

CORE_DTYPES = tuple(map(np.dtype, ["float64", "float32", "uint8", "int16", "int32", "int64"]))
INDEX_DTYPES = tuple(map(np.dtype, ["int32", "int64"]))


class NotNumbersError(ValueError, TypeError):
    """Bad input is a ValueError here, but scikit-learn expects a TypeError for stray objects."""


def any_dask(Xs: Any, Xt: Any) -> bool:
    """Whether the target of ``adapt``, or any of its sources, is a Dask collection."""
    return any(map(is_dask, [*Xs, Xt] if isinstance(Xs, list | tuple) else [Xs, Xt]))


def computed(values: Any) -> Any:
    return values.compute() if is_dask(values) else values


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


def as_matrix(X: Any, name: str = "X") -> Any:
    """A 2-D array or a CSR matrix: X itself if it is well formed. The core checks the values."""
    refuse_dask(X, name)
    if sparse.issparse(X):
        if X.ndim != 2:
            raise ValueError(f"{name} is a {X.ndim}-D sparse array; reshape it to a 2D one")
    elif (frame := as_frame(X, name)) is not None:
        X = numbers_of(frame, name)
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
    return _as_csr(X) if sparse.issparse(X) else np.require(X, requirements="A")


def row_count(X: Any, name: str = "X") -> int:
    """The rows of a matrix, or of a table or column of text that a pipeline has yet to encode."""
    refuse_dask(X, name)
    has_rows = len(getattr(X, "shape", ())) > 0 and not sparse.issparse(X)
    return (X if has_rows else as_matrix(X, name)).shape[0]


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
    if sparse.issparse(values) or as_frame(values, name) is not None or np.ndim(values) != 1:
        return values
    return np.asanyarray(values)[:, None]


def _refuse_gaps(X: Any, given: Any, name: str) -> None:
    """``given`` is X as the user holds it, perhaps with names for the columns."""
    places = (
        X.indices[np.isnan(X.data)] if sparse.issparse(X) else np.isnan(X).any(axis=0).nonzero()
    )
    if gaps := np.unique(places).tolist():
        frame = as_frame(given, name)
        columns = gaps if frame is None else [frame.columns[j] for j in gaps]
        raise ValueError(
            f"Input {name} contains NaN, in the columns {columns[:10]}; fill the gaps first, as "
            "with scikit-learn's SimpleImputer"
        )


def stack_matrices(parts: list[Any], names: list[str]) -> Any:
    """The rows of matrices that have the same features, one above the next."""
    matrices = [as_matrix(parts[0], names[0])]
    for part, name in zip(parts[1:], names[1:], strict=True):
        check_same_columns(parts[0], part, (names[0], name))
        matrices.append(as_pair(matrices[0], part, (names[0], name))[1])
    for name, given, X in zip(names, parts, matrices, strict=True):
        if not np.isfinite(X.sum(dtype=np.float64)):
            _refuse_gaps(X, given, name)
            check_array(X, accept_sparse=True, input_name=name)
    if any(map(sparse.issparse, matrices)):
        return sparse.vstack(list(map(sparse.csr_array, matrices)), format="csr")
    return np.concatenate(matrices)


def stack_domains(Xs: Any, Xt: Any) -> tuple[Any, NDArray[np.int32]]:
    """The source's rows above the target's, and their sample_domain."""
    X = stack_matrices([Xs, Xt], ["Xs", "Xt"])
    return X, np.repeat(np.array([1, -1], np.int32), [row_count(Xs), row_count(Xt)])
