"""An adapter and a predictor as one estimator."""

from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from tcakit._base.docs import shared_docs
from tcakit._compose.pipelines import (
    fit_on_labelled,
    fit_transform_steps,
    flat_steps,
    takes_domains,
)
from tcakit._corrector import DomainCorrector
from tcakit._embeddings.tca import TCA
from tcakit._input.arguments import Arguments, of_adapt, of_fit
from tcakit._input.dataset import Dataset, read_dataset, with_labels
from tcakit._input.features import check_labels, unnamed_columns
from tcakit._input.frames import as_table
from tcakit._input.labels import LabelUse, warn_of_column_vector
from tcakit._input.matrices import stack_rows
from tcakit._input.truth import accuracy, r2

AdaptedType = TypeVar("AdaptedType", bound="Adapted")


def _as_matrix(rows: Any) -> Any:
    """A frame becomes an array. The rows that a scaler leaves sparse stay so."""
    return rows if sparse.issparse(rows) else np.asarray(rows)


class Adapted(MetaEstimatorMixin, BaseEstimator):
    __metadata_request__fit: ClassVar = dict.fromkeys(
        ["sample_domain", "labeled", "sample_weight", "covariates"], True
    )
    _default_estimator: ClassVar[Any]
    _label_kind: ClassVar[str]
    # The labels of X's columns if they are no names, and those of y's. Older pickles lack them.
    _unnamed_columns: Sequence[str] = ()
    _outputs: Sequence[Any] = ()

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
        *,
        covariates: Any = None,
    ) -> AdaptedType:
        """Fit the adapter on all rows, and then the estimator on the labelled rows' embedding.

        Parameters
        ----------
        $X
        y : array of shape (n_rows,), or (n_rows, n_outputs) for a regressor
            Each row's class or value, with NaN or None where it is not known.
        $sample_domain
        $labeled
        $sample_weight
        $adapter_covariates

        Returns
        -------
        self
        """
        warn_of_column_vector(self, y)
        arguments = of_fit(X, y, sample_domain, labeled, sample_weight, covariates=covariates)
        self._fit(self._new_adapter(arguments), arguments)
        return self

    @shared_docs
    def adapt(
        self,
        Xs: Any,
        Xt: Any,
        ys: Any,
        yt: Any = None,
        sample_weight: Any = None,
        *,
        covariates: Any = None,
    ) -> NDArray[Any]:
        """Fit on a labelled source and a target, and predict the target's rows.

        Parameters
        ----------
        $Xs_Xt
        $ys
        $yt
        $stacked_weight
        $adapter_covariates

        Returns
        -------
        array of shape (n_target_rows,) or (n_target_rows, n_outputs)
            The target's classes or values.
        """
        arguments = of_adapt(Xs, Xt, ys, yt, sample_weight, covariates=covariates)
        adapter = self._new_adapter(arguments)
        # A frozen adapter hands on the calls that would fit it again.
        if hasattr(type(adapter), "adapt") and (
            covariates is None or has_fit_parameter(adapter, "covariates")
        ):
            data = with_labels(None, arguments, LabelUse(self._label_kind, signed=True))
            source, target = adapter.adapt(Xs, Xt, ys, yt, **arguments.stacked)
            parts = [*source, target] if isinstance(source, list) else [source, target]
            embedding = stack_rows(list(map(_as_matrix, parts)))
            self._finish(adapter, embedding, data, arguments)
        else:
            data, embedding = self._fit(adapter, arguments)
        return self.estimator_.predict(embedding[data.in_target])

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

    @shared_docs
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the accuracy or, for a regressor, R² on the rows that have a label.

        Parameters
        ----------
        X : matrix of shape (n_rows, n_features)
            Rows with the columns of the fit.
        y : array with an entry or a row for each row
            The true labels, with NaN, None or a mask on the rows that have none.
        $sample_weight

        Returns
        -------
        float
            It is 1 if every prediction is right.
        """
        if self._label_kind == "linear":
            return r2(X, self.predict(X), y, sample_weight, list(self._outputs))
        return accuracy(X, self.predict(X), y, sample_weight, self.estimator_.classes_)

    @property
    def n_features_in_(self) -> int:
        """The number of columns in the fit."""
        return self.adapter_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The columns' names, if they had any in the fit."""
        return self.adapter_.feature_names_in_

    def _fit(self, adapter: Any, arguments: Arguments) -> tuple[Dataset, Any]:
        """Fit both parts, and give the rows with their embedding."""
        data = read_dataset(arguments, LabelUse(self._label_kind, signed=True), raw=True)
        embedding = _as_matrix(fit_transform_steps(flat_steps(adapter), data))
        self._finish(adapter, embedding, data, arguments)
        return data, embedding

    def _new_adapter(self, arguments: Arguments | None = None) -> Any:
        adapter = DomainCorrector(shift="auto") if self.adapter is None else clone(self.adapter)
        # Corrected rows are dense, and a wide sparse table may be too large for that.
        if (
            self.adapter is None
            and arguments
            and any(sparse.issparse(p.X) for p in arguments.parts)
        ):
            adapter = TCA()
        if not hasattr(adapter, "transform"):
            raise ValueError(f"adapter={adapter!r} cannot map new rows; use TCA, SSTCA or JDA")
        if not takes_domains(adapter):
            raise ValueError(
                f"adapter={type(adapter).__name__} adapts nothing, as it takes no sample_domain; "
                "join it to a method, as in make_pipeline(encoder, TCA())"
            )
        for name, value in adapter.get_params().items():
            if name.rpartition("__")[2] == "label_kernel" and value == "auto":
                adapter.set_params(**{name: self._label_kind})
        return adapter

    def _estimator(self) -> Any:
        return self._default_estimator() if self.estimator is None else self.estimator

    def _finish(self, adapter: Any, embedding: Any, data: Dataset, arguments: Arguments) -> None:
        self.estimator_: Any = fit_on_labelled(self._estimator(), embedding, data)
        self.adapter_: Any = adapter
        self._unnamed_columns, self._outputs = (
            unnamed_columns(arguments.columns),
            arguments.outputs,
        )

    def _embed(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        X = as_table(X, getattr(self, "feature_names_in_", ()))
        check_labels(list(self._unnamed_columns), X)
        return _as_matrix(self.adapter_.transform(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(
            DomainCorrector() if self.adapter is None else self.adapter
        ).input_tags
        tags.input_tags.allow_nan &= get_tags(self._estimator()).input_tags.allow_nan
        return tags


@shared_docs
class AdaptedClassifier(ClassifierMixin, Adapted):
    """An embedding and a classifier of your choice, joined as one estimator.

    The adapter is fitted on the rows of all domains. The classifier is then trained on the
    embedding of the labelled rows alone, which a plain pipeline cannot do.

    Parameters
    ----------
    adapter : transformer, optional
        An embedding, a corrector or a scaler, or a pipeline that holds one. None is
        ``DomainCorrector(shift="auto")``, or ``TCA()`` for a sparse matrix.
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

    score = Adapted.score  # in place of the mixin's
    _default_estimator = KNeighborsClassifier
    _label_kind = "delta"

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, in the order of the columns of ``predict_proba``."""
        return self.estimator_.classes_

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
class AdaptedRegressor(RegressorMixin, Adapted):
    """An embedding and a regressor of your choice, joined as one estimator.

    The adapter is fitted on the rows of all domains. The regressor is then trained on the
    embedding of the labelled rows alone. ``y`` may have several columns if the regressor allows it.

    Parameters
    ----------
    adapter : transformer, optional
        An embedding, a corrector or a scaler, or a pipeline that holds one. None is
        ``DomainCorrector(shift="auto")``, or ``TCA()`` for a sparse matrix. Before a linear
        regressor, give an embedding ``kernel="primal"``: the default kernel often does harm there.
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

    score = Adapted.score  # in place of the mixin's
    _default_estimator = KNeighborsRegressor
    _label_kind = "linear"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self._estimator()).target_tags.multi_output
        return tags
