"""Keep a trained forest, and correct its input: python -m examples.kept_model NPZ FIGURE.png

NPZ is arena/cwru_loads.npz; see docs/accuracy.md. The first domain is the source.
"""

import sys

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import StandardScaler

import tcakit


def main(path: str, figure_path: str) -> pd.DataFrame:
    file = np.load(path)
    X, y, domain, names = (file[key] for key in ("X", "y", "domain", "domain_names"))
    Xs, ys = X[domain == 0], y[domain == 0]
    forest = RandomForestClassifier(random_state=0).fit(Xs, ys)  # It is never trained again.
    corrector = tcakit.DomainCorrector().fit(Xs, ys)

    scores, rng = {}, np.random.default_rng(0)
    for number in np.unique(domain)[1:]:
        # Every other class is rarer here, as faults are in a working plant.
        rows = (domain == number) & ((y % 2 == 0) | (rng.random(len(y)) < 0.2))
        Xt, truth = X[rows], y[rows]
        corrected = corrector.for_domain(Xt).transform(Xt)
        standardised = (
            StandardScaler().fit(Xs).inverse_transform(StandardScaler().fit_transform(Xt))
        )
        inputs = {"as measured": Xt, "standardised": standardised, "DomainCorrector": corrected}
        scores[names[number]] = {k: 100 * forest.score(own, truth) for k, own in inputs.items()}

    table, figure = pd.DataFrame(scores).T, Figure(figsize=(7, 3), layout="constrained")
    ax = table.plot.bar(ax=figure.subplots(), rot=0, ylabel="accuracy of the forest, %")
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    figure.savefig(figure_path, dpi=90)
    print(table.round(1).to_string(), table.mean().round(1).to_string(), sep="\n")
    return table


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
