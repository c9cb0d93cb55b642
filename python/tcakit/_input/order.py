"""Arguments are matched by position. This refuses those whose positions cannot be trusted."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from tcakit._input.frames import is_dask


class Order(NamedTuple):
    """The rows of an argument or of a chunk, and two hashes of its pandas index, if it has one."""

    rows: int
    members: int | None  # of the index's values, in whatever order
    sequence: int = 0  # of the values with their positions


def _index(values: Any) -> Any:
    is_pandas = nw.dependencies.is_pandas_dataframe(values) or nw.dependencies.is_pandas_series(
        values
    )
    return values.index if is_pandas else None


def order_of(values: Any) -> Order:
    if (index := _index(values)) is None:
        return Order((values.shape if hasattr(values, "shape") else np.shape(values))[0], None)
    hashes = nw.dependencies.get_pandas().util.hash_pandas_object(index).to_numpy()
    positions = np.arange(len(hashes), dtype=np.uint64)
    return Order(len(hashes), int(hashes.sum()), int((hashes * positions).sum()))


def joined_order(parts: Iterable[Order]) -> Order:
    rows = members = sequence = 0
    for part in parts:
        if part.members is None:
            return Order(0, None)
        sequence += part.sequence + rows * part.members
        rows, members = rows + part.rows, members + part.members
    return Order(rows, members % 2**64, sequence % 2**64)


def check_orders(orders: dict[str, Order]) -> None:
    """No two arguments may have the same index in different orders."""
    seen: dict[int, str] = {}
    for name, order in orders.items():
        first = name if order.members is None else seen.setdefault(order.members, name)
        if orders[first].sequence != order.sequence:
            raise ValueError(
                f"{name} has the index of {first} in another order, so it is not clear which rows "
                f"belong together. To match them by index, give {name}.loc[{first}.index]; to "
                f"match them by position, give {name}.to_numpy(). On Dask, persist() the frame "
                "and take both from it"
            )


def check_matched(arguments: dict[str, Any]) -> None:
    """For arguments in memory."""
    indexed = {name: values for name, values in arguments.items() if _index(values) is not None}
    indexes = [values.index for values in indexed.values()]
    if not all(index.equals(indexes[0]) for index in indexes):
        check_orders({name: order_of(values) for name, values in indexed.items()})


def refuse_reshuffled(values: Any, name: str) -> None:
    """Dask shuffles each selection of columns by itself, and anew at each reading.

    The shuffles whose order depends on timing are those that wait at a task named "barrier". An
    array that is cut anew waits at one too, but keeps its order.
    """
    graph = values.__dask_graph__() if is_dask(values) else {}
    specs = (getattr(graph[key], "spec", None) for key in graph if "barrier-" in str(key))
    if any(type(spec).__name__ != "ArrayRechunkSpec" for spec in specs):
        raise ValueError(
            f"{name} comes from a shuffle, sort, set_index or merge, which Dask repeats in another "
            "order at each reading, so rows would get other rows' labels; persist() the frame, or "
            "write it to Parquet, and take all arguments from that"
        )


def computed(values: Any, name: str) -> Any:
    """An argument in memory."""
    refuse_reshuffled(values, name)
    return values.compute() if is_dask(values) else values
