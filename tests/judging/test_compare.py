"""compare against scikit-learn's metrics and SciPy's exact test."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from reference import shifted_clusters
from scipy import sparse, stats
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from tcakit import JDA, TCA, AdaptedClassifier, DomainScaler, TransferClassifier, compare
from tcakit._judging.comparison import BASELINE, judge_rows
from tcakit._judging.pooled import PooledScorer

X, Y, _ = shifted_clusters([160], features=5)
X = X + 3 * np.eye(5)[Y]
Xs, Xt, ys, yt = X[:80], 3 * X[80:] + [20, 0, 0, 0, 0], Y[:80], Y[80:]


def few(y, count=20):
    return np.ma.array(y, mask=np.broadcast_to((np.arange(len(y)) >= count), y.T.shape).T)


def accuracy(model, X, y):
    """As scikit-learn's, but much quicker."""
    return np.mean(model.predict(X) == y)


@pytest.mark.parametrize(
    ("scoring", "classes", "metric"),
    [
        ("balanced_accuracy", 3, lambda y, P: metrics.balanced_accuracy_score(y, P.argmax(1))),
        ("neg_log_loss", 3, lambda y, P: -metrics.log_loss(y, P, labels=range(3))),
        ("roc_auc", 2, lambda y, P: metrics.roc_auc_score(y, P[:, 1])),
    ],
)
def test_scores_are_those_of_leaving_each_label_out(scoring, classes, metric):
    source, rows = ys % classes, np.r_[np.flatnonzero(yt == 0)[:3], np.flatnonzero(yt == 1)[:3]]
    model, target, probabilities = KNeighborsClassifier(9), X[80:] + 2 * np.eye(5)[0], []
    for row in rows:
        others = rows[rows != row]
        model.fit(np.vstack([Xs, target[others]]), np.r_[source, yt[others]])
        probabilities.append(model.predict_proba(target[[row]])[0])
    given = np.where(np.isin(np.arange(80), rows), yt, np.nan)
    result = compare({"mine": model}, Xs, target, source, given, scoring=scoring, n_splits=99)
    mine = result.scores["mine"]
    assert mine.score == pytest.approx(metric(yt[rows], np.array(probabilities)))
    assert mine.gain == pytest.approx(mine.score - result.scores[BASELINE].score)
    assert result.rows.tolist() == sorted(rows)


@pytest.mark.parametrize(
    "model",
    [
        KNeighborsClassifier(1),
        AdaptedClassifier(JDA(4, max_iter=2), KNeighborsClassifier(1)),
        make_pipeline(StandardScaler(), AdaptedClassifier(TCA(4), KNeighborsClassifier(1))),
        make_pipeline(DomainScaler(), TCA(4), KNeighborsClassifier(1)),
        TCA(4),
    ],
)
def test_no_label_is_tested_that_was_trained_on(model):
    """Each target row has a class that lies far off in the source, and only a leak predicts it."""
    own = np.array([f"row {i}" if i < 6 else None for i in range(80)])
    nearest = KNeighborsClassifier(1)
    source, labels = np.r_[Xs, Xs[:6] + 50], np.r_[ys.astype(str), own[:6]]
    result = compare({"m": model}, source, Xt, labels, own, scoring=accuracy, baseline=nearest)
    assert [row.score for row in result.scores.values()] == [0, 0]
    assert result.best == BASELINE
    assert "cannot tell the candidates apart" in str(result)


def test_the_verdict_names_the_winners():
    candidates = {"scaled": DomainScaler(), "again": DomainScaler(), "guess": DummyClassifier()}
    sources, labels = [Xs[:40], Xs[40:] - 9], [ys[:40], ys[40:]]
    given = {"scoring": accuracy, "baseline": NearestCentroid()}
    result = compare(candidates, sources, Xt, labels, few(yt, 60), **given)
    assert (result.best, result.tied) == ("scaled", ["again"])
    assert "cannot tell it from 'again'" in str(result)
    assert result.scores["scaled"].score == np.mean(result.predictions["scaled"] == yt[:60]) > 0.9


def test_a_regression_with_several_outputs():
    y = X[:, :2] @ [[1, 2], [3, -1]]
    result = compare({"scaled": DomainScaler()}, Xs, Xt, y[:80], few(y[80:]))
    expected = metrics.r2_score(y[80:100], result.predictions["scaled"])
    assert result.scores["scaled"].score == pytest.approx(expected)
    assert "'scaled' is better than every other" in str(result)


def test_sparse_rows_frames_and_labels_on_the_target_alone():
    given = {"yt": few(yt, 30), "scoring": accuracy}
    model = make_pipeline(DomainScaler(with_mean=False), LogisticRegression())
    dense = compare({"m": model}, Xs, Xt, ys, **given)
    found = compare({"m": model}, sparse.csr_array(Xs), sparse.csr_array(Xt), ys, **given)
    np.testing.assert_array_equal(found.predictions["m"], dense.predictions["m"])

    tables = [pd.DataFrame({"kind": y.astype(str), "size": 1.0}) for y in (ys, yt)]
    encoder = make_column_transformer((OneHotEncoder(), ["kind"]))
    model = make_pipeline(encoder, LogisticRegression())
    assert compare({"m": model}, *tables, ys, baseline=model, **given).scores["m"].score == 1
    assert compare({"m": TCA(4)}, Xs, Xt, None, **given).scores[BASELINE].score > 0.8


