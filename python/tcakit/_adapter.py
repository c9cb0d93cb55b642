"""What the methods share as scikit-learn transformers."""

import inspect
import os
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from tcakit import _core
from tcakit._dataset import Dataset, as_covariates, as_graph, classes_of, names_of, read_rows
from tcakit._docs import shared_docs
from tcakit._frames import check_same_columns, gives_frames
from tcakit._input import any_dask, as_matrix, is_dask, result_dtype
from tcakit._kernels import wrap_function
from tcakit._labels import read_labels
from tcakit._names import check_features, check_input_features, record_features, unnamed_columns
from tcakit._pairs import stack
from tcakit._path import configured, groups_of
from tcakit._report import Report
from tcakit._runtime import shown_runtime
from tcakit._settings import make_options, ordered_shares

AdapterType = TypeVar("AdapterType", bound="Adapter")

# Fewer rows are done before a progress bar could be read.
ROWS_WORTH_A_BAR = 10_000


class Adapter(TransformerMixin, BaseEstimator):
    # Weights are not asked for by default: a pipeline may have routed them to its predictor alone.
    __metadata_request__fit: ClassVar = {
        "sample_domain": True,
        "sample_weight": False,
        "labeled": True,
    }
    _method: ClassVar[str]

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: Any = "rbf",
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
        landmarks: Any = None,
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
        self.landmarks = landmarks

    @shared_docs
    def fit(
        self: AdapterType,
        X: Any,
        y: Any = None,
        sample_domain: Any = None,
        sample_weight: Any = None,
        labeled: Any = None,
    ) -> AdapterType:
        """Learn the components from the rows of all domains.

        Parameters
        ----------
        $X
            With ``n_landmarks`` it may be a Dask array or data frame, as may the other arguments.
        y : array of shape (n_rows,), optional
            Each row's class or value. It is read only if ``class_shares`` is set.
        $sample_domain
        $sample_weight
        $labeled

        Returns
        -------
        self
        """
        self._fit(X, y, sample_domain, embed=False, sample_weight=sample_weight, labeled=labeled)
        return self

    @shared_docs
    def fit_transform(
        self, X: Any, y: Any = None, sample_domain: Any = None, *args: Any, **fit_params: Any
    ) -> Any:
        """Fit, and give the embedding of ``X``'s rows in order.

        Parameters
        ----------
        $X
        $y
        $sample_domain
        *args : tuple
            The further arguments of :meth:`fit`, in its order.
        **fit_params : dict
            The further arguments of :meth:`fit`, by name.

        Returns
        -------
        array of shape (n_rows, n_components_)
            The same as ``transform(X)``, at less cost.
        """
        return self._fit(**self._arguments(X, y, sample_domain, *args, **fit_params), embed=True)

    @shared_docs
    def fit_path(
        self: AdapterType,
        settings: Iterable[Mapping[str, Any]],
        X: Any,
        *args: Any,
        **fit_params: Any,
    ) -> list[AdapterType]:
        """Give a fitted clone for each of several settings. This estimator is not changed.

        In memory, settings with the same kernel share most of the work.

        Parameters
        ----------
        settings : list of dicts, or ParameterGrid
            Each dict holds the parameters in which one clone differs from this estimator.
        $X
        *args : tuple
            The further arguments of :meth:`fit`, in its order.
        **fit_params : dict
            The further arguments of :meth:`fit`, by name.

        Returns
        -------
        list of estimators
            One for each setting, in their order.
        """
        given = self._arguments(X, *args, **fit_params)
        models = configured(self, settings)
        if is_dask(X):
            return [model.fit(**given) for model in models]
        kernels = {id(model.kernel): wrap_function(model.kernel) for model in models}
        calls = []
        for group in groups_of(models):
            data = group[0]._dataset(**given)
            calls.append((group, data, [m._options(data, kernels[id(m.kernel)]) for m in group]))
        for group, data, options in calls:
            with shown_runtime(group[0].n_jobs, group[0].verbose) as runtime:
                fitted = _core.fit_path(data, options, runtime)
            for model, result in zip(group, fitted, strict=True):
                model._adopt(result, X)
        return models

    @shared_docs
    def adapt(
        self, Xs: Any, Xt: Any, ys: Any = None, yt: Any = None, sample_weight: Any = None
    ) -> tuple[Any, Any]:
        """Fit on a source and a target, and give the embedding of each.

        Parameters
        ----------
        $Xs_Xt
        $ys
            It may be left out if the method reads no labels.
        $yt
        $stacked_weight

        Returns
        -------
        $Zs_Zt
        """
        return self._adapt(Xs, Xt, ys, yt, sample_weight=sample_weight)

    def transform(self, X: Any) -> Any:
        """Embed any rows.

        Parameters
        ----------
        X : matrix of shape (n_rows, n_features)
            The rows, with the fit's columns. For a precomputed kernel, it is their kernel with the
            fitted rows. It may be a Dask array or data frame.

        Returns
        -------
        array of shape (n_rows, n_components_)
            It is float32 if ``X`` is. For Dask input it is a lazy Dask array, unless ``set_output``
            asks for a pandas or polars frame, which is computed at once.
        """
        model = self._fitted_model()
        if is_dask(X):
            from tcakit import _dask

            empty = np.empty((0, model.n_components), _dask.float_dtype(X))
            embedding = _dask.map_rows(_embed_block, self, X, None, empty)
            return embedding.compute() if gives_frames(self) else embedding
        check_features(self, X)
        X = as_matrix(X)
        if X.shape[1] != model.n_features:
            validate_data(self, X, reset=False, skip_check_array=True)
        return self._embed(X)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model for ``tcakit.load`` or C++.

        Parameters
        ----------
        path : str or path
            The file to write. A failed save leaves an older file there whole.
        """
        self._fitted_model().save(path_bytes(path))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Name the components.

        Parameters
        ----------
        input_features : array of str, optional
            The names of the fit's columns. They are only checked.

        Returns
        -------
        array of shape (n_components_,)
            The method's name and a number, such as tca0 and tca1.
        """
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
        """The number of components found."""
        return self._fitted_model().n_components

    @property
    def gamma_(self) -> float | None:
        """The gamma in use; None for a kernel that has none."""
        return self._fitted_model().kernel.gamma

    @property
    def report_(self) -> Report:
        """How the fit was computed, whether it converged, and its time by phase."""
        return Report(**self._fitted_model().report)

    @property
    def class_shares_(self) -> NDArray[np.float64]:
        """The target's share of each class, or a row of them for each of several targets."""
        shares = self._fitted_model().class_shares
        if not shares.size:
            raise AttributeError("class_shares_ exists only after a fit with class_shares set")
        return shares[0] if len(shares) == 1 else shares

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes that ``class_shares_`` refers to, in its order."""
        classes = classes_of(self._fitted_model().class_names)
        if not classes.size:
            raise AttributeError(
                "classes_ exists only after a fit on classes with class_shares set"
            )
        return classes

    def _needs_roles(self) -> bool:
        """Whether the method tells sources from targets."""
        return getattr(self, "class_shares", None) is not None

    def _reads_labels(self) -> bool:
        return self._needs_roles() or getattr(self, "label_weight", 0) != 0

    @classmethod
    def _library_class(cls) -> type["Adapter"]:
        """The method's own class, of which the user may have made a subclass."""
        return next(base for base in cls.__mro__ if base.__module__ == "tcakit")

    def _arguments(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """Arguments for this method's ``fit``, each under its name."""
        bound = inspect.signature(self._library_class().fit).bind(self, *args, **kwargs)
        bound.apply_defaults()
        return {name: value for name, value in bound.arguments.items() if name != "self"}

    def _dataset(
        self,
        X: Any,
        y: Any,
        sample_domain: Any,
        *,
        sample_weight: Any = None,
        labeled: Any = None,
        graph: Any = None,
        covariates: Any = None,
        header: Any = None,
    ) -> Dataset:
        data = read_rows(X, sample_domain, sample_weight, header)
        if self._reads_labels():
            kind = getattr(self, "label_kernel", "delta")
            read_labels(data, y, labeled, kind, signed=self._needs_roles())
        if getattr(self, "class_shares", None) is not None and data.classes is not None:
            data.class_names = names_of(data.classes)
        if graph is not None:
            data.graph = as_graph(graph, data.X.shape[0])
        if covariates is not None:
            data.covariates = as_covariates(covariates)
        if self.landmarks is not None:
            check_same_columns(X if header is None else header, self.landmarks, ("X", "landmarks"))
            data.landmarks = as_matrix(self.landmarks, "landmarks")
        return data

    def _options(
        self, data: Dataset, function: _core.KernelFunction | None = None
    ) -> _core.Options:
        return fit_options(self._method, self.get_params(deep=False), data.classes, function)

    def _embed(self, X: Any) -> NDArray[Any]:
        embedding = np.empty((X.shape[0], self._model.n_components), result_dtype(X))
        with shown_runtime(self.n_jobs, self.verbose and X.shape[0] > ROWS_WORTH_A_BAR) as runtime:
            self._model.transform(X, embedding, runtime)
        return embedding

    def _fit(self, X: Any, y: Any, sample_domain: Any, *, embed: bool, **given: Any) -> Any:
        if is_dask(X):
            from tcakit import _dask

            graph = given.pop("graph", None)
            source = _dask.Source.of_fit(X, y=y, sample_domain=sample_domain, **given)
            self._adopt(_dask.fit_embedding(self, source, graph), source.header)
            return self.transform(X) if embed else None

        data = self._dataset(X, y, sample_domain, **given)
        with shown_runtime(self.n_jobs, self.verbose) as runtime:
            model, embedding = _core.fit(data, self._options(data), runtime, embed)
        if embed and data.X.dtype == np.float32:
            if max(embedding.max(), -embedding.min()) > np.finfo(np.float32).max:
                raise ValueError("the embedding overflows float32: scale X down, or use float64")
            embedding = embedding.astype(np.float32)
        self._adopt(model, given.get("header", X))
        return embedding

    def _adapt(self, Xs: Any, Xt: Any, ys: Any, yt: Any, **given: Any) -> tuple[Any, Any]:
        if self.kernel == "precomputed":
            raise ValueError("adapt takes rows; for kernel='precomputed', call fit_transform")
        if any_dask(Xs, Xt):
            from tcakit import _dask

            graph = given.pop("graph", None)
            source = _dask.Source.of_adapt(Xs, Xt, ys, yt, **given)
            self._adopt(_dask.fit_embedding(self, source, graph), source.header)
            return source.paired(lambda X, _: self.transform(X))
        rows = stack(Xs, Xt, ys, yt)
        first = rows.parts[0]
        embedding = self._fit(
            rows.X, rows.y, rows.domains, embed=True, labeled=rows.labeled, header=first, **given
        )
        if gives_frames(self):  # set_output acts on transform alone.
            return rows.paired([self.transform(part) for part in rows.parts])
        return rows.split(embedding)

    def _adopt(self, model: _core.Model, header: Any = None) -> None:
        """The one step that changes the estimator, so a failed fit leaves it as it was."""
        self._model = model
        self._function = self.kernel if callable(self.kernel) else None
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
        tags.target_tags.required = self._reads_labels()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_model" in state:
            state["_model"] = self._model.to_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle from an earlier release lacks the parameters that came since.
        super().__setstate__({**self._library_class()().get_params(deep=False), **state})
        if "_model" in state:
            self._function = state.get("_function")
            self._model = _core.Model.from_bytes(state["_model"], wrap_function(self._function))


def _embed_block(model: Adapter, X: Any, _domains: None) -> NDArray[Any]:
    return model._embed(X)


def fit_options(
    method: str,
    params: dict[str, Any],
    classes: NDArray[Any] | None,
    function: _core.KernelFunction | None = None,
) -> _core.Options:
    """All the options of a fit whose labels have these classes."""
    options = make_options(method, params, function)
    if params.get("class_shares") is not None and not options.estimate_shares:
        options.class_shares = ordered_shares(params["class_shares"], classes)
    return options


def path_bytes(path: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"path={path!r} holds a null byte")
    return encoded
