"""What a timing case can run. Each entry prepares a call, and only that call is timed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg.blas import dsyrk
from sklearn.neighbors import NearestNeighbors

import tcakit
from bench.datasets import Array
from bench.speed import peers

COMPONENTS, MU, LANDMARKS, NEIGHBORS = 30, 0.01, 1024, 10
NEW_ROWS = 1000
# The width of a block when tiles of 64 features are made again on each pass.
TILED_WIDTH = 32

# An embedding to compare, if there is one, and facts for the report.
Outcome = tuple[Array | None, dict[str, Any]]
Call = Callable[[], Outcome]


@dataclass
class Problem:
    X: Any
    y: Array
    domains: Array
    params: dict[str, Any]

    def gamma(self) -> float:
        """tcakit's choice. Peers get it untimed, while tcakit's own time includes choosing it."""
        probe = tcakit.TCA(1, n_landmarks=2).fit(self.X, sample_domain=self.domains)
        return float(probe.gamma_ or 0)


# Estimators are named, not imported, since an earlier build may lack some.
def ours(method: str, p: Problem, **params: Any) -> Call:
    model = getattr(tcakit, method)(COMPONENTS, **{**params, **p.params})

    def call() -> Outcome:
        Z = model.fit_transform(p.X, p.y, sample_domain=p.domains)
        if not model.report_.converged:
            raise RuntimeError(f"not converged: {model.report_}")
        return Z, {"report": vars(model.report_), "model": model}

    return call


def no_tile_kept(p: Problem) -> Call:
    try:
        tcakit.TCA(COMPONENTS, max_memory=1).fit(p.X, p.y, p.domains)
    except tcakit.MemoryLimitError as refusal:
        return ours("TCA", p, max_memory=refusal.bytes_needed)
    raise AssertionError("one byte was enough")


def path(p: Problem) -> Call:
    settings = [{"mu": mu} for mu in np.logspace(-5, 2, 8)]
    model = tcakit.TCA(COMPONENTS)
    return timed_only(lambda: model.fit_path(settings, p.X, sample_domain=p.domains))


def peer(function: Callable[..., Array], p: Problem, **options: Any) -> Call:
    gamma = p.gamma()
    return lambda: (function(p.X, p.domains, COMPONENTS, gamma, MU, **options), {})


def skada(p: Problem) -> Call:
    from skada import TransferComponentAnalysisAdapter

    # Its gamma is fixed at 1 / features, and its mu is the inverse of ours.
    X = p.X * np.sqrt(p.gamma() * p.X.shape[1])
    adapter = TransferComponentAnalysisAdapter(n_components=COMPONENTS, mu=1 / MU)
    return lambda: (adapter.fit_transform(X, sample_domain=p.domains), {})


def timed_only(work: Callable[[], Any], **facts: Any) -> Call:
    def call() -> Outcome:
        work()
        return None, facts

    return call


def predictor(kind: str, p: Problem) -> Call:
    model = getattr(tcakit, kind)(**p.params)
    return timed_only(lambda: model.fit(p.X, p.y, sample_domain=p.domains))


def new_domain(kind: str, p: Problem) -> Call:
    """A fit on all rows as one source is not timed, and adapting it to 1,000 moved rows is."""
    base = getattr(tcakit, kind)(**p.params).fit(p.X, p.y)
    return timed_only(partial(base.for_domain, p.X[:NEW_ROWS] + 1))


def both_stages(kind: str, p: Problem) -> Call:
    model = getattr(tcakit, kind)(**p.params)
    return timed_only(partial(model.adapt, p.X, p.X[:NEW_ROWS] + 1, p.y))


def racing(predict: Callable[[Array, Array, Array], Array], p: Problem) -> Call:
    """From the source's rows and labels to the target's classes."""
    is_target = p.domains < 0
    Xs, Xt, ys, yt = p.X[~is_target], p.X[is_target], p.y[~is_target], p.y[is_target]
    return lambda: (None, {"accuracy": float(np.mean(predict(Xs, Xt, ys) == yt))})


def drift_test(p: Problem) -> Call:
    X, Y = np.array_split(p.X, 2)
    return timed_only(partial(tcakit.mmd_test, X, Y, n_landmarks=LANDMARKS))


def tiled_pass(p: Problem) -> Call:
    """A permutation test of one block is one pass of the tiled route. exp is not counted."""
    (rows, features), (X, Y) = p.X.shape, np.array_split(p.X, 2)
    test = partial(tcakit.mmd_test, X, Y, gamma=p.gamma(), n_permutations=TILED_WIDTH - 1)
    return timed_only(test, flop=rows**2 * (features + 2 * TILED_WIDTH))


def blas_peak(p: Problem) -> Call:
    A, B, C = np.ones((3, 4000, 4000), p.X.dtype)
    return timed_only(lambda: np.matmul(A, B, out=C), flop=2 * 4000**3)


def blas_dots(p: Problem) -> Call:
    """One triangle of the rows' dot products, which any exact fit needs."""
    K = np.ones((len(p.X), len(p.X)), order="F")
    return timed_only(partial(dsyrk, 1, p.X.T, trans=True, c=K, overwrite_c=True))


SOLVERS: dict[str, Callable[[Problem], Call]] = {
    "tca": partial(ours, "TCA"),
    "tiled": no_tile_kept,
    "nystrom": partial(ours, "TCA", n_landmarks=LANDMARKS),
    "nystrom-unlabelled": partial(ours, "TCA", n_landmarks=LANDMARKS, class_shares=None),
    "sstca": partial(ours, "SSTCA"),
    "jda": partial(ours, "JDA"),
    "classifier": partial(predictor, "TransferClassifier"),
    "regressor": partial(predictor, "TransferRegressor"),
    "classifier-adapt": partial(both_stages, "TransferClassifier"),
    "classifier-for-domain": partial(new_domain, "TransferClassifier"),
    "regressor-adapt": partial(both_stages, "TransferRegressor"),
    "regressor-for-domain": partial(new_domain, "TransferRegressor"),
    "classifier-race": partial(racing, tcakit.TransferClassifier().adapt),
    "lightgbm": partial(racing, peers.lightgbm),
    "skada-coral": partial(racing, peers.coral),
    "mida": partial(ours, "MIDA"),
    "mmd-test": drift_test,
    "path": path,
    "scipy": partial(peer, peers.tuned_scipy),
    "scipy-symv": partial(peer, peers.tuned_scipy, triangle=True),
    "scipy-dense": partial(peer, peers.dense_scipy),
    "sklearn-nystroem": partial(peer, peers.sklearn_nystroem, landmarks=LANDMARKS),
    "skada": skada,
    "knn": lambda p: timed_only(lambda: tcakit.knn_laplacian(p.X, NEIGHBORS)),
    "sklearn-knn": lambda p: timed_only(
        lambda: NearestNeighbors(n_neighbors=NEIGHBORS, algorithm="brute").fit(p.X).kneighbors()
    ),
    "tiled-pass": tiled_pass,
    "blas-peak": blas_peak,
    "blas-dots": blas_dots,
}
