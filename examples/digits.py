"""Read postal digits with labels from another collection: python -m examples.digits MAT FIGURE.png

MAT is USPS_vs_MNIST.mat; see docs/accuracy.md.
"""

import sys

from scipy.io import loadmat
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, normalize

import tcakit.plot
from tcakit import JDA, AdaptedClassifier, diagnose


def main(path: str, figure: str) -> None:
    file = loadmat(path)
    usps, mnist = normalize(file["X_src"].T), normalize(file["X_tar"].T)
    labels = file["Y_src"].ravel() - 1  # The file counts the digits from 1.

    nearest = make_pipeline(Normalizer(), KNeighborsClassifier(1))
    model = AdaptedClassifier(JDA(kernel="primal"), nearest)
    predicted = model.adapt(usps, mnist, labels)

    # The target's labels serve only to score the result.
    truth = file["Y_tar"].ravel() - 1
    print(f"MNIST accuracy without adapting: {nearest.fit(usps, labels).score(mnist, truth):.1%}")
    print(f"MNIST accuracy with JDA: {(predicted == truth).mean():.1%}")

    print(diagnose(model, usps, mnist, labels))
    axes = tcakit.plot.before_after(model, usps, mnist, labels, domain_names=["USPS", "MNIST"])
    axes[0, 0].figure.savefig(figure, dpi=85)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
