"""The predictors at their defaults, beside no adaptation and two of skada's methods."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import balanced_accuracy_score, root_mean_squared_error
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils.sparsefuncs import mean_variance_axis

from bench import datasets
from bench.datasets import Array, Task
from tcakit import TransferClassifier, TransferRegressor

Record = dict[str, Any]

CLASSIFICATION = datasets.CLASSIFICATION | datasets.MORE_CLASSIFICATION
FAMILIES = CLASSIFICATION | datasets.REGRESSION
# These have a rare class, and are scored by balanced accuracy.
BALANCED = ["aeeem"]
SKEWED_TO, TARGET_LABELS, SUBSPACE = 0.15, 20, 30
OURS = "tcakit"


def skewed(task: Task, first: int) -> Task:
    """Every other class of the target is cut down, starting with the first or the second."""
    rng, kept = np.random.default_rng(0), np.ones(len(task.yt), bool)
    for label in np.unique(task.yt)[first::2]:
        rows = rng.permutation(np.flatnonzero(task.yt == label))
        kept[rows[int(np.ceil(SKEWED_TO * len(rows))) :]] = False
    return replace(task, name=f"{task.name} ({first + 1})", Xt=task.Xt[kept], yt=task.yt[kept])


def settings(task: Task, regression: bool) -> Iterator[tuple[str, Task, Array]]:
    """Each setting's name, task, and mask of the target rows whose labels are given."""
    yield "as is", task, np.zeros(len(task.yt), bool)
    for first in () if regression else (0, 1):
        cut = skewed(task, first)
        yield "skewed", cut, np.zeros(len(cut.yt), bool)
    # Corn's targets have only 20 rows.
    count = min(TARGET_LABELS, len(task.yt) // 4)
    yield "labels", task, np.random.default_rng(0).permutation(len(task.yt)) < count


def spaces(task: Task) -> Iterator[tuple[str, Any]]:
    """The stacked rows as they are, and after each peer. Both peers need dense rows."""
    from skada import CORALAdapter, SubspaceAlignmentAdapter

    X, _, domains = task.stacked()
    yield "plain", X
    if not sparse.issparse(X):
        yield "CORAL", CORALAdapter().fit_transform(X, sample_domain=domains)
        alignment = SubspaceAlignmentAdapter(
            min(SUBSPACE, len(task.yt), X.shape[1]), random_state=0
        )
        yield "subspace alignment", alignment.fit_transform(X, sample_domain=domains)


def baselines(task: Task, known: Array, regression: bool) -> Iterator[tuple[str, str, Array]]:
    """Each space's predictions by two models, which get the known target labels too."""
    train, y = np.r_[np.ones(len(task.ys), bool), known], np.concatenate([task.ys, task.yt[known]])
    for name, X in spaces(task):
        # One factor for all columns, so that a linear model's penalty means the same in each space.
        variances = mean_variance_axis(X[train], 0)[1] if sparse.issparse(X) else X[train].var(0)
        Z = X / np.sqrt(variances.sum())
        models = (
            (KNeighborsRegressor(1), RidgeCV(np.logspace(-6, 2, 9)))
            if regression
            else (
                KNeighborsClassifier(1),
                LogisticRegression(class_weight="balanced", max_iter=1000),
            )
        )
        for kind, model in zip(("1-NN", "linear"), models, strict=True):
            yield name, kind, model.fit(Z[train], y).predict(Z[len(task.ys) :])


def score(family: str, truth: Array, predicted: Array) -> float:
    if family in datasets.REGRESSION:
        return float(root_mean_squared_error(truth, predicted))
    if family in BALANCED:
        return 100 * balanced_accuracy_score(truth, predicted)
    return 100 * float(np.mean(truth == predicted))


def calibration(model: TransferClassifier, task: Task) -> Record:
    shares = np.array([np.mean(task.yt == label) for label in model.classes_])
    return {
        "confidence": 100 * model.predict_proba(task.Xt).max(axis=1).mean(),
        "plain accuracy": 100 * model.score(task.Xt, task.yt),
        "error of the shares": 50 * np.abs(model.class_shares_ - shares).sum(),
    }


def records_of(family: str, whole: Task) -> Iterator[Record]:
    regression = family in datasets.REGRESSION
    for setting, task, known in settings(whole, regression):
        few = task.yt.astype(object)
        few[~known] = None
        ours = TransferRegressor() if regression else TransferClassifier(class_weight="balanced")
        answers = [(OURS, "", ours.adapt(task.Xs, task.Xt, task.ys, few))]
        for method, model, predicted in [*answers, *baselines(task, known, regression)]:
            record: Record = {"family": family, "task": task.name, "setting": setting}
            record |= {"method": method, "model": model}
            record["score"] = score(family, task.yt[~known], predicted[~known])
            if method == OURS and isinstance(ours, TransferClassifier):
                record |= calibration(ours, task)
            yield record


def with_better_model(table: pd.DataFrame) -> pd.DataFrame:
    """For each method and family, the records of the model that does better, with hindsight."""
    means = table.groupby(["method", "family", "model"])["score"].transform("mean")
    best = means.groupby([table["method"], table["family"]]).transform("max")
    return table[means == best]


def print_classification(setting: str, records: pd.DataFrame) -> None:
    records = with_better_model(records)
    table = records.pivot_table("score", "method", "family", sort=False)
    table.loc["gain over plain"] = table.loc[OURS] - table.loc["plain"]
    table["mean"] = table.mean(axis=1, skipna=False)
    table = table.rename(columns={"phishing": "phishing*"})
    print(f"\n{setting}: accuracy in percent; * is held out\n{table.round(1).to_string()}")
    tasks = records.pivot_table("score", ["family", "task"], "method", sort=False)
    gains = tasks[OURS] - tasks["plain"]
    print(f"{(gains < 0).sum()} of {len(gains)} tasks are below plain:")
    for family, lost in gains[gains < 0].sort_values().groupby(level="family"):
        print(f"  {family}:", ", ".join(f"{task} {-gain:.1f}" for (_, task), gain in lost.items()))


def print_tables(records: list[Record]) -> None:
    table = pd.DataFrame(records)
    classes = table[table["family"].isin(CLASSIFICATION)]
    for setting, part in classes.groupby("setting", sort=False):
        print_classification(str(setting), part)
    if len(classes):
        ours = classes[(classes["method"] == OURS) & (classes["setting"] == "as is")]
        columns = ["confidence", "plain accuracy", "error of the shares"]
        means = ours.groupby("family", sort=False)[columns].mean().T
        print(f"\nprobabilities as is, in percent\n{means.round(1).to_string()}")
    if len(values := table[table["family"].isin(datasets.REGRESSION)]):
        errors = values.pivot_table("score", ["method", "model"], ["setting", "family"], sort=False)
        print(f"\nRMSE\n{errors.round(3).to_string()}")


def run(data: Path, families: list[str] | None) -> list[Record]:
    records = [
        record
        for family in families or FAMILIES
        for task in FAMILIES[family](data)
        for record in records_of(family, task)
    ]
    print_tables(records)
    return records
