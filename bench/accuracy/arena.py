"""The predictors on the arena: python -m bench.accuracy.arena --data DIR

The scores of the plain models are cached in --out, and so are those of each run, under its --name.
The tasks that lose are listed there too. --against NAME gives the paired differences from an
earlier run.
"""

import argparse
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import accuracy_score, root_mean_squared_error
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import tcakit
from bench import arena
from bench.accuracy import trials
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


def our_records(family: str, task: Task, shift: str) -> Iterator[Record]:
    keys = {"family": family, "task": task.name}
    base: Any = (
        tcakit.TransferRegressor() if family in arena.VALUES else tcakit.TransferClassifier()
    )
    if shift != "auto":
        base.set_params(shift=shift)
    base.set_params(n_jobs=1).fit(task.Xs, task.ys)
    if family in arena.CLASSES:
        yield from (keys | record for record in trials.records(base, task))
        base.set_params(class_weight="balanced")
    setting = "RMSE" if family in arena.VALUES else "balanced"
    predicted = base.for_domain(task.Xt).predict(task.Xt)
    yield keys | {"setting": setting, "score": score(setting, task.yt, predicted)}


def family_records(family: str, arguments: argparse.Namespace) -> list[Record]:
    tasks = (arena.raw_tasks if arguments.raw else arena.tasks)(
        arguments.data, family, arguments.whole
    )
    return [record for task in tasks for record in our_records(family, task, arguments.shift)]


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
    if "RMSE" in table:
        rows["worst"]["RMSE"] = table["RMSE"].max()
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
    add("--shift", choices=["auto", "measurement", "population"], default="auto")
    add("--raw", action="store_true", help="give raw frames, for the families that have one")
    add("--name", default="latest")
    add("--against", metavar="NAME")
    add("--out", type=Path, default=Path("bench-results/arena"))
    return parser.parse_args()


def plain_scores(arguments: argparse.Namespace, families: list[str]) -> pd.Series:
    def of_family(family: str) -> list[Record]:
        tasks = arena.tasks(arguments.data, family, arguments.whole)
        return cached(
            arguments.out / f"plain-{family}.json",
            lambda: [record for task in tasks for record in plain_records(family, task)],
        )

    return best_plain([record for family in families for record in of_family(family)])


def run(arguments: argparse.Namespace, families: list[str]) -> pd.DataFrame:
    """A process for each core, with one thread in each."""
    found = Parallel(-1)(delayed(family_records)(family, arguments) for family in families)
    return pd.DataFrame([record for records in found for record in records])


def scores_of(records: pd.DataFrame) -> pd.Series:
    """Those in the settings that the plain models have too."""
    kept = records["setting"].isin(["accuracy", "balanced", "skewed", "RMSE"])
    return records[kept].set_index(KEYS)["score"]


def main() -> None:
    arguments = parse_arguments()
    out = arguments.out = arguments.out / ("whole" if arguments.whole else "sampled")
    out.mkdir(parents=True, exist_ok=True)
    design = [f for f in arena.FAMILIES if arguments.kept_out or f not in arena.KEPT_OUT]
    families = arguments.families or design
    plain, records = plain_scores(arguments, families), run(arguments, families)
    records.to_json(out / f"{arguments.name}.json")

    found = scores_of(records)
    table = summary(gains(found, plain))
    print(f"Points over plain, and RMSE over plain's; * is kept out\n{table.round(2)}")
    losses = (found.groupby(KEYS).mean() - plain).dropna()
    losses = losses.where(losses.index.get_level_values("setting") == "RMSE", -losses)
    losses[losses > 0].round(3).to_csv(out / f"{arguments.name}-losses.csv")
    print("Tasks behind plain:", (losses > 0).groupby("setting").agg(["sum", "size"]), sep="\n")
    if "unadapted" in records:
        print(f"\nThe trials, in points and percent\n{trials.table(records).round(2).to_string()}")
    if arguments.against:
        earlier = scores_of(pd.read_json(out / f"{arguments.against}.json"))
        paired = summary(gains(found, earlier))
        print(f"\nThe same over the run {arguments.against}\n{paired.round(2)}")


if __name__ == "__main__":
    main()
