"""Find a project's buggy modules from other projects: python -m examples.defects DIR FIGURE.png

DIR is the folder aeeem, with a CSV file for each project; see docs/accuracy.md.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, precision_score, recall_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tcakit

Project = tuple[pd.DataFrame, pd.Series]
Scores = dict[tuple[str, str], float]


def read_project(path: Path) -> Project:
    table = pd.read_csv(path)
    buggy = table.pop("class") == "buggy"
    return np.log1p(table), buggy  # A few huge modules would otherwise set every distance.


def score_on(target: Project, others: list[Project]) -> Scores:
    Xt, truth = target
    sources, labels = [X for X, _ in others], [y for _, y in others]

    model = tcakit.TransferClassifier(class_weight="balanced")
    model.adapt(sources, Xt, labels)  # Each project in the list is a domain of its own.

    logistic = LogisticRegression(class_weight="balanced", max_iter=1000)
    plain = make_pipeline(StandardScaler(), logistic).fit(pd.concat(sources), pd.concat(labels))
    scores = {
        ("share of buggy modules", "true"): truth.mean(),
        ("share of buggy modules", "estimated"): model.class_shares_[1],
    }
    for name, fitted in {"no adaptation": plain, "TransferClassifier": model}.items():
        flagged, risk = fitted.predict(Xt), fitted.predict_proba(Xt)[:, 1]
        scores["balanced accuracy", name] = balanced_accuracy_score(truth, flagged)
        scores["AUC", name] = roc_auc_score(truth, risk)
        scores["recall", name] = recall_score(truth, flagged)
        scores["precision", name] = precision_score(truth, flagged, zero_division=0)
    return scores


def main(folder: str, figure_path: str) -> pd.DataFrame:
    paths = sorted(Path(folder).glob("*.csv*"))
    if len(paths) < 2:
        sys.exit(f"{folder} must hold the CSV files of two projects or more")
    projects = {path.name.partition(".")[0]: read_project(path) for path in paths}
    scores = 100 * pd.DataFrame(
        {
            name: score_on(target, [other for other in projects.values() if other is not target])
            for name, target in projects.items()
        }
    )
    print(scores.assign(mean=scores.mean(axis=1)).sort_index().round(1).to_string())

    figure = Figure(figsize=(11, 3.6), layout="constrained")
    shown = ["balanced accuracy", "AUC", "share of buggy modules"]
    for ax, measure in zip(figure.subplots(1, len(shown), sharey=True), shown, strict=True):
        scores.loc[measure].T.plot.bar(ax=ax, color=["0.6", "C0"], rot=0)
        ax.set(title=measure, xlabel="target project", ylabel="%", ylim=(0, 105))
    figure.savefig(figure_path, dpi=85)
    return scores


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
