"""An adapter and a predictor as one estimator."""

from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from tcakit._columns import (
    Floats,
    Mask,
    as_weights,
    domain_codes,
    is_masked,
    labels_of_estimator,
    require_some_weight,
)
from tcakit._docs import shared_docs
from tcakit._input import row_count
from tcakit._labels import known_labels, require_y
from tcakit._pairs import stack, with_placeholders
from tcakit._pipelines import fit_with_roles
from tcakit._roles import assign_roles
from tcakit._tca import TCA
from tcakit._weights import fit_weighted

AdaptedType = TypeVar("AdaptedType", bound="_Adapted")


def _as_matrix(rows: Any) -> Any:
    """A frame becomes an array. The rows that a scaler leaves sparse stay so."""
    return rows if sparse.issparse(rows) else np.asarray(rows)


def _cannot_take_domains(adapter: Any) -> bool:
    """Whether this is one of scikit-learn's own transformers, with no step that adapts."""
    if not type(adapter).__module__.startswith("sklearn."):
        return False
    return not get_routing_for_object(adapter).consumes("fit_transform", ["sample_domain"])


class _Adapted(MetaEstimatorMixin, BaseEstimator):
    __metadata_request__fit: ClassVar = {
        "sample_domain": True,
        "labeled": True,
        "sample_weight": False,
        "covariates": True,
    }
    _default_estimator: ClassVar[Any]
    _label_kernel: ClassVar[str]

    def __init__(self, adapter: Any = None, estimator: Any = None) -> None:
        self.adapter = adapter
        self.estimator = estimator

    @shared_docs
    def fit(
        self: AdaptedType,
        X: Any,
        y: Any,
        sample_domain: Any = None,
        labeled: Any = None,
        sample_weight: Any = None,
        covariates: Any = None,
    ) -> AdaptedType:
        """Fit the adapter on all rows, and then the estimator on the labelled rows' embedding.

        Parameters
        ----------
        $X
        y : array of shape (n_rows,), or (n_rows, n_outputs) for a regressor
            Each row's class or value. Only the labelled rows' entries are read.
        $sample_domain
        $labeled
        $sample_weight
        covariates : array of shape (n_rows,) or (n_rows, n_covariates), optional
            The causes of drift, for an adapter that is or holds :class:`MIDA`.

        Returns
        -------
        self
        """
        rows = row_count(X)
        y = labels_of_estimator(self, require_y(y), rows)
        labelled = assign_roles(domain_codes(sample_domain, rows), y, labeled)[1]
        self._fit(X, y, sample_domain, labelled, as_weights(sample_weight, rows), covariates)
        return self

    @shared_docs
    def adapt(
        self, Xs: Any, Xt: Any, ys: Any, yt: Any = None, sample_weight: Any = None
    ) -> NDArray[Any]:
        """Fit on a labelled source and a target, and predict the target's rows.

        Parameters
        ----------
        $Xs_Xt
        $ys
        $yt
        $stacked_weight

        Returns
        -------
        array of shape (n_target_rows,) or (n_target_rows, n_outputs)
            The target's classes or values.
        """
        adapter = self._new_adapter()
        rows = stack(Xs, Xt, ys, yt, as_frames=not hasattr(adapter, "adapt"))
        y, labelled = require_y(rows.y), np.asarray(rows.labeled)
        weights = as_weights(sample_weight, len(y))
        if not hasattr(adapter, "adapt"):
            embedding = self._fit(rows.X, y, rows.domains, labelled, weights)
        else:
            known = self._checked_labels(y, labelled)
            extras = {"yt": yt, "sample_weight": weights}
            given = {name: value for name, value in extras.items() if value is not None}
            source, target = adapter.adapt(Xs, Xt, ys, **given)
            parts = [*source, target] if rows.is_list else [source, target]
            embedding = sparse.vstack(parts, "csr") if sparse.issparse(target) else np.vstack(parts)
            self._finish(adapter, embedding, known, labelled, weights)
        return self.estimator_.predict(embedding[rows.domains < 0])

    def predict(self, X: Any) -> NDArray[Any]:
        """Embed any rows, and predict them.

        Parameters
        ----------
        X : matrix of shape (n_rows, n_features)
            Rows with the columns of the fit.

        Returns
        -------
        array of shape (n_rows,) or (n_rows, n_outputs)
            Their classes or values.
        """
        embedding = self._embed(X)
        return self.estimator_.predict(embedding)

    @property
    def n_features_in_(self) -> int:
        """The number of columns in the fit."""
        return self.adapter_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The columns' names, if they had any in the fit."""
        return self.adapter_.feature_names_in_

    def _fit(
        self,
        X: Any,
        y: NDArray[Any],
        domains: Any,
        labelled: Mask,
        weights: Floats | None,
        covariates: Any = None,
    ) -> NDArray[Any]:
        """Fit both parts, and give the embedding."""
        require_some_weight(weights)
        if weights is not None:
            labelled = labelled & (weights > 0)
        known = self._checked_labels(y, labelled)
        adapter = self._new_adapter()
        # Whatever the adapter is, it gets no label that it may not read.
        y = with_placeholders(known, labelled)
        extras = {"sample_weight": weights, "covariates": covariates}
        embedding = _as_matrix(
            fit_with_roles(adapter, "fit_transform", X, y, domains, labelled, **extras)
        )
        self._finish(adapter, embedding, known, labelled, weights)
        return embedding

    def _scored(self, y: Any, sample_weight: Any) -> tuple[Any, Any]:
        """Labels and weights under which a masked row does not count."""
        if not np.ma.isMaskedArray(y):
            return y, sample_weight
        labelled = ~is_masked(y)
        weights = labelled * np.asarray(1.0 if sample_weight is None else sample_weight)
        return with_placeholders(self._checked_labels(y, labelled), labelled), weights

    def _checked_labels(self, y: NDArray[Any], mask: NDArray[np.bool_]) -> NDArray[Any]:
        known = known_labels(y, mask)
        if len(y) and not len(known):
            raise ValueError("no row is labelled: sample_domain or labeled leaves none")
        if self._label_kernel == "delta":
            check_classification_targets(known)
        elif known.dtype.kind not in "biuf":
            raise ValueError(f"y must be numbers for a regressor, but holds {known.flat[0]!r}")
        return known

    def _new_adapter(self) -> Any:
        adapter = TCA() if self.adapter is None else clone(self.adapter)
        if not hasattr(adapter, "transform"):
            raise ValueError(f"adapter={adapter!r} cannot map new rows; use TCA, SSTCA or JDA")
        if _cannot_take_domains(adapter):
            raise ValueError(
                f"adapter={type(adapter).__name__} adapts nothing, as it takes no sample_domain; "
                "join it to a method, as in make_pipeline(encoder, TCA())"
            )
        for name, value in adapter.get_params().items():
            if name.rpartition("__")[2] == "label_kernel" and value == "auto":
                adapter.set_params(**{name: self._label_kernel})
        return adapter

    def _estimator(self) -> Any:
        return self._default_estimator() if self.estimator is None else self.estimator

    def _finish(
        self,
        adapter: Any,
        embedding: NDArray[Any],
        labels: NDArray[Any],
        labelled: Mask,
        weights: Floats | None,
    ) -> None:
        shares = None if weights is None else weights[labelled]
        estimator = clone(self._estimator())
        self.estimator_: Any = fit_weighted(estimator, embedding[labelled], labels, shares)
        self.adapter_: Any = adapter

    def _embed(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        return _as_matrix(self.adapter_.transform(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(TCA() if self.adapter is None else self.adapter).input_tags
        return tags


@shared_docs
class AdaptedClassifier(ClassifierMixin, _Adapted):
    """An embedding and a classifier of your choice, joined as one estimator.

    The adapter is fitted on the rows of all domains. The classifier is then trained on the
    embedding of the labelled rows alone, which a plain pipeline cannot do.

    Parameters
    ----------
    adapter : transformer, optional
        TCA, SSTCA, JDA, MIDA, DomainScaler, or a pipeline that holds one. None is ``TCA()``.
    estimator : classifier, optional
        Any scikit-learn classifier. None is ``KNeighborsClassifier()``.

    Attributes
    ----------
    adapter_ : transformer
        The fitted copy of ``adapter``.
    estimator_ : classifier
        The fitted copy of ``estimator``.
    classes_ : array of shape (n_classes,)
        The classes of the labelled rows.
    $feature_attributes

    See Also
    --------
    TransferClassifier : Adapts with no embedding to choose and nothing to tune.

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> from tcakit import TCA, AdaptedClassifier
    >>> from tcakit.quickstart import shifted_digits
    >>> Xs, Xt, ys, yt = shifted_digits()
    >>> model = AdaptedClassifier(TCA(30), SVC())
    >>> predictions = model.adapt(Xs, Xt, ys)
    >>> model.score(Xt, yt) > SVC().fit(Xs, ys).score(Xt, yt)
    True
    """

    __module__ = "tcakit"
    _default_estimator = KNeighborsClassifier
    _label_kernel = "delta"

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, in the order of the columns of ``predict_proba``."""
        return self.estimator_.classes_

    @shared_docs
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the accuracy on the rows whose ``y`` is not masked.

        Parameters
        ----------
        X : matrix of shape (n_rows, n_features)
            Rows with the columns of the fit.
        y : array of shape (n_rows,)
            The true classes. A NumPy masked array hides the rows that have none.
        $sample_weight

        Returns
        -------
        float
            The share of rows that are predicted rightly.
        """
        return super().score(X, *self._scored(y, sample_weight))

    @available_if(lambda self: hasattr(self._estimator(), "predict_proba"))
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Give each class's probability, if the estimator can.

        Parameters
        ----------
        X : matrix of shape (n_rows, n_features)
            Rows with the columns of the fit.

        Returns
        -------
        array of shape (n_rows, n_classes)
            The probabilities, in the order of ``classes_``.
        """
        embedding = self._embed(X)
        return self.estimator_.predict_proba(embedding)

    @available_if(lambda self: hasattr(self._estimator(), "decision_function"))
    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Give the estimator's scores, if it has any.

        Parameters
        ----------
        X : matrix of shape (n_rows, n_features)
            Rows with the columns of the fit.

        Returns
        -------
        array of shape (n_rows,) or (n_rows, n_classes)
            What the estimator's ``decision_function`` gives for the embedded rows.
        """
        embedding = self._embed(X)
        return self.estimator_.decision_function(embedding)


@shared_docs
class AdaptedRegressor(RegressorMixin, _Adapted):
    """An embedding and a regressor of your choice, joined as one estimator.

    The adapter is fitted on the rows of all domains. The regressor is then trained on the
    embedding of the labelled rows alone. ``y`` may have several columns if the regressor allows it.

    Parameters
    ----------
    adapter : transformer, optional
        TCA, SSTCA, MIDA, DomainScaler, or a pipeline that holds one. None is ``TCA()``. Before a
        linear regressor, give it ``kernel="primal"``: the default kernel often does harm there.
    estimator : regressor, optional
        Any scikit-learn regressor. None is ``KNeighborsRegressor()``.

    Attributes
    ----------
    adapter_ : transformer
        The fitted copy of ``adapter``.
    estimator_ : regressor
        The fitted copy of ``estimator``.
    $feature_attributes

    See Also
    --------
    TransferRegressor : Adapts with no embedding to choose and nothing to tune.

    Examples
    --------
    A second instrument adds its own baseline to every spectrum.

    >>> import numpy as np
    >>> from sklearn.linear_model import Ridge
    >>> from tcakit import TCA, AdaptedRegressor
    >>> rng = np.random.default_rng(0)
    >>> contents = rng.normal(size=(200, 3))
    >>> spectra, y = contents @ rng.normal(size=(3, 50)), contents[:, 0]
    >>> Xs, Xt = spectra[:100], spectra[100:] + 5 * rng.normal(size=50)
    >>> model = AdaptedRegressor(TCA(3, kernel="primal"), Ridge())
    >>> predictions = model.adapt(Xs, Xt, y[:100])
    >>> model.score(Xt, y[100:]) > 0.9
    True
    """

    __module__ = "tcakit"
    _default_estimator = KNeighborsRegressor
    _label_kernel = "linear"

    @shared_docs
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give R² on the rows whose ``y`` is not masked.

        Parameters
        ----------
        X : matrix of shape (n_rows, n_features)
            Rows with the columns of the fit.
        y : array of shape (n_rows,) or (n_rows, n_outputs)
            The true values. A NumPy masked array hides the rows that have none.
        $sample_weight

        Returns
        -------
        float
            R², which is 1 for perfect predictions and 0 for predicting the mean.
        """
        return super().score(X, *self._scored(y, sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self._estimator()).target_tags.multi_output
        return tags
