"""Fit in Python and predict in C++: python -m examples.serve NPZ PROGRAM FIGURE.png

NPZ is gas_drift/batches.npz; see docs/accuracy.md. PROGRAM is predict_rows, from cpp/examples.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tcakit

# A command line holds this many rows on every system.
ROWS_PER_CALL = 8


def served(model: tcakit.TransferClassifier, program: str, rows: pd.DataFrame) -> pd.DataFrame:
    """The program's answers: a class and the probabilities for each row."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "gas.tcakit"
        model.save(path)
        lines = []
        for first in range(0, len(rows), ROWS_PER_CALL):
            values = map(repr, rows[first : first + ROWS_PER_CALL].to_numpy().ravel().tolist())
            lines += subprocess.check_output([program, path, *values], text=True).splitlines()
    return pd.DataFrame(np.loadtxt(lines)).astype({0: int})


def main(path: str, program: str, figure_path: str) -> dict[str, float]:
    file = np.load(path)
    source, batch = (pd.DataFrame(file[X], dtype=float).add_prefix("signal") for X in ("X1", "X3"))
    # The fit sees half of the later batch, without labels. The other half arrives afterwards.
    target, new, _, truth = train_test_split(batch, file["y3"], test_size=0.5, random_state=0)

    model = tcakit.TransferClassifier()
    model.adapt(source, target, file["y1"])
    answers = served(model, program, new)
    gap = np.abs(answers.iloc[:, 1:].to_numpy() - model.predict_proba(new)).max()
    print(f"The probabilities from C++ are within {gap:.0e} of Python's.")

    plain = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    predictions = {
        "logistic, no adaptation": plain.fit(source, file["y1"]).predict(new),
        "TransferClassifier in C++": answers[0],
    }
    scores = {name: 100 * np.mean(found == truth) for name, found in predictions.items()}
    figure = Figure(figsize=(8, 4), layout="constrained")
    for ax, (name, found) in zip(figure.subplots(1, 2), predictions.items(), strict=True):
        print(f"{name}: accuracy {scores[name]:.1f}%")
        ConfusionMatrixDisplay.from_predictions(
            truth, found, labels=model.classes_, ax=ax, cmap="Blues", colorbar=False
        )
        ax.set(title=f"{name}: {scores[name]:.1f}%", xlabel="predicted gas", ylabel="true gas")
    figure.savefig(figure_path, dpi=85)
    return {**scores, "gap": gap}


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
