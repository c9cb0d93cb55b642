"""Out-of-fold predictions, scored together by any scikit-learn scorer, with their uncertainty."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from tcakit._base.types import Floats, Rows

# What each method of a model, such as predict, gave for the labelled rows.
Responses = dict[str, NDArray[Any]]

# This gives a standard error to within about 5% of itself.
RESAMPLES = 200
# After so many swaps have matched a difference, its p-value is known to within about 15%.
ENOUGH_MATCHES = 50


def methods_of(model: Any, classify: bool) -> list[str]:
    wanted = ["predict", "predict_proba", "decision_function"] if classify else ["predict"]
    return [method for method in wanted if hasattr(model, method)]


def responses_of(model: Any, X: Any, classes: NDArray[Any] | None) -> Responses:
    """The model's answers, with a column for each of ``classes`` even if its fold lacked one."""
    found = {m: np.asarray(getattr(model, m)(X)) for m in methods_of(model, classes is not None)}
    if classes is None or len(seen := getattr(model, "classes_", classes)) == len(classes):
        return found
    for method in found.keys() - {"predict"}:
        values = found[method]
        values = np.column_stack([-values, values]) if values.ndim == 1 else values
        least = 0.0 if method == "predict_proba" else values.min() - 1
        full = np.full((len(values), len(classes)), least)
        full[:, np.searchsorted(classes, seen)] = values
        is_margin = method == "decision_function" and len(classes) == 2
        found[method] = full[:, 1] - full[:, 0] if is_margin else full
    return found


def with_margins(responses: Responses) -> Responses:
    """Log-odds stand in for a decision function, so that any two models' answers can be swapped."""
    if "decision_function" in responses or "predict_proba" not in responses:
        return responses
    logs = np.log(np.maximum(responses["predict_proba"], np.finfo(float).tiny, dtype=float))
    margins = logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs
    return {**responses, "decision_function": margins}


class _Replay(BaseEstimator):
    """Looks to a scorer like a fitted model. Its input is a column of row numbers."""

    def __init__(self, responses: Responses, classes: NDArray[Any] | None) -> None:
        self.responses, self.classes, self.classes_ = responses, classes, classes

    def __getattr__(self, method: str) -> Callable[[Rows], NDArray[Any]]:
        if method not in vars(self).get("responses", {}):
            raise AttributeError(f"the model has no {method}")

        def respond(X: Rows) -> NDArray[Any]:
            return self.responses[method][X[:, 0]]

        respond.__name__ = method  # Scorers tell the methods apart by name.
        return respond


class _Classifier(ClassifierMixin, _Replay):
    pass


class _Regressor(RegressorMixin, _Replay):
    pass


class PooledScorer:
    """Scores answers for the rows whose labels are ``truth``. Higher is better.

    ``groups`` numbers the rows' groups from 0, which are then resampled and swapped as wholes.
    """

    def __init__(
        self,
        scorer: Any,
        truth: NDArray[Any],
        classes: NDArray[Any] | None,
        groups: Rows | None = None,
    ) -> None:
        self.scorer, self.truth, self.classes = scorer, truth, classes
        self.groups = np.arange(len(truth)) if groups is None else groups

    def score(self, responses: Responses, rows: Rows | None = None) -> float:
        rows = np.arange(len(self.truth)) if rows is None else rows
        model = (_Regressor if self.classes is None else _Classifier)(responses, self.classes)
        y = self.truth[rows]
        with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
            # A few labels often lack a class, of which the metrics would warn at every resample.
            warnings.simplefilter("ignore")
            try:
                return float(self.scorer(model, rows[:, None], y))
            except ValueError:
                if self.classes is None or not len(absent := np.setdiff1d(self.classes, y)):
                    raise
            # Metrics such as the log loss want to see every class. A row of no weight shows one.
            weights = np.repeat([1.0, 0.0], [len(rows), len(absent)])
            rows, y = np.pad(rows, (0, len(absent))), np.concatenate([y, absent])
            return float(self.scorer(model, rows[:, None], y, sample_weight=weights))

    def resampled(self, responses: Responses, seed: int) -> Floats:
        """Bootstrap scores, NaN where the metric is undefined. One seed pairs two models' draws."""
        count, rows = self.groups.max() + 1, np.arange(len(self.truth))
        rng, scores = np.random.default_rng(seed), np.full(RESAMPLES, np.nan)
        for draw in range(RESAMPLES):
            times = np.bincount(rng.integers(count, size=count), minlength=count)
            try:
                scores[draw] = self.score(responses, rows.repeat(times[self.groups]))
            except (ValueError, TypeError):
                continue
        return scores

    def pvalue(self, first: Responses, second: Responses, most_swaps: int, seed: int) -> float:
        """How often swapping two models' answers on random groups gives as large a difference.

        Stopping at a fixed count of matches keeps the test exact (Besag and Clifford, 1991).
        """
        count, groups = len(self.truth), self.groups.max() + 1
        both = {m: np.concatenate([first[m], second[m]]) for m in first.keys() & second.keys()}

        @cache
        def difference(pattern: bytes) -> float:
            swapped = np.frombuffer(pattern, bool)[self.groups]
            sides = (np.arange(count) + count * side for side in (swapped, ~swapped))
            a, b = (self.score({m: v[rows] for m, v in both.items()}) for rows in sides)
            return abs(a - b)

        # The margin keeps rounding from breaking a tie.
        observed = difference(bytes(int(groups))) * (1 - 1e-9)
        rng, matches = np.random.default_rng(seed), 0
        for swaps in range(1, most_swaps + 1):
            matches += not difference((rng.random(groups) < 0.5).tobytes()) < observed
            if matches == ENOUGH_MATCHES:
                return matches / swaps
        return (matches + 1) / (most_swaps + 1)
