"""Follow gas sensors as they age: python -m examples.drift NPZ FIGURE.png

NPZ is gas_drift/batches.npz; see docs/accuracy.md.
"""

import sys

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tcakit

Array = NDArray[np.float64]
LABELS_PER_BATCH = 10


def accuracies(Xs: Array, Xt: Array, ys: Array, truth: Array) -> dict[tuple[str, str], float]:
    """Each model's accuracy in percent, on the target's rows that were not labelled."""
    rows = tcakit.rows_to_label(Xt, LABELS_PER_BATCH)
    few = np.full(len(Xt), None)  # None marks a row without a label.
    few[rows] = truth[rows]  # In real use, these are the gases that you go and identify.

    adapted = tcakit.TransferClassifier().adapt(Xs, Xt, ys, yt=few)

    settings = {
        "no new labels": (Xs, ys, tcakit.TransferClassifier().adapt(Xs, Xt, ys)),
        "a few labels": (np.r_[Xs, Xt[rows]], np.r_[ys, truth[rows]], adapted),
    }
    plain = {"1-NN": KNeighborsClassifier(1), "logistic": LogisticRegression(max_iter=1000)}
    predictions = {}
    for setting, (X, y, transferred) in settings.items():
        for name, model in plain.items():
            fitted = make_pipeline(StandardScaler(), model).fit(X, y)
            predictions[setting, f"{name}, no adaptation"] = fitted.predict(Xt)
        predictions[setting, "TransferClassifier"] = transferred
    return {key: 100 * np.delete(found == truth, rows).mean() for key, found in predictions.items()}


def main(path: str, figure_path: str) -> pd.DataFrame:
    file = np.load(path)
    scores = pd.DataFrame(
        {
            batch: accuracies(file["X1"], file[f"X{batch}"], file["y1"], file[f"y{batch}"])
            for batch in range(2, len(file) // 2 + 1)
        }
    )
    print(scores.assign(mean=scores.mean(axis=1)).round(1).to_string())

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    axes = figure.subplots(1, 2, sharey=True)
    for ax, setting in zip(axes, scores.index.unique(0), strict=True):
        scores.loc[setting].T.plot(ax=ax, style=["s:", "^--", "o-"], color=["0.6", "0.3", "C0"])
        ax.set(title=setting, xlabel="batch", xticks=scores.columns)
        ax.set(ylabel="accuracy, %", ylim=(0, 103))
    figure.savefig(figure_path, dpi=85)
    return scores


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
