"""DomainCorrector and what uses it: python -m bench.accuracy.correcting --data DIR STUDY...

sites      the error and the speed beside neuroCombat, on simulated sites
kept       a forest and LightGBM that are not trained again, and the adapted models' defaults
standards  corn with ten standards, beside piecewise direct standardisation
queries    LocalTCA.for_domain on the cells, beside a joint fit
"""

import argparse
import contextlib
import io
import time
from collections.abc import Iterator
from itertools import permutations, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.io import loadmat
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeCV
from sklearn.metrics import root_mean_squared_error
from sklearn.neighbors import KNeighborsClassifier

import tcakit
from bench import arena, datasets
from bench.accuracy.predictors import Record, skewed
from bench.datasets import Array
from bench.mixing import mixing

CELLS = ["cytof_batches", "pancreas_species", "pbmc_protocols"]


def simulated_sites(sizes: Array, columns: int, seed: int) -> tuple[Array, Array, pd.DataFrame]:
    """The measured values, the true ones, and each row's site, age and sex. Site 0 is sound."""
    rng, site = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    age = rng.uniform(30, 70, len(sizes))[site] + rng.normal(0, 10, len(site))
    sex = rng.integers(2, size=len(site))
    effects = np.c_[age / 20, sex] @ rng.normal(-0.3, 0.5, (2, columns))
    offsets, logs = (
        spread * (rng.normal(size=(len(sizes), 1)) + rng.normal(size=(len(sizes), columns)))
        for spread in (0.4, 0.15)
    )
    offsets[0] = logs[0] = 0
    noise, people = rng.normal(size=effects.shape), {"site": site, "age": age, "sex": sex}
    return (
        effects + offsets[site] + np.exp(logs)[site] * noise,
        effects + noise,
        pd.DataFrame(people),
    )


def combat(X: Array, people: pd.DataFrame) -> Array:
    from neuroCombat import neuroCombat

    np.int = int  # type: ignore[attr-defined]
    with contextlib.redirect_stdout(io.StringIO()):
        return neuroCombat(X.T, people, "site", ["sex"], ["age"], ref_batch=0)["data"].T


def corrected(X: Array, people: pd.DataFrame) -> Array:
    given = {"sample_domain": people["site"], "covariates": people[["age", "sex"]]}
    return tcakit.DomainCorrector(0).fit_transform(X, **given)


def sites(_data: Path) -> None:
    for seed in range(5):
        X, truth, people = simulated_sites(
            np.random.default_rng(seed).integers(15, 151, 8), 200, seed
        )
        ours, theirs = (np.linalg.norm(fix(X, people) - truth) for fix in (corrected, combat))
        print(f"error over neuroCombat's: {ours / theirs:.3f}")
    for rows, columns in (500, 2000), (5000, 2000), (500, 20_000):
        X, _, people = simulated_sites(np.full(20, rows), columns, 0)
        for fix in (corrected, combat) if X.size < 1e8 else (corrected,):
            start = time.perf_counter()
            fix(X, people)
            print(f"{X.shape} {fix.__name__}: {time.perf_counter() - start:.2f} s")


def kept_records(data: Path, family: str) -> list[Record]:
    from lightgbm import LGBMClassifier

    records: list[Record] = []
    tasks = (
        datasets.REGRESSION[family](data)
        if family in datasets.REGRESSION
        else arena.tasks(data, family)
    )
    for task in map(arena.filled, tasks):
        if family not in arena.CLASSES:
            ridge = RidgeCV(np.logspace(-6, 3, 10)).fit(task.Xs, task.ys)
            found = tcakit.AdaptedRegressor(estimator=ridge).adapt(task.Xs, task.Xt, task.ys)
            a, b = (root_mean_squared_error(task.yt, p) for p in (found, ridge.predict(task.Xt)))
            records.append({"family": family, "log of the ridge's ratio": np.log(a / b)})
            continue
        boosted = LGBMClassifier(
            verbose=-1, n_jobs=1, max_bin=63, colsample_bytree=min(1, 40 / task.Xs.shape[1])
        )
        forest, near = RandomForestClassifier(random_state=0), KNeighborsClassifier()
        for model in boosted, forest, near:
            model.fit(task.Xs, task.ys)
        fixes = [
            tcakit.DomainCorrector(shift=shift).fit(task.Xs, task.ys)
            for shift in ("measurement", "auto")
        ]
        for setting, own in (
            ("as is", task),
            ("skewed", skewed(task, 0)),
            ("skewed", skewed(task, 1)),
        ):
            full, judged = (fix.for_domain(own.Xt).transform(own.Xt) for fix in fixes)
            for name, model, X in (
                ("forest", forest, full),
                ("LightGBM", boosted, full),
                ("5-NN", near, judged),
            ):
                gain = 100 * (model.score(X, own.yt) - model.score(own.Xt, own.yt))
                records.append({"family": family, f"{name}, {setting}": gain})
    return records


