"""The predictors on the arena: python -m bench.accuracy.arena --data DIR

The scores of the plain models are cached in --out, and so are those of each run, under its --name.
The tasks that lose are listed there too. --against NAME gives the paired differences from an
earlier run.
"""

import argparse
import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import accuracy_score, root_mean_squared_error
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import tcakit
from bench import arena
from bench.accuracy.predictors import Record, skewed
from bench.datasets import Array, Task

# The columns are standardised for the plain models if their spreads differ by more than this.
LIKE_SPREADS = 4
KEYS = ["setting", "family", "task"]


def settings(family: str, task: Task) -> Iterator[tuple[str, Task]]:
    if family in arena.VALUES:
        yield "RMSE", task
        return
    yield from [("accuracy", task), ("balanced", task)]
    yield from (("skewed", skewed(task, first)) for first in (0, 1))


def score(setting: str, truth: Array, predicted: Array) -> float:
    if setting == "RMSE":
        return float(root_mean_squared_error(truth, predicted))
    if setting == "balanced":
        return 100 * float(np.mean([np.mean(predicted[truth == c] == c) for c in np.unique(truth)]))
    return 100 * accuracy_score(truth, predicted)


def plain_models(setting: str) -> dict[str, Any]:
    if setting == "RMSE":
        forest = RandomForestRegressor(max_features=1 / 3, random_state=0)
        return {"ridge": RidgeCV(np.logspace(-6, 3, 10)), "forest": forest}
    weights = "balanced" if setting == "balanced" else None
    return {
        "logistic": LogisticRegression(C=10, class_weight=weights, max_iter=1000),
        "SVM": SVC(C=10, class_weight=weights),
        "forest": RandomForestClassifier(class_weight=weights, random_state=0),
        "1-NN": KNeighborsClassifier(1),
    }


def units_differ(X: Array) -> bool:
    spreads = X.std(axis=0)
    narrow, wide = np.quantile(spreads[spreads > 0], [0.25, 0.9])
    return bool(wide > LIKE_SPREADS * narrow)


def plain_records(family: str, whole: Task) -> Iterator[Record]:
    whole = arena.filled(whole)
    spreads = whole.Xs.std(axis=0)
    units = np.where(spreads > 0, spreads, np.inf) if units_differ(whole.Xs) else 1
    units = units * np.sqrt((whole.Xs / units).var(axis=0).sum())
    means, fitted = whole.Xs.mean(axis=0), {}
    for setting, task in settings(family, whole):
        for name, model in plain_models(setting).items():
            if repr(model) not in fitted:
                fitted[repr(model)] = model.fit((whole.Xs - means) / units, whole.ys)
            predicted = fitted[repr(model)].predict((task.Xt - means) / units)
            keys = {"setting": setting, "family": family, "task": task.name}
            yield {**keys, "model": name, "score": score(setting, task.yt, predicted)}


def from_file(model: Any) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model.tcakit"))
        return tcakit.load(Path(folder, "model.tcakit"))


def our_records(family: str, whole: Task, way: str) -> Iterator[Record]:
    """``way`` is "joint" for adapt, "file" for for_domain on a loaded file, or "source"."""
    bases: dict[bool, Any] = {}
    for setting, task in settings(family, whole):
        balanced = setting == "balanced"
        model: Any = tcakit.TransferRegressor()
        if setting != "RMSE":
            model = tcakit.TransferClassifier(class_weight="balanced" if balanced else None)
        if way == "joint":
            model.adapt(task.Xs, task.Xt, task.ys)
        else:
            if balanced not in bases:
                bases[balanced] = from_file(model.fit(task.Xs, task.ys))
            model = bases[balanced].for_domain(task.Xt) if way == "file" else bases[balanced]
        record: Record = {"setting": setting, "family": family, "task": task.name}
        record["score"] = score(setting, task.yt, model.predict(task.Xt))
        if setting == "accuracy":
            confidence = 100 * model.predict_proba(task.Xt).max(axis=1).mean()
            record["overconfidence"] = abs(confidence - record["score"])
        yield record


def cached(path: Path, make: Callable[[], list[Record]]) -> list[Record]:
    if not path.exists():
        path.write_text(json.dumps(make()), encoding="utf-8")
    return json.loads(path.read_text(encoding="utf-8"))


