"""Integrate three batches of blood cells: python -m examples.cells NPZ FIGURE.png

NPZ is arena/pbmc_protocols.npz; see docs/accuracy.md. Harmony needs the extra bench.
"""

import sys
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import tcakit
from bench.mixing import harmony, mixing


def integrate(cells: Any) -> None:
    """From an AnnData's principal components and batches to its embedding."""
    X, batches = cells.obsm["X_pca"], cells.obs[["protocol"]]
    cells.obsm["X_tca"] = tcakit.LocalTCA().fit_transform(X, sample_domain=batches)


def main(path: str, figure_path: str) -> pd.DataFrame:
    file = np.load(path)
    batch, kind = file["domain_names"][file["domain"]], file["class_names"][file["y"]]

    X = PCA(50, random_state=0).fit_transform(file["X"].astype(float))
    spaces = {"PCA": X, "TCA": tcakit.TCA().fit_transform(X, sample_domain=batch)}
    if find_spec("harmonypy"):
        spaces["Harmony"] = harmony(X, batch)
    # These are the parts of an AnnData that matter here, so the example needs no anndata.
    cells = SimpleNamespace(obsm={"X_pca": X}, obs=pd.DataFrame({"protocol": batch}))
    integrate(cells)
    spaces["LocalTCA"] = cells.obsm["X_tca"]

    scores = pd.DataFrame(index=list(spaces), columns=["mixing", "accuracy"], dtype=float)
    figure = Figure(figsize=(3 * len(spaces) + 2, 6), layout="constrained")
    panels = figure.subplots(2, len(spaces), subplot_kw={"xticks": [], "yticks": []})
    shuffled = np.random.default_rng(0).permutation(len(X))  # No batch may hide another.
    for (name, Z), axes in zip(spaces.items(), panels.T, strict=True):
        labeller, turns = KNeighborsClassifier(10), LeaveOneGroupOut()
        accuracy = cross_val_score(labeller, Z, kind, groups=batch, cv=turns).mean()
        scores.loc[name] = mixing(Z, kind, batch), 100 * accuracy
        plane = TSNE(random_state=0).fit_transform(Z)[shuffled]
        for ax, title, values in zip(axes, ["batch", "cell type"], [batch, kind], strict=True):
            names, codes = np.unique(values[shuffled], return_inverse=True)
            dots = ax.scatter(*plane.T, c=codes, s=5, cmap="tab10", vmin=-0.5, vmax=9.5)
            if name == "LocalTCA":
                place = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False}
                ax.legend(dots.legend_elements(num=None)[0], names, title=title, **place)
        axes[0].set_title(f"{name}: mixing {scores.loc[name, 'mixing']:.0f}%")
    figure.savefig(figure_path, dpi=80)
    print(scores.round(1).to_string())
    return scores


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
