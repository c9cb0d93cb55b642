"""Every method on every family of tasks, with the same input and the same downstream models."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import KernelPCA
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import scale
from sklearn.utils.sparsefuncs import mean_variance_axis
from threadpoolctl import threadpool_limits

from bench import datasets
from bench.datasets import Task
from tcakit import JDA, SSTCA, TCA, diagnose

Record = dict[str, Any]
Pair = tuple[Any, Any]

FAMILIES = datasets.CLASSIFICATION | datasets.REGRESSION
# Defaults are chosen on these, so only the others are a fair test of them.
TUNING = ["office", "digits", "reviews", "corn"]
# The O(n³) peers skip larger tasks.
MOST_DENSE_ROWS = 5000
# A real loss, for 1-NN against no adaptation: points of accuracy, or a share of the RMSE.
LOST_POINTS, LOST_SHARE = 1.0, 0.05


def scores(task: Task, Zs: Any, Zt: Any, regression: bool) -> dict[str, float]:
    """Accuracy in percent, or RMSE averaged over the targets."""
    # One factor for all columns, so that a linear model's penalty means the same for each method.
    if sparse.issparse(Zs):
        centre, variance = 0, mean_variance_axis(Zs, 0)[1].sum()
    else:
        centre, variance = Zs.mean(axis=0), Zs.var(axis=0).sum()
    Zs, Zt = ((Z - centre) / np.sqrt(variance) for Z in (Zs, Zt))
    if regression:
        models = {"1-NN": KNeighborsRegressor(1), "linear": RidgeCV(np.logspace(-6, 2, 9))}
        errors = {name: m.fit(Zs, task.ys).predict(Zt) - task.yt for name, m in models.items()}
        return {name: np.sqrt(np.mean(e**2, axis=0)).mean() for name, e in errors.items()}
    models = {"1-NN": KNeighborsClassifier(1), "linear": LogisticRegression(max_iter=1000)}
    return {name: 100 * m.fit(Zs, task.ys).score(Zt, task.yt) for name, m in models.items()}


def standardise(task: Task) -> Pair:
    centre = not sparse.issparse(task.Xs)
    return scale(task.Xs, with_mean=centre), scale(task.Xt, with_mean=centre)


def kernel_pca(task: Task, gamma: float | None) -> Pair:
    pca = KernelPCA(30, kernel="rbf", gamma=gamma, eigen_solver="arpack", random_state=0)
    # OpenBLAS's threaded X Xᵀ crashes on large input: github.com/numpy/numpy/issues/19685
    with threadpool_limits(1, "blas"):
        Z = pca.fit_transform(task.stacked()[0])
    return Z[: len(task.ys)], Z[len(task.ys) :]


def skada_tca(task: Task) -> Pair:
    from skada import TransferComponentAnalysisAdapter

    X, _, domains = task.stacked()
    X = X.toarray() if sparse.issparse(X) else X
    Z = TransferComponentAnalysisAdapter(n_components=30).fit_transform(X, sample_domain=domains)
    return Z[domains >= 0], Z[domains < 0]


def compare_on(task: Task, regression: bool) -> Iterator[Record]:
    adapters = {"TCA": TCA(), "SSTCA": SSTCA(), **({} if regression else {"JDA": JDA()})}
    spaces = {"none": (task.Xs, task.Xt), "standardise": standardise(task)}
    ours = {name: adapter.adapt(task.Xs, task.Xt, task.ys) for name, adapter in adapters.items()}
    spaces["kernel PCA"] = kernel_pca(task, adapters["TCA"].gamma_)
    if len(task.ys) + len(task.yt) <= MOST_DENSE_ROWS:
        spaces["skada"] = skada_tca(task)
    for name, pair in (spaces | ours).items():
        record: Record = {"method": name, **scores(task, *pair, regression)}
        if name in adapters:
            record["warnings"] = list(diagnose(adapters[name], task.Xs, task.Xt, task.ys).warnings)
        yield record


def sweep_on(task: Task, regression: bool) -> Iterator[Record]:
    adapters: list[TCA | SSTCA | JDA] = [TCA()]
    adapters += [SSTCA(graph_weight=w) for w in (0, 1e-5, 1e-4, 1e-3)]
    adapters += [SSTCA(label_weight=w) for w in (0.1, 0.5)]
    adapters += [SSTCA(n_neighbors=k) for k in (3, 10)]
    adapters += [] if regression else [JDA(mu=mu) for mu in (0.01, 0.1, 1, 10, 100)]
    for adapter in adapters:
        pair = adapter.adapt(task.Xs, task.Xt, task.ys)
        yield {"method": repr(adapter), **scores(task, *pair, regression)}


def run(
    study: Callable[[Task, bool], Iterator[Record]], data: Path, families: list[str]
) -> list[Record]:
    records = [
        {"family": family, "task": task.name, **record}
        for family in families
        for task in FAMILIES[family](data)
        for record in study(task, family in datasets.REGRESSION)
    ]
    for model in ("1-NN", "linear"):
        table = pd.DataFrame(records).pivot_table(model, "method", "family", sort=False)
        table["mean accuracy"] = table.filter(datasets.CLASSIFICATION).mean(axis=1, skipna=False)
        print(
            f"\n{model}: accuracy in percent; RMSE for corn and wifi\n{table.round(2).to_string()}"
        )
    return records


def print_warning_rates(records: list[Record]) -> None:
    table = pd.DataFrame(records)
    plain = table[table["method"] == "none"][["family", "task", "1-NN"]]
    fits = table.dropna(subset="warnings").merge(
        plain, on=["family", "task"], suffixes=("", " before")
    )
    lost = np.where(
        fits["family"].isin(datasets.REGRESSION),
        fits["1-NN"] > (1 + LOST_SHARE) * fits["1-NN before"],
        fits["1-NN"] < fits["1-NN before"] - LOST_POINTS,
    )
    print(f"\n{lost.sum()} of {len(fits)} fits lost against no adaptation")
    for kind in ("no_shift", "collapsed", "lost_labels", "any"):
        warned = np.array([bool(w) if kind == "any" else kind in w for w in fits["warnings"]])
        print(f"{kind}: warned on {warned.sum()}, of which {(warned & lost).sum()} lost")


def compare(data: Path, families: list[str] | None) -> list[Record]:
    records = run(compare_on, data, families or list(FAMILIES))
    print_warning_rates(records)
    return records


def sweep_defaults(data: Path, families: list[str] | None) -> list[Record]:
    return run(sweep_on, data, families or TUNING)
