"""A table as users hold it, in memory and in Parquet files."""

from itertools import pairwise

import dask.dataframe as dd
import numpy as np
import pandas as pd
from reference import shifted_clusters

FEATURES = [f"x{j}" for j in range(6)]
# Some files are empty, and one has a single row.
FILE_EDGES = [0, 0, 400, 401, 900, 900, 1250, 1500]


def make_table():
    """Raw columns, sorted by site and class. One class is rare, and rows recur in other files."""
    X, y, domains = shifted_clusters([800, 700], features=6)
    rng = np.random.default_rng(1)
    table = pd.DataFrame(X * np.logspace(0, 3, 6) + 50, columns=FEATURES)
    table["truth"] = np.array(["oak", "ash", "elm"])[y]
    table.loc[[5, 6], "truth"] = "yew"
    table["value"] = X[:, 0] + np.sin(X[:, 1]) + 1e4
    table["site"] = np.where(domains < 0, "field", np.where(np.arange(1500) % 3, "lab", "shed"))
    table = table.sort_values(["site", "truth"], ignore_index=True)
    table.iloc[380:420] = table.iloc[[379] * 10 + list(range(340, 370))].to_numpy()
    table.iloc[890:910] = table.iloc[[889] * 20].to_numpy()
    is_target = table["site"] == "field"
    table["label"] = table["truth"].mask(is_target)
    table["measured"] = table["value"].mask(is_target)
    table["number"] = table["site"].map({"field": -7, "lab": 3, "shed": 12})
    table["known"] = ~is_target | (table.index % 29 == 0)
    table["weight"] = rng.integers(0, 4, 1500) * rng.uniform(0.5, 1.5, 1500)
    table.loc[table["truth"] == "yew", "weight"] = 1
    table["time"] = 1.7e9 + rng.normal(size=1500) + X[:, 2]
    return table


def write_and_open(table, folder):
    for number, (first, end) in enumerate(pairwise(FILE_EDGES)):
        table.iloc[first:end].to_parquet(folder / f"part{number}.parquet", index=False)
    return dd.read_parquet(folder)


def arguments(frame, y=None, **columns):
    """The arguments of fit, each taken from the named column."""
    given = {name: frame[column] for name, column in columns.items()}
    return {"X": frame[FEATURES], "y": None if y is None else frame[y], **given}
