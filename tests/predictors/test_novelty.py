"""Novelty has the scale that it states, and finds what the source lacks."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import roc_auc_score

import tcakit
from tcakit import TransferClassifier, TransferRegressor

each_predictor = pytest.mark.parametrize("kind", [TransferClassifier, TransferRegressor])


def groups(seed, rows, classes, shift=0.0):
    """Rows of the first few of four groups, whose places do not depend on the seed."""
    places = 2.5 * np.random.default_rng(99).normal(size=(5, 10))
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=rows)
    return places[y] + rng.normal(size=(rows, 10)) + shift * places[4] / 2.5, y


XS, YS = groups(0, 450, 3)


@each_predictor
@pytest.mark.parametrize("n_landmarks", [100, 1000])
@pytest.mark.parametrize("spoil", [np.asarray, lambda X: np.exp(X / 2) * np.logspace(0, 5, 10)])
def test_fresh_source_rows_are_uniform(kind, n_landmarks, spoil):
    model = kind(n_landmarks=n_landmarks).fit(spoil(XS), YS)
    novelty = model.novelty(spoil(groups(1, 2000, 3)[0]))
    assert np.mean(novelty > 0.95) == pytest.approx(0.05, abs=0.03)
    assert np.mean(novelty > 0.5) == pytest.approx(0.5, abs=0.12)


def test_copies_of_a_row_are_held_out_with_it():
    model = TransferClassifier().fit(np.repeat(XS[:150], 3, axis=0) + 1e-6 * XS, YS[:150].repeat(3))
    assert np.mean(model.novelty(groups(1, 2000, 3)[0]) > 0.95) < 0.12


@each_predictor
@pytest.mark.parametrize("shift", [0, 1])
def test_an_unknown_group_stands_out_from_a_shift(kind, shift):
    site = kind().fit(XS, YS).for_domain(groups(2, 400, 4, shift)[0])
    later, y = groups(3, 400, 4, shift)
    novelty = site.novelty(later)
    assert roc_auc_score(y == 3, novelty) > 0.98
    assert np.mean(novelty[y < 3] > 0.95) < 0.1 < 0.9 < np.mean(novelty[y == 3] > 0.95)


@pytest.mark.parametrize("shift", [0, 1])
def test_adapting_does_not_make_an_unknown_group_sure(shift):
    Xt, yt = groups(2, 400, 4, shift)
    site = TransferClassifier().fit(XS, YS).for_domain(Xt)
    sure = site.predict_proba(Xt).max(axis=1)
    assert sure[yt == 3].mean() < 0.65 < 0.97 < sure[yt < 3].mean()
    assert site.score(Xt[yt < 3], yt[yt < 3]) > 0.99


def test_a_group_that_has_labels_is_known():
    Xt, yt = groups(2, 400, 4)
    site = (
        TransferClassifier().fit(XS, YS).for_domain(Xt, np.where(np.arange(400) < 40, yt, np.nan))
    )
    assert np.mean(site.novelty(Xt[yt == 3]) > 0.95) < 0.2
    assert site.predict_proba(Xt[yt == 3])[:, 3].mean() > 0.9


@each_predictor
@pytest.mark.parametrize("target_rows", [0, 3, 200])
def test_far_rows_and_outliers_are_strangest(kind, target_rows):
    model = kind().fit(XS, YS)
    model = model.for_domain(groups(2, target_rows, 3)[0]) if target_rows else model
    rows = XS[[0, 0, 0]] + [[30], [1e4], [0]]
    rows[2, 0] = -9999
    novelty = model.novelty(rows)
    assert 0.99 < novelty.min() <= novelty[0] < novelty[1] < 1


@each_predictor
def test_every_way_in_and_out_agrees(kind, tmp_path):
    Xt = groups(2, 200, 4, 1)[0]
    model = kind(n_landmarks=150)
    model.adapt(XS, Xt, YS)
    expected = model.novelty(Xt)
    model.save(tmp_path / "model.tcakit")
    for found in (
        tcakit.load(tmp_path / "model.tcakit").novelty(Xt),
        pickle.loads(pickle.dumps(model)).novelty(Xt),
        model.novelty(sparse.csr_array(Xt)),
        model.novelty(da.from_array(Xt, (70, -1))).compute(),
        np.concatenate([model.novelty(row[None]) for row in Xt]),
    ):
        np.testing.assert_allclose(found, expected, atol=1e-9)
    alone = kind(n_landmarks=150).fit(XS, YS)
    np.testing.assert_allclose(model.novelty(XS, sample_domain=1), alone.novelty(XS), atol=1e-6)


def test_a_level_that_the_source_lacks_is_strange():
    table = pd.DataFrame({"size": XS[:, 0], "maker": np.array(["a", "b", "c"])[YS]})
    table.loc[::7, "size"] = np.nan
    model = TransferClassifier().fit(table, YS)
    assert model.novelty(table.assign(maker="d")).mean() > 0.9 > model.novelty(table).mean()


@each_predictor
@pytest.mark.parametrize("columns", [4, 8, 12])
def test_rows_of_few_values_are_not_strange(kind, columns):
    rng = np.random.default_rng(0)
    Xs, Xt = rng.integers(2, size=(2, 2000, columns))
    site = kind(n_landmarks=300).fit(Xs, Xs[:, 0] ^ (rng.random(2000) < 0.1)).for_domain(Xt)
    assert np.mean(site.novelty(Xt) > 0.95) < 0.1


@each_predictor
@pytest.mark.parametrize("adapted", [False, True])
def test_no_column_is_too_small_or_too_still_to_count(kind, adapted):
    rng = np.random.default_rng(0)
    Xs, Xt = rng.normal(size=(2, 300, 6)) * [1, 1, 1, 1e-3, 0, 0] + [0, 0, 0, 0, 7, 0]
    model = kind().fit(Xs, Xs[:, 0] > 0)
    model = model.for_domain(Xt) if adapted else model
    rows = np.array([0.8, 0, 0, 0, 7, 0]) + np.diag([0, 0, 0, 8e-3, 50, 50])
    novelty = model.novelty(rows)
    assert novelty[0] < 0.8 < 0.95 < novelty[3:].min()


def test_fresh_rows_of_counts_with_many_zeros_are_ordinary():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 900)
    levels = 3 + 0.5 * rng.normal(size=(3, 400))[y] + 0.3 * rng.normal(size=(900, 400))
    X = np.where(rng.random(levels.shape) < 0.3, 0, levels)
    model = tcakit.TransferClassifier().fit(X[:300], y[:300])
    assert np.mean(model.novelty(X[300:]) > 0.95) < 0.1
