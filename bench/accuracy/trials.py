"""What can go wrong in adapting a classifier, beside the same classifier unadapted."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from bench import arena
from bench.accuracy.predictors import Record, skewed
from bench.datasets import Array, Task

FEW_ROWS, RANDOM_LABELS, ONE_CLASS_LABELS, SURE = 60, 10, 30, 0.9
UNLABELLED = ["accuracy", "skewed", "few rows", "one class"]


def unlabelled_trials(task: Task) -> Iterator[tuple[str, Any, Task]]:
    """Each one's setting, the rows that are adapted on, and the task that is scored."""
    yield "accuracy", task.Xt, task
    for cut in (skewed(task, first) for first in (0, 1)):
        yield "skewed", cut.Xt, cut
    yield "few rows", task.Xt[:FEW_ROWS], task
    yield "one class", task.Xt[task.yt == task.yt.max()][:FEW_ROWS], task


def labelled_trials(task: Task) -> Iterator[tuple[str, Array]]:
    """Each one's setting, and the rows that get labels. The tasks' rows are in a random order."""
    yield "random labels", np.arange(RANDOM_LABELS)
    classes, counts = np.unique(task.yt, return_counts=True)
    common = np.flatnonzero(task.yt == classes[counts.argmax()])
    yield "labels of one class", common[: min(ONE_CLASS_LABELS, len(common) // 2)]


def records(base: Any, task: Task) -> Iterator[Record]:
    """``base`` is fitted on the task's source."""
    hits = {}
    for setting, rows, scored in unlabelled_trials(task):
        chances = base.for_domain(rows).predict_proba(scored.Xt)
        right = hits[setting] = base.classes_[chances.argmax(axis=1)] == scored.yt
        was_right, top = base.predict(scored.Xt) == scored.yt, chances.max(axis=1)
        yield {
            "setting": setting,
            "task": scored.name,
            "score": 100 * right.mean(),
            "unadapted": 100 * was_right.mean(),
            "surely spoilt": 100 * np.mean(was_right & ~right & (top > SURE)),
            "overconfidence": 100 * abs(top.mean() - right.mean()),
        }
    for setting, known in labelled_trials(task):
        is_known = np.isin(np.arange(len(task.yt)), known)
        labels = task.yt.astype(object)
        labels[~is_known] = None
        site = base.for_domain(task.Xt, labels)
        yield {
            "setting": setting,
            "score": 100 * np.mean((site.predict(task.Xt) == task.yt)[~is_known]),
            "without labels": 100 * hits["accuracy"][~is_known].mean(),
        }


def table(found: pd.DataFrame) -> pd.DataFrame:
    """Means are taken by family first."""
    setting = found["setting"]
    gain, from_labels = (found["score"] - found[other] for other in ("unadapted", "without labels"))
    is_trial, one_class = setting.isin(UNLABELLED), setting == "labels of one class"
    measures = {
        "lose 10": 100 * (gain < -10)[is_trial],
        "lose 25": 100 * (gain < -25)[is_trial],
        "surely spoilt": found["surely spoilt"],
        "one class": gain[setting == "one class"],
        "its labels cost 10": 100 * (from_labels < -10)[one_class],
        "ten labels": from_labels[setting == "random labels"],
        "overconfidence": found["overconfidence"],
    }
    means = pd.DataFrame(measures).groupby(found["family"]).mean().dropna()
    kept_out = means.index.isin(arena.KEPT_OUT)
    totals = pd.DataFrame({"mean": means.mean(), "mean*": means[kept_out].mean()}).T
    return pd.concat([means.rename(index={name: f"{name}*" for name in arena.KEPT_OUT}), totals])
