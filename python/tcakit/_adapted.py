"""An adapter and a predictor as one estimator."""

from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from tcakit._columns import (
    Floats,
    Mask,
    as_weights,
    domain_codes,
    is_masked,
    labels_per_row,
    require_some_weight,
)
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

    def fit(
        self: AdaptedType,
        X: Any,
        y: Any,
        sample_domain: Any = None,
        labeled: Any = None,
        sample_weight: Any = None,
        covariates: Any = None,
    ) -> AdaptedType:
        """Fit the adapter on all rows, then the estimator on the labelled rows' embedding.

        A negative integer in ``sample_domain`` marks a target, whose ``y`` is never read unless
        the mask ``labeled`` says so. Both parts get ``sample_weight``; MIDA gets ``covariates``.
        """
        rows = row_count(X)
        y = self._per_row(require_y(y), rows, "y")
        labelled = assign_roles(domain_codes(sample_domain, rows), y, labeled)[1]
        self._fit(X, y, sample_domain, labelled, as_weights(sample_weight, rows), covariates)
        return self

    def adapt(
        self, Xs: Any, Xt: Any, ys: Any, yt: Any = None, sample_weight: Any = None
    ) -> NDArray[Any]:
        """Fit on a labelled source and a target, and give the predictions for the target.

        The arguments are those of :meth:`TCA.adapt`.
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
        embedding = self._embed(X)
        return self.estimator_.predict(embedding)

    @property
    def n_features_in_(self) -> int:
        return self.adapter_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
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

    def _per_row(self, y: Any, rows: int, name: str) -> NDArray[Any]:
        labels = labels_per_row(y, rows, name)
        is_column = labels.ndim == 1 and np.asarray(y).ndim == 2
        if is_column and not get_tags(self).target_tags.multi_output:
            column_or_1d(labels[:, None], warn=True)  # as scikit-learn's own predictors warn
        return labels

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


class AdaptedClassifier(ClassifierMixin, _Adapted):
    """A classifier trained on the adapted source, to predict on the target.

    Parameters
    ----------
    adapter : TCA, SSTCA, JDA, MIDA or a pipeline that holds one, optional
        None is ``TCA()``.
    estimator : classifier, optional
        None is ``KNeighborsClassifier()``.

    Attributes
    ----------
    adapter_, estimator_, classes_
    """

    __module__ = "tcakit"
    _default_estimator = KNeighborsClassifier
    _label_kernel = "delta"

    @property
    def classes_(self) -> NDArray[Any]:
        return self.estimator_.classes_

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the rows whose ``y`` is not masked."""
        return super().score(X, *self._scored(y, sample_weight))

    @available_if(lambda self: hasattr(self._estimator(), "predict_proba"))
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        embedding = self._embed(X)
        return self.estimator_.predict_proba(embedding)

    @available_if(lambda self: hasattr(self._estimator(), "decision_function"))
    def decision_function(self, X: Any) -> NDArray[np.float64]:
        embedding = self._embed(X)
        return self.estimator_.decision_function(embedding)


class AdaptedRegressor(RegressorMixin, _Adapted):
    """A regressor trained on the adapted source, to predict one or several targets.

    Parameters
    ----------
    adapter : TCA, SSTCA, MIDA or a pipeline that holds one, optional
        None is ``TCA()``.
    estimator : regressor, optional
        None is ``KNeighborsRegressor()``.

    Attributes
    ----------
    adapter_, estimator_
    """

    __module__ = "tcakit"
    _default_estimator = KNeighborsRegressor
    _label_kernel = "linear"

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² on the rows whose ``y`` is not masked."""
        return super().score(X, *self._scored(y, sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self._estimator()).target_tags.multi_output
        return tags
