"""What a second thread gives a small fit, on idle and busy cores: python -m bench.speed.threads

Fits with the default threads and with one take turns. A ratio under 1 is a gain.
"""

import argparse
import multiprocessing
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

import tcakit
from bench.datasets import clusters
from bench.speed.solvers import COMPONENTS

# For other processes to import their modules and get to work.
STARTING_SECONDS = 2


def fit_of(rows: int) -> Callable[[int | None], object]:
    X, _, domains = clusters(rows, 64)
    return lambda n_jobs: tcakit.TCA(COMPONENTS, n_jobs=n_jobs).fit(X, sample_domain=domains)


def spin() -> None:
    while True:
        pass


def keep_fitting(rows: int, n_jobs: int | None) -> None:
    fit = fit_of(rows)
    while True:
        fit(n_jobs)


@contextmanager
def others(work: Callable[[], None], count: int) -> Iterator[None]:
    """So many other processes do this work meanwhile."""
    processes = [multiprocessing.Process(target=work, daemon=True) for _ in range(count)]
    for process in processes:
        process.start()
    try:
        yield
    finally:
        for process in processes:
            process.terminate()
            process.join()


def seconds(fit: Callable[[], object], before: Callable[[], object]) -> float:
    before()
    start = time.perf_counter()
    fit()
    return time.perf_counter() - start


def report(name: str, times: list[list[float]]) -> None:
    default, one = np.mean(times, axis=0)
    worst = np.max(times, axis=0)[0]
    print(
        f"{name:24} default {default:.3f} s (worst {worst:.3f}), one thread {one:.3f} s, "
        f"ratio of the means {default / one:.2f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=20)
    arguments = parser.parse_args()
    # A forked child has one thread, whatever it asks for.
    multiprocessing.set_start_method("spawn")
    fit, cores = fit_of(arguments.rows), len(os.sched_getaffinity(0))
    fit(None)
    square = np.ones((500, 500))

    def take_turns(before: Callable[[], object] = tuple) -> list[list[float]]:
        calls = [partial(fit, n_jobs) for n_jobs in (None, 1)]
        return [[seconds(call, before) for call in calls] for _ in range(arguments.repeats)]

    report("idle cores", take_turns())
    report("after a NumPy product", take_turns(lambda: square @ square))
    report("after idling", take_turns(partial(time.sleep, 0.2)))
    for name, count in [("one core busy", 1), ("every core busy", cores)]:
        with others(spin, count):
            time.sleep(STARTING_SECONDS)
            report(name, take_turns())

    # As in a parallel grid search, each process fits with the same number of threads.
    columns = []
    for n_jobs in (None, 1):
        with others(partial(keep_fitting, arguments.rows, n_jobs), cores - 1):
            time.sleep(STARTING_SECONDS)
            columns.append([seconds(partial(fit, n_jobs), tuple) for _ in range(arguments.repeats)])
    report("a fit on every core", np.transpose(columns).tolist())


if __name__ == "__main__":
    main()
