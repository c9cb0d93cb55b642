"""Groups of cases. A group shares its data, and its first case is the reference."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import Any

from bench.speed.case import Case
from bench.speed.solvers import LANDMARKS

Group = list[Case]

METHODS = ["tca", "mida", "jda", "sstca"]
PEERS = ["scipy", "scipy-symv"]
# In a sweep, the O(n³) peers stop here.
MOST_ROWS = {"scipy-dense": 2000, "skada": 4000}


def group(solvers: list[str], rows: int = 0, **shared: Any) -> Group:
    return [Case(solver, rows, **shared) for solver in solvers]


def quick(_: Namespace) -> list[Group]:
    exact = [*PEERS, "scipy-dense", "tca", "tiled", "nystrom", "sklearn-nystroem"]
    others = ["sstca", "jda", "path", "knn", "sklearn-knn", "tiled-pass", "skada", "classifier"]
    return [group(exact, 1024, features=16), *(group([name], 600) for name in others)]


def sweep(arguments: Namespace) -> list[Group]:
    settings = product(arguments.features, arguments.dtypes, arguments.threads, arguments.rows)
    return [
        group(
            [s for s in arguments.solvers if rows <= MOST_ROWS.get(s, rows)],
            rows,
            features=features,
            dtype=dtype,
            threads=threads,
        )
        for features, dtype, threads, rows in settings
    ]


def targets(arguments: Namespace) -> list[Group]:
    headline = Case("tca", 10_000)
    variants = [replace(headline, threads=1), replace(headline, dtype="float32")]
    variants += [replace(headline, isa=isa) for isa in ("avx2", "baseline")]
    # Overlapping classes keep JDA's pseudo-labels changing for all ten solves.
    jda = [group(["tca", "jda"], 10_000, data="overlapping", features=d) for d in (64, 8)]
    return [
        group([*PEERS, "tca"], 2000),
        [*group(PEERS, 10_000), headline, *variants],
        group([*PEERS, "tca"], 10_000, data="fashion"),
        group([*PEERS, "tca", "blas-dots"], 2000, features=2000),
        *([group([*PEERS, "tca"], data="office")] if arguments.data else []),
        group(["tca", "sstca", "path"], 10_000),
        *jda,
        group(["sklearn-knn", "knn"], 50_000),
        group(["blas-peak", "tiled-pass"], 20_000),
    ]


def skada(_: Namespace) -> list[Group]:
    return [group(["tca", "skada"], 10_000)]


def predictors(_: Namespace) -> list[Group]:
    stages = [[f"{kind}-adapt", f"{kind}-for-domain"] for kind in ("classifier", "regressor")]
    return [group(names, 10_000) for names in [["tca", "classifier", "regressor"], *stages]]


def scale(_: Namespace) -> list[Group]:
    return [
        group([*PEERS, "tca", "tiled"], 20_000),
        group(["tca", "nystrom"], 4000),
        group(["sklearn-nystroem", "nystrom"], 1_000_000),
    ]


def large(_: Namespace) -> list[Group]:
    return [
        [Case("tca", 25_000, params={"max_memory": 300_000_000})],
        [Case("tca", 100_000, params={"max_memory": 1_200_000_000})],
    ]


def narrow(_: Namespace) -> list[Group]:
    return [
        [Case("tca", rows, features=4) for rows in (100_000, 1_000_000)],
        group(["tca"], data="flights"),
    ]


def thin(_: Namespace) -> list[Group]:
    return [
        group(["nystrom", "nystrom-unlabelled"], 1_000_000),
        group(["nystrom"], 1_000_000, data="latent"),
        group(["nystrom"], data="flights"),
        group(["nystrom"], 400_000, params={"n_landmarks": 4096}),
        *(group(["classifier-race"], rows, data="overlapping") for rows in (400_000, 2000)),
    ]


def race(_: Namespace) -> list[Group]:
    racers = ["classifier-race", "lightgbm", "skada-coral"]
    return [group(racers, rows, data="overlapping") for rows in (2000, 100_000)]


def linear(_: Namespace) -> list[Group]:
    cases = [Case(name, params={"n_landmarks": LANDMARKS}) for name in METHODS]
    cases += [Case(name) for name in ("classifier", "regressor", "mmd-test")]
    return [[replace(case, rows=rows) for rows in (100_000, 1_000_000)] for case in cases]


def real(arguments: Namespace) -> list[Group]:
    news = [group(["tca"], data="newsgroups", params={"kernel": k}) for k in ("rbf", "linear")]
    return [
        group(["tca", "nystrom"], 70_000, data="fashion", dtype="float32"),
        *(news if arguments.data else []),
    ]


SUITES: dict[str, Callable[[Namespace], list[Group]]] = {
    suite.__name__: suite
    for suite in (
        quick,
        sweep,
        targets,
        skada,
        predictors,
        race,
        scale,
        large,
        narrow,
        thin,
        linear,
        real,
    )
}
