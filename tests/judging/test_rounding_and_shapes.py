"""The judging tools see changes of any kind, and take rounding for none."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tcakit
from tcakit import column_drift, compare, mmd, mmd_test

each_seed = pytest.mark.parametrize("seed", range(3))


@each_seed
@pytest.mark.parametrize("scoring", ["r2", "neg_mean_squared_error"])
def test_models_that_differ_by_rounding_are_tied(seed, scoring):
    rng = np.random.default_rng(seed)
    Xs, Xt = 1000 + rng.normal(size=(2, 300, 4))
    ys, yt = (X[:, 0] + seed * rng.normal(size=300) for X in (Xs, Xt + 1))
    candidates = {"scaled": make_pipeline(StandardScaler(), LinearRegression())}
    result = compare(candidates, Xs, Xt, ys, yt, baseline=LinearRegression(), scoring=scoring)
    assert (result.best, result.tied) == ("no adaptation", ["scaled"])
    assert (result.scores["scaled"].gain, result.scores["scaled"].pvalue) == (0, 1)


@pytest.mark.parametrize(
    "rounded",
    [
        lambda x: x.astype("f4"),
        lambda x: (x + 0.7) - 0.7,
        lambda x: x.astype("f4").astype("f8").round(8),
    ],
)
@pytest.mark.parametrize("values", [[0.1, 0.2, 0.3, 0.4, 0.5], [0.1]])
def test_rounding_is_no_drift(rounded, values):
    X = np.resize(values, (2000, 1))
    assert column_drift(X, rounded(X)).changed == []


def test_a_small_change_of_large_numbers_is_no_rounding():
    X = 1.7e9 + np.random.default_rng(0).random((500, 1))
    assert column_drift(X, X + 0.5).kinds == ["level"]


@each_seed
def test_a_change_of_shape_is_found(seed):
    rng = np.random.default_rng(seed)
    peaks = rng.choice([-1.5, -0.5, 0.5, 1.5], 1000, p=[0.18, 0.32, 0.32, 0.18]) + 0.1 * rng.normal(
        size=1000
    )
    found = column_drift(rng.normal(size=(1000, 1)), peaks[:, None] / peaks.std())
    assert found.kinds == ["shape"]
    assert found.pvalues[0] < 1e-6


def with_levels(rng, rows, weights):
    return pd.DataFrame(
        {"shop": pd.Categorical(rng.choice(len(weights), rows, p=weights / weights.sum()))}
    )


@each_seed
def test_small_changes_of_many_levels_are_found(seed):
    rng = np.random.default_rng(seed)
    before, after = (with_levels(rng, 2000, np.resize(w, 400)) for w in ([1.0], [1 / 3, 3]))
    found = column_drift(before, after)
    assert found.pvalues[0] < 1e-10
    assert found.kinds == ["level"]


@pytest.mark.parametrize(("levels", "target_rows"), [(5, 300), (150, 300), (150, 30)])
def test_many_levels_give_few_false_alarms(levels, target_rows):
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(1, levels + 1)
    alarms = [
        bool(
            column_drift(
                with_levels(rng, 300, weights), with_levels(rng, target_rows, weights)
            ).changed
        )
        for _ in range(100)
    ]
    assert np.mean(alarms) <= 0.07


def test_dates_and_identifiers_are_skipped():
    rng = np.random.default_rng(0)
    before = pd.DataFrame(
        {
            "id": [f"row {i}" for i in range(99)],
            "x": rng.normal(size=99),
            "day": pd.date_range("2020", periods=99),
        }
    )
    found = column_drift(before, before.assign(x=before["x"] + 2), before["x"] > 0)
    assert (found.changed, found.skipped) == (["x"], ["id", "day"])
    assert "1 of 1 columns changed beyond chance. Skipped: ['id', 'day']" in str(found)
    assert list(pd.DataFrame(vars(found))["kinds"]) == ["level", "skipped", "skipped"]
    with pytest.raises(ValueError, match="day"):
        column_drift(before[["day"]], before[["day"]])


def test_a_column_of_mostly_new_levels_is_shown():
    rng = np.random.default_rng(0)
    before, after = (
        pd.DataFrame({"x": rng.normal(size=200), "clerk": rng.choice(list(names), 200)})
        for names in ("abcd", "awxyz")
    )
    assert column_drift(before, after.assign(clerk=before["clerk"].str.upper())).changed == []
    found = tcakit.diagnose(tcakit.TransferClassifier(), before, after, before["x"] > 0)
    assert (found.drift.columns[0], found.drift.kinds[0]) == ("clerk", "new levels")
    assert "['clerk']" in found.warnings["new_levels"]


@pytest.mark.parametrize("hold", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_landmarks", [None, 50])
def test_a_wide_column_does_not_drown_the_test(hold, n_landmarks):
    X, Y = np.random.default_rng(0).normal(size=(2, 300, 4)) * [1, 1, 1, 1e4]
    moved = hold(Y + np.array([2, 0, 0, 0]))
    assert mmd_test(hold(X), moved, n_landmarks=n_landmarks).pvalue == 0.001
    given = mmd_test(hold(X), moved, gamma=1e-8, n_permutations=9)
    assert given.statistic == pytest.approx(mmd(hold(X), moved, gamma=1e-8))


def test_common_units_keep_the_tests_level():
    rng = np.random.default_rng(0)
    samples = rng.lognormal(size=(300, 2, 30, 3)) * [1, 1, 1e4]
    assert np.mean([mmd_test(*pair, n_permutations=99).pvalue <= 0.05 for pair in samples]) < 0.08


def test_sparse_rows_are_compared_when_transformers_give_frames():
    X, y = sparse.random(60, 8, 0.5, "csr", random_state=0), np.arange(60) % 2
    expected = compare({"ours": tcakit.TransferClassifier()}, X, X, y, y)
    with config_context(transform_output="pandas"):
        assert compare({"ours": tcakit.TransferClassifier()}, X, X, y, y) == expected
