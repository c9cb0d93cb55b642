"""Dask frames whose rows have moved. The outcome must not depend on the scheduler's luck.

Set TCAKIT_TEST_REPEATS to run each case more often.
"""

import os
from contextlib import ExitStack

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from local_cluster import local_client
from sklearn.metrics import r2_score

import tcakit
from tcakit import TCA, DomainScaler, TransferRegressor

rng = np.random.default_rng(0)
COLUMNS = ["x0", "x1"]
TABLE = pd.DataFrame(rng.normal(size=(200, 2)), range(1000, 1200), COLUMNS).assign(
    y=lambda rows: rows.x0 + rows.x1, key=rng.integers(20, size=200), site=rng.choice([1, -1], 200)
)
TARGET = pd.DataFrame(rng.normal(size=(50, 2)), columns=COLUMNS)
SCALER = DomainScaler().fit(TABLE[COLUMNS], sample_domain=TABLE.site)
KEYS = pd.DataFrame({"key": range(20), "note": 1})
MOVES = {
    "shuffle": lambda frame: frame.shuffle("key"),
    "set_index": lambda frame: frame.set_index("key"),
    "sort_values": lambda frame: frame.sort_values("key"),
    "merge": lambda frame: frame.merge(dd.from_pandas(KEYS, 4), on="key", broadcast=False),
    "shuffle by tasks": lambda frame: frame.shuffle("key", shuffle_method="tasks"),
}
pytestmark = pytest.mark.parametrize("repeat", range(int(os.getenv("TCAKIT_TEST_REPEATS", "1"))))


@pytest.fixture(scope="module", params=["synchronous", "threads", "cluster"], autouse=True)
def client(request):
    with ExitStack() as stack:
        if request.param == "cluster":
            yield stack.enter_context(local_client())
        else:
            stack.enter_context(dask.config.set(scheduler=request.param))
            yield None


def assert_regression_is_right(frame):
    predicted = TransferRegressor(n_landmarks=20).adapt(frame[COLUMNS], TARGET, frame.y)
    assert r2_score(TARGET.x0 + TARGET.x1, predicted) > 0.99


def assert_scaling_is_right(frame):
    found = SCALER.transform(frame[COLUMNS], frame.site).compute()
    expected = SCALER.transform(TABLE[COLUMNS], TABLE.site)
    np.testing.assert_allclose(np.sort(found, axis=0), np.sort(expected, axis=0))


@pytest.mark.parametrize("check", [assert_regression_is_right, assert_scaling_is_right])
@pytest.mark.parametrize("move", MOVES)
@pytest.mark.slow
def test_moved_rows_keep_their_labels_or_are_refused(move, check, repeat):
    frame = MOVES[move](dd.from_pandas(TABLE, 4))
    if move == "shuffle by tasks":  # It alone repeats its order.
        check(frame)
        return
    with pytest.raises(ValueError, match=r"persist\(\) the frame"):
        check(frame)
    check(frame.persist())


def test_partitions_may_have_other_boundaries(repeat):
    X = dd.from_pandas(TABLE[COLUMNS], 4)
    others = dd.from_pandas(TABLE, 4).repartition(divisions=[1000, 1010, 1020, 1030, 1199])
    predicted = TransferRegressor(n_landmarks=20).adapt(X, TARGET, others.y)
    assert r2_score(TARGET.x0 + TARGET.x1, predicted) > 0.99
    found = SCALER.transform(X, others.site).compute()
    np.testing.assert_allclose(found, SCALER.transform(TABLE[COLUMNS], TABLE.site))


def test_an_index_in_another_order_is_refused(repeat):
    X = dd.from_pandas(TABLE[COLUMNS][::-1], 4, sort=False)
    for y in TABLE.y, dd.from_pandas(TABLE.y, 3):
        with pytest.raises(ValueError, match="index of Xs in another order"):
            TransferRegressor().adapt(X, TARGET, y)


def test_a_frame_of_answers_keeps_its_rows_index(repeat):
    model = TCA(2, n_landmarks=20).fit(TABLE[COLUMNS], sample_domain=TABLE.site)
    expected = model.set_output(transform="pandas").transform(TABLE[COLUMNS])
    frame = dd.from_pandas(TABLE, 4)
    pd.testing.assert_frame_equal(model.transform(frame[COLUMNS]), expected)
    shuffled = model.transform(frame.shuffle("key")[COLUMNS])
    pd.testing.assert_frame_equal(shuffled.sort_index(), expected)
    found = model.set_output(transform="polars").transform(frame[COLUMNS])
    assert isinstance(found, pl.DataFrame)
    np.testing.assert_allclose(found.to_numpy(), expected)


def test_a_worker_of_another_release_is_named(client, repeat):
    if client is None:
        pytest.skip("only a cluster has workers")
    client.run(lambda: setattr(__import__("tcakit"), "__version__", "0.1.0"))
    try:
        with pytest.raises(ValueError, match=r"has release 0\.1\.0 of tcakit"):
            assert_regression_is_right(dd.from_pandas(TABLE, 4))
    finally:
        client.run(
            lambda release: setattr(__import__("tcakit"), "__version__", release),
            tcakit.__version__,
        )


def test_an_array_that_is_cut_anew_keeps_its_order(client, repeat):
    rows = TABLE[COLUMNS].to_numpy()
    cut = da.from_array(rows, (30, 1)).rechunk((70, 2), method="p2p" if client else "tasks")
    model = TransferRegressor(n_landmarks=20).fit(cut, TABLE.y.to_numpy())
    assert model.score(cut, TABLE.y.to_numpy()) > 0.999
