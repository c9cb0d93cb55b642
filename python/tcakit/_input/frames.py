"""What kind of container holds the rows: a frame of any library, records, or a Dask collection."""

from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from scipy.sparse import issparse

_TIME_UNITS = ["s", "ms", "us", "ns"]


def is_dask(X: Any) -> bool:
    """Dask's own test. An xarray object has the method even when its values are in memory."""
    return hasattr(X, "__dask_graph__") and X.__dask_graph__() is not None


def is_dask_frame(X: Any) -> bool:
    """Whether it is a Dask data frame or series."""
    return is_dask(X) and hasattr(X, "to_dask_array")


def refuse_dask(X: Any, name: str) -> None:
    if is_dask(X):
        raise ValueError(
            f"{name} is a Dask collection, which only TCA, LocalTCA, SSTCA, JDA, MIDA, "
            "DomainCorrector, DomainScaler, TransferClassifier and TransferRegressor take as their "
            "rows; give a sample that fits in memory, such as "
            "frame.sample(frac=0.01).compute() or array[::100].compute()"
        )


def _is_plain(X: Any) -> bool:
    """Asked about these, narwhals would search for plugins, which doubles a small first fit."""
    return X is None or isinstance(X, np.ndarray | list | tuple) or issparse(X)


def as_frame(X: Any, name: str = "X") -> "nw.DataFrame[Any] | None":
    """X as a narwhals frame, or None if it is no frame."""
    if _is_plain(X):
        return None
    if is_dask_frame(X):
        refuse_dask(X, name)
    pyarrow = nw.dependencies.get_pyarrow()
    if pyarrow is not None and isinstance(X, pyarrow.RecordBatch):
        X = pyarrow.table(X)  # narwhals reads only whole tables.
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise ValueError(f"{name} is a lazy frame ({type(X).__name__}); collect its rows first")
    return frame if isinstance(frame, nw.DataFrame) else None


def _decoded(pyarrow: Any, values: Any) -> Any:
    """Few of Arrow's functions take views, and NumPy gets a dictionary's last entry for a null."""
    chunks = pyarrow.chunked_array([values]) if isinstance(values, pyarrow.Array) else values
    is_coded = pyarrow.types.is_dictionary(chunks.type)
    own = chunks.type.value_type if is_coded else chunks.type
    plain = {"string_view": pyarrow.large_string(), "binary_view": pyarrow.large_binary()}
    wanted = plain.get(str(own), own)
    if not is_coded:
        return chunks if wanted == own else chunks.cast(wanted)
    pieces = [chunk.dictionary.cast(wanted).take(chunk.indices) for chunk in chunks.chunks]
    return pyarrow.chunked_array(pieces, wanted)


def holds_numbers(frame: "nw.DataFrame[Any]") -> list[bool]:
    """For each column, whether its type is that of numbers or booleans."""
    found = [dtype.is_numeric() or dtype == nw.Boolean for dtype in frame.schema.dtypes()]
    if all(found) or not frame.implementation.is_pandas():
        return found
    # narwhals does not know pandas' sparse columns, nor those of the other byte order.
    return [dtype.kind in "biuf" for dtype in frame.to_native().dtypes]


def as_series(values: Any) -> "nw.Series[Any] | None":
    """One column of a frame library as a narwhals series, or None for anything else."""
    if _is_plain(values):
        return None
    pandas, pyarrow = nw.dependencies.get_pandas(), nw.dependencies.get_pyarrow()
    if pandas is not None and isinstance(
        values, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray
    ):
        is_arrow = isinstance(values.dtype, pandas.ArrowDtype)
        values = pyarrow.array(values) if is_arrow else pandas.Series(values)
    if pyarrow is not None and isinstance(values, pyarrow.Array | pyarrow.ChunkedArray):
        values = _decoded(pyarrow, values)
    series = nw.from_native(values, series_only=True, pass_through=True)
    return series if isinstance(series, nw.Series) else None


