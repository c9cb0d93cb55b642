"""Containers that are no matrices, as the frames or arrays that they stand for."""

from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse


def _is_record(X: Any) -> bool:
    """SciPy's DOK matrix is a mapping too, and so is a table that maps its names to columns."""
    return isinstance(X, Mapping) and not sparse.issparse(X) and not any(map(np.ndim, X.values()))


def _frame(values: Any, columns: Any = None) -> Any:
    try:
        import pandas as pd
    except ImportError as error:
        raise ValueError("records are read with pandas; install it, or give a frame") from error
    if sparse.issparse(values):
        return pd.DataFrame.sparse.from_spmatrix(values, columns=columns)
    return pd.DataFrame(values, columns=columns, copy=False)


def as_table(X: Any, names: Any = ()) -> Any:
    """Records and an AnnData become a frame, and texts a vector. Anything else stays as it is.

    A pandas series is one record if its index has the ``names`` of a fit's columns.
    """
    if isinstance(X, np.ndarray):
        return X
    if nw.dependencies.is_pandas_series(X) and len(names) and set(X.index) == set(names):
        X = X.to_dict()
    if _is_record(X):
        X = [X]
    if isinstance(X, list | tuple) and X:
        if isinstance(X[0], str):
            return np.array(X, object)
        return _frame(list(X)) if _is_record(X[0]) else X
    # A frame answers for any attribute that is one of its columns, and its type does not.
    if hasattr(type(X), "var_names") and hasattr(type(X), "X"):
        if X.X is None or X.isbacked:
            raise ValueError("the AnnData has no X in memory; set it, or call to_memory()")
        return _frame(X.X, list(X.var_names))
    return X
