"""Fits on a real cluster of worker processes on this machine."""

import os

import dask.array as da
import numpy as np
import psutil
import pytest
from local_cluster import local_client
from parquet_table import FEATURES, arguments, make_table, write_and_open
from reference import shifted_clusters, signed_error, subspace_match
from sklearn.base import clone

from tcakit import JDA, MIDA, SSTCA, TCA, DomainScaler, TransferClassifier, TransferRegressor

X, Y, DOMAINS = shifted_clusters([1700, 1280, 20])
ORDER = np.random.default_rng(0).permutation(3000)
SSTCA_NO_GRAPH = SSTCA(5, n_landmarks=100, graph_weight=0)


@pytest.fixture(scope="module", autouse=True)
def client():
    with local_client() as client:
        yield client


@pytest.mark.parametrize(
    ("model", "y", "domains"),
    [
        (TCA(5, n_landmarks=100, random_state=4), Y, DOMAINS),
        (TCA(5, n_landmarks=100, scaling="whiten"), Y, DOMAINS[ORDER].astype(str)),
        (TCA(5, n_landmarks=100, kernel="linear"), Y, DOMAINS),
        (SSTCA_NO_GRAPH, np.array(["a", "b", "c"])[np.sort(Y)], DOMAINS),
        (SSTCA_NO_GRAPH, np.where(DOMAINS[:, None] > 0, X[:, :2] ** 2 + 1e6, np.nan), DOMAINS),
    ],
)
def test_unlike_chunks_give_the_model_of_one_process(model, y, domains):
    expected = model.fit_transform(X, y, domains)
    lazy = da.from_array(X, ((700, 0, 1, 1299, 1000), (5, 3)))
    Z = model.fit_transform(lazy, da.from_array(y, 450), da.from_array(domains, 1100))
    assert isinstance(Z, da.Array)
    assert Z.shape == expected.shape
    assert signed_error(Z.compute(), expected) < 1e-7


@pytest.mark.parametrize(
    ("model", "given"),
    [
        (MIDA(5, n_landmarks=100, label_weight=0.1), {"covariates": X[:, 0] + 100}),
        (SSTCA_NO_GRAPH, {"sample_weight": (ORDER % 4) * (np.arange(3000) >= 500)}),
        (TCA(5, landmarks=X[:40] + 1), {"sample_weight": ORDER / 3000 + 0.1}),
        (TCA(5, n_landmarks=100, kernel=lambda A, B: (1 + A @ B.T / 8) ** 3), {}),
    ],
    ids=["covariates", "weights", "landmarks", "function"],
)
def test_the_other_inputs_give_the_model_of_one_process(model, given):
    expected = model.fit_transform(X, X[:, 1] ** 2, DOMAINS, **given)
    lazy = {name: da.from_array(values, 700) for name, values in given.items()}
    Z = model.fit_transform(da.from_array(X, (500, 8)), X[:, 1] ** 2, DOMAINS, **lazy)
    assert signed_error(Z.compute(), expected) < 1e-7


def test_raw_columns_keep_their_small_components():
    raw = X * np.logspace(-2, 6, 8) + 1000
    model = TCA(kernel="linear", n_landmarks=50)
    expected = model.fit(raw, sample_domain=DOMAINS).eigenvalues_
    model.fit(da.from_array(raw, (500, 8)), sample_domain=DOMAINS)
    np.testing.assert_allclose(model.eigenvalues_, expected, rtol=1e-7)
    assert len(expected) == 8


def test_a_mask_and_columns_in_memory():
    labelled = np.arange(3000) % 9 == 0
    expected = SSTCA_NO_GRAPH.fit_transform(X, Y, DOMAINS, labeled=labelled)
    SSTCA_NO_GRAPH.fit(da.from_array(X, (800, 8)), Y.tolist(), DOMAINS, labeled=labelled)
    assert signed_error(SSTCA_NO_GRAPH.transform(X), expected) < 1e-7


def test_the_subspace_is_near_the_exact_one():
    data, _, domains = shifted_clusters([2000, 2000], features=64, classes=10)
    Z = TCA(n_landmarks=1024).fit_transform(da.from_array(data, (1500, 64)), sample_domain=domains)
    assert subspace_match(Z.compute(), TCA().fit_transform(data, sample_domain=domains)) > 0.99


def answers(model, X):
    methods = ("predict_proba", "predict", "transform")
    return next(getattr(model, name) for name in methods if hasattr(model, name))(X)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (TransferClassifier(n_landmarks=40), "label"),
        (TransferRegressor(n_landmarks=40), "measured"),
        (JDA(3, n_landmarks=40, max_iter=3), "label"),
        (DomainScaler(), "label"),
    ],
)
def test_parquet_files_give_the_model_of_one_process(model, y, tmp_path):
    table = make_table()
    frame = write_and_open(table, tmp_path)
    found, expected = (
        clone(model).fit(**arguments(rows, y, sample_domain="site", sample_weight="weight"))
        for rows in (frame, table)
    )
    lazy = answers(found, frame[FEATURES])
    np.testing.assert_allclose(lazy.compute(), answers(expected, table[FEATURES]), 0, 1e-6)


# Each of these readings of a chunk comes after its coded labels have been left on the workers. For
# the classifier it is a sweep of sums, and for JDA a round of pseudo-labels.
@pytest.mark.parametrize(
    ("model", "fatal_reading"),
    [(TransferClassifier(n_landmarks=40), 5), (JDA(3, n_landmarks=40, max_iter=3), 3)],
)
@pytest.mark.slow
def test_a_killed_worker_changes_nothing(client, tmp_path, model, fatal_reading):
    def dies_once(block, block_id=None):
        if block_id[0] == 2:
            with (tmp_path / "readings").open("ab") as log:
                log.write(b"x")
            if (tmp_path / "readings").stat().st_size == fatal_reading:
                psutil.Process().kill()
        return block

    lazy = da.from_array(X, (750, 8))
    calm = clone(model).fit(lazy, Y, DOMAINS)
    before = set(client.run(os.getpid).values())
    disturbed = clone(model).fit(lazy.map_blocks(dies_once, meta=X[:0]), Y, DOMAINS)
    client.wait_for_workers(2)
    assert set(client.run(os.getpid).values()) != before
    np.testing.assert_array_equal(answers(disturbed, X), answers(calm, X))


def test_a_nan_in_a_late_chunk_leaves_no_model():
    data = X.copy()
    data[2950, 1] = np.nan
    model = TCA(5, n_landmarks=20, gamma=0.1)
    with pytest.raises(ValueError, match="contains NaN"):
        model.fit(da.from_array(data, (500, 8)), sample_domain=DOMAINS)
    assert not hasattr(model, "eigenvalues_")
    assert not hasattr(model, "n_features_in_")


@pytest.mark.parametrize(
    ("model", "domains", "message"),
    [
        (TCA(kernel=np.dot), DOMAINS, "set n_landmarks"),
        (SSTCA(n_landmarks=50), DOMAINS, "graph_weight=0"),
        (TCA(n_landmarks=50), da.from_array(DOMAINS[1:]), r"sample_domain has shape \(2999,\)"),
        (SSTCA_NO_GRAPH, DOMAINS + 5, "negative integer"),
    ],
)
def test_what_cannot_run_is_refused(model, domains, message):
    with pytest.raises(ValueError, match=message):
        model.fit(da.from_array(X, (500, 8)), Y, domains)
