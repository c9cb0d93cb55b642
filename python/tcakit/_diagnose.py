"""Evidence on whether adapting helped, from no target label."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import orth
from sklearn.base import clone, is_classifier
from sklearn.decomposition import PCA
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import KernelCenterer
from sklearn.utils.class_weight import compute_sample_weight

from tcakit._advice import COLLAPSED_VARIANCE, Context, warnings_for
from tcakit._candidates import linear_baseline
from tcakit._classifier import TransferClassifier
from tcakit._columns import Codes, Mask
from tcakit._dataset import Dataset
from tcakit._diagnosis import Diagnosis, Measures
from tcakit._docs import shared_docs
from tcakit._input import row_count, stack_domains, without_empty_columns
from tcakit._labels import read_labels
from tcakit._options import integer, seed_of
from tcakit._pairs import with_placeholders
from tcakit._pairwise import kernel_matrix
from tcakit._predictor import Predictor
from tcakit._regressor import TransferRegressor
from tcakit._stages import Stages, join_sources, predictor_of, sample_rows, stages, steps_of
from tcakit._statistics import mmd_test

FOLDS = 5
FEWEST_ROWS = 2 * FOLDS
# Sparse rows with at most this many columns in use are measured as dense ones, in a few megabytes.
FEW_COLUMNS = 256


@dataclass(frozen=True)
class _Labels:
    """The labels of the sampled source rows that have one."""

    labelled: Mask
    y: NDArray[Any]
    are_classes: bool


@dataclass(frozen=True)
class _Reference:
    """A transfer predictor's view of the sampled target rows."""

    predicted: NDArray[Any]
    shares: dict[Any, float]


def _source_labels(model: Any, ys: Any, rows: int, picked: NDArray[np.intp]) -> _Labels:
    if predictor_of(model) is None:
        kinds = (step.label_kernel for step in steps_of(model) if hasattr(step, "label_kernel"))
        kind = next(kinds, "auto")
    else:
        kind = "delta" if is_classifier(model) else "linear"
    told = Dataset(None, np.zeros(rows, np.int32), [])
    read_labels(told, ys, None, kind)
    if told.targets is not None:
        y = told.targets[:, 0] if told.targets.shape[1] == 1 else told.targets
    else:
        y = np.asarray(told.classes)[told.class_codes]
    labelled = np.asarray(told.labeled, bool)[picked]
    if labelled.sum() < FEWEST_ROWS:
        raise ValueError(f"diagnose needs {FEWEST_ROWS} labelled rows or more, but ys is masked")
    return _Labels(labelled, y[picked][labelled], told.targets is None)


def _narrow_pair(source: Any, target: Any) -> list[Any]:
    """Both domains in float64, with no column that is empty in both."""
    X = without_empty_columns(stack_domains(source, target)[0]).astype(np.float64)
    if sparse.issparse(X) and X.shape[1] <= FEW_COLUMNS:
        X = X.toarray()
    return [X[: source.shape[0]], X[source.shape[0] :]]


def _measure_shift(source: Any, target: Any, seed: int) -> Measures:
    X, domains = stack_domains(source, target)
    test = mmd_test(source, target, n_permutations=199, random_state=seed)
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed % 2**32)
    auc = cross_val_score(KNeighborsClassifier(15), X, domains, cv=folds, scoring="roc_auc").mean()
    return Measures(test.statistic, test.pvalue, float(auc), None)


def _estimated_shares(predictor: Any) -> dict[Any, float]:
    if not is_classifier(predictor):
        return {}
    shares = np.atleast_2d(predictor.class_shares_).mean(axis=0)
    return dict(zip(predictor.classes_.tolist(), shares.tolist(), strict=True))


def _fit_reference(
    source: Any, target: Any, domains: Codes, labels: _Labels, seed: int
) -> _Reference | None:
    if (labels.y == labels.y[0]).all(axis=0).any():
        return None  # The predictors refuse labels that do not vary.
    predictor = (TransferClassifier if labels.are_classes else TransferRegressor)(random_state=seed)
    labelled = np.pad(labels.labelled, (0, target.shape[0]))
    domains = np.pad(domains, (0, target.shape[0]), constant_values=-1)
    X, y = stack_domains(source, target)[0], with_placeholders(labels.y, labelled)
    predictor.fit(X, y, domains, labelled)
    return _Reference(predictor.predict(target), _estimated_shares(predictor))


