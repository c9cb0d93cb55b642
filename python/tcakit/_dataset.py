"""All that a fit is told of its rows, in the forms that the core reads."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tcakit import _core
from tcakit._columns import Codes, Floats, as_weights, domain_codes
from tcakit._input import as_columns, as_matrix
from tcakit._names import feature_names

Labeler = Callable[[Floats, Codes], list[int]]


@dataclass
class Dataset:
    """The bindings read these fields by name."""

    X: Any
    domains: Codes
    feature_names: list[str]
    weights: Floats | None = None
    labeled: NDArray[np.uint8] | None = None
    class_codes: Codes | None = None
    classes: NDArray[Any] | None = None
    targets: Floats | None = None
    graph: Any = None
    covariates: Any = None
    landmarks: Any = None
    labeler: Labeler | None = None
    class_names: _core.ClassNames = field(default_factory=lambda: names_of(np.array([], str)))
    domain_names: _core.ClassNames = field(default_factory=lambda: names_of(np.array([], str)))


def read_rows(X: Any, sample_domain: Any, sample_weight: Any = None, header: Any = None) -> Dataset:
    """The rows with their domains and weights. ``header`` has the columns' names, if X has not."""
    names, X = feature_names(X if header is None else header), as_matrix(X)
    rows = X.shape[0]
    return Dataset(X, domain_codes(sample_domain, rows), names, as_weights(sample_weight, rows))


def as_graph(graph: Any, rows: int) -> Any:
    graph = as_matrix(graph, "graph")
    if rows == graph.shape[0] < graph.shape[1]:
        raise ValueError(
            f"graph has shape {graph.shape}, but X has {rows} rows. Cross-validation cuts a "
            "graph's rows and not its columns: leave graph= out, so that each fit builds its own, "
            "or loop over the folds and give graph[train][:, train]"
        )
    return graph


def as_covariates(covariates: Any) -> Any:
    return as_matrix(as_columns(covariates, "covariates"), "covariates")


def names_of(classes: NDArray[Any]) -> _core.ClassNames:
    """The classes as a model file holds them. Any that are not numbers are held as their text."""
    kind = {"b": "boolean", "i": "integer", "u": "integer", "f": "real"}.get(classes.dtype.kind)
    names = [str(value) for value in (classes.tolist() if kind else classes)]
    return _core.ClassNames(names, _core.ClassKind.__members__[kind or "text"])


def classes_of(held: _core.ClassNames) -> NDArray[Any]:
    readers: dict[str, Callable[[str], Any]] = {
        "boolean": lambda name: name == "True",
        "integer": int,
        "real": float,
        "text": str,
    }
    return np.array([readers[held.kind.name](name) for name in held.names])
