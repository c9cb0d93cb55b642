"""A fitted estimator's answers as a Dask array, of which nothing is computed yet."""

from collections.abc import Callable
from typing import Any
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from scipy import sparse

from tcakit._dask.blocks import check_workers, counted, cut_like, shared, split
from tcakit._input.beside import is_single
from tcakit._input.frames import is_dask_frame
from tcakit._input.matrices import header_of
from tcakit._input.order import check_orders, refuse_reshuffled

# From a block of rows in memory, and what comes with them, to an array or a frame of as many.
Answer = Callable[..., Any]


def no_rows_like(X: Any) -> Any:
    """A matrix of floats with X's columns, which is sparse if X's blocks are."""
    header = header_of(X)
    dtypes = header.dtypes if is_dask_frame(X) else [header.dtype]
    dtype = np.float32 if all(dtype == np.float32 for dtype in dtypes) else np.float64
    return (type(X._meta) if sparse.issparse(X._meta) else np.empty)(
        (0, header.shape[1]), dtype=dtype
    )


def _apply(answer: Answer, empty: Any, X: Any, *beside: Any) -> Any:
    if not X.shape[0]:
        return empty
    found = answer(X, *beside)
    return found.astype(empty.dtype, copy=False) if hasattr(empty, "dtype") else found


def _origin(values: Any) -> Any:
    """Columns of one frame, and our answers for them, have one origin and the same partitions."""
    if isinstance(values, da.Array):
        return getattr(values, "_tcakit_origin", None)
    parents = values.expr.dependencies() if is_dask_frame(values) else []
    return parents and (values.npartitions, [parent._name for parent in parents])


def _blocks_beside(X: Any, beside: dict[str, Any]) -> tuple[list[list[Any]], Any]:
    """X's blocks, then those of each argument; and the blocks' sizes if they are known."""
    blocks, sizes = split(X)
    per_row = {name: values for name, values in beside.items() if not is_single(values)}
    if per_row:
        refuse_reshuffled(X, "X")
    if all(_origin(X) and _origin(X) == _origin(values) for values in per_row.values()):
        cut = {name: split(values)[0] for name, values in per_row.items()}
    else:  # Only a count of the rows can tell which belong together.
        blocks, sizes, order = counted(X)
        found = {name: cut_like(values, sizes, name, []) for name, values in per_row.items()}
        check_orders({"X": order, **{name: own.order for name, own in found.items()}})
        cut = {name: own.blocks for name, own in found.items()}
    return [blocks, *(cut.get(name, [one] * len(blocks)) for name, one in beside.items())], sizes


def gather_rows(answer: Answer, X: Any, empty: Any, *, with_index: bool) -> Any:
    """The answers in memory: an array or, if asked, a pandas frame with the index of a Dask one."""
    if not (with_index and is_dask_frame(X)):
        return map_rows(answer, X, {"sample_domain": None}, empty).compute()
    blocks, sent = split(X)[0], (shared(answer), shared(empty))
    # Both come from one reading, since a shuffled frame has another order at the next.
    answers, (index, *others) = dask.compute(
        [dask.delayed(_apply)(*sent, block, None) for block in blocks],
        [block.index for block in blocks],
    )
    return type(X._meta)(np.concatenate(answers), index=index.append(others))


def map_rows(answer: Answer, X: Any, beside: dict[str, Any], empty: Any) -> Any:
    """``empty`` is the answer for no rows. If it is a frame, the result is a Dask frame."""
    check_workers()
    blocks, sizes = _blocks_beside(X, beside)
    sent = shared(answer), shared(empty)
    results = [dask.delayed(_apply)(*sent, *block) for block in zip(*blocks, strict=True)]
    if hasattr(empty, "columns"):
        import dask.dataframe as dd

        return dd.from_delayed(results, meta=empty, verify_meta=False)
    name, across = f"tcakit-{uuid4().hex}", empty.shape[1:]
    keys: dict[Any, Any] = {
        (name, i, *[0] * len(across)): result.key for i, result in enumerate(results)
    }
    chunks = (tuple(sizes or [np.nan] * len(results)), *((size,) for size in across))
    graph = HighLevelGraph.from_collections(name, keys, results)
    answers = da.Array(graph, name, chunks, meta=empty)
    answers._tcakit_origin = _origin(X)  # type: ignore[attr-defined]
    return answers
