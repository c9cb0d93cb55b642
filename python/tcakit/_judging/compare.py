"""Scoring candidates on a few target labels, or on each source in turn."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.base import is_classifier, is_regressor
from sklearn.pipeline import make_pipeline

from tcakit._base.checks import integer, seed_of
from tcakit._base.docs import shared_docs
from tcakit._base.types import Mask, Rows
from tcakit._input.arguments import Arguments, of_adapt
from tcakit._input.beside import read_groups
from tcakit._input.dataset import Dataset, read_dataset, with_labels
from tcakit._input.labels import LabelUse
from tcakit._input.matrices import as_matrix, refuse_values
from tcakit._input.tables import matched_by_name
from tcakit._judging.candidates import (
    TableEncoder,
    held_out_responses,
    linear_baseline,
    needs_encoding,
)
from tcakit._judging.comparison import BASELINE, Comparison, judge_rows, judge_sources
from tcakit._judging.pooled import PooledScorer, Responses, methods_of, with_margins
from tcakit._judging.splitter import deal_folds
from tcakit._judging.stages import label_kind_of

# These metrics count a rare class in full, so a fair baseline does too.
BALANCED_METRICS = ("balanced_accuracy", "f1", "recall")
# Answers that differ by under this part of their spread are the same, as single precision has it.
ROUNDING = 1e-6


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


def _scorer_of(scoring: Any) -> Any:
    if not isinstance(scoring, str) and not callable(scoring):
        raise ValueError(f"scoring={scoring!r} must be one metric's name, or a scorer")
    if getattr(metrics, name := getattr(scoring, "__name__", ""), None) is scoring:
        raise ValueError(f"scoring={name} is a metric; give make_scorer({name})")
    return metrics.get_scorer(scoring)


def _can_score(scorer: Any, labels: Any, classes: Any) -> bool:
    # A scorer of the user's own may fail in any way on labels that it was not made for.
    with suppress(Exception):
        return bool(np.isfinite(PooledScorer(scorer, labels, classes).score({"predict": labels})))
    return False


def _label_kind(models: list[Any], scorer: Any) -> str:
    """The models that predict decide, or else the metric, or else the adapters, or the labels."""
    predictors = [model for model in models if hasattr(model, "predict")]
    classify, regress = any(map(is_classifier, predictors)), any(map(is_regressor, predictors))
    if classify and regress:
        raise ValueError("the candidates mix classifiers and regressors")
    if classify or regress:
        return "delta" if classify else "linear"
    if scorer is not None:
        texts = np.array(["a", "b"])
        if not _can_score(scorer, np.array([0.25, 0.5]), None):
            return "delta"
        if not _can_score(scorer, texts, texts):
            return "linear"
    kinds = set(map(label_kind_of, models)) - {"sure"}
    return kinds.pop() if len(kinds) == 1 else "sure"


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


def _default_baseline(X: Any, classify: bool, balanced: bool) -> Any:
    try:
        encoders = [TableEncoder().fit(X)] if needs_encoding(X) else []
        refuse_values(
            encoders[0].transform(X) if encoders else as_matrix(X), X, "X", allows_missing=False
        )
    except ValueError as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise ValueError(
            "the default baseline takes numbers, categories and missing values, so give baseline= "
            f"a pipeline that prepares the table as the candidates do ({cause})"
        ) from error
    linear = linear_baseline(X, classify, balanced)
    return make_pipeline(*encoders, *(step for _, step in linear.steps))


def _out_of_fold(model: Any, fits: Iterable[Dataset], folds: Rows) -> Responses:
    """``folds`` is -1 on rows that are never tested. Tested rows stay in the fit, unlabelled."""
    parts = [
        held_out_responses(model, data.hiding(folds == fold), np.flatnonzero(folds == fold))
        for fold, data in zip(range(folds.max() + 1), fits, strict=False)
    ]
    order = np.argsort(np.argsort(folds[folds >= 0], kind="stable"))
    return with_margins({m: np.concatenate([part[m] for part in parts])[order] for m in parts[0]})


def _without_rounding(answers: dict[str, Responses]) -> dict[str, Responses]:
    """A model that differs from an earlier one only by rounding gets that one's answers."""

    def are_alike(a: Any, b: Any) -> bool:
        if a.dtype.kind != "f":
            return np.array_equal(a, b)
        return np.allclose(a, b, rtol=ROUNDING**2, atol=ROUNDING * a[np.isfinite(a)].std())

    kept: dict[str, Responses] = {}
    for name, own in answers.items():
        twins = (
            other
            for other in kept.values()
            if other.keys() == own.keys() and all(are_alike(other[m], own[m]) for m in own)
        )
        kept[name] = next(twins, own)
    return kept


def _as_target(arguments: Arguments, place: int) -> Arguments:
    parts = [replace(p, domain=-1) if k == place else p for k, p in enumerate(arguments.parts)]
    return replace(arguments, parts=parts)


def _score_or_nan(scorer: PooledScorer, responses: Responses, rows: Rows) -> float:
    with suppress(ValueError, TypeError):
        return scorer.score(responses, rows)
    return np.nan


def _tested_groups(groups: Any, Xt: Any, is_tested: Mask) -> Rows:
    """Those of the target's labelled rows, numbered from 0."""
    codes = read_groups(groups, {"Xt": Xt}, [len(is_tested)])[is_tested]
    if (codes == codes[0]).all():
        raise ValueError(
            "groups puts all of the target's labelled rows in one group; compare needs labels in "
            "2 groups or more"
        )
    return np.unique(codes, return_inverse=True)[1]


