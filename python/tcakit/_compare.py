"""Scoring candidates on a few target labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from math import comb
from textwrap import fill
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier, is_regressor
from sklearn.metrics import get_scorer
from sklearn.pipeline import make_pipeline
from sklearn.utils import check_array

from tcakit._candidates import fit_for_rows, linear_baseline
from tcakit._columns import Floats, factorize
from tcakit._docs import shared_docs
from tcakit._input import as_matrix
from tcakit._labels import could_be_classes, known_labels, resolve_label_kernel
from tcakit._options import integer, seed_of
from tcakit._pairs import Stacked, stack
from tcakit._pooled import PooledScorer, Responses, methods_of, responses_of, with_margins
from tcakit._splitter import deal_folds

BASELINE = "no adaptation"
# Among candidates that are all equally good, the chance of calling any of them better.
LEVEL = 0.05
# With this many swaps for each pair, a p-value can fall to a tenth of its share of LEVEL.
SWAPS_PER_PAIR = 200
FEWEST_SWAPS = 499
# These metrics count a rare class in full, so a fair baseline does too.
BALANCED_METRICS = ("balanced_accuracy", "f1", "recall")


@dataclass(frozen=True)
class CandidateScore:
    """One row of a :class:`Comparison`.

    Attributes
    ----------
    score : float
        The metric on the out-of-fold predictions of all folds together. Higher is better.
    score_error : float
        The score's standard error, from resampling the labelled rows.
    gain : float
        The score less that of no adaptation.
    gain_error : float
        The gain's standard error, from resampling the same rows for both models.
    pvalue : float
        The p-value of a paired permutation test of the gain, multiplied by the number of pairs of
        candidates. At 0.05 or below, the gain or loss is unlikely to be chance.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import DomainScaler, compare
    >>> y = np.arange(60) % 2
    >>> X = np.random.default_rng(0).normal(size=(60, 2)) + 4 * y[:, None]
    >>> row = compare({"scaled": DomainScaler()}, X, X + 9, y, y).scores["scaled"]
    >>> row.score > 0.9, row.gain > 0, row.pvalue < 0.05
    (True, True, True)
    """

    __module__ = "tcakit"
    score: float
    score_error: float
    gain: float
    gain_error: float
    pvalue: float


@dataclass(frozen=True)
class Comparison:
    """The result of :func:`compare`. Printing it gives a table and a verdict.

    :func:`tcakit.plot.comparison` draws it.

    Attributes
    ----------
    scores : dict of CandidateScore
        Each candidate's row by its name, with the best first. One name is "no adaptation".
    best : str
        The name with the highest score. No adaptation wins a tie.
    tied : list of str
        The other names that the labels cannot tell from the best. If empty, the best is clear.
    scoring : str
        The metric's name.
    rows : array of int
        The positions of the labelled rows in ``Xt``.
    predictions : dict of arrays
        Each candidate's out-of-fold predictions for those rows, by its name.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import DomainScaler, compare
    >>> Xs, Xt = np.random.default_rng(0).normal(size=(2, 200, 3))
    >>> few = np.where(np.arange(200) < 20, Xt[:, 0], np.nan)
    >>> result = compare({"scaled": DomainScaler()}, Xs, Xt + 5, Xs[:, 0], few)
    >>> list(result.scores), result.scoring, len(result.rows)
    (['scaled', 'no adaptation'], 'r2', 20)
    >>> print(result)
    r2 on 20 target labels, ± one standard error
    ...
    'scaled' is better than every other candidate.
    """

    __module__ = "tcakit"
    scores: dict[str, CandidateScore]
    best: str
    tied: list[str]
    scoring: str
    rows: NDArray[np.intp] = field(repr=False, compare=False)
    predictions: dict[str, NDArray[Any]] = field(repr=False, compare=False)

    def _decimals(self) -> int:
        """Enough for every score to show three digits or more."""
        sizes = [abs(row.score) for row in self.scores.values() if 0 < abs(row.score) < np.inf]
        return max(0, 2 - int(np.floor(np.log10(min(sizes, default=0.5)))))

    def __str__(self) -> str:
        decimals = self._decimals()
        cells = [["", "score", "gain", "p-value"]]
        for name, row in self.scores.items():
            score = f"{row.score:.{decimals}f} ± {row.score_error:.{decimals}f}"
            gain = f"{row.gain:+.{decimals}f} ± {row.gain_error:.{decimals}f}"
            paired = ["", ""] if name == BASELINE else [gain, f"{row.pvalue:.3f}"]
            cells.append([name, score, *paired])
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = [
            "   ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]).rstrip()
            for name, *figures in cells
        ]
        title = f"{self.scoring} on {len(self.rows)} target labels, ± one standard error"
        return "\n".join([title, *lines, fill(self._verdict(), 100)])

    def _verdict(self) -> str:
        if not self.tied:
            return f"{self.best!r} is better than every other candidate."
        if len(self.tied) == len(self.scores) - 1:
            return "These labels cannot tell the candidates apart. Label more rows to decide."
        beaten = [name for name in self.scores if name not in (self.best, *self.tied)]
        return (
            f"{self.best!r} is better than {', '.join(map(repr, beaten))}, but these labels cannot "
            f"tell it from {', '.join(map(repr, self.tied))}."
        )


def _check_models(candidates: Any, baseline: Any) -> None:
    if not isinstance(candidates, Mapping) or not candidates:
        raise ValueError("candidates must map names to models, such as {'mine': model}")
    for name, model in candidates.items():
        if not isinstance(name, str) or name == BASELINE:
            raise ValueError(
                f"a candidate cannot be named {name!r}: names are strings, and {BASELINE!r} is the "
                "name of baseline="
            )
        usable = hasattr(model, "predict") or hasattr(model, "fit_transform")
        if isinstance(model, type) or not usable:
            raise ValueError(f"candidate {name!r} is {model!r}, not a predictor or an adapter")
    if baseline is not None and (isinstance(baseline, type) or not hasattr(baseline, "predict")):
        raise ValueError(f"baseline={baseline!r} must be a classifier or a regressor")


def _classes_to_predict(models: list[Any], labels: NDArray[Any]) -> NDArray[Any] | None:
    """None for a regression. The models say which it is or, if none predicts, the labels do."""
    predictors = [model for model in models if hasattr(model, "predict")]
    classify, regress = any(map(is_classifier, predictors)), any(map(is_regressor, predictors))
    if classify and regress:
        raise ValueError("the candidates mix classifiers and regressors")
    classes = factorize(labels, "ys with yt")[0] if could_be_classes(labels) else None
    asked = "delta" if classify else "linear" if regress else "auto"
    count = None if classes is None else len(classes)
    kind = resolve_label_kernel(asked, labels.dtype.kind in "biuf", count, len(labels))
    return classes if kind == "delta" else None


def _check_metric(scorer: PooledScorer, name: str, model: Any) -> None:
    """Score made-up answers of the kinds that the model gives, before anything is fitted."""
    answers = {"predict": scorer.truth}
    if scorer.classes is not None:
        even = np.full((len(scorer.truth), len(scorer.classes)), 1 / len(scorer.classes))
        answers = with_margins({**answers, "predict_proba": even})
    methods = methods_of(model, scorer.classes is not None)
    try:
        score = scorer.score(with_margins({method: answers[method] for method in methods}))
    except (AttributeError, ValueError) as error:
        raise ValueError(f"scoring cannot score {name!r} on these labels: {error}") from error
    if np.isnan(score):
        raise ValueError("scoring is undefined on the labels of yt; they may lack a class")


def _baseline_input(X: Any) -> Any:
    """The candidates may encode a raw table, but the default baseline cannot."""
    try:
        return check_array(as_matrix(X), accept_sparse=True, input_name="X")
    except ValueError as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise ValueError(
            "the default baseline needs numbers without gaps, so give baseline= a pipeline that "
            f"prepares the table as the candidates do ({cause})"
        ) from error


def _out_of_fold(
    model: Any, data: Stacked, folds: NDArray[np.intp], classes: NDArray[Any] | None
) -> Responses:
    """``folds`` is -1 on rows that are never tested. Tested rows stay in the fit, unlabelled."""
    parts = []
    for fold in range(folds.max() + 1):
        shown = np.asarray(data.labeled) & (folds != fold)
        labels, rows = np.asarray(data.y)[shown], np.flatnonzero(folds == fold)
        fitted, X = fit_for_rows(model, data.X, data.domains, shown, labels, rows)
        parts.append(responses_of(fitted, X, classes))
    order = np.argsort(np.argsort(folds[folds >= 0], kind="stable"))
    return with_margins({m: np.concatenate([part[m] for part in parts])[order] for m in parts[0]})


def _standard_error(draws: Floats) -> float:
    draws = draws[np.isfinite(draws)]
    return float(draws.std(ddof=1)) if len(draws) > 1 else np.nan


def judge(
    answers: dict[str, Responses], scorer: PooledScorer, seed: int
) -> tuple[dict[str, CandidateScore], list[str]]:
    """The table's rows with the best first, and the names that are tied with it."""
    scores = {name: scorer.score(responses) for name, responses in answers.items()}
    best, *others = sorted(scores, key=lambda name: (-scores[name], name != BASELINE))
    draws = {name: scorer.resampled(responses, seed) for name, responses in answers.items()}
    # The labels choose the best, so every pair that might have been tested counts.
    pairs = comb(len(answers), 2)
    swaps = max(FEWEST_SWAPS, SWAPS_PER_PAIR * pairs)

    @cache
    def pvalue(*names: str) -> float:
        return min(1.0, pairs * scorer.pvalue(answers[names[0]], answers[names[1]], swaps, seed))

    table = {
        name: CandidateScore(
            scores[name],
            _standard_error(draws[name]),
            scores[name] - scores[BASELINE],
            _standard_error(draws[name] - draws[BASELINE]),
            pvalue(*sorted([name, BASELINE])),
        )
        for name in (best, *others)
    }
    return table, [name for name in others if pvalue(*sorted([name, best])) > LEVEL]


