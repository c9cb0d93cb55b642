"""Data frames of any library, read through narwhals."""

from numbers import Number
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn import get_config


def is_dask(X: Any) -> bool:
    """Dask's own test. An xarray object has the method even when its values are in memory."""
    return hasattr(X, "__dask_graph__") and X.__dask_graph__() is not None


def refuse_dask(X: Any, name: str) -> None:
    if is_dask(X):
        raise ValueError(
            f"{name} is a Dask collection, which only TCA, SSTCA, JDA, MIDA, DomainScaler, "
            "TransferClassifier and TransferRegressor take as their rows; give a sample that fits "
            "in memory, such as frame.sample(frac=0.01).compute() or array[::100].compute()"
        )


def as_frame(X: Any, name: str = "X") -> "nw.DataFrame[Any] | None":
    """X as a narwhals frame, or None if it is no frame."""
    if isinstance(X, np.ndarray):
        return None
    if hasattr(X, "to_dask_array"):
        refuse_dask(X, name)
    pyarrow = nw.dependencies.get_pyarrow()
    if pyarrow is not None and isinstance(X, pyarrow.RecordBatch):
        X = pyarrow.table(X)  # narwhals reads only whole tables.
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise ValueError(f"{name} is a lazy frame ({type(X).__name__}); collect its rows first")
    return frame if isinstance(frame, nw.DataFrame) else None


def gives_frames(transformer: Any) -> bool:
    """Whether set_output, or scikit-learn's configuration, has it return data frames."""
    own = getattr(transformer, "_sklearn_output_config", {})
    return own.get("transform", get_config()["transform_output"]) != "default"


def numbers_of(frame: "nw.DataFrame[Any]", name: str) -> Any:
    """The frame's values, ready for scikit-learn's check_array."""
    for column, dtype in frame.schema.items():
        if dtype.is_numeric() or dtype == nw.Boolean:
            continue
        values = frame.get_column(column).to_numpy()
        for value in () if values.dtype.kind in "biuf" else values:
            is_number = isinstance(value, Number | np.bool_) and values.dtype.kind != "m"
            if value is not None and not is_number:
                raise ValueError(
                    f"{name}'s column {column!r} holds {value!r} ({dtype}), which is not a "
                    "number; encode the column, as with a ColumnTransformer, or drop it"
                )
    # scikit-learn keeps pandas' sparse columns sparse, but would widen other frames' float32.
    return frame.to_native() if frame.implementation.is_pandas() else frame.to_numpy()


def check_same_columns(first: Any, second: Any, names: tuple[str, str]) -> None:
    """Two frames must have the same columns in the same order. Other matrices have none."""
    a, b = as_frame(first, names[0]), as_frame(second, names[1])
    if a is not None and b is not None and a.columns != b.columns:
        unshared = sorted(map(str, set(a.columns) ^ set(b.columns)))
        cause = f"only one has {unshared[:10]}" if unshared else "their order differs"
        raise ValueError(f"{names[0]} and {names[1]} must have the same columns, but {cause}")


def stack_frames(parts: list[Any], names: list[str]) -> Any:
    """One frame with the rows of all, or None unless they are frames of one library."""
    for part, name in zip(parts[1:], names[1:], strict=True):
        check_same_columns(parts[0], part, (names[0], name))
    frames = [frame for frame in map(as_frame, parts) if frame is not None]
    if len(frames) < len(parts) or len({frame.implementation for frame in frames}) > 1:
        return None
    # A column of whole numbers in one domain may hold fractions in another.
    widened = [
        nw.col(column).cast(nw.Float64)
        for column, dtype in frames[0].schema.items()
        if dtype.is_numeric() and any(dtype != frame.schema[column] for frame in frames)
    ]
    frames = [frame.with_columns(widened) if widened else frame for frame in frames]
    return nw.maybe_reset_index(nw.concat(frames)).to_native()
