"""What class_shares does to TCA, on targets as they are and with skewed classes."""

from pathlib import Path

import pandas as pd

from bench.accuracy.methods import MODELS, Record, scores
from bench.accuracy.predictors import CLASSIFICATION, settings
from tcakit import TCA

CHOICES = [None, "auto", "estimate"]


def run(data: Path, families: list[str] | None) -> list[Record]:
    records = []
    for family in families or CLASSIFICATION:
        for whole in CLASSIFICATION[family](data):
            for setting, task, known in settings(whole, regression=False):
                if known.any():
                    continue
                for model in TCA().fit_path(
                    [{"class_shares": c} for c in CHOICES], *task.stacked()
                ):
                    pair = model.transform(task.Xs), model.transform(task.Xt)
                    record = {"family": family, "task": task.name, "setting": setting}
                    record |= {"class_shares": str(model.class_shares)}
                    used = {"used": 100 * hasattr(model, "class_shares_")}
                    records.append({**record, **used, **scores(task, *pair, family)})
    for column in [*MODELS, "used"]:
        table = pd.DataFrame(records).pivot_table(
            column, ["setting", "class_shares"], "family", sort=False
        )
        table["mean"] = table.mean(axis=1)
        print(f"\n{column}, in percent\n{table.round(2).to_string()}")
    return records
