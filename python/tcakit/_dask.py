"""The Nyström route on Dask arrays: workers sum their chunks, and Dask adds the parts as a tree."""

from dataclasses import dataclass
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from tcakit import _core
from tcakit._dask_labels import Coding, blocks_of, read_coding
from tcakit._input import as_matrix, result_dtype
from tcakit._labels import require_y
from tcakit._options import make_options
from tcakit._runtime import runtime


@dataclass(frozen=True)
class _Job:
    """All that a worker needs to take part in the fit."""

    method: str
    params: dict[str, Any]
    landmarks: NDArray[Any]
    coding: Coding
    n_jobs: int | None

    def core(self) -> _core.ChunkedFit:
        sizes = len(self.coding.domains), self.coding.label_width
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


def _sum_chunk(job: _Job, X: Any, *columns: Any) -> NDArray[np.float64]:
    coded = job.coding.encode(X.shape[0], *columns)
    return job.core().sums(as_matrix(X), *coded, _task_runtime(job.n_jobs))


def _skew_chunk(job: _Job, draft: bytes, X: Any) -> NDArray[np.float64]:
    model = _core.Model.from_bytes(draft)
    return np.array(job.core().skew(model, as_matrix(X), _task_runtime(job.n_jobs)))


def _embed_chunk(X: Any, model_bytes: bytes, n_jobs: int | None) -> NDArray[Any]:
    model, X = _core.Model.from_bytes(model_bytes), as_matrix(X)
    embedding = np.empty((X.shape[0], model.n_components), result_dtype(X))
    model.transform(X, embedding, _task_runtime(n_jobs))
    return embedding


def _total(parts: list[Any]) -> NDArray[np.float64]:
    """The tree is fixed, so a part that is computed again changes no digit."""
    while len(parts) > 1:
        parts = [dask.delayed(sum)(parts[first : first + 4]) for first in range(0, len(parts), 4)]
    return parts[0].compute()


def _pick_rows(
    X: Any, domains: Any, coding: Coding, wanted: list[NDArray[np.intp]], sampled: Any
) -> Any:
    """A chunk's landmarks, given by position within each domain, and its rows for gamma."""
    codes, X = coding.domain_codes(domains, X.shape[0]), as_matrix(X)
    rows = np.sort(np.concatenate([np.flatnonzero(codes == d)[at] for d, at in enumerate(wanted)]))
    return [
        part if isinstance(part, np.ndarray) else part.toarray() for part in (X[rows], X[sampled])
    ]


def _within(positions: NDArray[np.intp], first: int, count: int) -> NDArray[np.intp]:
    return positions[(first <= positions) & (positions < first + count)] - first


def _gather(options: _core.Options, X: Any, domains: Any, coding: Coding, counts: Any) -> Any:
    """The rows that a fit in one process would take as landmarks, and for gamma."""
    sizes, landmarks = counts.sum(axis=0).tolist(), options.n_landmarks or 0
    chosen = np.array(_core.choose_landmarks(sizes, landmarks, options.seed))
    by_domain = [chosen[chosen[:, 0] == d, 1] for d in range(len(sizes))]
    sample = np.array(_core.gamma_sample(*X.shape) if options.kernel.gamma is None else [0])
    tasks = []
    for chunk, domain, count, first in zip(
        X.to_delayed().ravel(), domains, counts, counts.cumsum(axis=0) - counts, strict=True
    ):
        wanted = list(map(_within, by_domain, first, count))
        sampled = _within(sample, first.sum(), count.sum())
        if len(sampled) or any(map(len, wanted)):
            tasks.append(dask.delayed(_pick_rows)(chunk, domain, coding, wanted, sampled))
    return map(np.concatenate, zip(*dask.compute(*tasks), strict=True))


def _refuse_what_cannot_run(options: _core.Options, graph: Any) -> None:
    if options.method.name == "jda":
        raise ValueError("JDA cannot fit a Dask array; use TCA or SSTCA, or X.compute()")
    if options.n_landmarks is None or options.n_landmarks < 1:
        raise ValueError(
            "an exact fit cannot run on a Dask array; set n_landmarks (1024, say), or X.compute()"
        )
    if graph is not None or (options.method.name == "sstca" and options.graph_weight != 0):
        raise ValueError("a graph cannot span Dask's chunks; set graph_weight=0, or X.compute()")


def fit_in_chunks(
    options: _core.Options,
    params: dict[str, Any],
    X: Any,
    y: Any,
    sample_domain: Any,
    labeled: Any,
    graph: Any,
) -> _core.Model:
    _refuse_what_cannot_run(options, graph)
    X, n_jobs = _row_chunks(X), params["n_jobs"]
    uses_labels = options.method.name == "sstca" and options.label_weight != 0
    columns = [
        blocks_of(sample_domain, X.chunks[0], "sample_domain"),
        blocks_of(require_y(y) if uses_labels else None, X.chunks[0], "y"),
        blocks_of(labeled if uses_labels else None, X.chunks[0], "labeled"),
    ]
    coding, counts = read_coding(
        X.chunks[0], columns, params["label_kernel"] if uses_labels else None
    )
    chunks = X.to_delayed().ravel()
    landmarks, sample = _gather(options, X, columns[0], coding, counts)

    gamma = _core.resolve_gamma(sample, options.kernel, runtime(n_jobs)).gamma
    job = _Job(
        options.method.name,
        {**params, "gamma": gamma, "random_state": options.seed},
        landmarks,
        coding,
        n_jobs,
    )
    core = job.core()
    shared = dask.delayed(job, traverse=False)
    parts = [dask.delayed(_sum_chunk)(shared, *row) for row in zip(chunks, *columns, strict=True)]
    draft = core.solve(_total(parts), [], runtime(n_jobs))
    sent = dask.delayed(draft.to_bytes())
    return core.orient(draft, _total([dask.delayed(_skew_chunk)(shared, sent, X) for X in chunks]))


def transform_lazily(model: _core.Model, X: Any, n_jobs: int | None) -> Any:
    X = _row_chunks(X)
    if X.shape[1] != model.n_features:
        raise ValueError(f"X has {X.shape[1]} features, but the model expects {model.n_features}")
    return X.map_blocks(
        _embed_chunk,
        dask.delayed(model.to_bytes()),
        n_jobs,
        chunks=(X.chunks[0], (model.n_components,)),
        meta=np.empty((0, 0), result_dtype(X)),
    )
