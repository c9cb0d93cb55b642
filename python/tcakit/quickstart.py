"""TCA on scikit-learn's digits under a shift: python -m tcakit.quickstart"""

import time
from typing import Any

import numpy as np
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

from tcakit import TCA, mmd


def shifted_digits() -> tuple[Any, Any, Any, Any]:
    """Give scikit-learn's digits as two domains, to try things on.

    The target is every other image, on paper that darkens to the right.

    Returns
    -------
    Xs, Xt : arrays of shape (899, 64) and (898, 64)
        The pixels of the source and of the target.
    ys, yt : arrays of shape (899,) and (898,)
        Their digits.

    Examples
    --------
    >>> from tcakit.quickstart import shifted_digits
    >>> Xs, Xt, ys, yt = shifted_digits()
    >>> Xs.shape, Xt.shape
    ((899, 64), (898, 64))
    """
    X, y = load_digits(return_X_y=True)
    shading = np.tile(np.linspace(0, 20, 8), 8)
    return X[::2], X[1::2] + shading, y[::2], y[1::2]


def main() -> None:
    Xs, Xt, ys, yt = shifted_digits()
    start = time.perf_counter()
    Zs, Zt = TCA(30).adapt(Xs, Xt)
    seconds = time.perf_counter() - start

    print(
        f"Source: {len(Xs)} labelled digits. Target: {len(Xt)} others, shaded from left to right."
    )
    for name, source, target in (("without TCA", Xs, Xt), ("with TCA", Zs, Zt)):
        accuracy = KNeighborsClassifier(1).fit(source, ys).score(target, yt)
        print(f"{name:>12}: target accuracy {accuracy:.1%}, squared MMD {mmd(source, target):.4f}")
    print(f"TCA took {seconds:.3f} s")


if __name__ == "__main__":
    main()
