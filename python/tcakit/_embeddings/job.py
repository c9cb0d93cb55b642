"""What the core is given to fit an embedding: the rows, and the estimator's options."""

from dataclasses import replace
from typing import Any, NamedTuple

from tcakit import _core
from tcakit._bridge.inputs import Inputs
from tcakit._bridge.options import make_options, ordered_shares
from tcakit._embeddings.labeller import Labeller
from tcakit._estimator.reading import FitRows, core_inputs, read_fit_rows
from tcakit._input.arguments import Arguments
from tcakit._input.coding import Coding
from tcakit._input.dataset import Dataset
from tcakit._input.frames import check_same_columns
from tcakit._input.matrices import as_matrix


class Job(NamedTuple):
    rows: FitRows
    header: Any
    inputs: Inputs


def options_of(
    estimator: Any, coding: Coding, function: _core.KernelFunction | None = None
) -> _core.Options:
    params = estimator.get_params(deep=False)
    options = make_options(estimator._method, params, function)
    if hasattr(params.get("class_shares"), "items"):
        options.class_shares = ordered_shares(params["class_shares"], coding.classes)
    return options


def _refuse_on_dask(estimator: Any, graph: Any) -> None:
    """Before any chunk is read."""
    options = make_options(estimator._method, estimator.get_params(deep=False))
    if estimator.kernel == "precomputed":
        raise ValueError("a precomputed kernel cannot run on Dask; give the rows, or X.compute()")
    if callable(estimator.kernel) and estimator.landmarks is None and not options.n_landmarks:
        raise ValueError("on Dask, a kernel function has no exact fit; set n_landmarks (1024, say)")
    if graph is not None or getattr(estimator, "graph_weight", 0) != 0:
        raise ValueError("a graph cannot span Dask's chunks; set graph_weight=0, or X.compute()")
    if options.estimate_shares and getattr(estimator, "label_kernel", None) == "linear":
        raise ValueError("on Dask, class_shares needs classes; cut y into ranges, or X.compute()")


def _as_graph(graph: Any, rows: int) -> Any:
    graph = as_matrix(graph, "graph")
    if rows == graph.shape[0] < graph.shape[1]:
        raise ValueError(
            f"graph has shape {graph.shape}, but X has {rows} rows. Cross-validation cuts a "
            "graph's rows and not its columns: leave graph= out, so that each fit builds its own, "
            "or loop over the folds and give graph[train][:, train]"
        )
    return graph


def read_job(estimator: Any, arguments: Arguments) -> Job:
    stacked, classifier = dict(arguments.stacked), getattr(estimator, "estimator", None)
    graph, extras = stacked.pop("graph", None), {}
    if classifier is not None and not hasattr(classifier, "predict"):
        raise ValueError(f"estimator={classifier!r} must be a scikit-learn classifier")
    if arguments.is_dask:
        _refuse_on_dask(estimator, graph)
    header = arguments.header()
    if estimator.landmarks is not None:
        check_same_columns(header, estimator.landmarks, ("X", "landmarks"))
        extras["landmarks"] = as_matrix(estimator.landmarks, "landmarks")

    rows = read_fit_rows(replace(arguments, stacked=stacked), estimator._label_use())
    coding, code = rows.coding, {"kernel": estimator.kernel}
    if graph is not None and isinstance(rows, Dataset):
        extras["graph"] = _as_graph(graph, rows.X.shape[0])
    if classifier is not None and coding.classes is not None:
        weights = rows.coded.weights if isinstance(rows, Dataset) else None
        code["labeller"] = Labeller(classifier, coding.classes, weights)
    extras["target_domains"] = coding.numbers[
        coding.roles.is_target & (coding.numbers >= 0)
    ].tolist()
    return Job(rows, header, core_inputs(rows, header, estimator.n_jobs, **code) | extras)