@shared_docs
def compare(
    candidates: Mapping[str, Any],
    Xs: Any,
    Xt: Any,
    ys: Any,
    yt: Any,
    *,
    scoring: Any = None,
    baseline: Any = None,
    n_splits: int = 5,
    random_state: Any = None,
) -> Comparison:
    """Score candidates, and no adaptation, on a few labels of the target. Print the result.

    The target's labels are cut into folds. Each candidate is fitted with one fold's labels hidden
    and predicts that fold. The predictions of all folds are then scored together.

    Parameters
    ----------
    candidates : mapping from name to model
        A model is any classifier, regressor, adapter or pipeline; clones are fitted. One that takes
        no ``sample_domain`` is trained on the labelled rows. The baseline follows an adapter.
    $Xs_Xt
    ys : array of shape (n_source_rows,), or list of arrays
        The sources' labels, or None if they have none.
    yt : array of shape (n_target_rows,)
        A label for each row of the target, with NaN or None on its unlabelled rows. At least two
        rows must have one; :func:`rows_to_label` picks rows that are worth labelling.
    scoring : str or scorer, optional
        The name of a scikit-learn metric, or the result of ``make_scorer``. Higher is better. None
        is accuracy or R².
    baseline : classifier or regressor, optional
        The model called "no adaptation". None is logistic or ridge regression on scaled columns,
        so a table with text, dates or gaps needs a pipeline here that prepares it.
    n_splits : int, default=5
        The number of folds, and so of fits of each candidate. With fewer labels, each is a fold.
    random_state : int or NumPy generator, optional
        The seed of the folds and the resamples. None is a fixed seed.

    Returns
    -------
    Comparison
        Each candidate's score and gain, the best one, and those that cannot be told from it.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import DomainScaler, compare
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(400, 3))
    >>> y = X[:, 0] - X[:, 1]
    >>> few = np.where(np.arange(200) < 20, y[200:], np.nan)
    >>> result = compare({"scaled": DomainScaler()}, X[:200], 3 * X[200:] + 5, y[:200], few)
    >>> result.best, result.tied
    ('scaled', [])
    """
    _check_models(candidates, baseline)
    if integer("n_splits", n_splits) < 2:
        raise ValueError(f"n_splits={n_splits} must be 2 or more")
    seed, data = seed_of(random_state), stack(Xs, Xt, ys, yt, as_frames=True)
    in_target = data.domains < 0
    tested = in_target & (False if data.labeled is None else data.labeled)
    if tested.sum() < 2:
        raise ValueError(
            f"compare needs 2 target labels or more, but yt has {tested.sum()}; rows_to_label "
            "picks rows to label, and diagnose needs none"
        )
    y = np.asarray(data.y)
    labels, truth = known_labels(y, np.asarray(data.labeled)), known_labels(y, tested)
    classes = _classes_to_predict([*candidates.values(), baseline], labels)

    if scoring is None:
        scoring = "r2" if classes is None else "accuracy"
    if not isinstance(scoring, str) and not callable(scoring):
        raise ValueError(f"scoring={scoring!r} must be one metric's name, or a scorer")
    metric = scoring if isinstance(scoring, str) else getattr(scoring, "__name__", repr(scoring))
    if metric == getattr(scoring, "__name__", None) and scoring.__module__.startswith("sklearn."):
        raise ValueError(f"scoring={metric} is a metric; give make_scorer({metric})")
    scorer = PooledScorer(get_scorer(scoring), truth, classes)
    if baseline is None:
        X = _baseline_input(data.X)
        baseline = linear_baseline(X, classes is not None, metric.startswith(BALANCED_METRICS))
    models = {BASELINE: baseline}
    for name, model in candidates.items():
        models[name] = model if hasattr(model, "predict") else make_pipeline(model, baseline)
    for name, model in models.items():
        _check_metric(scorer, name, model)

    folds = np.full(len(y), -1)
    folds[tested] = deal_folds(truth, n_splits, seed)
    answers = {name: _out_of_fold(model, data, folds, classes) for name, model in models.items()}
    table, tied = judge(answers, scorer, seed)
    predictions = {name: answers[name]["predict"] for name in table}
    rows = np.flatnonzero(tested[in_target])
    return Comparison(table, next(iter(table)), tied, metric, rows, predictions)
