"""Carry a calibration to another spectrometer: python -m examples.corn MAT FIGURE.png

MAT is corn/corn.mat; see docs/accuracy.md.
"""

import sys

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.io import loadmat
from sklearn.linear_model import RidgeCV
from sklearn.metrics import root_mean_squared_error

import tcakit

CONTENTS = ["moisture", "oil", "protein", "starch"]
COLOURS_AND_MARKERS = [("0.5", "s"), ("C0", "o"), ("C1", "+")]


def main(path: str, figure_path: str) -> pd.DataFrame:
    file = loadmat(path, simplify_cells=True)
    # Both instruments measured the same samples; every fourth is kept for the new one.
    y = file["propvals"]["data"]
    new = np.arange(len(y)) % 4 == 3
    Xs, Xt, ys, truth = file["m5spec"]["data"][~new], file["mp5spec"]["data"][new], y[~new], y[new]

    ridge = RidgeCV(np.logspace(-8, 0, 9))
    # Spectra differ by hundredths, so mu must be small for their mean difference to count.
    embedded = tcakit.AdaptedRegressor(tcakit.TCA(10, kernel="primal", mu=1e-6), ridge)
    predictions = {
        "no adaptation": ridge.fit(Xs, ys).predict(Xt),
        "TransferRegressor": tcakit.TransferRegressor().adapt(Xs, Xt, ys),
        "TCA and ridge": embedded.adapt(Xs, Xt, ys),
    }

    errors = pd.DataFrame(index=list(predictions), columns=CONTENTS, dtype=float)
    figure = Figure(figsize=(12, 3.4), layout="constrained")
    for j, ax in enumerate(figure.subplots(1, len(CONTENTS))):
        for name, (colour, marker) in zip(predictions, COLOURS_AND_MARKERS, strict=True):
            predicted = predictions[name][:, j]
            errors.loc[name, CONTENTS[j]] = root_mean_squared_error(truth[:, j], predicted)
            ax.scatter(truth[:, j], predicted, s=20, color=colour, marker=marker, label=name)
        ax.axline((truth[:, j].mean(),) * 2, slope=1, color="0.8", zorder=0)
        ax.set(title=CONTENTS[j], xlabel="measured, %", ylabel="predicted, %")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(figure_path, dpi=85)
    print(f"RMSE\n{errors.assign(mean=errors.mean(axis=1)).round(2).to_string()}")
    return errors


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
