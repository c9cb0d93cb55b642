"""Rows that are not independent, and comparing with no target label."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from tcakit import DomainScaler, TransferClassifier, compare, mmd, mmd_test, plot

each_route = pytest.mark.parametrize("n_landmarks", [None, 1000])


def recordings(rng, count, shift=0.0):
    """Windows of unequal recordings, each with an offset of its own."""
    groups = np.repeat(np.arange(count), rng.integers(4, 12, count))
    return rng.normal(size=(count, 3))[groups] + 0.3 * rng.normal(
        size=(len(groups), 3)
    ) + shift, groups


@each_route
def test_the_splits_move_whole_groups(n_landmarks):
    X, groups = recordings(np.random.default_rng(0), 7)
    first = groups < 3
    found = mmd_test(X[first], X[~first], gamma=0.2, groups=groups, n_landmarks=n_landmarks)
    sides = [np.isin(groups, chosen) for chosen in combinations(range(7), 3)]
    expected = np.array([mmd(X[side], X[~side], gamma=0.2) for side in sides])
    gaps = np.abs(found.null_distribution[:, None] - expected)
    assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < 1e-7
    assert found.statistic == pytest.approx(expected[0])
    assert found.pvalue == pytest.approx(np.mean(expected >= expected[0]), abs=0.05)


@each_route
def test_the_level_holds_and_a_shift_is_still_found(n_landmarks):
    rng, options = np.random.default_rng(1), {"n_permutations": 99, "n_landmarks": n_landmarks}
    alarms = np.zeros(3)
    for _ in range(100):
        (X, own), (Y, other) = recordings(rng, 8), recordings(rng, 9)
        groups = own, other + 100
        tests = [(Y, None), (Y, groups), (Y + 2, groups)]
        alarms += [mmd_test(X, Z, groups=g, **options).pvalue <= 0.05 for Z, g in tests]
    assert alarms[1] <= 8 < 80 < min(alarms[0], alarms[2])


@each_route
def test_a_group_in_both_samples_is_a_pair(n_landmarks):
    rng = np.random.default_rng(2)
    X, groups = recordings(rng, 12)
    people = pd.Series(groups).map("person {}".format)
    Y = X + 0.1 * rng.normal(size=X.shape) + 0.3
    assert mmd_test(X, Y, groups=(people, people), n_landmarks=n_landmarks).pvalue < 0.01
    assert mmd_test(X, Y, groups=(groups, groups + 12), n_landmarks=n_landmarks).pvalue > 0.3


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([0] * 8, "only one group"),
        ([0] * 4 + [1] * 4, "only one group"),
        ([0, 1, 2], r"groups has shape \(3,\), but there are 8 rows"),
        (([0, 0, 1, 1], [2, 3]), r"groups\[1\] has shape"),
        ([0, 1, 2, 3, 4, 5, 6, None], "groups is missing"),
        ("trial", "must have an entry for each"),
    ],
)
def test_bad_groups_are_named(groups, message):
    with pytest.raises(ValueError, match=message):
        mmd_test(np.arange(4), np.arange(4) + 9, groups=groups)


def test_too_few_groups_to_reject_give_a_warning():
    with pytest.warns(UserWarning, match="so few groups.* 0.33"):
        found = mmd_test(np.arange(4), np.arange(4) + 9, groups=np.arange(8) // 2)
    assert found.pvalue == pytest.approx(1 / 3, abs=0.05)


def test_compare_does_not_test_on_a_recording_that_it_trained_on():
    rng = np.random.default_rng(3)
    Xt, groups = recordings(rng, 40)
    Xt, yt = 10 * Xt + 90 * rng.normal(size=(40, 3))[groups], rng.integers(2, size=40)[groups]
    arguments = {"near": KNeighborsClassifier(1)}, Xt[:2] + 1e4, Xt, [0, 1], yt
    by_rows, by_groups = (compare(*arguments, groups=given) for given in (None, groups))
    assert by_rows.scores["near"].score > 0.95 > 0.7 > by_groups.scores["near"].score
    assert (by_rows.tied, len(by_groups.tied)) == ([], 1)
    errors = [found.scores["no adaptation"].score_error for found in (by_rows, by_groups)]
    assert errors[1] > 2 * errors[0]
    with pytest.raises(ValueError, match="in one group"):
        compare(*arguments, groups=np.zeros(len(yt)))


def sources(count=4, rows=80):
    rng = np.random.default_rng(4)
    ys = [np.arange(rows + 2 * k) % 2 for k in range(count)]
    Xs = [rng.normal(size=(len(y), 2)) + 3 * y[:, None] + 3 * rng.normal(size=2) for y in ys]
    return Xs, ys


def test_each_source_takes_a_turn_as_the_target():
    Xs, ys = sources()
    found = compare(
        {"ours": TransferClassifier()}, Xs, Xs[0] + 9, ys, baseline=LogisticRegression()
    )
    ours, plain = [], []
    for k in range(4):
        others, labels = Xs[:k] + Xs[k + 1 :], ys[:k] + ys[k + 1 :]
        ours.append(np.mean(TransferClassifier().adapt(others, Xs[k], labels) == ys[k]))
        model = LogisticRegression().fit(np.vstack(others), np.concatenate(labels))
        plain.append(model.score(Xs[k], ys[k]))
    np.testing.assert_allclose(found.source_scores["ours"], ours)
    np.testing.assert_allclose(found.source_scores["no adaptation"], plain)
    row = found.scores["ours"]
    assert (row.score, row.score_error) == pytest.approx((np.mean(ours), stats.sem(ours)))
    assert row.gain_error == pytest.approx(stats.sem(np.subtract(ours, plain)))
    assert row.pvalue == pytest.approx(stats.ttest_rel(ours, plain).pvalue)
    assert "of 4 sources" in str(found)
    assert "of 4 sources" in plot.comparison(found).get_xlabel()


def test_turns_take_frames_gaps_and_real_values():
    Xs, _ = sources()
    ys = [np.where(np.arange(len(X)) % 5, X[:, 0] - X[:, 0].mean(), np.nan) for X in Xs]
    ys[1][:] = np.nan
    frames = [pd.DataFrame(X, columns=["a", "b"]) for X in Xs]
    found = compare({"scaled": DomainScaler()}, frames, None, ys, baseline=LinearRegression())
    assert np.isnan(found.source_scores["scaled"]).tolist() == [False, True, False, False]
    assert found.scores["scaled"].score > 0.95 > found.scores["no adaptation"].score
    assert len(found.rows) == len(found.predictions["scaled"]) == np.isfinite(np.hstack(ys)).sum()


def test_turns_need_two_labelled_sources():
    (Xs, ys), candidates = sources(2), {"scaled": DomainScaler()}
    with pytest.raises(ValueError, match="several sources needs none"):
        compare(candidates, Xs[0], Xs[1], ys[0])
    with pytest.raises(ValueError, match="labels in 2 sources"):
        compare(candidates, Xs, None, [ys[0], np.full(len(ys[1]), np.nan)])
    with pytest.raises(ValueError, match="leave groups out"):
        compare(candidates, Xs, Xs[0], ys, groups=ys[0])
