"""A classifier for the target domain."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax
from sklearn.base import ClassifierMixin

from tcakit import _core
from tcakit._base.checks import real
from tcakit._base.docs import shared_docs
from tcakit._base.types import Floats, Inputs
from tcakit._bridge.names import is_storable, names_of, values_of
from tcakit._input.coding import Coding
from tcakit._predictors.base import Answers, Predictor


@shared_docs
@dataclass(eq=False, repr=False, kw_only=True)
class TransferClassifier(ClassifierMixin, Predictor):
    """A classifier that learns from labelled sources and predicts a shifted target.

    It needs no tuning, and takes frames with categories and missing values. It learns the source
    once, as sums over landmark features, and adapts from those to each target. It answers with a
    mixture of hypotheses, in which the unadapted model always has a part. Its time is linear
    in the rows.

    Parameters
    ----------
    $predictor_parameters
    $max_memory
    $n_jobs
    $predictor_seed
    $verbose
    class_weight : "balanced", mapping or None, default=None
        The cost of missing each class, which multiplies its probability. None gives frequencies as
        probabilities, and the best plain accuracy. "balanced" is the inverse of the class's share,
        so a rare class is not ignored. A class that a mapping omits has weight 1.
    class_shares : "auto", "source" or mapping, default="auto"
        How common each class is in the target. "auto" estimates that from the target's rows and any
        labels, and "source" takes the source's shares. A mapping gives known shares, which must
        sum to 1.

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
    score = Predictor.score  # in place of the mixin's
    _label_kind = "delta"
    class_weight: Any = None
    class_shares: Any = "auto"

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

    @property
    def class_shares_(self) -> Floats:
        """How common each class is estimated to be: a row for each target, if there are several."""
        return self._target_shares()

    def _add_labels(
        self, options: _core.PredictorOptions, inputs: Inputs, classes: Any, outputs: list[Any]
    ) -> None:
        if not is_storable(classes):
            raise ValueError(
                f"Unknown label type: y holds {classes[0]!r}; classes are numbers, text or dates"
            )
        inputs["class_names"] = names_of(classes)
        weights, shares = self.class_weight, self.class_shares
        options.balanced = isinstance(weights, str) and weights == "balanced"
        if hasattr(weights, "items"):
            options.class_weights = _in_order("class_weight", dict(weights.items()), classes, 1)
        elif weights is not None and not options.balanced:
            raise ValueError(
                f"class_weight={weights!r} must be 'balanced', None, or a mapping of classes"
            )
        if hasattr(shares, "items"):
            options.class_shares = _in_order("class_shares", dict(shares.items()), classes, 0)
        elif isinstance(shares, str) and shares in ("auto", "source"):
            options.estimate_shares = shares == "auto"
        else:
            raise ValueError(
                f"class_shares={shares!r} must be 'auto', 'source', or a mapping of classes"
            )

    def _present(self, answers: Answers) -> NDArray[Any]:
        return self.classes_[answers.classes]

    def _known_labels(self) -> NDArray[Any]:
        return self.classes_

    def _classes_with(self, coding: Coding) -> NDArray[Any]:
        if coding.classes is None or len(coding.classes) == len(self.classes_):
            return self.classes_
        return coding.classes.astype(np.result_type(self.classes_, coding.classes))

    def _restore(self, model: _core.Model, options: _core.PredictorOptions) -> None:
        super()._restore(model, options)
        self.classes_ = values_of(model.class_names)
        weights, shares = (
            dict(zip(self.classes_.tolist(), given, strict=False))
            for given in (options.class_weights, options.class_shares)
        )
        self.class_weight = weights or ("balanced" if options.balanced else None)
        self.class_shares = shares or ("auto" if options.estimate_shares else "source")


def _probabilities(_model: Predictor, answers: Answers) -> Floats:
    return answers.probabilities


def _log_probabilities(_model: Predictor, answers: Answers) -> Floats:
    return log_softmax(answers.values, axis=1)


def _logits(_model: Predictor, answers: Answers) -> Floats:
    logits = answers.values
    return logits[:, 1] - logits[:, 0] if logits.shape[1] == 2 else logits


def _in_order(name: str, given: dict[Any, Any], classes: NDArray[Any], default: int) -> list[float]:
    known = classes.tolist()
    # A fold of cross-validation may lack a class. A misspelt name also leaves one without a value.
    if (unknown := given.keys() - set(known)) and set(known) - given.keys():
        raise ValueError(
            f"{name} names {sorted(unknown, key=str)[:10]}, but the classes are {known[:20]}"
        )
    return [real(f"{name}[{label!r}]", given.get(label, default)) for label in known]