def test_a_class_of_one_row_gets_no_probability():
    given = np.r_[7, yt[1:10], np.full(70, np.nan)]
    asked = []

    def probability_of_seven(model, X, y):
        asked.append(model.classes_.tolist())
        return model.predict_proba(X)[y == 7, -1].sum()

    result = compare({"m": TCA(3)}, Xs, Xt, ys, given, scoring=probability_of_seven)
    assert asked[-1] == [0, 1, 2, 7]
    assert result.scores["m"].score == 0


def test_the_uncertainty_is_that_of_the_textbook():
    truth = np.zeros(60, int)
    mine, plain = (np.arange(60) < 4) * 1, ((np.arange(60) >= 4) & (np.arange(60) < 14)) * 1
    answers = {"mine": {"predict": mine}, BASELINE: {"predict": plain}}
    row = judge_rows(answers, PooledScorer(accuracy, truth, np.arange(2)), 0)[0]["mine"]
    assert row.pvalue == pytest.approx(stats.binomtest(4, 14).pvalue, rel=0.3)
    assert row.score_error == pytest.approx(stats.sem(mine), rel=0.15)
    assert row.gain_error == pytest.approx(stats.sem(plain - mine), rel=0.15)


def test_equal_candidates_are_seldom_told_apart(monkeypatch):
    monkeypatch.setattr("tcakit._judging.pooled.RESAMPLES", 2)
    rng = np.random.default_rng(0)
    scorer = PooledScorer(lambda m, X, y: -np.abs(m.predict(X) - y).mean(), np.zeros(20), None)
    claims = 0
    for seed in range(60):
        answers = {name: {"predict": rng.normal(size=20)} for name in (BASELINE, "a", "b")}
        claims += len(judge_rows(answers, scorer, seed)[1]) < 2
    assert claims <= stats.binom.ppf(0.99, 60, 0.05)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"yt": None}, "yt has 0"),
        ({"yt": few(yt, 1)}, "yt has 1"),
        ({"yt": yt[:20]}, "yt has shape"),
        ({"candidates": [TCA()]}, "must map names"),
        ({"candidates": {"m": TCA}}, "not a predictor or an adapter"),
        ({"candidates": {BASELINE: TCA()}}, "cannot be named"),
        ({"baseline": Ridge()}, "mix classifiers and regressors"),
        ({"scoring": "neg_log_loss"}, "cannot score 'm'.*predict_proba"),
        ({"scoring": metrics.f1_score}, "make_scorer"),
        ({"scoring": ["f1"]}, "one metric's name"),
        ({"scoring": "roc_auc", "ys": ys % 2, "yt": few(0 * yt)}, "scoring"),
        ({"n_splits": 1}, "2 or more"),
    ],
)
def test_bad_input_is_refused_before_any_fit(change, cause):
    unfittable = {"m": LinearSVC(C=-1)}
    given = {"candidates": unfittable, "Xs": Xs, "Xt": Xt, "ys": ys, "yt": few(yt)}
    with pytest.raises(ValueError, match=cause):
        compare(**given | change)


@sklearn.config_context(enable_metadata_routing=True)
def test_a_transfer_predictor_and_one_of_skada():
    from skada import CORAL  # Importing it switches metadata routing on.

    others = {"ours": TransferClassifier(), "theirs": CORAL(LogisticRegression())}
    result = compare(others, Xs, Xt, ys, few(yt, 2), scoring=accuracy)
    for row in 0, 1:
        shown = np.where(np.arange(80) == 1 - row, yt, np.nan)
        assert result.predictions["ours"][row] == TransferClassifier().adapt(Xs, Xt, ys, shown)[row]
    stacked = np.vstack([Xs, Xt]), np.r_[ys, np.full(80, -1)]
    theirs = others["theirs"].fit(*stacked, sample_domain=np.repeat([1, -1], 80))
    np.testing.assert_array_equal(result.predictions["theirs"], theirs.predict(Xt[:2]))


def test_a_table_with_dates_asks_for_a_baseline_that_prepares_it():
    table = pd.DataFrame({"day": pd.date_range("2020", periods=20), "size": np.arange(20.0)})
    y = np.arange(20) % 2
    with pytest.raises(ValueError, match="give baseline= a pipeline"):
        compare({"scaled": DomainScaler()}, table, table, y, y)


def test_the_metric_says_whether_many_whole_numbers_are_classes():
    Xs, Xt = np.random.default_rng(0).normal(size=(2, 200, 3))
    ys, yt = (np.round(45 + 10 * rows[:, 0] + 8 * rows[:, 1]) for rows in (Xs, Xt))
    given = {"scaled": DomainScaler()}, Xs, Xt, ys, np.where(np.arange(200) < 60, yt, np.nan)
    assert compare(*given, scoring="r2").scores[BASELINE].score > 0.99
    assert compare(*given, scoring="neg_mean_absolute_error").scores[BASELINE].score > -0.3
    with pytest.raises(ValueError, match="may be classes or real values"):
        compare(*given)
