"""LocalTCA beside PCA, TCA and Harmony: python -m bench.accuracy.mixing --data DIR

Each task of the arena is reduced to at most 50 principal components. In the second table, one
class is taken out of the source, and its target rows should stay among themselves.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

import tcakit
from bench import arena
from bench.accuracy.arena import units_differ
from bench.accuracy.predictors import Record
from bench.datasets import Array, Task
from bench.mixing import harmony, mixing, neighbours_of

# LocalTCA was designed on these. The arena's other families of classes had no part in that.
DESIGN = """cwru_loads cytof_batches emg_subjects isolet_speakers pacs_resnet18 pancreas_species
pbmc_protocols""".split()  # noqa: SIM905
METHODS: dict[str, Callable[[Array, Array], Array]] = {
    "PCA": lambda X, _domains: X,
    "TCA": lambda X, domains: tcakit.TCA().fit_transform(X, sample_domain=domains),
    "Harmony": harmony,
    "LocalTCA": lambda X, domains: tcakit.LocalTCA().fit_transform(X, sample_domain=domains),
}


def records(family: str, task: Task, number: int, methods: list[str]) -> Iterator[Record]:
    task = arena.filled(task)
    X, y = np.vstack([task.Xs, task.Xt]), np.r_[task.ys, task.yt]
    domains = np.repeat([1, -1], [len(task.ys), len(task.yt)])
    if family not in DESIGN and units_differ(task.Xs):
        X = StandardScaler().fit_transform(X)
    X = PCA(min(50, X.shape[1]), random_state=0).fit_transform(X)
    classes = np.unique(task.yt)
    lone = classes[number % len(classes)]
    kept = (y != lone) | (domains < 0)
    for name in methods:
        Z = METHODS[name](X, domains)
        labeller = KNeighborsClassifier(10).fit(Z[domains > 0], task.ys)
        record: Record = {"family": family, "method": name, "mixing": mixing(Z, y, domains)}
        record["accuracy"] = 100 * labeller.score(Z[domains < 0], task.yt)
        if len(classes) > 2:
            around = neighbours_of(METHODS[name](X[kept], domains[kept]))[y[kept] == lone]
            record["purity"] = 100 * np.mean(y[kept][around] == lone)
        yield record


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True, help="see docs/accuracy.md")
    parser.add_argument("--families", nargs="+", choices=arena.CLASSES, default=arena.CLASSES)
    parser.add_argument(
        "--methods", nargs="+", choices=list(METHODS)[1:], default=list(METHODS)[1:]
    )
    arguments = parser.parse_args()
    found = pd.DataFrame(
        record
        for family in arguments.families
        for number, task in enumerate(arena.tasks(arguments.data, family))
        for record in records(family, task, number, ["PCA", *arguments.methods])
    )
    table = found.groupby(["family", "method"], sort=False).mean().unstack()
    table["accuracy"] = table["accuracy"].sub(table["accuracy", "PCA"], axis=0)
    for title, rows in table.groupby(np.where(table.index.isin(DESIGN), "design", "kept out")):
        whole = pd.concat([rows, rows.agg(["mean", "min"])]).round(1)
        print(f"\n{title}: mixing in %, and 10-NN accuracy over PCA's")
        print(whole[["mixing", "accuracy"]].to_string())
        if "purity" in whole:
            print("\nThe neighbours of a class that the source lacks: % of that class")
            print(whole["purity"].dropna().to_string())


if __name__ == "__main__":
    main()
