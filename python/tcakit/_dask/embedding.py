"""The Nyström route on Dask: workers sum their chunks, and the client solves."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tcakit import _core
from tcakit._adapter import Adapter
from tcakit._columns import Codes, Floats
from tcakit._dask.blocks import starts
from tcakit._dask.coding import Coded, Coding, encode, read_coding
from tcakit._dask.job import Job
from tcakit._dask.pseudo_labels import Rounds, reference_draw
from tcakit._dask.samples import Draw, gather
from tcakit._dask.table import Source, Table
from tcakit._dask.tasks import on_chunk, shared, total
from tcakit._frames import check_same_columns
from tcakit._input import as_matrix
from tcakit._labels import require_y
from tcakit._names import feature_names
from tcakit._runtime import runtime, shown_runtime
from tcakit._settings import make_options


def _refuse_what_cannot_run(model: Adapter, options: _core.Options, graph: Any) -> None:
    if model.kernel == "precomputed":
        raise ValueError("a precomputed kernel cannot run on Dask; give the rows, or X.compute()")
    if model.landmarks is None and (options.n_landmarks is None or options.n_landmarks < 1):
        raise ValueError(
            "an exact fit cannot run on Dask; set n_landmarks (1024, say), or X.compute()"
        )
    if graph is not None or getattr(model, "graph_weight", 0) != 0:
        raise ValueError("a graph cannot span Dask's chunks; set graph_weight=0, or X.compute()")
    estimator = getattr(model, "estimator", None)
    if estimator is not None and not hasattr(estimator, "predict"):
        raise ValueError(f"estimator={estimator!r} must be a scikit-learn classifier")
    _refuse_shares_of_values(model, getattr(model, "label_kernel", None) == "linear")


def _refuse_shares_of_values(model: Adapter, has_real_targets: bool) -> None:
    if has_real_targets and getattr(model, "class_shares", None) is not None:
        raise ValueError(
            "on Dask, class_shares needs classes and not real targets; cut y into ranges, leave "
            "class_shares unset, or X.compute()"
        )


def _own_landmarks(model: Adapter, source: Source) -> Any:
    check_same_columns(source.header, model.landmarks, ("X", "landmarks"))
    landmarks = as_matrix(model.landmarks, "landmarks")
    if landmarks.shape[1] != source.width:
        raise ValueError(f"landmarks has {landmarks.shape[1]} features, but X has {source.width}")
    if model.n_landmarks not in (None, landmarks.shape[0]):
        raise ValueError(f"n_landmarks={model.n_landmarks} and landmarks differ; give only one")
    return landmarks


def _domain_group(coded: Coded) -> Codes:
    return coded.domains


def _one_group(coded: Coded) -> Codes:
    return np.zeros_like(coded.domains)


def _draws(
    model: Adapter, options: _core.Options, coding: Coding, width: int, count: int
) -> dict[str, Draw]:
    """The samples that the fit needs, where ``count`` is its number of landmarks."""
    seed, draws = options.seed, {}
    if model.landmarks is None:
        draws["landmarks"] = Draw(
            len(coding.domains),
            _domain_group,
            lambda sizes: _core.choose_landmarks(sizes, count, seed),
        )
    if options.kernel.gamma is None:
        draws["gamma"] = Draw(
            1, _one_group, lambda sizes: [(0, row) for row in _core.gamma_sample(sizes[0], width)]
        )
    if model._method == "jda":
        draws["references"] = reference_draw(coding.label_width, width, count, seed)
    return draws


def _sum_chunk(job: Job, X: Any, coded: Coded) -> Floats:
    return job.core().sums(X, coded, job.runtime())


def _skew_chunk(job: Job, draft: bytes, X: Any, coded: Coded) -> NDArray[Any]:
    return np.array(job.core().skew(job.model(draft), X, job.runtime(), coded.weights))


def _sweep(table: Table, coded: list[Any], function: Any, *arguments: Any) -> Floats:
    sent = list(map(shared, arguments))
    chunks = zip(starts(table.sizes), table.X, coded, strict=True)
    return total([on_chunk(first, function, *sent, *chunk) for first, *chunk in chunks])


def fit_embedding(model: Adapter, source: Source, graph: Any = None) -> _core.Model:
    params = model.get_params(deep=False)
    options = make_options(model._method, params)
    _refuse_what_cannot_run(model, options, graph)
    names = feature_names(source.header)
    landmarks = None if model.landmarks is None else _own_landmarks(model, source)
    count = options.n_landmarks if landmarks is None else landmarks.shape[0]
    label_kernel = params.get("label_kernel", "delta") if model._reads_labels() else None
    if label_kernel and not source.has_y:
        require_y(None)

    table = source.read(with_labels=label_kernel is not None)
    coding = read_coding(table, label_kernel, signed=model._needs_roles())
    _refuse_shares_of_values(model, coding.targets is not None)
    coded = encode(table, coding)
    samples = gather(table, coded, _draws(model, options, coding, source.width, count or 0))
    params |= {"random_state": options.seed, "n_landmarks": count, "landmarks": None}
    if sample := samples.get("gamma"):
        kernel = _core.resolve_gamma(
            sample.X, options.kernel, runtime(model.n_jobs), sample.weights
        )
        params["gamma"] = kernel.gamma
    job = Job(
        model._method, params, samples["landmarks"].X if landmarks is None else landmarks, coding
    )

    core = job.core()
    rounds = Rounds(job, table, coded, samples["references"]) if "references" in samples else None
    sums = _sweep(table, coded, _sum_chunk, job)
    with shown_runtime(model.n_jobs, model.verbose) as shown:
        draft = core.solve(sums, names, shown, rounds)
    return core.orient(draft, _sweep(table, coded, _skew_chunk, job, draft.to_bytes()))
