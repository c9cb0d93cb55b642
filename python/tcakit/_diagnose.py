"""Evidence on whether adapting helped, from no target label."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import orth
from sklearn.base import is_classifier, is_regressor
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import KernelCenterer

from tcakit._columns import Mask
from tcakit._dataset import Dataset
from tcakit._input import row_count, stack_domains, without_empty_columns
from tcakit._labels import read_labels
from tcakit._options import integer, seed_of
from tcakit._pairwise import kernel_matrix
from tcakit._stages import adapter_position, predictor_of, sample_rows, stages, steps_of
from tcakit._statistics import mmd_test

FOLDS = 5
FEWEST_ROWS = 2 * FOLDS
NO_SHIFT_PVALUE = 0.05
LOST_SCORE = 0.05
COLLAPSED_VARIANCE = 0.1
COLLAPSED_DIMENSIONS = 1.5
# Sparse rows with at most this many columns in use are measured as dense ones, in a few megabytes.
FEW_COLUMNS = 256


@dataclass(frozen=True)
class Measures:
    """How the source and the target lie in one space.

    Attributes
    ----------
    mmd, mmd_pvalue : The squared MMD, with an RBF kernel as wide as that space's median distance.
    domain_score : Cross-validated AUC of telling the domains apart; 0.5 is chance.
    source_score : Cross-validated accuracy or R² on the source; None without labels.
    """

    mmd: float
    mmd_pvalue: float
    domain_score: float
    source_score: float | None


@dataclass(frozen=True)
class Diagnosis:
    """The result of :func:`diagnose`. Printing it gives a summary.

    Attributes
    ----------
    before, after : The measures on the input and on the embedding.
    variance_kept : The share of the variance within the domains that a linear map recovers.
    dimensions : The embedding's effective number of dimensions, (Σσ²)² / Σσ⁴.
    warnings : A message for each of "no_shift", "collapsed" and "lost_labels" that applies.
    """

    before: Measures
    after: Measures
    variance_kept: float
    dimensions: float
    warnings: dict[str, str]

    def __str__(self) -> str:
        rows = [
            ("MMD²", self.before.mmd, self.after.mmd),
            ("  p-value", self.before.mmd_pvalue, self.after.mmd_pvalue),
            ("domain AUC (0.5 is chance)", self.before.domain_score, self.after.domain_score),
            ("source score", self.before.source_score, self.after.source_score),
            ("variance kept", 1.0, self.variance_kept),
        ]
        lines = [f"{'':28}{'before':>9}{'after':>9}"]
        lines += [f"{name:28}{a:9.4f}{b:9.4f}" for name, a, b in rows if a is not None]
        notes = [f"Warning: {message}" for message in self.warnings.values()]
        return "\n".join(lines + (notes or ["No warning. That is no proof that the target gains."]))


@dataclass(frozen=True)
class _Task:
    """A predictor to cross-validate, and the labels of the sampled source rows that have one."""

    estimator: Any
    labelled: Mask
    y: NDArray[Any]


def _source_task(model: Any, ys: Any, rows: int, picked: NDArray[np.intp]) -> _Task:
    predictor, steps = predictor_of(model), steps_of(model)
    if predictor is None:
        kind = getattr(steps[adapter_position(steps)], "label_kernel", "auto")
    else:
        kind = "delta" if is_classifier(model) else "linear"
    told = Dataset(None, np.zeros(rows, np.int32), [])
    read_labels(told, ys, None, kind)
    if told.targets is not None:
        y = told.targets[:, 0] if told.targets.shape[1] == 1 else told.targets
    else:
        y = np.asarray(told.classes)[told.class_codes]
    if predictor is None:
        predictor = KNeighborsClassifier() if told.targets is None else KNeighborsRegressor()
    labelled = np.asarray(told.labeled, bool)[picked]
    if labelled.sum() < FEWEST_ROWS:
        raise ValueError(f"diagnose needs {FEWEST_ROWS} labelled rows or more, but ys is masked")
    return _Task(predictor, labelled, y[picked][labelled])


def _narrow_pair(source: Any, target: Any) -> list[Any]:
    """Both domains in float64, with no column that is empty in both."""
    X = without_empty_columns(stack_domains(source, target)[0]).astype(np.float64)
    if sparse.issparse(X) and X.shape[1] <= FEW_COLUMNS:
        X = X.toarray()
    return [X[: source.shape[0]], X[source.shape[0] :]]


def _measure(source: Any, target: Any, task: _Task | None, seed: int) -> Measures:
    X, domains = stack_domains(source, target)
    test = mmd_test(source, target, n_permutations=199, random_state=seed)
    fold_seed = seed % 2**32  # scikit-learn takes no larger seed.
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=fold_seed)
    auc = cross_val_score(KNeighborsClassifier(15), X, domains, cv=folds, scoring="roc_auc").mean()
    score = None
    if task is not None:
        folds = KFold(FOLDS, shuffle=True, random_state=fold_seed)
        metric = r2_score if is_regressor(task.estimator) else accuracy_score
        predicted = cross_val_predict(task.estimator, source[task.labelled], task.y, cv=folds)
        score = float(metric(task.y, predicted))
    return Measures(test.statistic, test.pvalue, float(auc), score)


def _variance_kept(inputs: list[Any], embedded: list[NDArray[Any]]) -> float:
    """Each domain is centred by itself: losing the shift between them is the aim."""
    Z = np.concatenate([part - part.mean(axis=0) for part in embedded])
    bases = np.split(orth(Z), [len(embedded[0])])
    recovered, total = 0.0, 0.0
    for X, basis in zip(inputs, bases, strict=True):
        if sparse.issparse(X):
            # Stored values and zeros are summed apart, so that no large mean cancels.
            means = np.ravel(X.mean(axis=0))
            zeros = X.shape[0] - np.bincount(X.indices, minlength=X.shape[1])
            total += np.square(X.data - means[X.indices]).sum() + zeros @ np.square(means)
        else:
            X = X - X.mean(axis=0)
            total += np.square(X).sum()
        recovered = recovered + X.T @ basis
    return float(np.square(recovered).sum() / total) if total > 0 else 1.0


def _dimensions(source: Any, target: Any) -> float:
    X = stack_domains(source, target)[0]
    X = X[:: 1 + X.shape[0] // 500]
    # Taking off one row first keeps a large offset out of the products.
    X = X - X[np.zeros(X.shape[0], int)]
    centerer = KernelCenterer().set_output(transform="default")
    gram = centerer.fit_transform(kernel_matrix(X, kernel="linear"))
    return float(np.trace(gram) ** 2 / np.square(gram).sum()) if gram.any() else 0.0


def _warnings(
    before: Measures, after: Measures, variance: float, collapsed: bool
) -> dict[str, str]:
    found = {}
    if before.mmd_pvalue > NO_SHIFT_PVALUE:
        found["no_shift"] = (
            f"no shift to remove was detected (p = {before.mmd_pvalue:.2f}); "
            "a model on the raw features may do as well."
        )
    if collapsed or variance < COLLAPSED_VARIANCE:
        found["collapsed"] = (
            "the embedding has collapsed: it keeps little of the input's variance, or lies along "
            "one direction; scale the features, raise n_components, or check gamma."
        )
    scores = before.source_score, after.source_score
    if scores[0] is not None and scores[1] is not None and scores[1] < scores[0] - LOST_SCORE:
        found["lost_labels"] = (
            f"class or target information was lost: the source score fell from {scores[0]:.2f} "
            f"to {scores[1]:.2f}; raise n_components or mu, or try SSTCA."
        )
    return found


def diagnose(
    model: Any, Xs: Any, Xt: Any, ys: Any = None, *, max_rows: int = 2000, random_state: Any = None
) -> Diagnosis:
    """Compare the source and the target before and after adapting. Print the result.

    ``model`` is an adapter, an AdaptedClassifier, an AdaptedRegressor or a pipeline that holds one;
    if it is not fitted, a clone is. In a pipeline, "before" is what the adapter is given. At most
    ``max_rows`` rows of each domain are measured.
    """
    sizes = row_count(Xs, "Xs"), row_count(Xt, "Xt")
    if min(integer("max_rows", max_rows), *sizes) < FEWEST_ROWS:
        raise ValueError(f"diagnose needs {FEWEST_ROWS} rows or more in Xs, Xt and max_rows")
    seed = seed_of(random_state)
    rng = np.random.default_rng(seed)
    picked = [sample_rows(size, max_rows, rng) for size in sizes]
    task = None if ys is None else _source_task(model, ys, sizes[0], picked[0])
    raw, embedded = (
        _narrow_pair(source[picked[0]], target[picked[1]])
        for source, target in stages(model, Xs, Xt, ys)
    )

    before, after = (_measure(a, b, task, seed) for a, b in (raw, embedded))
    variance = _variance_kept(raw, embedded)
    dimensions = _dimensions(*embedded)
    collapsed = dimensions < min(COLLAPSED_DIMENSIONS, _dimensions(*raw) / 2)
    return Diagnosis(
        before, after, variance, dimensions, _warnings(before, after, variance, collapsed)
    )
