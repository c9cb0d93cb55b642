"""One timing case, in a process of its own. bench.speed starts it."""

import json
import resource
import signal
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

from bench import datasets
from bench.datasets import Array
from bench.speed.peers import mean_difference
from bench.speed.solvers import SOLVERS, Problem

# Rows of the embedding that are kept for comparing solvers.
COMPARED_ROWS = 20_000
# Repeats stop after this long, once there are three; a call that is this long is not repeated.
ENOUGH_SECONDS, LONG_SECONDS = 3, 8


@dataclass(frozen=True)
class Case:
    solver: str
    rows: int = 0
    features: int = 64
    data: str = "clusters"
    dtype: str = "float64"
    threads: int = 2
    isa: str = ""
    params: dict[str, Any] = field(default_factory=dict)
    # Whether it runs the build in --earlier.
    earlier: bool = False


def load(case: Case, folder: Path) -> Problem:
    if case.data == "clusters":
        X, y, domains = datasets.clusters(case.rows, case.features)
    elif case.data == "overlapping":
        X, y, domains = datasets.clusters(case.rows, case.features, spacing=0.3)
    elif case.data == "latent":
        X, y, domains = datasets.latent_clusters(case.rows, case.features)
    elif case.data == "fashion":
        X, y, domains = datasets.fashion_mnist(case.rows)
    elif case.data == "flights":
        X, y, domains = datasets.flights()
    elif case.data == "office":
        X, y, domains = next(datasets.office_caltech(folder)).stacked()
    else:
        X, y = datasets.newsgroup_documents(folder)
        domains = np.where(np.unique(y, return_inverse=True)[1] % 2, 1, -1)
    return Problem(X.astype(case.dtype, copy=False), y, domains, case.params)


def resident_bytes(key: str) -> int:
    status = Path("/proc/self/status").read_text(encoding="ascii")
    return 1024 * int(status.split(f"{key}:")[1].split()[0])


def sampled_residual(model: Any, problem: Problem, Z: Array) -> float:
    """The relative error of Z = KW, and of K(HZ − eeᵀZθ) = μWθ, on 200 rows, by scikit-learn."""
    rows = np.random.default_rng(0).choice(len(Z), min(len(Z), 200), replace=False)
    K = rbf_kernel(problem.X[rows], problem.X, gamma=model.gamma_)
    e, W, theta = mean_difference(problem.domains), model.eigenvectors_, model.eigenvalues_
    sides = [
        (K @ W, Z[rows]),
        (K @ (Z - Z.mean(axis=0) - np.outer(e, e @ Z) * theta), model.mu * W[rows] * theta),
    ]
    return max(
        float((np.linalg.norm(a - b, axis=0) / np.linalg.norm(b, axis=0)).max()) for a, b in sides
    )


def measure(case: Case, problem: Problem, repeats: int, embedding_file: Path) -> dict[str, Any]:
    call = SOLVERS[case.solver](problem)
    # A handler runs only when the library lets Python see signals, so its gaps are Ctrl-C's delay.
    ticks = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: ticks.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    before = resident_bytes("VmRSS")
    Path("/proc/self/clear_refs").write_text("5", encoding="ascii")

    # The first call is timed apart, since it pays for fresh memory. A long one is not repeated.
    start = time.perf_counter()
    Z, facts = call()
    first, peak = time.perf_counter() - start, resident_bytes("VmHWM")
    seconds = [first] if first > LONG_SECONDS else []
    while (
        first <= LONG_SECONDS
        and len(seconds) < repeats
        and (len(seconds) < 3 or sum(seconds) < ENOUGH_SECONDS)
    ):
        start = time.perf_counter()
        facts = call()[1]
        seconds.append(time.perf_counter() - start)
    signal.setitimer(signal.ITIMER_REAL, 0)
    ticks.append(time.perf_counter())

    if Z is not None:
        np.save(embedding_file, Z[:: -(-len(Z) // COMPARED_ROWS)])
        model = facts.pop("model", None)
        exact = case.solver in ("tca", "tiled") and "n_landmarks" not in case.params
        if exact and (case.data, case.dtype) == ("clusters", "float64"):
            facts["sampled_residual"] = sampled_residual(model, problem, Z)
    return {
        "shape": problem.X.shape,
        "seconds": seconds,
        "first_calls": [first],
        "extra_bytes": peak - before,
        "process_bytes": peak,
        "longest_deaf": np.diff(ticks).max(),
        **facts,
    }


def main() -> None:
    job = json.load(sys.stdin)
    resource.setrlimit(resource.RLIMIT_DATA, (job["memory_cap"],) * 2)
    case = Case(**job["case"])
    result = measure(case, load(case, Path(job["data"])), job["repeats"], Path(job["embedding"]))
    json.dump(result, sys.stdout)


if __name__ == "__main__":
    main()