@shared_docs
def compare(
    candidates: Mapping[str, Any],
    Xs: Any,
    Xt: Any,
    ys: Any,
    yt: Any = None,
    *,
    scoring: Any = None,
    baseline: Any = None,
    n_splits: int = 5,
    random_state: Any = None,
    groups: Any = None,
) -> Comparison:
    """Score candidates, and no adaptation, on a few labels of the target. Print the result.

    The target's labels are cut into folds. Each candidate is fitted with one fold's labels hidden
    and predicts that fold. The predictions of all folds are then scored together.

    If the target has no label and there are several sources, each source takes a turn as the
    target, with all its labels hidden. ``Xt`` then takes no part, and may be None.

    Parameters
    ----------
    candidates : mapping from name to model
        A model is any classifier, regressor, adapter or pipeline; clones are fitted. A step that
        learns from labels and takes no ``sample_domain`` is trained on the labelled rows alone. The
        baseline follows an adapter.
    $Xs_Xt
    ys : array of shape (n_source_rows,), or list of arrays
        The sources' labels, or None if they have none.
    yt : array of shape (n_target_rows,), optional
        A label for each row of the target, with NaN or None on its unlabelled rows. With one
        source, two rows must have one; :func:`rows_to_label` picks rows that are worth labelling.
    scoring : str or scorer, optional
        The name of a scikit-learn metric, or the result of ``make_scorer``. Higher is better. None
        is accuracy or R². If no model predicts, the metric says whether the labels are classes.
    baseline : classifier or regressor, optional
        The model called "no adaptation". None is logistic or ridge regression on scaled columns,
        with indicators for categories and medians for NaN. Dates and free text need a pipeline.
    n_splits : int, default=5
        The number of folds, and so of fits of each candidate. With fewer labels, each is a fold.
    random_state : int or NumPy generator, optional
        The seed of the folds and the resamples. None is a fixed seed.
    groups : array of shape (n_target_rows,), optional
        Each target row's group, such as the recording that a window was cut from. The folds, the
        errors and the tests then take each group as a whole.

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
    seed, scorer = seed_of(random_state), None if scoring is None else _scorer_of(scoring)
    kind = _label_kind([*candidates.values(), *([] if baseline is None else [baseline])], scorer)
    use = LabelUse(kind, signed=True)
    arguments = matched_by_name(of_adapt(Xs, Xt, ys, yt))
    sources = replace(arguments, parts=arguments.parts[:-1])
    takes_turns, count = len(sources.parts) > 1, 0
    if Xt is not None:
        data = read_dataset(arguments, use, raw=True)
        tested = data.in_target & data.fully_labelled
        count = tested.sum()
        takes_turns = takes_turns and not count
    if takes_turns:
        if groups is not None:
            raise ValueError(
                "groups is for the target's labelled rows, but it has none; the sources take turns "
                "as the target, and each is a group, so leave groups out"
            )
        data = read_dataset(_as_target(sources, 0), use, raw=True)
        tested = data.fully_labelled
    elif count < 2:
        raise ValueError(
            f"compare needs 2 target labels or more, but yt has {count}; rows_to_label "
            "picks rows to label, a list of several sources needs none, and nor does diagnose"
        )
    places = None if groups is None else _tested_groups(groups, Xt, tested[data.in_target])

    classes = data.coding.classes
    if scoring is None:
        scoring = "r2" if classes is None else "accuracy"
    metric = scoring if isinstance(scoring, str) else getattr(scoring, "__name__", repr(scoring))
    scorer = PooledScorer(_scorer_of(scoring), data.labels(tested), classes, places)
    if baseline is None:
        baseline = _default_baseline(
            data.X, classes is not None, metric.startswith(BALANCED_METRICS)
        )
    models = {BASELINE: baseline}
    for name, model in candidates.items():
        models[name] = model if hasattr(model, "predict") else make_pipeline(model, baseline)
    for name, model in models.items():
        _check_metric(scorer, name, model)

    folds = np.full(len(tested), -1)
    if takes_turns:
        turns, folds[tested] = np.unique(data.coded.domains[tested], return_inverse=True)
        if len(turns) < 2:
            raise ValueError("compare needs labels in 2 sources or more, or else in the target")
        fits = [with_labels(data.X, _as_target(sources, turn), use) for turn in turns]
        answers = {name: _out_of_fold(model, fits, folds) for name, model in models.items()}
        answers = _without_rounding(answers)
        members = [np.flatnonzero(folds[tested] == fold) for fold in range(len(turns))]
        source_scores = {name: np.full(len(sources.parts), np.nan) for name in models}
        for name, scores in source_scores.items():
            scores[turns] = [_score_or_nan(scorer, answers[name], rows) for rows in members]
        (table, tied), rows = judge_sources(source_scores), np.flatnonzero(tested)
    else:
        folds[tested] = deal_folds(scorer.truth, n_splits, seed, places)
        answers = {name: _out_of_fold(model, repeat(data), folds) for name, model in models.items()}
        answers = _without_rounding(answers)
        table, tied = judge_rows(answers, scorer, seed)
        source_scores, rows = {}, np.flatnonzero(tested[data.in_target])
    predictions = {name: answers[name]["predict"] for name in table}
    best = next(iter(table))
    return Comparison(table, best, tied, metric, rows, predictions, source_scores or None)
