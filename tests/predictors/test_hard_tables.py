"""Tables on which a predictor must not go wrong in silence."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.preprocessing import StandardScaler

from tcakit import TransferClassifier, TransferRegressor

pytestmark = pytest.mark.parametrize("seed", range(3))


def normal(seed, rows=200, columns=4):
    rng = np.random.default_rng(seed)
    return rng, *rng.normal(size=(2, rows, columns))


def classes(rng, rows, shares, spacing, columns=4):
    """Gaussian classes, each moved along its own axis."""
    y = rng.permutation(np.repeat(range(len(shares)), np.multiply(shares, rows) // sum(shares)))
    return rng.normal(size=(len(y), columns)) + spacing * np.eye(columns)[y], y


def accuracy(Xs, Xt, ys, yt):
    return np.mean(TransferClassifier().adapt(Xs, Xt, ys) == yt)


def move(Xs, Xt, by):
    return Xs, Xt + np.array([0, 0, 0, by])


def with_year(Xs, Xt):
    return np.c_[Xs, np.full(200, 2011)], np.c_[Xt, np.full(200, 2012)]


def with_late_column(Xs, Xt):
    late = 20 * np.random.default_rng(0).exponential(size=len(Xt))
    return np.c_[Xs, np.zeros(len(Xs))], np.c_[Xt, late]


@pytest.mark.parametrize("noise", [0, 0.2])
@pytest.mark.parametrize(
    "change",
    [
        lambda Xs, Xt: move(Xs, Xt, 0),
        lambda Xs, Xt: move(Xs, Xt, 8),
        lambda Xs, Xt: move(Xs, Xt, -1000),
        lambda Xs, Xt: (Xs, Xt * [1, 1, 1, 0]),
        with_year,
        with_late_column,
    ],
)
def test_an_idle_column_does_not_erase_a_real_shift(seed, change, noise):
    rng, Xs, Xt = normal(seed)
    Xt[:, 0] += 1.5
    ys, yt = (X[:, :2] @ [3, 1] for X in (Xs, Xt))
    found = TransferRegressor().adapt(*change(Xs, Xt), ys + noise * rng.normal(size=200))
    assert r2_score(yt, found) > 0.99


def test_an_idle_column_far_away_does_not_blind_the_kernels(seed):
    _, Xs, Xt = normal(seed, 400)
    ys, yt = (np.sin(2 * X[:, 0]) + X[:, 1] ** 2 for X in (Xs, Xt))
    still, moved = (TransferRegressor().adapt(*move(Xs, Xt, by), ys) for by in (0, 10))
    assert r2_score(yt, moved) > r2_score(yt, still) - 0.03 > 0.8


@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_trend_is_extrapolated(seed, noise):
    rng, Xs, Xt = normal(seed)
    Xs[:, 3], Xt[:, 3] = np.arange(200), np.arange(800, 1000)
    ys, yt = (X @ [3, 0, 0, 0.008] for X in (Xs, Xt))
    model = TransferRegressor()
    assert r2_score(yt, model.adapt(Xs, Xt, ys + noise * rng.normal(size=200))) > 0.99
    later = model.predict(Xt + np.array([0, 0, 0, 2000]))
    assert r2_score(yt + 16, later) > 0.9


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize(
    ("cells", "value"), [(1, -9999), (1, 99), (12, -999), (8, np.arange(1, 9) * 1e4)]
)
def test_outliers_leave_the_other_rows_alone(seed, side, cells, value):
    rng, *clean = normal(seed)
    spoilt = [X.copy() for X in clean]
    spoilt[side][:cells, 0] = value
    ys, yt = (X[:, 0] + X[:, 1] for X in clean)
    assert r2_score(yt[cells:], TransferRegressor().adapt(*spoilt, ys)[cells:]) > 0.99

    (Xs, ys), (Xt, yt) = (classes(rng, 200, (1, 1), 3) for _ in "st")
    clean = [Xs, Xt + 1]
    spoilt = [X.copy() for X in clean]
    spoilt[side][:cells, 0] = value
    found = [
        TransferClassifier().adapt(*pair, ys)[cells:] == yt[cells:] for pair in (clean, spoilt)
    ]
    assert found[1].mean() > found[0].mean() - 0.02 > 0.92


def test_the_bursts_of_a_quiet_column_are_not_wild(seed):
    rng, *quiet = normal(seed, 400, 12)
    ys, yt = rng.random((2, 400)) < 0.5
    Xs, Xt = (
        0.01 * X
        + rng.uniform(1, 3, X.shape)
        * (rng.integers(6, size=(400, 1)) + 6 * y[:, None] == range(12))
        for X, y in zip(quiet, (ys, yt), strict=True)
    )
    assert r2_score(Xt.sum(axis=1), TransferRegressor().adapt(Xs, Xt, Xs.sum(axis=1))) > 0.99
    assert accuracy(Xs, Xt + 0.1, ys, yt) > 0.99


def test_a_rare_class_far_away_is_not_wild(seed):
    rng = np.random.default_rng(seed)
    (Xs, ys), (Xt, yt) = (classes(rng, 200, (24, 24, 2), 4) for _ in "st")
    Xs[ys == 2, 3] += 500
    Xt[yt == 2, 3] += 500
    np.testing.assert_array_equal(TransferClassifier().adapt(Xs, Xt, ys) == 2, yt == 2)


def test_a_column_that_is_constant_in_the_source_is_ignored(seed):
    rng = np.random.default_rng(seed)
    (Xs, ys), (Xt, _) = (classes(rng, 201, (1, 1, 1), 5) for _ in "st")
    np.testing.assert_array_equal(
        TransferClassifier().adapt(*with_late_column(Xs, Xt), ys),
        TransferClassifier().adapt(Xs, Xt, ys),
    )


@pytest.mark.parametrize(("levels", "rows"), [(30, 200), (60, 200), (400, 600)])
def test_an_idle_one_hot_block_does_not_hide_an_offset(seed, levels, rows):
    rng = np.random.default_rng(seed)
    (Xs, ys), (Xt, yt) = (classes(rng, rows, (1, 1), 5) for _ in "st")
    Xs, Xt = (np.c_[X, np.eye(levels)[rng.integers(levels, size=rows)]] for X in (Xs, Xt + 10))
    assert accuracy(Xs, Xt, ys, yt) > 0.98


def test_standardised_gap_indicators_do_no_harm(seed):
    rng = np.random.default_rng(seed)
    (Xs, ys), (Xt, yt) = (classes(rng, 400, (1, 1), 1) for _ in "st")
    Xs, Xt = np.c_[Xs, rng.random((400, 4)) < 0.01], np.c_[Xt, rng.random((400, 4)) < 0.4]
    scaler, model = StandardScaler().fit(Xs), TransferClassifier()
    model.adapt(scaler.transform(Xs), scaler.transform(Xt), ys)
    found = roc_auc_score(yt, model.decision_function(scaler.transform(Xt)))
    assert found > roc_auc_score(yt, Xt[:, 1] - Xt[:, 0]) - 0.03


@pytest.mark.parametrize(("copies", "jitter"), [(3, 1e-6), (6, 1e-3)])
def test_near_copies_are_held_out_together(seed, copies, jitter):
    rng, Xs, Xt = normal(seed)
    ys = Xs[:, 0] + Xs[:, 1] + 0.7 * rng.normal(size=200)
    repeated = np.repeat(Xs, copies, axis=0) + jitter * rng.normal(size=(200 * copies, 4))
    once = TransferRegressor().adapt(Xs, Xt, ys)
    found = TransferRegressor().adapt(repeated, Xt, np.repeat(ys, copies))
    truth = Xt[:, 0] + Xt[:, 1]
    assert r2_score(truth, found) > r2_score(truth, once) - 0.02 > 0.92


@pytest.mark.parametrize("count", [2, 6])
def test_one_class_is_not_stretched_over_all(seed, count):
    rng = np.random.default_rng(seed)
    (Xs, ys), (Xt, yt) = (classes(rng, 600, [1] * count, 5, 8) for _ in "st")
    Xt += 0.7 * rng.normal(size=8)
    base = TransferClassifier().fit(Xs, ys)
    at_rest = base.for_domain(Xt[yt == 0])
    assert at_rest.score(Xt, yt) > base.score(Xt, yt) - 0.03
    assert "one class" in at_rest.report_.adaptation_reason


def test_known_labels_count_in_the_shares(seed):
    rng = np.random.default_rng(seed)
    (Xs, ys), (Xt, yt) = classes(rng, 200, (1, 1), 0.7), classes(rng, 165, (10, 1), 0.7)
    model = TransferClassifier()
    model.adapt(Xs, Xt, ys, yt)
    assert model.class_shares_[1] == pytest.approx(15 / 165)
    Xt, yt = classes(rng, 200, (1, 9), 0.7)
    model.adapt(Xs, Xt, ys, np.where(np.arange(200) < 30, yt, -1))
    assert model.class_shares_[1] == pytest.approx(yt[:30].mean(), abs=0.07)


def test_a_rare_class_keeps_its_frequency(seed):
    rng = np.random.default_rng(seed)
    ys, yt = rng.permutation(500) < 35, rng.permutation(500) < 35
    Xs, Xt = (rng.normal(size=(500, 4)) + 0.5 * y[:, None] for y in (ys, yt))
    model = TransferClassifier()
    assert (
        np.mean(model.adapt(Xs, Xt, ys) == yt)
        > LogisticRegression().fit(Xs, ys).score(Xt, yt) - 0.01
    )
    assert model.predict_proba(Xt)[:, 1].mean() == pytest.approx(0.07, abs=0.03)
    assert model.report_.adaptation < 0.05
    assert "overlap" in model.report_.adaptation_reason


def test_heavy_tails_are_tamed_if_that_helps(seed):
    _, Xs, Xt = normal(seed, 400)
    ys, yt = (X[:, 0] + X[:, 1] for X in (Xs, Xt))
    Xs, Xt = np.sinh(2 * Xs), np.sinh(2 * Xt)
    assert RidgeCV().fit(Xs, ys).score(Xt, yt) < 0.6
    assert r2_score(yt, TransferRegressor().adapt(Xs, Xt, ys)) > 0.93
    linear = TransferRegressor().adapt(Xs, Xt, Xs[:, 0] + Xs[:, 1])
    assert np.median(np.abs(linear - Xt[:, 0] - Xt[:, 1])) < 0.1 * Xt[:, 0].std()


@pytest.mark.parametrize("rule", [lambda x: x > 1, lambda x: np.abs(x) > 1])
def test_a_row_beyond_the_edge_stays_on_its_side(seed, rule):
    _, Xs, Xt = normal(seed, 300)
    far = np.outer([4, 6, 12, 30], [1, 0, 0, 0])
    base = TransferClassifier().fit(Xs, rule(Xs[:, 0]))
    for model in base, base.for_domain(Xt):
        assert model.predict_proba(far)[:, 1].min() > 0.9


@pytest.mark.parametrize("was_seen", [False, True])
@pytest.mark.parametrize("code", [-9999, 999])
def test_a_outlier_is_a_gap_whether_or_not_one_was_seen(seed, was_seen, code):
    _, Xs, Xt = normal(seed, 300)
    Xt[0, 2] = code if was_seen else 0
    site = TransferRegressor().fit(Xs, Xs @ [1, 1, 0.1, 0]).for_domain(Xt)
    assert site.predict([[1, 1, code, 0]]) == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize("extremes", [[60, 70, 80], [500, 500, 500]])
def test_extremes_that_the_labels_follow_are_real(seed, extremes):
    rng, Xs, Xt = normal(seed, 300)
    for X in Xs, Xt:
        X[:, 0] = np.r_[extremes, rng.exponential(size=297)]
    ys, yt = (2 * X[:, 0] + X[:, 1] for X in (Xs, Xt))
    Xs[5, 1] = Xt[5, 1] = -9999
    np.testing.assert_allclose(TransferRegressor().adapt(Xs, Xt, ys)[:3], yt[:3], rtol=0.02)


@pytest.mark.parametrize("levels", [30, 280, 700])
def test_an_idle_category_does_not_hide_an_offset(seed, levels):
    rng = np.random.default_rng(seed)
    (Xs, ys), (Xt, yt) = (classes(rng, 1000, (1, 1), 4) for _ in "st")
    Xs, Xt = (
        pd.DataFrame(X, columns=list("abcd")).assign(e=rng.integers(levels, size=1000).astype(str))
        for X in (Xs, Xt + 6)
    )
    assert accuracy(Xs, Xt, ys, yt) > 0.99


@pytest.mark.parametrize("kind", [TransferClassifier, TransferRegressor])
def test_a_category_of_more_levels_than_landmarks_is_learnt(seed, kind):
    rng = np.random.default_rng(seed)
    effects, levels = rng.normal(size=600), rng.integers(600, size=7000)
    X = pd.DataFrame({"noise": rng.normal(size=7000), "shop": levels.astype(str)})
    y = effects[levels] + 0.3 * rng.normal(size=7000)
    y = y > 0 if kind is TransferClassifier else y
    means = pd.Series(y[:6000]).groupby(levels[:6000]).mean().reindex(levels[6000:]).fillna(0)
    plain = np.mean((means > 0.5) == y[6000:]) if y.dtype == bool else r2_score(y[6000:], means)
    base = pickle.loads(pickle.dumps(kind(n_landmarks=100).fit(X[:6000], y[:6000])))
    assert base.for_domain(X[6000:]).score(X[6000:], y[6000:]) > plain - 0.02


@pytest.mark.parametrize("kind", [TransferClassifier, TransferRegressor])
def test_the_numbers_of_sorted_rows_are_refused_by_name(seed, kind):
    rng, Xs, _ = normal(seed, 300)
    y = Xs[:, 0] > 0 if kind is TransferClassifier else Xs[:, 0]
    frame = pd.DataFrame(Xs, columns=list("abcd"))
    assert kind().fit(frame.reset_index(), y).score(frame.reset_index(), y) > 0.95
    order = np.argsort(y, kind="stable")
    numbered, some = frame.iloc[order].assign(row=range(1, 301)), rng.permutation(300)[:200]
    with pytest.raises(ValueError, match="column row of X numbers the rows"):
        kind().fit(numbered.iloc[some], y[order][some])


@pytest.mark.parametrize("labels", [0, 20])
def test_each_output_is_as_good_as_it_is_alone(seed, labels):
    rng, Xs, Xt = normal(seed, 300)
    ys, yt = (np.c_[np.sin(3 * X[:, 0]), rng.normal(size=(300, 5))] for X in (Xs, Xt))
    few = np.where(np.arange(300)[:, None] < labels, yt, np.nan)
    alone = TransferRegressor().adapt(Xs, Xt, ys[:, 0], few[:, 0])
    np.testing.assert_allclose(TransferRegressor().adapt(Xs, Xt, ys, few)[:, 0], alone, atol=0.01)
    assert r2_score(yt[:, 0], alone) > 0.25


@pytest.mark.parametrize("sources", [64, 65])
def test_any_number_of_named_sources_lose_their_offsets(seed, sources):
    rng = np.random.default_rng(seed)
    X, y = classes(rng, 40 * sources, (1, 1), 4)
    sites = np.arange(len(y)) // 40
    X += 2 * rng.normal(size=(sources, 4))[sites]
    names = np.char.add("site ", sites.astype(str))
    model = TransferClassifier(n_landmarks=100).fit(X, y, names)
    assert len(model.domains_) == sources
    Xt, yt = classes(rng, 300, (1, 1), 4)
    assert model.for_domain(Xt + 2).score(Xt + 2, yt) > 0.98
