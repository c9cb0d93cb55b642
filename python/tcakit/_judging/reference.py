"""How a model does in each space, beside a transfer predictor: ``diagnose``'s use of the labels."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils.class_weight import compute_sample_weight

from tcakit import _core
from tcakit._base.types import Codes, Mask
from tcakit._input.matrices import stack_domains
from tcakit._judging.diagnosis import Diagnosis
from tcakit._judging.stages import Stages
from tcakit._predictors.base import Predictor
from tcakit._predictors.classifier import TransferClassifier
from tcakit._predictors.regressor import TransferRegressor

FOLDS = 5


@dataclass(frozen=True)
class SourceLabels:
    """The labels of the sampled source rows that have one."""

    labelled: Mask
    y: NDArray[Any]
    are_classes: bool


@dataclass(frozen=True)
class Reference:
    """A transfer predictor's view of the sampled target rows."""

    predicted: NDArray[Any]
    shares: dict[Any, float]


def _estimated_shares(predictor: Any) -> dict[Any, float]:
    if not is_classifier(predictor):
        return {}
    shares = np.atleast_2d(predictor.class_shares_).mean(axis=0)
    return dict(zip(predictor.classes_.tolist(), shares.tolist(), strict=True))


def fit_reference(
    source: Any, target: Any, domains: Codes, labels: SourceLabels, seed: int
) -> Reference | None:
    if (labels.y == labels.y[0]).all(axis=0).any():
        return None  # The predictors refuse labels that do not vary.
    predictor: Any = TransferRegressor(random_state=seed)
    if labels.are_classes:
        predictor = TransferClassifier(class_weight="balanced", random_state=seed)
    labelled = np.pad(labels.labelled, (0, target.shape[0]))
    domains = np.pad(domains, (0, target.shape[0]), constant_values=-1)
    y = labels.y[(np.cumsum(labelled) - 1).clip(0)]  # The unlabelled rows' entries are not read.
    predictor.fit(stack_domains(source, target)[0], y, domains, labelled)
    return Reference(predictor.predict(target), _estimated_shares(predictor))


def _predict(
    estimator: Any, source: Any, target: Any, labels: SourceLabels, seed: int
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Out-of-fold predictions for the labelled source rows, and predictions for the target."""
    X, folds = source[labels.labelled], KFold(FOLDS, shuffle=True, random_state=seed % 2**32)
    held_out = cross_val_predict(estimator, X, labels.y, cv=folds)
    return held_out, clone(estimator).fit(X, labels.y).predict(target)


def _scores(
    held_out: NDArray[Any],
    predicted: NDArray[Any],
    labels: SourceLabels,
    reference: Reference | None,
) -> dict[str, Any]:
    y = labels.y
    if reference is None:
        return {"source_score": (accuracy_score if labels.are_classes else r2_score)(y, held_out)}
    if not labels.are_classes:
        difference = np.square(predicted - reference.predicted) / y.var(axis=0)
        return {"source_score": r2_score(y, held_out), "agreement": float(1 - difference.mean())}
    excess = [share - np.mean(predicted == c) for c, share in reference.shares.items()]
    balance = compute_sample_weight("balanced", y)
    return {
        "source_score": accuracy_score(y, held_out),
        "balanced_score": accuracy_score(y, held_out, sample_weight=balance),
        "agreement": float(np.mean(predicted == reference.predicted)),
        "share_error": float(np.maximum(excess, 0).sum()),
    }


def _balanced_error(y: NDArray[Any], before: NDArray[Any], after: NDArray[Any]) -> float:
    """The standard error of the difference between two balanced accuracies, if it is truly 0."""
    differs = (before == y) != (after == y)
    return float(np.linalg.norm(compute_sample_weight("balanced", y)[differs]) / len(y))


def own_reference(staged: Stages, picked: NDArray[np.intp]) -> Reference:
    predictor, output = staged.steps[-1], staged.after[1][picked]
    if is_classifier(predictor):
        return Reference(predictor.classes_[output.argmax(axis=1)], _estimated_shares(predictor))
    return Reference(output[:, 0] if output.shape[1] == 1 else output, {})


def with_scores(
    found: Diagnosis,
    estimator: Any,
    spaces: list[list[Any]],
    labels: SourceLabels,
    reference: Reference | None,
    seed: int,
) -> tuple[Diagnosis, float]:
    """Add how the estimator does in the input and, if given, in the embedding.

    The second result is the standard error of the change in the balanced score.
    """
    if estimator is None:
        estimator = KNeighborsClassifier() if labels.are_classes else KNeighborsRegressor()
    answers = [_predict(estimator, source, target, labels, seed) for source, target in spaces]
    scored: dict[str, Any] = {
        stage: replace(getattr(found, stage), **_scores(*answer, labels, reference))
        for stage, answer in zip(("before", "after"), answers, strict=False)
    }
    if reference is None or not labels.are_classes:
        return replace(found, **scored), 0.0
    classes, counts = np.unique(labels.y, return_counts=True)
    shares = dict(zip(classes.tolist(), (counts / counts.sum()).tolist(), strict=True))
    found = replace(found, **scored, source_shares=shares, class_shares=reference.shares)
    return found, _balanced_error(labels.y, answers[0][0], answers[-1][0])


# A row is unknown above this novelty, and like the source's below the other.
UNKNOWN, FAMILIAR = 0.99, 0.9
# The unadapted classifier is sure of a row above this probability.
SURE = 0.8


class Risks(NamedTuple):
    """Shares of the target's rows."""

    unknown_share: float
    overruled_share: float


def risks_of(predictor: Predictor, target: Any) -> Risks | None:
    """None for a predictor that release 0.1.0 stored, which has no novelty."""
    try:
        _core.check_adaptable(predictor._fitted_model())
    except ValueError:
        return None
    source = predictor.domains_[-1]
    adapted, own = predictor.predict(target), predictor.predict(target, source)
    if is_classifier(predictor):
        classifier: Any = predictor
        differs = (adapted != own) & (classifier.predict_proba(target, source).max(axis=1) > SURE)
    else:
        apart = np.abs(adapted - own) > own.std(axis=0)
        differs = apart.reshape(len(own), -1).any(axis=1)
    # Overruling the source on rows that it does not know is what adapting is for.
    is_familiar = predictor.novelty(target, source) < FAMILIAR
    return Risks(
        float(np.mean(predictor.novelty(target) > UNKNOWN)), float(np.mean(differs & is_familiar))
    )
