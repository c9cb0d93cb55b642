"""Why the objective has its parts, in two dimensions: python -m examples.objective FIGURE.png"""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier

from tcakit import SSTCA, TCA

Array = NDArray[Any]
ROWS = 300


@dataclass
class Case:
    title: str
    source: Array
    target: Array
    y: Array  # the same for both domains
    directions: dict[str, Array]

    def accuracy(self, method: str) -> float:
        """On the target, of a classifier that saw only the source along this direction."""
        source, target = (X @ self.directions[method][:, None] for X in (self.source, self.target))
        return KNeighborsClassifier(15).fit(source, self.y).score(target, self.y)


def two_domains(class_gap: Array, spread: Array, shift: Array) -> tuple[Array, Array, Array]:
    """Each domain's noise is centred, so the shift between the means is exactly as given."""
    y = np.arange(ROWS) % 2
    noise = np.random.default_rng(0).normal(size=(2, ROWS, 2)) * spread
    source, target = np.outer(y - 0.5, class_gap) + noise - noise.mean(axis=1, keepdims=True)
    return source, target + shift, y


def direction(model: TCA | SSTCA, source: Array, target: Array, y: Array) -> Array:
    model.adapt(source, target, y)
    return model.eigenvectors_[:, 0]


def cases() -> list[Case]:
    tca = TCA(1, kernel="primal", mu=1)
    sstca = SSTCA(1, kernel="primal", mu=1, label_weight=0.5)

    # The means differ a little along the classes' axis, and not at all along the noise.
    noisy = two_domains(np.array([4, 0]), np.array([0.5, 0.4]), np.array([0.4, 0]))
    gap = noisy[1].mean(axis=0) - noisy[0].mean(axis=0)
    least_mmd = np.linalg.eigh(np.outer(gap, gap))[1][:, 0]
    apart = two_domains(np.array([3, 0]), np.array([0.5, 0.5]), np.array([0, 6]))
    most_variance = PCA(1).fit(np.vstack(apart[:2])).components_[0]
    thin = two_domains(np.array([0, 1.5]), np.array([2, 0.25]), np.array([0.3, 0]))
    return [
        Case(
            "Least MMD alone picks noise",
            *noisy,
            {"least MMD": least_mmd, "TCA": direction(tca, *noisy)},
        ),
        Case(
            "Most variance alone keeps the shift",
            *apart,
            {"most variance": most_variance, "TCA": direction(tca, *apart)},
        ),
        Case(
            "Only labels find a thin direction",
            *thin,
            {"TCA": direction(tca, *thin), "SSTCA": direction(sstca, *thin)},
        ),
    ]


def draw(path: str) -> None:
    figure = Figure(figsize=(12, 4.6), layout="constrained")
    for ax, case in zip(figure.subplots(1, 3), cases(), strict=True):
        for X, colour in ((case.source, "tab:blue"), (case.target, "tab:orange")):
            for label, marker in enumerate("o+"):
                ax.scatter(
                    *X[case.y == label].T,
                    s=14,
                    color=colour,
                    marker=marker,
                    alpha=0.5,
                    linewidths=0.8 * label,
                )
        centre = np.vstack([case.source, case.target]).mean(axis=0)
        for (name, w), style in zip(case.directions.items(), ("r--", "k-"), strict=True):
            ends = centre + np.outer([-5, 5], w)
            ax.plot(*ends.T, style, label=f"{name}: {case.accuracy(name):.0%}")
        ax.set(title=case.title, aspect="equal", xticks=[], yticks=[])
        ax.set(xlim=centre[0] + np.array([-5.5, 5.5]), ylim=centre[1] + np.array([-5.5, 5.5]))
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)
    figure.supxlabel(
        "blue: source, orange: target; dots and crosses: classes; lines: target accuracy"
    )
    figure.savefig(path, dpi=85)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    draw(sys.argv[1])
