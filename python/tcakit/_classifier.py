"""A classifier for the target domain."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from tcakit import _core
from tcakit._columns import Floats, labels_per_row
from tcakit._dataset import Dataset, classes_of, names_of
from tcakit._labels import read_labels
from tcakit._options import real
from tcakit._predictor import Answers, Predictor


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
    scale_columns : "auto" or bool, default="auto"
        Whether to bring the columns to one scale first. "auto" does so if their units differ and
        held-out source labels are then predicted clearly better.
    n_landmarks : int, default=1000
        The rows on which the kernel is taken. Time and memory grow with its square.
    max_memory : float, optional
        Bytes of working memory; by default half of what is free. A fit that needs more raises
        MemoryLimitError before its heavy work.
    n_jobs : int, optional
        Threads. By default OpenMP's limit; -1 is every processor.
    random_state : int or generator, optional
        Picks the landmarks and the sample of rows. None is the same as 0.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    class_shares_ : array of shape (n_classes,) or (n_targets, n_classes)
        How common each class is estimated to be in the target.
    domains_ : array
        The fit's domains, with the targets first.
    scaled_columns_ : bool
        Whether the columns were brought to one scale.
    report_ : Report
        What the fit used, and its time by phase.
    n_features_in_ : int
    feature_names_in_ : array of str
        Set if the columns had names.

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

    def predict_proba(self, X: Any, sample_domain: Any = None) -> Floats:
        """The probability of each of ``classes_``. The arguments are those of :meth:`predict`."""
        return self._answers(X, sample_domain).probabilities

    def predict_log_proba(self, X: Any, sample_domain: Any = None) -> Floats:
        """The logarithm of :meth:`predict_proba`, finite even where that rounds to 0."""
        return log_softmax(self._answers(X, sample_domain).values, axis=1)

    def decision_function(self, X: Any, sample_domain: Any = None) -> Floats:
        """A logit for each class or, for two classes, the log-odds of the second."""
        logits = self._answers(X, sample_domain).values
        return logits[:, 1] - logits[:, 0] if logits.shape[1] == 2 else logits

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        sample_domain: Any = None,
        allow_source: bool = True,
    ) -> float:
        """The accuracy of ``predict(X, sample_domain)``, on the rows whose ``y`` is not masked.

        skada's scorers pass ``allow_source``. It changes nothing: source rows are always allowed.
        """
        return float(accuracy_score(**self._scored(X, y, sample_weight, sample_domain)))

    @property
    def class_shares_(self) -> Floats:
        """How common each class is estimated to be: a row for each target, if there are several."""
        shares = self._fitted_model().class_shares
        return shares[0] if len(shares) == 1 else shares

    def _read_labels(self, data: Dataset, y: Any, labeled: Any) -> None:
        labels = labels_per_row(y, len(data.domains))
        if labels.ndim == 1 and np.asarray(y).ndim == 2:
            column_or_1d(labels[:, None], warn=True)  # as scikit-learn's own classifiers warn
        read_labels(data, labels, labeled, "delta", signed=True)
        classes, codes = np.asarray(data.classes), np.asarray(data.class_codes)
        if len(classes):
            check_classification_targets(classes[codes[np.asarray(data.labeled, bool)]])
        data.class_names = names_of(classes)

    def _solve(
        self, data: Dataset, options: _core.PredictorOptions, runtime: _core.Runtime
    ) -> _core.Model:
        weights = self.class_weight
        options.balanced = isinstance(weights, str) and weights == "balanced"
        if hasattr(weights, "items"):
            options.class_weights = _in_order(dict(weights.items()), np.asarray(data.classes))
        elif weights is not None and not options.balanced:
            raise ValueError(
                f"class_weight={weights!r} must be 'balanced', None, or a mapping of classes"
            )
        return _core.fit_classifier(data, options, runtime)

    def _present(self, answers: Answers) -> NDArray[Any]:
        return self.classes_[answers.classes]

    def _adopt(self, model: _core.Model, data: Dataset | None = None, header: Any = None) -> None:
        super()._adopt(model, data, header)
        self.classes_ = classes_of(model.class_names) if data is None else np.asarray(data.classes)

    def _restore(self, model: _core.Model, options: _core.PredictorOptions) -> None:
        super()._restore(model, options)
        given = dict(zip(self.classes_.tolist(), options.class_weights, strict=False))
        self.class_weight = given or ("balanced" if options.balanced else None)


def _in_order(weights: dict[Any, Any], classes: NDArray[Any]) -> list[float]:
    known = classes.tolist()
    # A fold of cross-validation may lack a class. A misspelt name also leaves one without weight.
    if (unknown := weights.keys() - set(known)) and set(known) - weights.keys():
        raise ValueError(
            f"class_weight names {sorted(unknown, key=str)[:10]}, but the classes are {known[:20]}"
        )
    return [real(f"class_weight[{label!r}]", weights.get(label, 1)) for label in known]
