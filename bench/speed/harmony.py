"""LocalTCA with landmarks against harmonypy: python -m bench.speed.harmony"""

import argparse
import time
from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

import tcakit
from bench.datasets import Array
from bench.mixing import harmony, mixing

CLASSES, COLUMNS = 10, 50
# Mixing is measured on so many rows.
MEASURED_ROWS = 10_000


def batches(rows: int, count: int) -> tuple[Array, Array, Array]:
    """Gaussian classes. Each batch moves them all, and each one by itself too."""
    rng = np.random.default_rng(0)
    y, domains = rng.integers(CLASSES, size=rows), rng.integers(count, size=rows)
    moves = 0.5 * rng.normal(size=(count, 1, COLUMNS)) + 0.3 * rng.normal(
        size=(count, CLASSES, COLUMNS)
    )
    X = (
        rng.normal(size=(CLASSES, COLUMNS))[y]
        + moves[domains, y]
        + rng.normal(size=(rows, COLUMNS))
    )
    return X, y, domains


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--batches", type=int, nargs="+", default=[2, 10])
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    threads = arguments.threads
    ours = tcakit.LocalTCA(n_landmarks=1024, n_jobs=threads)
    methods: dict[str, Callable[[Array, Array], Array]] = {
        "LocalTCA": lambda X, domains: ours.fit_transform(X, sample_domain=domains),
        "harmonypy": lambda X, domains: harmony(X, domains, ncores=threads),
    }
    for count in arguments.batches:
        X, y, domains = batches(arguments.rows, count)
        for name, embed in methods.items():
            seconds = []
            for _ in range(3):
                with threadpool_limits(threads):
                    start = time.perf_counter()
                    Z = embed(X, domains)
                    seconds.append(time.perf_counter() - start)
            mixed = mixing(*(values[:MEASURED_ROWS] for values in (Z, y, domains)))
            print(f"{count} batches, {name}: {np.median(seconds):.2f} s, mixing {mixed:.0f}%")


if __name__ == "__main__":
    main()
