"""Carry a calibration to another spectrometer: python -m examples.corn MAT FIGURE.png

MAT is corn.mat; see docs/data.md.
"""

import sys

import numpy as np
from matplotlib.figure import Figure
from scipy.io import loadmat
from sklearn.linear_model import RidgeCV
from sklearn.metrics import root_mean_squared_error

from tcakit import TCA, AdaptedRegressor, diagnose

PROPERTIES = ["moisture", "oil", "protein", "starch"]


def main(path: str, figure_path: str) -> None:
    file = loadmat(path, simplify_cells=True)
    # Both instruments measured the same samples; every fourth is kept for the new one.
    y, new = file["propvals"]["data"], np.arange(80) % 4 == 3
    source, target = file["m5spec"]["data"][~new], file["mp5spec"]["data"][new]

    ridge = RidgeCV(np.logspace(-8, 0, 9))
    # Spectra differ by hundredths, so mu must be small for their mean difference to count.
    model = AdaptedRegressor(TCA(10, kernel="primal", mu=1e-6), ridge)
    predictions = {
        "with TCA": model.adapt(source, target, y[~new]),
        "without": ridge.fit(source, y[~new]).predict(target),
    }
    print(diagnose(model, source, target, y[~new]))

    figure = Figure(figsize=(12, 3.4), layout="constrained")
    for j, ax in enumerate(figure.subplots(1, len(PROPERTIES))):
        for name, predicted in predictions.items():
            error = root_mean_squared_error(y[new, j], predicted[:, j])
            print(f"{PROPERTIES[j]} RMSE {name}: {error:.2f}")
            ax.scatter(y[new, j], predicted[:, j], s=16, label=f"{name}: RMSE {error:.2f}")
        ax.axline((y[:, j].mean(),) * 2, slope=1, color="0.6", zorder=0)
        ax.set(title=PROPERTIES[j], xlabel="measured, %", ylabel="predicted, %")
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), frameon=False)
    figure.savefig(figure_path, dpi=85)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
