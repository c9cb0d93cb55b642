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
from bench.accuracy.predictors import BALANCED, CLASSIFICATION, FAMILIES, HELD_OUT, score
from bench.datasets import Task
from tcakit import JDA, SSTCA, TCA, AdaptedClassifier, AdaptedRegressor, diagnose

Record = dict[str, Any]
Pair = tuple[Any, Any]

# Defaults are chosen on these, so only the others are a fair test of them.
TUNING = ["office", "digits", "reviews", "corn"]
# The O(n³) peers skip larger tasks.
MOST_DENSE_ROWS = 5000
# A real loss against no adaptation: points of accuracy, or a share of the RMSE.
LOST_POINTS, LOST_SHARE = 3.0, 0.05
WARNINGS = ["disagreement", "class_shares", "lost_labels", "collapsed", "no_shift"]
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


def embeddings_on(task: Task, family: str) -> Iterator[Record]:
    """No adaptation and the embedding methods, with the warnings for each downstream model."""
    yield {"method": "none", **scores(task, task.Xs, task.Xt, family)}
    regression = family in datasets.REGRESSION
    for adapter in (TCA(), SSTCA()) if regression else (TCA(), SSTCA(), JDA()):
        record: Record = {"method": type(adapter).__name__, "warnings": {}}
        for name, estimator in downstream(family).items():
            model = (AdaptedRegressor if regression else AdaptedClassifier)(adapter, estimator)
            record[name] = score(family, task.yt, model.adapt(task.Xs, task.Xt, task.ys))
            record["warnings"][name] = diagnose(model, task.Xs, task.Xt, task.ys).warnings
        yield record


def compare_on(task: Task, family: str) -> Iterator[Record]:
    yield from embeddings_on(task, family)
    spaces = {"standardise": standardise(task), "kernel PCA": kernel_pca(task)}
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


def judged_fits(records: list[Record]) -> pd.DataFrame:
    """A row for each adapter and downstream model: whether it lost, and each warning."""
    plain = {(r["family"], r["task"]): r for r in records if r["method"] == "none"}
    rows = []
    for record in records:
        for model, warnings in record.get("warnings", {}).items():
            family, after = record["family"], record[model]
            before = plain[family, record["task"]][model]
            regression = family in datasets.REGRESSION
            lost = after > (1 + LOST_SHARE) * before if regression else after < before - LOST_POINTS
            group = "regression" if regression else "held out" if family in HELD_OUT else "design"
            row = {"group": group, "family": family, "model": model, "lost": lost, "fits": True}
            row |= {"any": bool(warnings), "any but no_shift": bool(set(warnings) - {"no_shift"})}
            rows.append(row | {kind: kind in warnings for kind in WARNINGS})
    return pd.DataFrame(rows)


def print_warning_rates(records: list[Record]) -> None:
    fits = judged_fits(records)
    print("\nFits that lost to no adaptation or did not, and how many of them had each warning")
    for part, key in (fits, "family"), (fits, "group"), (fits[fits.group != "regression"], "model"):
        if len(part):
            print(part.groupby([key, "lost"]).sum(numeric_only=True).to_string())


def compare(data: Path, families: list[str] | None) -> list[Record]:
    records = run(compare_on, data, families or list(FAMILIES))
    print_warning_rates(records)
    return records


def sweep_defaults(data: Path, families: list[str] | None) -> list[Record]:
    return run(sweep_on, data, families or TUNING)
