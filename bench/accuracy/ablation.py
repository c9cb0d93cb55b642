"""What each of the predictors' tuning values buys: python -m bench.accuracy.ablation --data DIR

Each is switched off in turn, on the arena's families for design. The table has the changes from the
defaults, in the measures of the trials and in the geometric mean of the RMSE.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import tcakit
from bench import arena
from bench.accuracy import trials
from bench.accuracy.arena import score, set_tuning
from bench.accuracy.predictors import Record

# The value that switches each off, or that is the simplest. The first are read by the first stage.
FIRST_STAGE = """wild_gap=1e9 heavy_tails=1e9 like_units=1e9 group_rows=2 copy_distance=0
ridge_tolerance=0 least_ridge=1e-4""".split()  # noqa: SIM905
EITHER = "spread_floor=1e-9 half_trusted_rows=1e-9".split()  # noqa: SIM905
CLASSES = """half_weight_labels=1e-9 neighbors=0.5 rounds=0 class_terms=0.5
least_unadapted=0.01 most_unadapted=0 overlap_error=1e9 foreign_move=1e9 other_prior=1
one_class_variance=1e-9 one_class_fit=1e-9 half_guessed=1e9""".split()  # noqa: SIM905
VALUES = "extrapolation_error=0 foreign_length=1e9 faintest_direction=1e-2".split()  # noqa: SIM905


def family_records(data: Path, family: str, chosen: list[str] | None) -> list[Record]:
    classifies, found = family in arena.CLASSES, []
    kind = tcakit.TransferClassifier if classifies else tcakit.TransferRegressor
    changes = chosen or FIRST_STAGE + EITHER + (CLASSES if classifies else VALUES)
    for task in arena.tasks(data, family):
        usual: Any = None
        for change in ["", *changes]:
            set_tuning(change.split(",") if change else [])
            base = usual if change in CLASSES else kind(n_jobs=1).fit(task.Xs, task.ys)
            usual = usual or base
            keys = {"change": change, "family": family}
            if classifies:
                found += [keys | record for record in trials.records(base, task)]
            else:
                predicted = base.for_domain(task.Xt).predict(task.Xt)
                found.append(keys | {"setting": "RMSE", "score": score("RMSE", task.yt, predicted)})
    return found


def measures(records: pd.DataFrame) -> pd.Series:
    scores = records.groupby(["setting", "family"])["score"].mean()
    found = scores.groupby("setting").mean().filter(["accuracy", "skewed"])
    if "RMSE" in scores:
        found["RMSE, %"] = 100 * np.log(scores["RMSE"]).mean()
    return pd.concat([found, trials.table(records).loc["mean"]]) if "skewed" in found else found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="see docs/accuracy.md")
    parser.add_argument("changes", nargs="*", metavar="NAME=VALUE", help="default: all")
    arguments = parser.parse_args()
    design = [family for family in arena.FAMILIES if family not in arena.KEPT_OUT]
    found = Parallel(-1)(
        delayed(family_records)(arguments.data, family, arguments.changes) for family in design
    )
    records = pd.DataFrame([record for of_family in found for record in of_family])
    table = pd.DataFrame({name: measures(own) for name, own in records.groupby("change")}).T
    print((table - table.loc[""]).drop("").round(2).to_string())


if __name__ == "__main__":
    main()
