"""What the core is given to fit an embedding: the rows, the options, and a path's settings."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from tcakit import _core
from tcakit._base.types import Codes, Floats, Inputs
from tcakit._bridge.options import make_options, ordered_shares
from tcakit._estimator.rows import FitRows, core_inputs, read_fit_rows
from tcakit._estimator.weights import fit_weighted
from tcakit._input.arguments import Arguments
from tcakit._input.coding import Coding
from tcakit._input.dataset import Dataset
from tcakit._input.frames import check_same_columns
from tcakit._input.matrices import as_matrix


class Labeller:
    """A fit in memory calls it. On Dask the client trains it, and the workers classify with it."""

    def __init__(self, estimator: Any, classes: NDArray[Any], weights: Floats | None) -> None:
        self._estimator, self._classes = estimator, classes
        # The core leaves out the rows of weight 0.
        self._weights = None if weights is None else weights[weights > 0]

    def train(self, embedding: Floats, codes: Codes, weights: Floats | None) -> None:
        weights = None if weights is None or (weights == 1).all() else weights
        self._fitted = fit_weighted(
            clone(self._estimator), embedding, self._classes[codes], weights
        )

    def classify(self, embedding: Floats) -> list[int]:
        predicted = self._fitted.predict(embedding)
        if not np.isin(predicted, self._classes).all():
            raise ValueError(f"estimator={self._estimator!r} must predict y's classes")
        return np.searchsorted(self._classes, predicted).tolist()

    def __call__(self, embedding: Floats, codes: Codes) -> list[int]:
        known = codes >= 0
        if not known.all():
            weights = None if self._weights is None else self._weights[known]
            self.train(embedding[known], codes[known], weights)
            codes[~known] = self.classify(embedding[~known])
        return codes.tolist()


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


def read_fit(estimator: Any, arguments: Arguments) -> tuple[FitRows, Inputs]:
    stacked, classifier = dict(arguments.stacked), getattr(estimator, "estimator", None)
    graph, extras = stacked.pop("graph", None), {}
    if classifier is not None and not hasattr(classifier, "predict"):
        raise ValueError(f"estimator={classifier!r} must be a scikit-learn classifier")
    if arguments.is_dask:
        _refuse_on_dask(estimator, graph)
    arguments.check_columns()
    if estimator.landmarks is not None:
        check_same_columns(arguments.parts[0].X, estimator.landmarks, ("X", "landmarks"))
        extras["landmarks"] = as_matrix(estimator.landmarks, "landmarks")

    use = estimator._label_use()
    use = use and replace(use, takes_values=not arguments.is_dask)
    rows = read_fit_rows(replace(arguments, stacked=stacked), use)
    coding, code = rows.coding, {"kernel": estimator.kernel}
    if graph is not None and isinstance(rows, Dataset):
        extras["graph"] = _as_graph(graph, rows.X.shape[0])
    if classifier is not None and coding.classes is not None:
        weights = rows.coded.weights if isinstance(rows, Dataset) else None
        code["labeller"] = Labeller(classifier, coding.classes, weights)
    extras["target_domains"] = coding.numbers[
        coding.roles.is_target & (coding.numbers >= 0)
    ].tolist()
    return rows, core_inputs(rows, arguments, estimator.n_jobs, **code) | extras


# What the core does not see in the options: these decide the dataset, or how a call runs.
OUTSIDE_OPTIONS = ("landmarks", "estimator", "label_kernel", "n_jobs", "verbose")


def configured(estimator: Any, settings: Iterable[Mapping[str, Any]]) -> list[Any]:
    """A clone for each setting. They share what no setting changes, as the estimator holds it."""
    if isinstance(settings, Mapping | str) or not isinstance(settings, Iterable):
        raise ValueError("settings must be a list of dicts of parameters, or a ParameterGrid")
    models = []
    for setting in settings:
        if not isinstance(setting, Mapping):
            raise ValueError(f"each setting must be a dict of parameters, but one is {setting!r}")
        # Setting a part's parameter changes that part, so it must be the clone's own.
        changed = {name.partition("__")[0] for name in setting}
        shared = {
            name: value
            for name, value in estimator.get_params(deep=False).items()
            if name in (*OUTSIDE_OPTIONS, "kernel") and name not in changed
        }
        models.append(clone(estimator).set_params(**shared).set_params(**setting))
    if not models:
        raise ValueError("the path is empty: give at least one setting")
    return models


def groups_of(models: list[Any]) -> list[list[Any]]:
    """The models that one call of the core can fit."""
    groups: dict[tuple[Any, ...], list[Any]] = {}
    for model in models:
        values = [getattr(model, name, None) for name in OUTSIDE_OPTIONS]
        key = [value if isinstance(value, str | Number) else id(value) for value in values]
        groups.setdefault((*key, model._label_use()), []).append(model)
    return list(groups.values())
