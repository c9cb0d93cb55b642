"""The Nyström route on Dask arrays: workers sum their chunks, and Dask adds the parts as a tree."""

from dataclasses import dataclass
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from tcakit import _core
from tcakit._adapter import Adapter
from tcakit._columns import as_weights
from tcakit._dask_labels import Coding, Columns, blocks_of, read_coding, without_unweighted
from tcakit._dataset import as_covariates
from tcakit._input import as_matrix, result_dtype
from tcakit._kernels import wrap_function
from tcakit._labels import require_y
from tcakit._runtime import runtime
from tcakit._settings import make_options


@dataclass(frozen=True)
class _Job:
    """All that a worker needs to take part in the fit."""

    method: str
    params: dict[str, Any]
    landmarks: NDArray[Any]
    coding: Coding
    covariates: int
    n_jobs: int | None

    def core(self) -> _core.ChunkedFit:
        sizes = len(self.coding.domains), self.coding.label_width, self.covariates
        options = make_options(self.method, self.params)
        return _core.ChunkedFit(self.landmarks, *sizes, options, _task_runtime(self.n_jobs))


def _task_runtime(n_jobs: int | None) -> _core.Runtime:
    """Dask already runs a task on each core."""
    return runtime(1 if n_jobs is None else n_jobs)


def _row_chunks(X: Any) -> Any:
    if not isinstance(X, da.Array) or X.ndim != 2:
        raise ValueError(
            "X must be a 2-D Dask array; of a frame, give to_dask_array(lengths=True), and of an "
            "xarray DataArray, give its data"
        )
    if np.isnan(X.shape).any():
        raise ValueError("X's chunk sizes are unknown; call X.compute_chunk_sizes() first")
    if 0 in X.shape:
        raise ValueError(f"X has shape {X.shape}; it needs at least one row and one column")
    return X.rechunk((tuple(size for size in X.chunks[0] if size), -1))


def _sum_chunk(job: _Job, X: Any, columns: Columns) -> NDArray[np.float64]:
    rows = X.shape[0]
    coded = job.coding.encode(rows, columns.sample_domain, columns.y, columns.labeled)
    weights = as_weights(columns.sample_weight, rows)
    covariates = None if columns.covariates is None else as_covariates(columns.covariates)
    return job.core().sums(as_matrix(X), *coded, weights, covariates, _task_runtime(job.n_jobs))


def _skew_chunk(job: _Job, draft: bytes, X: Any, weights: Any) -> NDArray[np.float64]:
    model = _core.Model.from_bytes(draft, wrap_function(job.params["kernel"]))
    weights = as_weights(weights, X.shape[0])
    return np.array(job.core().skew(model, as_matrix(X), _task_runtime(job.n_jobs), weights))


def _embed_chunk(X: Any, model_bytes: bytes, function: Any, n_jobs: int | None) -> NDArray[Any]:
    model, X = _core.Model.from_bytes(model_bytes, wrap_function(function)), as_matrix(X)
    embedding = np.empty((X.shape[0], model.n_components), result_dtype(X))
    model.transform(X, embedding, _task_runtime(n_jobs))
    return embedding


def _total(parts: list[Any]) -> NDArray[np.float64]:
    """The tree is fixed, so a part that is computed again changes no digit."""
    while len(parts) > 1:
        parts = [dask.delayed(sum)(parts[first : first + 4]) for first in range(0, len(parts), 4)]
    return parts[0].compute()


def _pick_rows(
    X: Any, columns: Columns, coding: Coding, wanted: list[NDArray[np.intp]], sampled: Any
) -> Any:
    """A chunk's landmarks, by position within each domain, and its rows and weights for gamma."""
    codes, X = coding.domain_codes(columns.sample_domain, X.shape[0]), as_matrix(X)
    rows = np.sort(np.concatenate([np.flatnonzero(codes == d)[at] for d, at in enumerate(wanted)]))
    parts = [
        part if isinstance(part, np.ndarray) else part.toarray() for part in (X[rows], X[sampled])
    ]
    weights = as_weights(columns.sample_weight, len(codes))
    return *parts, np.ones(len(sampled)) if weights is None else weights[sampled]


def _within(positions: NDArray[np.intp], first: int, count: int) -> NDArray[np.intp]:
    return positions[(first <= positions) & (positions < first + count)] - first