def column_labels(X: Any, name: str = "X") -> list[Any]:
    """The labels of a frame's columns, in memory or on Dask. Other matrices have none."""
    frame = as_frame(X._meta if is_dask_frame(X) else X, name)
    return [] if frame is None else list(frame.columns)


def are_positions(labels: list[Any]) -> bool:
    """Whether these are the labels 0, 1, 2 and so on, which a frame gets if it is given none."""
    return labels == list(range(len(labels)))


def raw_columns(X: Any, name: str = "X") -> set[int]:
    """The places of a frame's columns whose type is not that of numbers."""
    frame = as_frame(X._meta if is_dask_frame(X) else X, name)
    return {j for j, holds in enumerate([] if frame is None else holds_numbers(frame)) if not holds}


def check_same_columns(first: Any, second: Any, names: tuple[str, str]) -> None:
    check_same_labels(column_labels(first, names[0]), column_labels(second, names[1]), names)


def check_same_labels(a: list[Any], b: list[Any], names: tuple[str, str]) -> None:
    """Two frames must have the same columns in the same order."""
    if a and b and a != b:
        unshared = sorted(map(str, set(a) ^ set(b)))
        cause = f"only one has {unshared[:10]}" if unshared else "their order differs"
        raise ValueError(f"{names[0]} and {names[1]} must have the same columns, but {cause}")


def _common_type(parts: "list[nw.Series[Any]]") -> Any:
    """The type that holds the values of all parts of a column. A part with no value has none."""
    types = [part.dtype for part in parts if part.null_count() < len(part)] or [parts[0].dtype]
    if all(dtype in (nw.String, nw.Categorical, nw.Enum) for dtype in types):
        return nw.String
    if all(dtype == types[0] for dtype in types):
        return types[0]
    if all(dtype.is_numeric() or dtype == nw.Boolean for dtype in types):
        whole = all(dtype.is_integer() or dtype == nw.Boolean for dtype in types)
        return nw.Int64 if whole else nw.Float64
    dates = [dtype for dtype in types if isinstance(dtype, nw.Datetime)]
    if len(dates) == len(types) and len({dtype.time_zone for dtype in dates}) == 1:
        return max(dates, key=lambda dtype: _TIME_UNITS.index(dtype.time_unit))
    if nw.Object in types or (nw.Categorical in types and parts[0].implementation.is_pandas()):
        return nw.Object  # pandas does not say what these hold.
    raise ValueError(
        f"the column {parts[0].name!r} holds {' and '.join(dict.fromkeys(map(str, types)))} in "
        "different domains; give it one type in all"
    )


def _as_type(part: "nw.Series[Any]", dtype: Any, has_missing: bool) -> "nw.Series[Any]":
    if part.implementation.is_pandas():
        # pandas itself joins unlike columns as objects, which changes no value.
        return part.cast(dtype) if dtype.is_numeric() and not has_missing else part
    if part.null_count() == len(part):
        return nw.new_series(part.name, [None] * len(part), dtype, backend=part.implementation)
    return part.cast(dtype)


def stack_frames(parts: list[Any]) -> Any:
    """One frame with the rows of all, or None unless they are frames of one library."""
    frames = [frame for frame in map(as_frame, parts) if frame is not None]
    if len(frames) < len(parts) or len({frame.implementation for frame in frames}) > 1:
        return None
    # narwhals shows Arrow's several types of text as one.
    is_arrow = frames[0].implementation.is_pyarrow()
    schemas: list[Any] = [
        frame.to_native().schema if is_arrow else frame.schema for frame in frames
    ]
    for name in frames[0].columns:
        types = [schema.field(name).type if is_arrow else schema[name] for schema in schemas]
        if any(dtype != types[0] for dtype in types):
            pieces = [frame.get_column(name) for frame in frames]
            dtype, has_missing = _common_type(pieces), any(piece.null_count() for piece in pieces)
            frames = [
                frame.with_columns(_as_type(piece, dtype, has_missing))
                for frame, piece in zip(frames, pieces, strict=True)
            ]
    return nw.maybe_reset_index(nw.concat(frames)).to_native()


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
