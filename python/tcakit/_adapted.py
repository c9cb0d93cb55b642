"""An adapter and a predictor as one estimator."""

from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, has_fit_parameter

from tcakit._input import as_matrix
from tcakit._labels import domain_codes, known_labels, labelled_rows, per_row, require_y
from tcakit._tca import TCA

AdaptedType = TypeVar("AdaptedType", bound="_Adapted")


class _Adapted(MetaEstimatorMixin, BaseEstimator):
    __metadata_request__fit: ClassVar = {"sample_domain": True, "labeled": True}
    _default_estimator: ClassVar[Any]
    _label_kernel: ClassVar[str]

    def __init__(self, adapter: Any = None, estimator: Any = None) -> None:
        self.adapter = adapter
        self.estimator = estimator

    def fit(
        self: AdaptedType, X: Any, y: Any, sample_domain: Any = None, labeled: Any = None
    ) -> AdaptedType:
        """Fit the adapter on all rows, then the estimator on the labelled rows' embedding.

        A negative integer in ``sample_domain`` marks a target, whose ``y`` is never read unless
        the mask ``labeled`` says so.
        """
        rows = X.shape[0] if hasattr(X, "shape") else as_matrix(X).shape[0]
        y = self._per_row(require_y(y), rows, "y")
        mask = labelled_rows(domain_codes(sample_domain, rows), labeled, y)
        known = self._checked_labels(y, mask)
        adapter = self._new_adapter()
        told = {"labeled": mask} if has_fit_parameter(adapter, "labeled") else {}
        # Whatever the adapter is, it gets no label that it may not read.
        hidden = known[np.where(mask, np.cumsum(mask) - 1, 0)]
        embedding = adapter.fit_transform(X, hidden, sample_domain=sample_domain, **told)
        self._finish(adapter, np.asarray(embedding)[mask], known)
        return self

    def adapt(self, Xs: Any, Xt: Any, ys: Any) -> NDArray[Any]:
        """Fit on a labelled source and a target, and give the predictions for the target."""
        rows = as_matrix(Xs, "Xs").shape[0]
        known = self._checked_labels(self._per_row(ys, rows, "ys"), np.ones(rows, bool))
        adapter = self._new_adapter()
        source, target = adapter.adapt(Xs, Xt, known)
        self._finish(adapter, np.asarray(source), known)
        return self.estimator_.predict(np.asarray(target))

    def predict(self, X: Any) -> NDArray[Any]:
        embedding = self._embed(X)
        return self.estimator_.predict(embedding)

    @property
    def n_features_in_(self) -> int:
        return self.adapter_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        return self.adapter_.feature_names_in_

    def _per_row(self, y: Any, rows: int, name: str) -> NDArray[Any]:
        labels = per_row(y, rows, name, wide=True)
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
        if getattr(adapter, "label_kernel", None) == "auto":
            adapter.set_params(label_kernel=self._label_kernel)
        return adapter

    def _estimator(self) -> Any:
        return self._default_estimator() if self.estimator is None else self.estimator

    def _finish(self, adapter: Any, embedding: NDArray[Any], labels: NDArray[Any]) -> None:
        self.estimator_: Any = clone(self._estimator()).fit(embedding, labels)
        self.adapter_: Any = adapter

    def _embed(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        return np.asarray(self.adapter_.transform(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(TCA() if self.adapter is None else self.adapter).input_tags
        return tags


class AdaptedClassifier(ClassifierMixin, _Adapted):
    """A classifier trained on the adapted source, to predict on the target.

    Parameters
    ----------
    adapter : TCA, SSTCA or JDA, optional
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
    adapter : TCA or SSTCA, optional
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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self._estimator()).target_tags.multi_output
        return tags