def kept(data: Path) -> None:
    families = [*arena.FAMILIES, *datasets.REGRESSION]
    found = Parallel(-1)(delayed(kept_records)(data, family) for family in families)
    table = (
        pd.DataFrame([record for records in found for record in records]).groupby("family").mean()
    )
    starred = table[table.index.isin(arena.KEPT_OUT)].mean().rename("mean*")
    print(
        pd.concat([table, table.agg(["mean", "min", "max"]), starred.to_frame().T])
        .round(2)
        .to_string()
    )


def piecewise(on_reference: Array, on_new: Array, X: Array, reach: int, rank: int) -> Array:
    """Each column's principal-component regression on a window of the new instrument's."""

    def windows(rows: Array) -> Array:
        padded = np.pad(rows - on_new.mean(axis=0), ((0, 0), (reach, reach)), mode="edge")
        return np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=1)

    U, s, V = np.linalg.svd(windows(on_new).swapaxes(0, 1), full_matrices=False)
    weights = np.einsum(
        "jkw,jk,jnk,nj->jw", V[:, :rank], 1 / s[:, :rank], U[..., :rank], on_reference
    )
    return on_reference.mean(axis=0) + np.einsum("njw,jw->nj", windows(X), weights)


def standards(data: Path) -> None:
    file = loadmat(data / "corn" / "corn.mat", simplify_cells=True)
    y, records = file["propvals"]["data"], []
    for pair, seed in product(permutations(["m5", "mp5", "mp6"], 2), range(5)):
        S, T = (file[f"{name}spec"]["data"] for name in pair)
        train, test = np.split(np.random.default_rng(seed).permutation(80), [60])
        ridge, paired = (
            RidgeCV(np.logspace(-8, 0, 9)).fit(S[train], y[train]),
            (S[train[:10]], T[train[:10]]),
        )
        found = {
            "tcakit": tcakit.DomainCorrector()
            .fit(S[train])
            .for_domain(T[test], paired=paired)
            .transform(T[test])
        }
        found |= {
            f"PDS {shape}": piecewise(*paired, T[test], *shape) for shape in product((2, 5), (1, 2))
        }
        records.append(
            {k: root_mean_squared_error(y[test], ridge.predict(X)) for k, X in found.items()}
        )
    print(pd.DataFrame(records).mean().round(3).to_string())


def query_records(data: Path, family: str) -> Iterator[Record]:
    file = np.load(data / "arena" / f"{family}.npz")
    rows = np.random.default_rng(0).permutation(len(file["y"]))[:5000]
    X, y, batch = file["X"][rows].astype(float), file["y"][rows], file["domain"][rows]
    X = PCA(min(50, X.shape[1]), random_state=0).fit_transform(X)
    joint = tcakit.LocalTCA().fit_transform(X, sample_domain=batch)
    for is_query in (batch == one for one in np.unique(batch)[:4]):
        atlas = tcakit.LocalTCA().fit(X[~is_query], sample_domain=batch[~is_query])
        spaces: dict[str, Any] = {
            "joint": joint,
            "transform": atlas.transform(X),
            "for_domain": atlas.transform(X),
        }
        spaces["for_domain"][is_query] = atlas.for_domain(X[is_query]).transform(X[is_query])
        for name, Z in spaces.items():
            near = KNeighborsClassifier(10).fit(Z[~is_query], y[~is_query])
            scores = {
                "mixing": mixing(Z, y, is_query),
                "accuracy": 100 * near.score(Z[is_query], y[is_query]),
            }
            yield {"family": family, "method": name, **scores}


def queries(data: Path) -> None:
    records = [record for family in CELLS for record in query_records(data, family)]
    print(pd.DataFrame(records).groupby(["method", "family"]).mean().unstack().round(1).to_string())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    studies = {study.__name__: study for study in (sites, kept, standards, queries)}
    parser.add_argument("studies", nargs="+", choices=list(studies))
    parser.add_argument("--data", type=Path, required=True, help="see docs/accuracy.md")
    arguments = parser.parse_args()
    for name in arguments.studies:
        studies[name](arguments.data)


if __name__ == "__main__":
    main()
