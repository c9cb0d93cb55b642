"""Every method on every family of tasks, with the same input and the same downstream models."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import KernelPCA
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import scale
from sklearn.utils.sparsefuncs import mean_variance_axis
from threadpoolctl import threadpool_limits

from bench import datasets
from bench.accuracy.predictors import BALANCED, CLASSIFICATION, FAMILIES, score
from bench.datasets import Task
from tcakit import JDA, SSTCA, TCA

Record = dict[str, Any]
Pair = tuple[Any, Any]

# Defaults are chosen on these, so only the others are a fair test of them.
TUNING = ["office", "digits", "reviews", "corn"]
# The O(n³) peers skip larger tasks.
MOST_DENSE_ROWS = 5000
MODELS = ["1-NN", "linear"]


class CommonScale(TransformerMixin, BaseEstimator):
    """One factor for all columns, so that a linear model's penalty means the same in any space."""

    def fit(self, X: Any, y: Any = None) -> "CommonScale":
        if sparse.issparse(X):
            self.centre_, self.variance_ = 0, mean_variance_axis(X, 0)[1].sum()
        else:
            self.centre_, self.variance_ = X.mean(axis=0), X.var(axis=0).sum()
        return self

    def transform(self, X: Any) -> Any:
        return (X - self.centre_) / np.sqrt(self.variance_)


def downstream(family: str) -> dict[str, Pipeline]:
    if family in datasets.REGRESSION:
        models = KNeighborsRegressor(1), RidgeCV(np.logspace(-6, 2, 9))
    else:
        weights = "balanced" if family in BALANCED else None
        models = KNeighborsClassifier(1), LogisticRegression(max_iter=1000, class_weight=weights)
    return {name: make_pipeline(CommonScale(), m) for name, m in zip(MODELS, models, strict=True)}


def scores(task: Task, Zs: Any, Zt: Any, family: str) -> dict[str, float]:
    models = downstream(family).items()
    return {name: score(family, task.yt, m.fit(Zs, task.ys).predict(Zt)) for name, m in models}


def standardise(task: Task) -> Pair:
    centre = not sparse.issparse(task.Xs)
    return scale(task.Xs, with_mean=centre), scale(task.Xt, with_mean=centre)


def kernel_pca(task: Task) -> Pair:
    X, _, domains = task.stacked()
    gamma = TCA(1).fit(X, sample_domain=domains).gamma_
    pca = KernelPCA(30, kernel="rbf", gamma=gamma, eigen_solver="arpack", random_state=0)
    # OpenBLAS's threaded X Xᵀ crashes on large input: github.com/numpy/numpy/issues/19685
    with threadpool_limits(1, "blas"):
        Z = pca.fit_transform(X)
    return Z[: len(task.ys)], Z[len(task.ys) :]


def skada_tca(task: Task) -> Pair:
    from skada import TransferComponentAnalysisAdapter

    X, _, domains = task.stacked()
    X = X.toarray() if sparse.issparse(X) else X
    Z = TransferComponentAnalysisAdapter(n_components=30).fit_transform(X, sample_domain=domains)
    return Z[domains >= 0], Z[domains < 0]


def compare_on(task: Task, family: str) -> Iterator[Record]:
    spaces = {
        "none": (task.Xs, task.Xt),
        "standardise": standardise(task),
        "kernel PCA": kernel_pca(task),
    }
    for adapter in (TCA(), SSTCA()) if family in datasets.REGRESSION else (TCA(), SSTCA(), JDA()):
        spaces[type(adapter).__name__] = adapter.adapt(task.Xs, task.Xt, task.ys)
    if len(task.ys) + len(task.yt) <= MOST_DENSE_ROWS:
        spaces["skada"] = skada_tca(task)
    for name, pair in spaces.items():
        yield {"method": name, **scores(task, *pair, family)}


def sweep_on(task: Task, family: str) -> Iterator[Record]:
    regression = family in datasets.REGRESSION
    adapters: list[TCA | SSTCA | JDA] = [TCA()]
    adapters += [SSTCA(graph_weight=w) for w in (0, 1e-5, 1e-4, 1e-3)]
    adapters += [SSTCA(label_weight=w) for w in (0.1, 0.5)]
    adapters += [SSTCA(n_neighbors=k) for k in (3, 10)]
    adapters += [] if regression else [JDA(mu=mu) for mu in (0.01, 0.1, 1, 10, 100)]
    for adapter in adapters:
        pair = adapter.adapt(task.Xs, task.Xt, task.ys)
        yield {"method": repr(adapter), **scores(task, *pair, family)}


def run(
    study: Callable[[Task, str], Iterator[Record]], data: Path, families: list[str]
) -> list[Record]:
    records = [
        {"family": family, "task": task.name, **record}
        for family in families
        for task in FAMILIES[family](data)
        for record in study(task, family)
    ]
    for model in MODELS:
        table = pd.DataFrame(records).pivot_table(model, "method", "family", sort=False)
        table["mean accuracy"] = table.filter(CLASSIFICATION).mean(axis=1, skipna=False)
        print(
            f"\n{model}: accuracy in percent; RMSE for corn and wifi\n{table.round(2).to_string()}"
        )
    return records


def compare(data: Path, families: list[str] | None) -> list[Record]:
    return run(compare_on, data, families or list(FAMILIES))


def sweep_defaults(data: Path, families: list[str] | None) -> list[Record]:
    return run(sweep_on, data, families or TUNING)
