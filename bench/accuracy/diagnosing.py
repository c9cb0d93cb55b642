"""The warnings of diagnose, and its advice: python -m bench.accuracy.diagnosing --data DIR

It takes two tasks of each of the arena's families of classes, as they are and skewed. None of them
had a part in the choice of the warnings' thresholds.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed
from sklearn.preprocessing import StandardScaler

from bench import arena
from bench.accuracy.arena import score, units_differ
from bench.accuracy.methods import downstream
from bench.accuracy.predictors import Record, skewed
from bench.datasets import Task
from tcakit import JDA, TCA, AdaptedClassifier, TransferClassifier, diagnose

TASKS = 2
LOST_POINTS = 3.0
WARNINGS = ["disagreement", "class_shares", "lost_labels", "collapsed", "no_shift"]
# What a warning advises for TCA, besides a predictor or no adaptation.
ADVISED = {"class_shares": TCA(class_shares="estimate"), "lost_labels": TCA(100)}


def fits_on(task: Task, family: str) -> Iterator[Record]:
    def accuracy(model: AdaptedClassifier | TransferClassifier) -> float:
        return score("accuracy", task.yt, model.adapt(task.Xs, task.Xt, task.ys))

    predictor = accuracy(TransferClassifier())
    for estimator in downstream(family).values():
        plain = 100 * estimator.fit(task.Xs, task.ys).score(task.Xt, task.yt)
        for adapter in TCA(), JDA():
            model = AdaptedClassifier(adapter, estimator)
            own = accuracy(model)
            warnings = diagnose(model, task.Xs, task.Xt, task.ys).warnings
            record: Record = {kind: kind in warnings for kind in WARNINGS}
            record |= {"fits": True, "any": bool(warnings), "lost": own < plain - LOST_POINTS}
            record |= {"a predictor": predictor - own, "no adaptation": plain - own}
            for kind, advised in ADVISED.items():
                if kind in warnings and isinstance(adapter, TCA):
                    record[f"{kind}: {advised}"] = (
                        accuracy(AdaptedClassifier(advised, estimator)) - own
                    )
            yield record


def family_records(data: Path, family: str) -> list[Record]:
    records = []
    for task in map(arena.filled, islice(arena.tasks(data, family), TASKS)):
        if units_differ(task.Xs):
            scaled = StandardScaler().fit(task.Xs).transform
            task = replace(task, Xs=scaled(task.Xs), Xt=scaled(task.Xt))
        for target, own in ("as is", task), ("skewed", skewed(task, 1)):
            records += [{"target": target, **record} for record in fits_on(own, family)]
    return records


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="see docs/accuracy.md")
    data = parser.parse_args().data
    found = Parallel(-1)(delayed(family_records)(data, family) for family in arena.CLASSES)
    fits = pd.DataFrame([record for records in found for record in records])
    print("Fits that lost to no adaptation or did not, and how many had each warning")
    print(fits.groupby(["target", "lost"])[["fits", "any", *WARNINGS]].sum().to_string())
    print("\nAdvice: fits that got it; those that it helped; points gained")
    for kind in WARNINGS:
        advice = fits[fits[kind]].filter(regex=f"^(a predictor|no adaptation|{kind}:)")
        for name, gains in advice.items():
            print(f"{kind}; {name}: {gains.count()}; {(gains > 0).sum()}; {gains.mean():.1f}")


if __name__ == "__main__":
    main()
