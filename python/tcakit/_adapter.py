"""What TCA, SSTCA and JDA share as scikit-learn transformers."""

import os
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from tcakit import _core
from tcakit._columns import Codes, domain_codes
from tcakit._frames import as_frame
from tcakit._input import as_matrix, is_dask, result_dtype, stack_domains
from tcakit._labels import Supervision, padded_labels
from tcakit._names import (
    check_features,
    check_input_features,
    feature_names,
    record_features,
    unnamed_columns,
)
from tcakit._options import make_options
from tcakit._report import Report
from tcakit._runtime import import_extra, shown_runtime

AdapterType = TypeVar("AdapterType", bound="Adapter")
Labeler = Callable[[NDArray[np.float64], Codes], list[int]]


class Adapter(TransformerMixin, BaseEstimator):
    __metadata_request__fit: ClassVar = {"sample_domain": True}
    _method: ClassVar[str]

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: str = "rbf",
        gamma: float | None = None,
        degree: float = 3,
        coef0: float = 1,
        mu: float = 0.01,
        scaling: str = "unit",
        n_landmarks: int | None = None,
        max_memory: float | None = None,
        tol: float | None = None,
        max_passes: int = 1000,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.mu = mu
        self.scaling = scaling
        self.n_landmarks = n_landmarks
        self.max_memory = max_memory
        self.tol = tol
        self.max_passes = max_passes
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _supervision(self, domains: Codes, y: Any, labeled: Any) -> Supervision:
        return Supervision(domains)

    def _labeler(self, supervision: Supervision) -> Labeler | None:
        return None

    def fit(self: AdapterType, X: Any, y: Any = None, sample_domain: Any = None) -> AdapterType:
        """Learn the components from the rows of all domains.

        ``X`` is an array, a data frame, a SciPy sparse matrix or, with ``n_landmarks``, a Dask
        array. ``sample_domain`` names each row's domain. ``y`` is ignored.
        """
        self._fit(X, y, sample_domain, embed=False)
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_domain: Any = None) -> Any:
        """Fit, and give the embedding of ``X``'s rows in their order."""
        return self._fit(X, y, sample_domain, embed=True)

    def adapt(self, Xs: Any, Xt: Any, ys: Any = None) -> tuple[Any, Any]:
        """Fit on a source and a target, and give the embedding of each. TCA ignores ``ys``."""
        return self._adapt(Xs, Xt, ys)

    def transform(self, X: Any) -> Any:
        """Embed any rows. For a precomputed kernel, ``X`` is their kernel with the fitted rows."""
        model = self._fitted_model()
        if is_dask(X):
            import_extra("dask.array", "dask")
            from tcakit._dask import transform_lazily

            return transform_lazily(model, X, self.n_jobs)
        check_features(self, X)
        X = as_matrix(X)
        if X.shape[1] != model.n_features:
            validate_data(self, X, reset=False, skip_check_array=True)
        embedding = np.empty((X.shape[0], model.n_components), result_dtype(X))
        with shown_runtime(self.n_jobs, self.verbose and X.shape[0] > 10_000) as runtime:
            model.transform(X, embedding, runtime)
        return embedding

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model for ``tcakit.load`` or C++. A failed save leaves an older file whole."""
        self._fitted_model().save(path_bytes(path))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The components' names, such as tca0 and tca1."""
        check_input_features(self, input_features)
        return np.array([f"{self._method}{i}" for i in range(self.n_components_)], dtype=object)

    @property
    def eigenvalues_(self) -> NDArray[np.float64]:
        """θ for each component, descending."""
        return self._fitted_model().eigenvalues

    @property
    def eigenvectors_(self) -> NDArray[np.float64]:
        """W: a row for each fitted row, or each feature (primal), or each landmark (Nyström)."""
        return self._fitted_model().eigenvectors

    @property
    def n_components_(self) -> int:
        return self._fitted_model().n_components

    @property
    def gamma_(self) -> float | None:
        """The gamma in use; None for a kernel that has none."""
        return self._fitted_model().kernel.gamma

    @property
    def report_(self) -> Report:
        return Report(**self._fitted_model().report)

    def _fit(
        self,
        X: Any,
        y: Any,
        sample_domain: Any,
        *,
        embed: bool,
        labeled: Any = None,
        graph: Any = None,
        header: Any = None,
    ) -> Any:
        params = self.get_params(deep=False)
        options = make_options(self._method, params)
        if is_dask(X):
            import_extra("dask.array", "dask")
            from tcakit._dask import fit_in_chunks

            self._adopt(fit_in_chunks(options, params, X, y, sample_domain, labeled, graph))
            return self.transform(X) if embed else None

        header = X if header is None else header  # what has the columns' names
        names, X = feature_names(header), as_matrix(X)
        told = self._supervision(domain_codes(sample_domain, X.shape[0]), y, labeled)
        graph = None if graph is None else _as_graph(graph, X.shape[0])
        inputs = X, told.domains, told.class_codes, told.targets, told.labeled, graph
        with shown_runtime(self.n_jobs, self.verbose) as runtime:
            model, embedding = _core.fit(
                *inputs, self._labeler(told), names, options, runtime, embed
            )
        if embed and X.dtype == np.float32:
            if max(embedding.max(), -embedding.min()) > np.finfo(np.float32).max:
                raise ValueError("the embedding overflows float32: scale X down, or use float64")
            embedding = embedding.astype(np.float32)
        self._adopt(model, header)
        return embedding

    def _adapt(self, Xs: Any, Xt: Any, ys: Any, graph: Any = None) -> tuple[Any, Any]:
        if self.kernel == "precomputed":
            raise ValueError("adapt takes rows; for kernel='precomputed', call fit_transform")
        X, domains = stack_domains(Xs, Xt)
        y = padded_labels(ys, domains)
        embedding = self._fit(X, y, domains, embed=True, graph=graph, header=Xs)
        # set_output acts on transform alone, and shows only in what that returns.
        frame = as_frame(Xs)
        first_row = X[:1] if frame is None else frame.head(1).to_native()
        if as_frame(self.transform(first_row)) is not None:
            return self.transform(Xs), self.transform(Xt)
        sources = np.count_nonzero(domains >= 0)
        return embedding[:sources], embedding[sources:]

    def _adopt(self, model: _core.Model, header: Any = None) -> None:
        """The one step that changes the estimator, so a failed fit leaves it as it was."""
        self._model = model
        self._unnamed_columns = unnamed_columns(header)

        record_features(self, model.n_features, model.feature_names)

    def _fitted_model(self) -> _core.Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._model

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_model" in state:
            state["_model"] = self._model.to_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_model" in state:
            self._model = _core.Model.from_bytes(state["_model"])


def _as_graph(graph: Any, rows: int) -> Any:
    graph = as_matrix(graph, "graph")
    if rows == graph.shape[0] < graph.shape[1]:
        raise ValueError(
            f"graph has shape {graph.shape}, but X has {rows} rows. Cross-validation cuts a "
            "graph's rows and not its columns: leave graph= out, so that each fit builds its own, "
            "or loop over the folds and give graph[train][:, train]"
        )
    return graph


def path_bytes(path: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"path={path!r} holds a null byte")
    return encoded