def best_plain(records: list[Record]) -> pd.Series:
    """For each task, the score of the model that is best on its family, with hindsight."""
    table = pd.DataFrame(records)
    merit = table["score"].where(table["setting"] != "RMSE", -table["score"])
    means = merit.groupby([table["setting"], table["family"], table["model"]]).transform("mean")
    best = table.loc[means.groupby([table[key] for key in KEYS]).idxmax()]
    return best.set_index(KEYS)["score"]


def gains(ours: pd.Series, other: pd.Series) -> pd.DataFrame:
    """For each family and setting: points gained, or the ratio of the RMSEs."""
    a, b = (
        s.loc[ours.index].groupby(["family", "setting"]).mean().unstack() for s in (ours, other)
    )
    return (a - b).assign(**({"RMSE": a["RMSE"] / b["RMSE"]} if "RMSE" in a else {}))


def summary(table: pd.DataFrame) -> pd.DataFrame:
    kept_out = table.index.isin(arena.KEPT_OUT)
    rows = {"mean": table.mean(), "mean*": table[kept_out].mean(), "worst": table.min()}
    for column in {"RMSE", "overconfidence"} & set(table):
        rows["worst"][column] = table[column].max()
    marked = table.rename(index={family: f"{family}*" for family in arena.KEPT_OUT})
    return pd.concat([marked, pd.DataFrame(rows).T])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add: Any = parser.add_argument
    add("--data", type=Path, required=True, help="see docs/accuracy.md")
    add("--families", nargs="+", choices=arena.FAMILIES, help="default: those for design")
    add("--kept-out", action="store_true", help="add the families that design must not see")
    add("--whole", action="store_true", help="take all rows, and all pairs of domains")
    add("--way", choices=["file", "joint", "source"], default="file")
    add("--raw", action="store_true", help="give raw frames, for the families that have one")
    add("--set", nargs="+", default=[], metavar="NAME=VALUE", help="see cpp/src/predict/tuning.h")
    add("--name", default="latest")
    add("--against", metavar="NAME")
    add("--out", type=Path, default=Path("bench-results/arena"))
    return parser.parse_args()


def set_tuning(settings: list[str]) -> None:
    """Each is NAME=VALUE, for the predictors' tuning.h."""
    tuning = {name: float(value) for name, value in (item.split("=") for item in settings)}
    tcakit.TransferClassifier._tuning = tcakit.TransferRegressor._tuning = tuning


def main() -> None:
    arguments = parse_arguments()
    data, whole = arguments.data, arguments.whole
    out = arguments.out / ("whole" if whole else "sampled")
    out.mkdir(parents=True, exist_ok=True)
    set_tuning(arguments.set)
    design = [f for f in arena.FAMILIES if arguments.kept_out or f not in arena.KEPT_OUT]
    plain: list[Record] = []
    ours: list[Record] = []
    for family in arguments.families or design:
        tasks = list(arena.tasks(data, family, whole))
        plain += cached(
            out / f"plain-{family}.json",
            lambda: [record for task in tasks for record in plain_records(family, task)],  # noqa: B023
        )
        for task in arena.raw_tasks(data, family, whole) if arguments.raw else tasks:
            ours += our_records(family, task, arguments.way)
    (out / f"{arguments.name}.json").write_text(json.dumps(ours), encoding="utf-8")

    found = pd.DataFrame(ours).set_index(KEYS)
    table = gains(found["score"], best_plain(plain))
    if "overconfidence" in found:
        table["overconfidence"] = found["overconfidence"].groupby("family").mean()
    print(f"Points over plain, and RMSE over plain's; * is kept out\n{summary(table).round(2)}")
    losses = (found["score"].groupby(KEYS).mean() - best_plain(plain)).dropna()
    losses = losses.where(losses.index.get_level_values("setting") == "RMSE", -losses)
    losses[losses > 0].round(3).to_csv(out / f"{arguments.name}-losses.csv")
    print("Tasks behind plain:", (losses > 0).groupby("setting").agg(["sum", "size"]), sep="\n")
    if arguments.against:
        earlier = pd.read_json(out / f"{arguments.against}.json").set_index(KEYS)["score"]
        paired = summary(gains(found["score"], earlier))
        print(f"\nThe same over the run {arguments.against}\n{paired.round(2)}")


if __name__ == "__main__":
    main()