def _gather(
    options: _core.Options,
    width: int,
    chunks: list[Any],
    columns: list[Columns],
    coding: Coding,
    counts: Any,
) -> Any:
    """The landmarks that a fit in one process would take, and its rows and weights for gamma."""
    sizes = counts.sum(axis=0).tolist()
    chosen = np.array(
        _core.choose_landmarks(sizes, options.n_landmarks or len(sizes), options.seed)
    )
    by_domain = [chosen[chosen[:, 0] == d, 1] for d in range(len(sizes))]
    sample = np.array(
        _core.gamma_sample(sum(sizes), width) if options.kernel.gamma is None else [0]
    )
    tasks = []
    for chunk, told, count, first in zip(
        chunks, columns, counts, counts.cumsum(axis=0) - counts, strict=True
    ):
        wanted = list(map(_within, by_domain, first, count))
        sampled = _within(sample, first.sum(), count.sum())
        if len(sampled) or any(map(len, wanted)):
            tasks.append(dask.delayed(_pick_rows)(chunk, told, coding, wanted, sampled))
    return map(np.concatenate, zip(*dask.compute(*tasks), strict=True))


def _refuse_what_cannot_run(model: Adapter, options: _core.Options, graph: Any) -> None:
    if getattr(model, "class_shares", None) is not None:
        raise ValueError("class_shares cannot run on a Dask array; leave it unset, or X.compute()")
    if model._needs_roles():
        name = type(model).__name__
        raise ValueError(f"{name} cannot fit a Dask array; use TCA or SSTCA, or X.compute()")
    if model.landmarks is None and (options.n_landmarks is None or options.n_landmarks < 1):
        raise ValueError(
            "an exact fit cannot run on a Dask array; set n_landmarks (1024, say), or X.compute()"
        )
    if graph is not None or getattr(model, "graph_weight", 0) != 0:
        raise ValueError("a graph cannot span Dask's chunks; set graph_weight=0, or X.compute()")


def _own_landmarks(model: Adapter, width: int) -> Any:
    landmarks = as_matrix(model.landmarks, "landmarks")
    if landmarks.shape[1] != width:
        raise ValueError(f"landmarks has {landmarks.shape[1]} features, but X has {width}")
    if model.n_landmarks not in (None, landmarks.shape[0]):
        raise ValueError(f"n_landmarks={model.n_landmarks} and landmarks differ; give only one")
    return landmarks


def fit_in_chunks(
    model: Adapter, X: Any, y: Any, sample_domain: Any, graph: Any = None, **given: Any
) -> _core.Model:
    """``given`` holds any of labeled, sample_weight and covariates."""
    params = model.get_params(deep=False)
    options = make_options(model._method, params)
    _refuse_what_cannot_run(model, options, graph)
    X, n_jobs = _row_chunks(X), model.n_jobs
    own = None if model.landmarks is None else _own_landmarks(model, X.shape[1])
    label_kernel = params["label_kernel"] if model._reads_labels() else None
    given |= {"y": require_y(y)} if label_kernel else {"labeled": None}
    given["sample_domain"] = sample_domain

    sizes, chunks = X.chunks[0], list(X.to_delayed().ravel())
    blocks = (blocks_of(given.get(name), sizes, name) for name in Columns._fields)
    columns = [Columns(*row) for row in zip(*blocks, strict=True)]
    weighted = given.get("sample_weight") is not None
    if weighted:
        sizes, chunks, columns = without_unweighted(sizes, chunks, columns)
    coding, counts = read_coding(sizes, columns, label_kernel)
    drawn, sample, weights = _gather(options, X.shape[1], chunks, columns, coding, counts)

    gamma = _core.resolve_gamma(
        sample, options.kernel, runtime(n_jobs), weights if weighted else None
    ).gamma
    landmarks = drawn if own is None else own
    params |= {"gamma": gamma, "random_state": options.seed, "landmarks": None}
    params["n_landmarks"] = model.n_landmarks or landmarks.shape[0]
    covariates = columns[0].covariates
    width = 0 if covariates is None else dask.delayed(as_covariates)(covariates).shape[1].compute()
    job = _Job(model._method, params, landmarks, coding, width, n_jobs)

    core, shared = job.core(), dask.delayed(job, traverse=False)
    rows = list(zip(chunks, columns, strict=True))
    draft = core.solve(
        _total([dask.delayed(_sum_chunk)(shared, *row) for row in rows]), [], runtime(n_jobs)
    )
    sent = dask.delayed(draft.to_bytes())
    skews = [dask.delayed(_skew_chunk)(shared, sent, X, told.sample_weight) for X, told in rows]
    return core.orient(draft, _total(skews))


def transform_lazily(model: _core.Model, function: Any, X: Any, n_jobs: int | None) -> Any:
    X = _row_chunks(X)
    if X.shape[1] != model.n_features:
        raise ValueError(f"X has {X.shape[1]} features, but the model expects {model.n_features}")
    return X.map_blocks(
        _embed_chunk,
        dask.delayed(model.to_bytes()),
        function,
        n_jobs,
        chunks=(X.chunks[0], (model.n_components,)),
        meta=np.empty((0, 0), result_dtype(X)),
    )
