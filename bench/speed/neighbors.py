"""The approximate neighbour search: python -m bench.speed.neighbors STUDY...

race      the 10 neighbours of every Fashion-MNIST image, beside Faiss and PyNNDescent
accuracy  SSTCA and JDA on Fashion-MNIST, with the approximate search and with the exact one
recall    the estimated and the true recall on other kinds of data
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from bench import datasets
from bench.datasets import Array
from tcakit import JDA, SSTCA, _core
from tcakit._bridge.runtime import runtime

Result = TypeVar("Result")

NEIGHBORS = 10
IMAGES = 70_000
LEAST_RECALL = 0.95
CHECKED_ROWS = 1000
# For each Faiss index, the settings of its search in order of effort. RFlat ranks k_factor_rf
# times as many candidates by their true distances.
PROBES = (3, 4, 5, 6, 8, 10, 12, 16, 24, 32)
BEAMS = (11, 13, 16, 20, 24, 32, 48, 64)
FAISS = {
    "IVF512,Flat": [f"nprobe={probes}" for probes in PROBES],
    "HNSW12": [f"efSearch={beam}" for beam in BEAMS],
    "PCA128,IVF512,Flat,RFlat": [f"nprobe={p},k_factor_rf={3 if p < 10 else 4}" for p in PROBES],
    "PCA128,HNSW12,RFlat": [f"efSearch={b},k_factor_rf={3 if b < 32 else 4}" for b in BEAMS],
    "PCA128,IVF512,PQ64x4fsr,RFlat": [f"nprobe={p},k_factor_rf={min(p, 8)}" for p in PROBES],
}
TRAINING_ROWS = 10_000  # for Faiss's k-means and PCA
DESCENT_WIDTHS = (11, 13, 15, 18, 22, 30)


def timed(call: Callable[[], Result]) -> tuple[Result, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


class Truth:
    """The true distances from some rows to all, by brute force."""

    def __init__(self, X: Any, count: int = CHECKED_ROWS) -> None:
        self.rows = np.random.default_rng(0).choice(X.shape[0], count, replace=False)
        X = X.astype(float) if sparse.issparse(X) else X - X.mean(axis=0, dtype=float)
        squares = (X * X).sum(axis=1)
        products = X[self.rows] @ X.T
        self.distances = -2 * (products.toarray() if sparse.issparse(X) else products)
        self.distances += squares + squares[self.rows, None]
        self.distances[np.arange(count), self.rows] = np.inf
        last = np.partition(self.distances, NEIGHBORS - 1)[:, NEIGHBORS - 1, None]
        self.reach = last + 1e-9 * abs(last)

    def recall(self, found: Array) -> float:
        """``found`` has a list for each checked row, in which the row itself counts for nothing."""
        hits = (np.take_along_axis(self.distances, found, axis=1) <= self.reach) & (found >= 0)
        return float(np.minimum(hits.sum(axis=1), NEIGHBORS).mean() / NEIGHBORS)


def search(X: Any, threads: int) -> tuple[Array, Array, float | None]:
    return _core.nearest_neighbors(X, NEIGHBORS, runtime(threads), _core.NeighborSearch.approximate)


# A peer's settings, its recall and its seconds.
Run = tuple[str, float, float]


def faiss_runs(
    name: str, X: Array, truth: Truth, goals: list[float], threads: int
) -> Iterator[Run]:
    """For each goal, the least effort that reaches it. Finding that effort is not timed."""
    import faiss

    faiss.omp_set_num_threads(threads)
    index = faiss.index_factory(X.shape[1], name)
    if "IVF" in name:
        clustering = faiss.extract_index_ivf(index).cp
        clustering.min_points_per_centroid = 1
    _, building = timed(lambda: (index.train(X[:TRAINING_ROWS]), index.add(X)))
    parameters: Any = faiss.ParameterSpace()  # its stubs give a wrong type
    for goal in goals:
        for setting in FAISS[name]:
            parameters.set_index_parameters(index, setting)
            if truth.recall(index.search(X[truth.rows], NEIGHBORS + 1)[1]) >= goal:
                break
        (_, found), searching = timed(lambda: index.search(X, NEIGHBORS + 1))
        yield f"Faiss {name} {setting}", truth.recall(found[truth.rows]), building + searching


def descent_runs(X: Array, truth: Truth, goals: list[float], threads: int) -> Iterator[Run]:
    """Wider lists until the last goal is reached."""
    from pynndescent import NNDescent

    def graph(rows: Array, width: int) -> Array:
        index = NNDescent(rows, n_neighbors=width, n_trees=4, random_state=0, n_jobs=threads)
        return index.neighbor_graph[0]

    graph(X[:2000], DESCENT_WIDTHS[0])  # Numba compiles here
    for width in DESCENT_WIDTHS:
        found, seconds = timed(partial(graph, X, width))
        recall = truth.recall(found[truth.rows, : NEIGHBORS + 1])
        yield f"PyNNDescent n_neighbors={width}", recall, seconds
        if recall >= max(goals):
            return


def race(threads: int, peers: list[str]) -> None:
    X = datasets.fashion_images(IMAGES)[0].astype(np.float32)
    truth = Truth(X)
    rounds = [timed(lambda: search(X, threads)) for _ in range(3)]
    (found, _, estimate), seconds = sorted(rounds, key=lambda result: result[1])[1]
    recall = truth.recall(found[truth.rows])
    print(f"tcakit: recall {recall:.3f} (estimated {estimate:.3f}), {seconds:.2f} s", flush=True)
    goals = [LEAST_RECALL, recall]
    for peer in peers:
        runs = partial(faiss_runs, peer) if peer in FAISS else descent_runs
        for name, reached, taken in runs(X, truth, goals, threads):
            print(
                f"{name}: recall {reached:.3f}, {taken:.2f} s, {taken / seconds:.1f}×", flush=True
            )


def accuracy(threads: int, seeds: int) -> None:
    # The speed benchmark's stronger shift leaves accuracy near chance, where no loss could show.
    X, y = datasets.fashion_images(IMAGES)
    source = np.arange(IMAGES) < IMAGES // 2
    X[~source] = 0.8 * X[~source] + 0.1
    domains = np.where(source, 1, -1)
    classifiers = {
        "1-NN": KNeighborsClassifier(1),
        "logistic": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
    }
    methods: list[tuple[SSTCA | JDA, list[dict[str, Any]]]] = [
        (SSTCA(30), [{}, {"graph_weight": 1e-3}]),
        (JDA(30), [{}]),
    ]
    for (method, path), seed, how in product(methods, range(seeds), ("approximate", "exact")):
        method.set_params(n_landmarks=1024, n_jobs=threads, random_state=seed, neighbor_search=how)
        for model in method.fit_path(path, X, y, domains):
            Z = model.transform(X)
            for name, classifier in classifiers.items():
                score = classifier.fit(Z[source], y[source]).score(Z[~source], y[~source])
                print(f"{name} {score:.2%}", end=", ")
            print(f"recall {model.report_.neighbor_recall}:", *repr(model).split(), flush=True)


def other_data(data: Path | None) -> Iterator[tuple[str, Any]]:
    rng = np.random.default_rng(0)
    yield "clusters", datasets.clusters(100_000, 64)[0]
    yield "unscaled columns", rng.normal(size=(100_000, 8)) * np.logspace(0, 4, 8) + 1e9
    yield "log-normal", rng.lognormal(0, 2, size=(100_000, 20))
    yield "bits", rng.integers(2, size=(100_000, 24), dtype=np.uint8)
    yield "Gaussian", rng.normal(size=(100_000, 20))
    yield "Gaussian", rng.normal(size=(100_000, 64))
    if data:
        # Each post's words are dealt into two halves, as the posts alone are searched exactly.
        posts = sparse.coo_array(datasets.newsgroup_documents(data)[0])
        rows = 2 * posts.row + rng.integers(2, size=posts.nnz, dtype=posts.row.dtype)
        yield "half posts, tf-idf", normalize(sparse.csr_array((posts.data, (rows, posts.col))))


def recalls(threads: int, data: Path | None) -> None:
    for name, X in other_data(data):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            (found, _, estimate), seconds = timed(partial(search, X, threads))
        truth = Truth(X, CHECKED_ROWS // 2)
        print(
            f"{name} {X.shape}: recall {truth.recall(found[truth.rows]):.3f},",
            f"estimated {estimate}, {seconds:.2f} s{', warns' if caught else ''}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    peers = [*FAISS, "PyNNDescent"]
    parser.add_argument("studies", nargs="+", choices=["race", "accuracy", "recall"])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--peers", nargs="+", choices=peers, default=peers, metavar="PEER")
    parser.add_argument("--seeds", type=int, default=1, help="for the accuracy study")
    parser.add_argument(
        "--data", type=Path, help="adds texts to the recall study; see docs/accuracy.md"
    )
    arguments = parser.parse_args()
    if "race" in arguments.studies:
        race(arguments.threads, arguments.peers)
    if "accuracy" in arguments.studies:
        accuracy(arguments.threads, arguments.seeds)
    if "recall" in arguments.studies:
        recalls(arguments.threads, arguments.data)


if __name__ == "__main__":
    main()
