"""A fitted estimator's answers as a Dask array, of which nothing is computed yet."""

import copy
from collections.abc import Callable
from typing import Any
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from scipy import sparse
from sklearn.utils.validation import validate_data

from tcakit._dask.blocks import cut_like, is_frame, is_splittable, split
from tcakit._dask.table import header_of
from tcakit._dask.tasks import shared, task_jobs
from tcakit._input import as_matrix
from tcakit._names import check_features


def float_dtype(X: Any) -> type[np.floating[Any]]:
    """As result_dtype, for a Dask collection."""
    header = header_of(X)
    dtypes = header.dtypes if is_frame(X) else [header.dtype]
    return np.float32 if all(dtype == np.float32 for dtype in dtypes) else np.float64


def no_rows_like(X: Any) -> Any:
    """A matrix of floats with X's columns, which is sparse if X's blocks are."""
    shape = 0, header_of(X).shape[1]
    return (type(X._meta) if sparse.issparse(X._meta) else np.empty)(shape, dtype=float_dtype(X))


def _for_tasks(model: Any) -> Any:
    """A copy, which a later fit cannot change."""
    model = copy.copy(model)
    if hasattr(model, "n_jobs"):
        model.n_jobs, model.verbose = task_jobs(model.n_jobs), False
    return model


def _apply(function: Callable[..., Any], model: Any, empty: Any, X: Any, sample_domain: Any) -> Any:
    if np.ndim(sample_domain) and len(sample_domain) != X.shape[0]:
        raise ValueError(
            "sample_domain is not partitioned as X is; take both from one frame, or give each as "
            "to_dask_array(lengths=True)"
        )
    if not X.shape[0]:
        return empty
    return function(model, as_matrix(X), sample_domain).astype(empty.dtype, copy=False)


def _blocks_with_domains(X: Any, sample_domain: Any) -> tuple[list[Any], list[Any], Any]:
    """X's blocks, those of sample_domain, and the blocks' sizes if they are known."""
    blocks, sizes = split(X)
    if sample_domain is None or np.isscalar(sample_domain):
        return blocks, [sample_domain] * len(blocks), sizes
    if is_splittable(sample_domain):
        domains, own_sizes = split(sample_domain)
        if len(domains) == len(blocks) and (sizes is None or own_sizes is None):
            return blocks, domains, sizes
    # Only a count of the rows can tell which belong together.
    sizes = sizes or list(dask.compute(*(block.shape[0] for block in blocks)))
    return blocks, cut_like(sample_domain, sizes, "sample_domain"), sizes


def map_rows(
    function: Callable[..., Any],
    model: Any,
    X: Any,
    sample_domain: Any,
    empty: Any,
    *,
    check_names: bool = True,
) -> da.Array:
    """``function(model, rows, their domains)`` for each block, or ``empty`` if it has no row."""
    header = header_of(X)
    if check_names:
        check_features(model, header)
    if header.shape[1] != model.n_features_in_:
        validate_data(model, header, reset=False, skip_check_array=True)
    blocks, domains, sizes = _blocks_with_domains(X, sample_domain)
    sent = shared(function), shared(_for_tasks(model)), shared(empty)
    results = [dask.delayed(_apply)(*sent, *block) for block in zip(blocks, domains, strict=True)]

    name, across = f"tcakit-{uuid4().hex}", empty.shape[1:]
    keys: dict[Any, Any] = {
        (name, i, *[0] * len(across)): result.key for i, result in enumerate(results)
    }
    chunks = (tuple(sizes or [np.nan] * len(results)), *((size,) for size in across))
    graph = HighLevelGraph.from_collections(name, keys, results)
    return da.Array(graph, name, chunks, meta=empty)
