"""A classifier for the target domain."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import check_classification_targets

from tcakit import _core
from tcakit._columns import Floats, labels_of_estimator
from tcakit._dataset import Dataset, classes_of, names_of
from tcakit._docs import shared_docs
from tcakit._labels import read_labels
from tcakit._options import real
from tcakit._predictor import Answers, Predictor


@shared_docs
class TransferClassifier(ClassifierMixin, Predictor):
    """A classifier that learns from labelled sources and predicts a shifted target.

    It needs no tuning. It is a kernel ridge classifier under TCA's penalties: its scores should not
    differ between the domains within a class, and should be smooth over neighbouring rows. It works
    on landmark features, so its time is linear in the rows and it takes sparse input.

    Parameters
    ----------
    class_weight : "balanced", mapping or None, default="balanced"
        The cost of missing each class, which multiplies its probability. "balanced" is the inverse
        of its share of the labelled rows, so a rare class is not ignored; if the target's classes
        are more even, their shares are used. None gives the target's own probabilities and the
        best plain accuracy. A class that a mapping omits has weight 1.
    $predictor_parameters
    $max_memory
    $n_jobs
    $predictor_seed
    $verbose

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The classes of the labelled rows, sorted.
    class_shares_ : array of shape (n_classes,) or (n_targets, n_classes)
        How common each class is estimated to be in the target.
    $predictor_attributes
    $feature_attributes

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from tcakit import TransferClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> faded = 0.4 * X[1::2] + 8
    >>> predicted = TransferClassifier().adapt(X[::2], faded, y[::2])
    >>> bool((predicted == y[1::2]).mean() > 0.95)
    True
    """

    __metadata_request__predict_proba: ClassVar = {"sample_domain": True}
    __metadata_request__predict_log_proba: ClassVar = {"sample_domain": True}
    __metadata_request__decision_function: ClassVar = {"sample_domain": True}
    _label_kernel = "delta"

    def __init__(
        self,
        *,
        class_weight: Any = "balanced",
        scale_columns: bool | str = "auto",
        n_landmarks: int = 1000,
        max_memory: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            scale_columns=scale_columns,
            n_landmarks=n_landmarks,
            max_memory=max_memory,
            n_jobs=n_jobs,
            random_state=random_state,
            verbose=verbose,
        )
        self.class_weight = class_weight

    @shared_docs
    def predict_proba(self, X: Any, sample_domain: Any = None) -> Any:
        """Give each class's probability, which carries its weight in ``class_weight``.

        Parameters
        ----------
        $new_rows

        Returns
        -------
        array of shape (n_rows, n_classes)
            A column for each of ``classes_``. For Dask input it is a lazy Dask array.
        """
        return self._respond(_probabilities, X, sample_domain)

    @shared_docs
    def predict_log_proba(self, X: Any, sample_domain: Any = None) -> Any:
        """Give the logarithm of :meth:`predict_proba`, which is finite even where that is 0.

        Parameters
        ----------
        $new_rows

        Returns
        -------
        array of shape (n_rows, n_classes)
            A column for each of ``classes_``. For Dask input it is a lazy Dask array.
        """
        return self._respond(_log_probabilities, X, sample_domain)

    @shared_docs
    def decision_function(self, X: Any, sample_domain: Any = None) -> Any:
        """Give a logit for each class or, for two classes, the log-odds of the second.

        Parameters
        ----------
        $new_rows

        Returns
        -------
        array of shape (n_rows, n_classes), or (n_rows,) for two classes
            Larger is likelier. For Dask input it is a lazy Dask array.
        """
        return self._respond(_logits, X, sample_domain)

    @shared_docs
    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        sample_domain: Any = None,
        allow_source: bool = True,
    ) -> float:
        """The accuracy of ``predict(X, sample_domain)``.

        Parameters
        ----------
        $score_parameters

        Returns
        -------
        float
            The weighted share of rows whose class is right.
        """
        return float(accuracy_score(**self._scored(X, y, sample_weight, sample_domain)))

    @property
    def class_shares_(self) -> Floats:
        """How common each class is estimated to be: a row for each target, if there are several."""
        shares = self._fitted_model().class_shares
        return shares[0] if len(shares) == 1 else shares

    def _read_labels(self, data: Dataset, y: Any, labeled: Any) -> None:
        labels = labels_of_estimator(self, y, len(data.domains))
        read_labels(data, labels, labeled, self._label_kernel, signed=True)
        classes, codes = np.asarray(data.classes), np.asarray(data.class_codes)
        if len(classes):
            check_classification_targets(classes[codes[np.asarray(data.labeled, bool)]])
        data.class_names = names_of(classes)

    def _weigh_classes(self, options: _core.PredictorOptions, classes: NDArray[Any] | None) -> None:
        weights = self.class_weight
        options.balanced = isinstance(weights, str) and weights == "balanced"
        if hasattr(weights, "items"):
            options.class_weights = _in_order(dict(weights.items()), np.asarray(classes))
        elif weights is not None and not options.balanced:
            raise ValueError(
                f"class_weight={weights!r} must be 'balanced', None, or a mapping of classes"
            )

    def _present(self, answers: Answers) -> NDArray[Any]:
        return self.classes_[answers.classes]

    def _adopt(
        self, model: _core.Model, classes: NDArray[Any] | None = None, header: Any = None
    ) -> None:
        super()._adopt(model, classes, header)
        self.classes_ = classes_of(model.class_names) if classes is None else classes

    def _restore(self, model: _core.Model, options: _core.PredictorOptions) -> None:
        super()._restore(model, options)
        given = dict(zip(self.classes_.tolist(), options.class_weights, strict=False))
        self.class_weight = given or ("balanced" if options.balanced else None)


def _probabilities(_model: Predictor, answers: Answers) -> Floats:
    return answers.probabilities


def _log_probabilities(_model: Predictor, answers: Answers) -> Floats:
    return log_softmax(answers.values, axis=1)


def _logits(_model: Predictor, answers: Answers) -> Floats:
    logits = answers.values
    return logits[:, 1] - logits[:, 0] if logits.shape[1] == 2 else logits


def _in_order(weights: dict[Any, Any], classes: NDArray[Any]) -> list[float]:
    known = classes.tolist()
    # A fold of cross-validation may lack a class. A misspelt name also leaves one without weight.
    if (unknown := weights.keys() - set(known)) and set(known) - weights.keys():
        raise ValueError(
            f"class_weight names {sorted(unknown, key=str)[:10]}, but the classes are {known[:20]}"
        )
    return [real(f"class_weight[{label!r}]", weights.get(label, 1)) for label in known]
