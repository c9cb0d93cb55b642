"""What the methods share as scikit-learn transformers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin

from tcakit import _core
from tcakit._base.docs import shared_docs
from tcakit._base.types import Floats
from tcakit._bridge.names import values_of
from tcakit._bridge.options import wrap_function
from tcakit._bridge.runtime import shown_runtime
from tcakit._embeddings.fitting import configured, groups_of, options_of, read_fit
from tcakit._estimator.rows import ROWS_WORTH_A_BAR, answer_rows, output_container
from tcakit._estimator.stored import Stored
from tcakit._input.arguments import Arguments, of_adapt, of_fit
from tcakit._input.dataset import Dataset
from tcakit._input.features import check_input_features, unnamed_columns
from tcakit._input.labels import LabelUse, label_kind
from tcakit._input.matrices import result_dtype

EmbeddingType = TypeVar("EmbeddingType", bound="Embedding")


@dataclass(eq=False, repr=False, kw_only=True)
class Embedding(TransformerMixin, Stored):
    __metadata_request__fit: ClassVar = dict.fromkeys(
        ["sample_domain", "labeled", "sample_weight"], True
    )
    _method: ClassVar[str]
    # The keywords of fit that belong to this method alone.
    _own_arguments: ClassVar[tuple[str, ...]] = ()

    n_components: int | None = field(default=None, kw_only=False)
    kernel: Any = "rbf"
    gamma: float | None = None
    degree: float = 3
    coef0: float = 1
    mu: float = 0.01
    scaling: str = "unit"
    n_landmarks: int | None = None
    max_memory: float | None = None
    tol: float | None = None
    max_passes: int = 1000
    n_jobs: int | None = None
    random_state: Any = None
    verbose: bool = False
    landmarks: Any = None

    @shared_docs
    def fit(
        self: EmbeddingType,
        X: Any,
        y: Any = None,
        sample_domain: Any = None,
        labeled: Any = None,
        sample_weight: Any = None,
    ) -> EmbeddingType:
        """Learn the components from the rows of all domains.

        Parameters
        ----------
        $X
            It may be a Dask array or data frame, as may the other arguments.
        $y
        $sample_domain
        $labeled
        $sample_weight

        Returns
        -------
        self
        """
        self._fit(of_fit(X, y, sample_domain, labeled, sample_weight))
        return self

    @shared_docs
    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        sample_domain: Any = None,
        labeled: Any = None,
        sample_weight: Any = None,
        **own: Any,
    ) -> Any:
        """Fit, and give the embedding of ``X``'s rows in order.

        Parameters
        ----------
        $X
        $y
        $sample_domain
        $labeled
        $sample_weight
        $own_arguments

        Returns
        -------
        array of shape (n_rows, n_components_)
            The same as ``transform(X)``, at less cost.
        """
        arguments = of_fit(X, y, sample_domain, labeled, sample_weight, **self._checked(own))
        fitted = self._fit(arguments, embed=True)
        return self.transform(X) if fitted is None else fitted[1]

    @shared_docs
    def fit_path(
        self: EmbeddingType,
        settings: Iterable[Mapping[str, Any]],
        X: Any,
        y: Any = None,
        sample_domain: Any = None,
        labeled: Any = None,
        sample_weight: Any = None,
        **own: Any,
    ) -> list[EmbeddingType]:
        """Give a fitted clone for each of several settings. This estimator is not changed.

        In memory, settings with the same kernel share most of the work.

        Parameters
        ----------
        settings : list of dicts, or ParameterGrid
            Each dict holds the parameters in which one clone differs from this estimator.
        $X
        $y
        $sample_domain
        $labeled
        $sample_weight
        $own_arguments

        Returns
        -------
        list of estimators
            One for each setting, in their order.
        """
        arguments = of_fit(X, y, sample_domain, labeled, sample_weight, **self._checked(own))
        models = configured(self, settings)
        if arguments.is_dask:
            for model in models:
                model._fit(arguments)
            return models
        kernels = {id(model.kernel): wrap_function(model.kernel) for model in models}
        calls = []
        for group in groups_of(models):
            rows, inputs = read_fit(group[0], arguments)
            options = [options_of(m, rows.coding, kernels[id(m.kernel)]) for m in group]
            calls.append((group, inputs, options))
        for group, inputs, options in calls:
            with shown_runtime(group[0].n_jobs, group[0].verbose) as runtime:
                fitted = _core.fit_path(inputs, options, runtime)
            for model, result in zip(group, fitted, strict=True):
                model._adopt(result, unnamed_columns(arguments.columns))
        return models

    @shared_docs
    def adapt(
        self,
        Xs: Any,
        Xt: Any,
        ys: Any = None,
        yt: Any = None,
        sample_weight: Any = None,
        **own: Any,
    ) -> tuple[Any, Any]:
        """Fit on a source and a target, and give the embedding of each.

        Parameters
        ----------
        $Xs_Xt
        $ys
            Without them, TCA and MIDA still adapt.
        $yt
        $stacked_weight
        $own_arguments
            They cover the sources' rows and then the target's.

        Returns
        -------
        $Zs_Zt
        """
        arguments = of_adapt(Xs, Xt, ys, yt, sample_weight, **self._checked(own))
        if self.kernel == "precomputed":
            raise ValueError("adapt takes rows; for kernel='precomputed', call fit_transform")
        if output_container(self) != "default":  # set_output acts on transform alone.
            self._fit(arguments)
            return arguments.paired([self.transform(part.X) for part in arguments.parts])
        if fitted := self._fit(arguments, embed=True):
            return arguments.paired(fitted[0].split(fitted[1]))
        return arguments.paired([self._transform(p.X, by_label=False) for p in arguments.parts])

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
        return self._transform(X, by_label=True)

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
    def eigenvalues_(self) -> Floats:
        """θ for each component, descending."""
        return self._fitted_model().eigenvalues

    @property
    def eigenvectors_(self) -> Floats:
        """W: a row for each fitted row, or feature (primal), or landmark, or pivot on Dask."""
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
    def class_shares_(self) -> Floats:
        """The target's share of each class, or a row of them for each of several targets."""
        if not (shares := self._target_shares()).size:
            raise AttributeError("class_shares_ exists only if the fit allowed for class shares")
        return shares

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes that ``class_shares_`` refers to, in its order."""
        classes = values_of(self._fitted_model().class_names)
        if not (classes.size and self._target_shares().size):
            raise AttributeError("classes_ exists only if the fit allowed for class shares")
        return classes

    def _needs_roles(self) -> bool:
        """Whether the fit is impossible unless sources are told from targets."""
        shares = getattr(self, "class_shares", None)
        return shares is not None and not (isinstance(shares, str) and shares == "auto")

    def _needs_labels(self) -> bool:
        return self._needs_roles() or getattr(self, "label_weight", 0) != 0

    def _label_use(self) -> LabelUse | None:
        kind = label_kind(getattr(self, "label_kernel", "delta"))
        if self._needs_labels():
            return LabelUse(kind, signed=self._needs_roles())
        return (
            None if getattr(self, "class_shares", None) is None else LabelUse(kind, optional=True)
        )

    def _checked(self, own: dict[str, Any]) -> dict[str, Any]:
        if unknown := sorted(own.keys() - set(self._own_arguments)):
            raise TypeError(
                f"{type(self).__name__} got an unexpected keyword argument {unknown[0]!r}"
            )
        return own

    def _fit(self, arguments: Arguments, *, embed: bool = False) -> tuple[Dataset, Any] | None:
        """If asked, and if the rows are in memory, it gives them with their embedding."""
        (rows, inputs), result = read_fit(self, arguments), None
        options = options_of(self, rows.coding)
        with shown_runtime(self.n_jobs, self.verbose) as runtime:
            if embed and isinstance(rows, Dataset):
                model, embedding = _core.fit_transform(inputs, options, runtime)
                result = rows, _narrowed(embedding, result_dtype(rows.X))
            else:
                model = _core.fit(inputs, options, runtime)
        self._adopt(model, unnamed_columns(arguments.columns))
        return result

    def _transform(self, X: Any, *, by_label: bool) -> Any:
        width = self.n_components_
        return answer_rows(
            self,
            _embed,
            X,
            None,
            lambda rows: np.empty((0, width), rows.dtype),
            by_label=by_label,
            container=output_container(self),
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        tags.target_tags.required = self._needs_labels()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _embed(estimator: Embedding, X: Any, _domains: Any) -> NDArray[Any]:
    embedding = np.empty((X.shape[0], estimator.n_components_), result_dtype(X))
    is_shown = estimator.verbose and X.shape[0] > ROWS_WORTH_A_BAR
    with shown_runtime(estimator.n_jobs, is_shown) as runtime:
        estimator._model.transform(X, embedding, runtime)
    return embedding


def _narrowed(embedding: Floats, dtype: Any) -> NDArray[Any]:
    if dtype == np.float32 and max(embedding.max(), -embedding.min()) > np.finfo(dtype).max:
        raise ValueError("the embedding overflows float32: scale X down, or use float64")
    return embedding.astype(dtype, copy=False)
