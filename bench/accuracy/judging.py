"""The tools for judging a model: python -m bench.accuracy.judging --data DIR STUDY...

scaler    DomainScaler on gas drift
picking   rows_to_label beside random rows
level     how often compare tells apart candidates that are equally good
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bench.accuracy import methods
from bench.accuracy.methods import MODELS, Record, scores
from bench.accuracy.predictors import TARGET_LABELS, score
from bench.datasets import Task
from tcakit import (
    DomainScaler,
    compare,
    rows_to_label,
)

RANDOM_DRAWS = 3
TRIALS = 100


def scaler_study(data: Path) -> None:
    file = np.load(data / "gas_drift" / "batches.npz")
    records = []
    for first, second in (1, 2), (1, 3), (1, 4), (1, 5), (2, 3), (3, 4), (4, 5):
        Xs, Xt = (file[f"X{batch}"].astype(float) for batch in (first, second))
        task = Task(f"{first}→{second}", Xs, file[f"y{first}"], Xt, file[f"y{second}"])
        by_source, by_both = StandardScaler().fit(Xs), StandardScaler().fit(np.vstack([Xs, Xt]))
        spaces = {
            "as the source": (by_source.transform(Xs), by_source.transform(Xt)),
            "together": (by_both.transform(Xs), by_both.transform(Xt)),
            "DomainScaler": DomainScaler().adapt(Xs, Xt),
        }
        for name, (Zs, Zt) in spaces.items():
            for model in KNeighborsClassifier(1), LogisticRegression(max_iter=1000):
                accuracy = 100 * model.fit(Zs, task.ys).score(Zt, task.yt)
                records.append((type(model).__name__, name, task.name, accuracy))
    table = pd.DataFrame(records, columns=["model", "scaled", "task", "accuracy"])
    table = table.pivot_table("accuracy", ["model", "scaled"], "task", sort=False, margins=True)
    print(f"\nGas drift: accuracy in percent\n{table.round(1).to_string()}")


def picking_on(task: Task, family: str) -> Iterator[Record]:
    """Models learn from the source and the labelled rows, and are scored on the other rows."""
    rng, count = np.random.default_rng(0), len(task.yt)
    picks = [
        ("random", rng.choice(count, TARGET_LABELS, replace=False)) for _ in range(RANDOM_DRAWS)
    ]
    stack = sparse.vstack if sparse.issparse(task.Xs) else np.vstack
    for name, rows in [*picks, ("rows_to_label", rows_to_label(task.Xt, TARGET_LABELS))]:
        rest = np.setdiff1d(np.arange(count), rows)
        X, y = stack([task.Xs, task.Xt[rows]]), np.r_[task.ys, task.yt[rows]]
        for trained, part in (
            ("with the source", slice(None)),
            ("alone", slice(-TARGET_LABELS, None)),
        ):
            shown = Task(task.name, X[part], y[part], task.Xt[rest], task.yt[rest])
            if len(set(shown.ys)) > 1:
                found = scores(shown, shown.Xs, shown.Xt, family)
            else:
                found = dict.fromkeys(MODELS, score(family, shown.yt, shown.ys[[0] * len(rest)]))
            yield {"method": f"{name}, {trained}", **found}


def accuracy(model: Any, X: Any, y: Any) -> float:
    return float(np.mean(model.predict(X) == y))


def squared_error(model: Any, X: Any, y: Any) -> float:
    return -float(np.square(model.predict(X) - y).mean())


def brier(model: Any, X: Any, y: Any) -> float:
    return -float(np.square(model.predict_proba(X)[:, 1] - y).mean())


def level_study() -> None:
    """Each candidate sees one column, and all columns are equally informative unless one is sharp.

    The scorers are plain NumPy, as scikit-learn's spend most of their time on checks.
    """
    print(f"\nTrials of {TRIALS} in which the best was said to beat another candidate")
    for scorer, labels, count, sharpness in (
        (accuracy, 20, 2, 1),
        (accuracy, 60, 3, 1),
        (brier, 20, 2, 1),
        (squared_error, 20, 2, 1),
        (accuracy, 20, 2, 2),
        (accuracy, 60, 2, 2),
    ):
        estimator = Ridge() if scorer is squared_error else LogisticRegression()
        columns = [make_column_transformer(("passthrough", [c])) for c in range(count)]
        baseline, *others = (make_pipeline(column, estimator) for column in columns)
        rng, claims = np.random.default_rng(0), 0
        for trial in range(TRIALS):
            y = rng.integers(2, size=200 + labels)
            X = y[:, None] + rng.normal(size=(len(y), count)) / np.r_[[1] * (count - 1), sharpness]
            result = compare(
                {str(i): model for i, model in enumerate(others)},
                *(X[:200], X[200:], y[:200], y[200:]),
                scoring=scorer,
                baseline=baseline,
                random_state=trial,
            )
            claims += len(result.tied) < count - 1
        truth = "equal" if sharpness == 1 else "one better"
        print(f"{scorer.__name__}, {labels} labels, {count} models, {truth}: {claims}")


def run_study(name: str, data: Path, families: list[str]) -> None:
    if name == "picking":
        methods.run(picking_on, data, [f for f in families if f in methods.CLASSIFICATION])
    elif name == "scaler":
        scaler_study(data)
    else:
        level_study()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    studies = ["scaler", "picking", "level"]
    parser.add_argument("studies", nargs="+", choices=studies)
    parser.add_argument("--data", type=Path, required=True, help="see docs/accuracy.md")
    parser.add_argument("--families", nargs="+", choices=list(methods.FAMILIES))
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"--data {arguments.data} is not a folder")
    families = arguments.families or list(methods.FAMILIES)
    for name in arguments.studies:
        run_study(name, arguments.data, families)


if __name__ == "__main__":
    main()