def _predict(
    estimator: Any, source: Any, target: Any, labels: _Labels, seed: int
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Out-of-fold predictions for the labelled source rows, and predictions for the target."""
    X, folds = source[labels.labelled], KFold(FOLDS, shuffle=True, random_state=seed % 2**32)
    held_out = cross_val_predict(estimator, X, labels.y, cv=folds)
    return held_out, clone(estimator).fit(X, labels.y).predict(target)


def _scores(
    held_out: NDArray[Any], predicted: NDArray[Any], labels: _Labels, reference: _Reference | None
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


def _own_reference(staged: Stages, picked: NDArray[np.intp]) -> _Reference:
    predictor, output = staged.steps[-1], staged.after[1][picked]
    if is_classifier(predictor):
        return _Reference(predictor.classes_[output.argmax(axis=1)], _estimated_shares(predictor))
    return _Reference(output[:, 0] if output.shape[1] == 1 else output, {})


def _with_scores(
    found: Diagnosis,
    estimator: Any,
    spaces: list[list[Any]],
    labels: _Labels,
    reference: _Reference | None,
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


def _scatter(X: Any) -> float:
    """The sum of the squared distances from the mean."""
    means = np.ravel(X.mean(axis=0))
    if not sparse.issparse(X):
        return np.square(X - means).sum()
    # Stored values and zeros are summed apart, so that no large mean cancels.
    zeros = X.shape[0] - np.bincount(X.indices, minlength=X.shape[1])
    return np.square(X.data - means[X.indices]).sum() + zeros @ np.square(means)


def _variance_kept(inputs: list[Any], embedded: list[NDArray[Any]]) -> float:
    """Each domain is centred by itself: losing the shift between them is the aim."""
    if sparse.issparse(embedded[0]):
        return 1.0  # Only a scaler leaves rows sparse, and it loses nothing.
    Z = np.concatenate([part - part.mean(axis=0) for part in embedded])
    bases = np.split(orth(Z), [len(embedded[0])])
    recovered = sum(
        (X if sparse.issparse(X) else X - X.mean(axis=0)).T @ basis
        for X, basis in zip(inputs, bases, strict=True)
    )
    total = sum(map(_scatter, inputs))
    return float(np.square(recovered).sum() / total) if total > 0 else 1.0


def _pca_variance(inputs: list[Any], count: int) -> float:
    """The share that each domain's own principal components keep, which no embedding can beat."""
    kept = 0.0
    for X in inputs:
        if count >= min(X.shape) or _scatter(X) == 0:
            kept += _scatter(X)
        else:
            pca = PCA(count, svd_solver="arpack", random_state=0).fit(X)
            kept += np.square(pca.singular_values_).sum()
    return float(kept / sum(map(_scatter, inputs)))


def _dimensions(source: Any, target: Any) -> float:
    X = stack_domains(source, target)[0]
    X = X[:: 1 + X.shape[0] // 500]
    # Taking off one row first keeps a large offset out of the products.
    X = X - X[np.zeros(X.shape[0], int)]
    centerer = KernelCenterer().set_output(transform="default")
    gram = centerer.fit_transform(kernel_matrix(X, kernel="linear"))
    return float(np.trace(gram) ** 2 / np.square(gram).sum()) if gram.any() else 0.0


@shared_docs
def diagnose(
    model: Any, Xs: Any, Xt: Any, ys: Any = None, *, max_rows: int = 2000, random_state: Any = None
) -> Diagnosis:
    """Compare the source and the target before and after adapting. Print the result.

    With ``ys``, it also fits a transfer predictor as a reference. Adapting has probably done harm
    if it moves the model's predictions away from the reference's. Several sources are measured as
    one. No label of the target is needed.

    Parameters
    ----------
    model : estimator
        An adapter, an adapted or transfer predictor, or a pipeline that holds one. If it is not
        fitted, a clone is. In a pipeline, "before" is what the first adapting step is given. A bare
        adapter is judged with 5 nearest neighbours.
    $Xs_Xt
    ys : array of shape (n_source_rows,), or list of arrays, optional
        The sources' labels. Without them only "collapsed" and "no_shift" can be raised.
    max_rows : int, default=2000
        The most rows of the sources, and of the target, to measure.
    random_state : int or NumPy generator, optional
        The seed of the sampled rows and the folds. None is a fixed seed.

    Returns
    -------
    Diagnosis
        The measures before and after, the estimated class shares, and any warnings.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import TCA, diagnose
    >>> ys, yt = np.arange(300) < 150, np.arange(300) < 6
    >>> Xs, Xt = np.random.default_rng(0).normal(size=(2, 300, 5))
    >>> found = diagnose(TCA(2), Xs + 3 * ys[:, None], Xt + 3 * yt[:, None], ys)
    >>> "class_shares" in found.warnings, found.class_shares[True] < 0.05
    (True, True)
    """
    sources = join_sources(Xs, Xt, ys)
    sizes = len(sources.domains), row_count(Xt, "Xt")
    if min(integer("max_rows", max_rows), *sizes) < FEWEST_ROWS:
        raise ValueError(f"diagnose needs {FEWEST_ROWS} rows or more in Xs, Xt and max_rows")
    seed = seed_of(random_state)
    rng = np.random.default_rng(seed)
    picked = [sample_rows(size, max_rows, rng) for size in sizes]
    labels = None if ys is None else _source_labels(model, sources.y, sizes[0], picked[0])
    staged = stages(model, Xs, Xt, ys)
    raw, embedded = (
        _narrow_pair(source[picked[0]], target[picked[1]])
        for source, target in (staged.before, staged.after)
    )
    embeds = not isinstance(staged.steps[-1], Predictor)

    before, after = (_measure_shift(a, b, seed) for a, b in (raw, embedded))
    found = Diagnosis(before, after, _variance_kept(raw, embedded), _dimensions(*embedded), {})
    error = 0.0
    if labels is not None and embeds:
        reference = _fit_reference(raw[0], raw[1], sources.domains[picked[0]], labels, seed)
        found, error = _with_scores(
            found, predictor_of(model), [raw, embedded], labels, reference, seed
        )
    elif labels is not None:
        plain = linear_baseline(raw[0], labels.are_classes, balanced=True)
        found, _ = _with_scores(
            found, plain, [raw], labels, _own_reference(staged, picked[1]), seed
        )

    keeps_little = embeds and found.variance_kept < COLLAPSED_VARIANCE
    pca_variance = _pca_variance(raw, embedded[0].shape[1]) if keeps_little else 1.0
    context = Context(staged.steps, embeds, _dimensions(*raw), pca_variance, error)
    return replace(found, warnings=warnings_for(found, context))
