"""Users' matrices and data frames as arrays that the core can read in place."""

from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.validation import check_array

CORE_DTYPES = tuple(map(np.dtype, ["float64", "float32", "uint8", "int16", "int32", "int64"]))


def is_dask(X: Any) -> bool:
    return hasattr(X, "__dask_graph__")


def is_frame(X: Any) -> bool:
    return hasattr(X, "columns") and hasattr(X, "dtypes")


def _refuse_text_columns(frame: Any, name: str) -> None:
    for column, dtype in zip(frame.columns, frame.dtypes, strict=True):
        if getattr(dtype, "kind", "O") in "biuf" or str(dtype).startswith(("Float", "Int", "UInt")):
            continue
        for value in frame[column].to_list():
            if value is not None and not isinstance(value, Number):
                raise ValueError(
                    f"{name}'s column {column!r} holds {value!r} ({dtype}), which is not a "
                    "number; encode the column or drop it"
                )


def _as_csr(X: Any) -> Any:
    X = X.tocsr()
    in_place = X.data.flags.c_contiguous and X.indices.dtype == X.indptr.dtype
    if not (in_place and X.has_canonical_format):
        X = X.copy()
        X.sum_duplicates()
    return X


def as_matrix(X: Any, name: str = "X") -> Any:
    """A 2-D array or a CSR matrix: X itself if it is well formed. The core checks the values."""
    if is_dask(X):
        raise ValueError(f"{name} is a Dask collection; only fit and transform take Dask arrays")
    if is_frame(X):
        _refuse_text_columns(X, name)
        if not hasattr(X, "iloc"):
            X = X.to_numpy()  # scikit-learn would widen polars' float32
    elif np.ma.is_masked(X):
        raise ValueError(f"{name} has masked values; fill them or drop their rows")
    elif not sparse.issparse(X):
        X = np.asarray(X)
        if X.dtype.kind in "USTMm" or (
            X.dtype == object and any(isinstance(x, str) for x in X.flat)
        ):
            raise ValueError(f"{name} holds strings or dates ({X.dtype}); it must hold numbers")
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


def result_dtype(*matrices: Any) -> type[np.floating[Any]]:
    return np.float32 if all(X.dtype == np.float32 for X in matrices) else np.float64


def as_pair(first: Any, second: Any, names: tuple[str, str]) -> tuple[Any, Any]:
    """Two matrices with the same features."""
    if is_frame(first) and is_frame(second) and list(first.columns) != list(second.columns):
        unshared = sorted(map(str, set(first.columns) ^ set(second.columns)))
        cause = f"only one has {unshared[:10]}" if unshared else "their order differs"
        raise ValueError(f"{names[0]} and {names[1]} must have the same columns, but {cause}")
    a, b = as_matrix(first, names[0]), as_matrix(second, names[1])
    if a.shape[1] != b.shape[1]:
        raise ValueError(f"{names[0]} has {a.shape[1]} features but {names[1]} has {b.shape[1]}")
    return a, b


def stack_domains(Xs: Any, Xt: Any) -> tuple[Any, NDArray[np.int32]]:
    """The source's rows above the target's, and their sample_domain."""
    source, target = as_pair(Xs, Xt, ("Xs", "Xt"))
    for name, X in (("Xs", source), ("Xt", target)):
        if not np.isfinite(X.sum(dtype=np.float64)):
            check_array(X, accept_sparse=True, input_name=name)
    if sparse.issparse(source) or sparse.issparse(target):
        X = sparse.vstack([sparse.csr_array(source), sparse.csr_array(target)], format="csr")
    else:
        X = np.concatenate([source, target])
    return X, np.repeat(np.array([1, -1], np.int32), [source.shape[0], target.shape[0]])
