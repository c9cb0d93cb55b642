"""Times the exact fit of 10,000 rows, on any operating system."""

import sys
from statistics import median
from timeit import repeat

from bench.datasets import clusters
from tcakit import TCA

ROWS, FEATURES, COMPONENTS, REPEATS = 10_000, 64, 30, 5


def main() -> None:
    X, _, domains = clusters(ROWS, FEATURES)
    model = TCA(COMPONENTS)
    seconds = repeat(lambda: model.fit_transform(X, None, domains), repeat=REPEATS, number=1)
    print(
        f"{sys.platform}, {model.report_.isa}, {model.report_.threads} threads: {ROWS:,} rows in "
        f"{median(seconds):.2f} s (from {min(seconds):.2f} to {max(seconds):.2f})"
    )


if __name__ == "__main__":
    main()
