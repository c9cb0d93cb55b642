"""What explains a result, on the arena: python -m bench.accuracy.explaining --data DIR STUDY...

novelty  how well it finds a class that the source lacks, and whether its scale holds
columns  whether column_drift finds a spoilt column, and its false alarms
levels   the same for a column of many levels
groups   the false alarms of mmd_test on rows that come in groups
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import tcakit
from bench import arena
from bench.accuracy.predictors import Record

FEWEST_CLASSES, FEWEST_UNKNOWN_ROWS, CLASSES_A_TASK = 5, 8, 3
HALVINGS, LEVEL = 10, 0.05


def novelty(data: Path, family: str) -> Iterator[Record]:
    rng = np.random.default_rng(0)
    for task in arena.tasks(data, family):
        model = (
            tcakit.TransferRegressor() if family in arena.VALUES else tcakit.TransferClassifier()
        )
        is_fresh = np.arange(len(task.ys)) % 3 == 0
        fresh = model.fit(task.Xs[~is_fresh], task.ys[~is_fresh]).novelty(task.Xs[is_fresh])
        shifted = model.for_domain(task.Xt).novelty(task.Xt)
        yield {
            "source over 0.95": np.mean(fresh > 0.95),
            "target over 0.95": np.mean(shifted > 0.95),
        }
        classes, counts = np.unique(task.yt, return_counts=True)
        if family in arena.VALUES or len(np.unique(task.ys)) < FEWEST_CLASSES:
            continue
        for unknown in rng.permutation(classes[counts >= FEWEST_UNKNOWN_ROWS])[:CLASSES_A_TASK]:
            kept, is_unknown = task.ys != unknown, task.yt == unknown
            site = model.fit(task.Xs[kept], task.ys[kept]).for_domain(task.Xt)
            sure, strange = site.predict_proba(task.Xt).max(axis=1), site.novelty(task.Xt)
            yield {
                "AUC": roc_auc_score(is_unknown, strange),
                "AUC unadapted": roc_auc_score(is_unknown, model.novelty(task.Xt)),
                "unknown over 0.95": np.mean(strange[is_unknown] > 0.95),
                "sure of unknown": sure[is_unknown].mean(),
                "sure unadapted": model.predict_proba(task.Xt[is_unknown]).max(axis=1).mean(),
                "sure of known": sure[~is_unknown].mean(),
            }


def two_peaks(rng: np.random.Generator, rows: int) -> np.ndarray:
    """With a mean of 0 and a variance of 1."""
    return 0.96 * rng.choice([-1, 1], rows) + 0.28 * rng.normal(size=rows)


def columns(data: Path, family: str) -> Iterator[Record]:
    """A column is spoilt in a random half of the source, and in the real target."""
    rng = np.random.default_rng(0)
    for task in arena.tasks(data, family):
        kept = np.sort(rng.permutation(task.Xs.shape[1])[:200])
        Xs, Xt = task.Xs[:, kept], task.Xt[:, kept]
        # Only a column of many values that are mostly not 0 or missing can be spoilt in every way.
        varied = np.flatnonzero(pd.DataFrame(Xs).nunique() > min(20, len(Xs) / 4))
        for _ in range(HALVINGS):
            first, second = np.split(rng.permutation(Xs), [len(Xs) // 2])
            yield {"false alarm": bool(tcakit.column_drift(first, second).changed)}
        yield {"rounding alarm": bool(tcakit.column_drift(Xs, Xs.astype(np.float32)).changed)}
        for j in rng.permutation(varied)[:3]:
            for side, (source, target) in {"half": (first, second), "target": (Xs, Xt)}.items():
                spread = np.nanstd(source[:, j])
                faults = {
                    "dead": 0,
                    "moved": target[:, j] + 2 * spread,
                    "rescaled": 3 * target[:, j],
                    "reshaped": np.nanmean(source[:, j]) + spread * two_peaks(rng, len(target)),
                }
                for fault, cells in faults.items():
                    spoilt = target.copy()
                    spoilt[:, j] = cells
                    yield {f"{fault}, {side}": tcakit.column_drift(source, spoilt).columns[0] == j}


def levels(data: Path, family: str) -> Iterator[Record]:
    """A column is cut into 100 levels. In the spoilt half, every other one loses 2 rows of 3."""
    rng = np.random.default_rng(0)
    for task in arena.tasks(data, family):
        varied = np.flatnonzero(pd.DataFrame(task.Xs[:, :200]).nunique() > 100)
        for j in rng.permutation(varied)[:HALVINGS]:
            codes = pd.Series(pd.qcut(rng.permutation(task.Xs[:, j]), 100, duplicates="drop").codes)
            table = codes.astype("category").to_frame("level")
            first, second = table[::2], table[1::2]
            is_kept = (codes[1::2] % 2 == 0) | (rng.random(len(second)) < 1 / 3)
            yield {
                "false alarm": bool(tcakit.column_drift(first, second).changed),
                "found": bool(tcakit.column_drift(first, second[is_kept]).changed),
            }


def groups(data: Path, family: str) -> Iterator[Record]:
    """Rows that follow each other in one domain are a group, and the groups are dealt at random."""
    rng = np.random.default_rng(0)
    file = np.load(data / "arena" / f"{family}.npz")
    X = np.nan_to_num(file["X"][file["domain"] == 0][:600].astype(float))
    blocks = np.arange(len(X)) * 20 // len(X)
    for seed in range(2 * HALVINGS):
        is_first = rng.permutation(20)[blocks] < 10
        halves, own = (X[is_first], X[~is_first]), (blocks[is_first], blocks[~is_first])
        yield {
            name: tcakit.mmd_test(
                *halves, n_permutations=199, random_state=seed, groups=given
            ).pvalue
            <= LEVEL
            for name, given in {"false alarm by rows": None, "false alarm by groups": own}.items()
        }


STUDIES = {"novelty": novelty, "columns": columns, "levels": levels, "groups": groups}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("studies", nargs="+", choices=list(STUDIES))
    parser.add_argument("--data", type=Path, required=True, help="see docs/accuracy.md")
    parser.add_argument("--families", nargs="+", choices=arena.FAMILIES, default=arena.FAMILIES)
    arguments = parser.parse_args()
    for study in arguments.studies:
        means = {}
        for family in arguments.families:
            records = pd.DataFrame(STUDIES[study](arguments.data, family), dtype=float)
            means[family + "*" * (family in arena.KEPT_OUT)] = records.mean()
        table = pd.DataFrame(means).T
        table.loc["mean"] = table.mean()
        print(f"{study}; * is kept out\n{table.round(3).to_string()}\n")


if __name__ == "__main__":
    main()
