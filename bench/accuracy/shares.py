"""What class_shares does to TCA, on targets as they are and with skewed classes."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from bench.accuracy.methods import MODELS, Record, scores
from bench.accuracy.predictors import CLASSIFICATION, FAMILIES, settings
from bench.datasets import Task
from tcakit import TCA

CHOICES = [{"class_shares": choice} for choice in (None, "auto", "estimate")]


def shares_on(task: Task, family: str) -> Iterator[Record]:
    yield {"method": "no adaptation", **scores(task, task.Xs, task.Xt, family)}
    for model in TCA().fit_path(CHOICES, *task.stacked()):
        record = scores(task, model.transform(task.Xs), model.transform(task.Xt), family)
        used = 100 * hasattr(model, "class_shares_")
        yield {"method": str(model.get_params()["class_shares"]), "shares used": used, **record}


def run(data: Path, families: list[str] | None) -> list[Record]:
    records = [
        {"family": family, "task": task.name, "setting": setting, **record}
        for family in families or FAMILIES
        for whole in FAMILIES[family](data)
        for setting, task, known in settings(whole, family not in CLASSIFICATION)
        if not known.any()
        for record in shares_on(task, family)
    ]
    for column in [*MODELS, "shares used"]:
        table = pd.DataFrame(records).pivot_table(
            column, ["setting", "method"], "family", sort=False
        )
        table["mean"] = table.filter(CLASSIFICATION).mean(axis=1)
        print(f"\n{column}: percent; RMSE for corn and wifi\n{table.round(2).to_string()}")
    return records
