"""The same data in any container gives the same model, or the same refusal."""

import dask
import dask.dataframe as dd
import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from reference import shifted_clusters
from scipy import sparse
from sklearn.base import clone

from tcakit import JDA, SSTCA, TCA, DomainScaler, TransferClassifier, TransferRegressor

SMALL = {"n_components": 3, "n_landmarks": 30}
MODELS = [
    TransferClassifier(n_landmarks=30),
    TransferRegressor(n_landmarks=30),
    TCA(**SMALL),
    SSTCA(**SMALL, graph_weight=0),
    JDA(**SMALL, max_iter=2),
    DomainScaler(),
]
FEATURES = ["a", "b", "c"]
# A word of each refusal that the random cases can meet.
CAUSES = [
    "sample_domain is missing",
    "sample_weight is missing",
    "NaN",
    "must be numbers",
    "cannot tell the source",
]


def random_case(rng):
    """Columns as lists, with None in their gaps."""
    X, codes, domains = shifted_clusters([70, 50], features=3, seed=rng.integers(1000))
    classes = [[0, 1, 2], ["ash", "elm", "007"], [2**40, 5, -7], [True, False, True]][
        rng.integers(4)
    ]
    sites = [[1, -1], ["lab", "field"], [20, 10]][rng.integers(3)]
    is_known = rng.random(120) < np.where(
        domains > 0, rng.choice([0.9, 1]), rng.choice([0, 0.2, 1])
    )
    table = {
        **dict(zip(FEATURES, X.T.tolist(), strict=True)),
        "y": [
            classes[code] if known else None for code, known in zip(codes, is_known, strict=True)
        ],
        "site": [sites[int(domain < 0)] for domain in domains],
        "weight": rng.integers(4, size=120).tolist(),
    }
    if rng.random() < 0.25:
        table[str(rng.choice(["b", "site", "weight"]))][rng.integers(120)] = None
    return table


def as_arrays(table):
    def column(values):
        is_text = any(isinstance(value, str | bool) for value in values)
        return np.array(values, object if is_text else float if None in values else None)

    columns = {name: column(values) for name, values in table.items()}
    return np.column_stack([columns[name] for name in FEATURES]), columns


def with_features(frame):
    return frame.select(FEATURES) if isinstance(frame, pa.Table) else frame[FEATURES], frame


def nullable(table):
    return pd.DataFrame({name: pd.array(values) for name, values in table.items()})


def encoded(table):
    return pa.table({name: pa.array(v).dictionary_encode() for name, v in table.items()})


CONTAINERS = {
    "pandas": lambda table: with_features(pd.DataFrame(table)),
    "pandas, nullable": lambda table: with_features(nullable(table)),
    "pandas, categories": lambda table: with_features(
        pd.DataFrame(table).astype({"y": "category", "site": "category"})
    ),
    "polars": lambda table: with_features(pl.DataFrame(table)),
    "pyarrow": lambda table: with_features(pa.table(table)),
    "pyarrow, dictionaries": lambda table: with_features(encoded(table)),
    "dask": lambda table: with_features(dd.from_pandas(nullable(table), npartitions=3)),
}


def outcome(model, X, columns):
    try:
        model = clone(model).fit(X, columns["y"], columns["site"], None, columns["weight"])
    except ValueError as error:
        return next(cause for cause in CAUSES if cause in str(error))
    answers = getattr(model, "predict", None) or model.transform
    return np.asarray(answers(X))


@pytest.mark.filterwarnings("ignore:all rows are in one domain")
@pytest.mark.parametrize("seed", range(48))
def test_every_container_gives_what_arrays_give(seed):
    table, model = random_case(np.random.default_rng(seed)), MODELS[seed % len(MODELS)]
    expected = outcome(model, *as_arrays(table))
    for name, container in CONTAINERS.items():
        with dask.config.set(scheduler="synchronous"):
            found = outcome(model, *container(table))
        if isinstance(expected, str) or isinstance(model, TransferClassifier):
            np.testing.assert_array_equal(found, expected, err_msg=name)
        else:
            np.testing.assert_allclose(found, expected, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("container", [np.asarray, np.ndarray.tolist, sparse.csr_array])
def test_plain_input_starts_no_search_for_frame_plugins(container, monkeypatch):
    asked = []
    monkeypatch.setattr(nw, "from_native", lambda values, **_: asked.append(type(values)))
    X, y, domains = shifted_clusters([70, 50], features=3)
    TCA(2).fit(container(X), y.tolist(), sample_domain=domains).transform(container(X))
    assert not asked
