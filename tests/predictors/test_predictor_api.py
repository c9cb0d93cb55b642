"""The predictors' input, files, budgets, and life inside scikit-learn and skada."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from reference import shifted_clusters
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import tcakit
from tcakit import TransferClassifier, TransferRegressor

X, Y, DOMAINS = shifted_clusters([90, 70], features=5)
SOURCE = DOMAINS > 0
XS, XT, YS, YT = X[SOURCE], X[~SOURCE], Y[SOURCE], Y[~SOURCE]
MODELS = Path(__file__).parents[1] / "models"
each_predictor = pytest.mark.parametrize("kind", [TransferClassifier, TransferRegressor])


def outputs(model, rows, domains=None):
    return getattr(model, "predict_proba", model.predict)(rows, domains)


@parametrize_with_checks([TransferClassifier(), TransferRegressor()])
def test_estimator_checks(estimator, check):
    check(estimator)


@each_predictor
def test_adapt_is_fit_and_predict(kind):
    few = [label if row < 9 else None for row, label in enumerate(YT)]
    found = kind().adapt([XS[:40], XS[40:]], XT, [YS[:40], YS[40:]], few)
    domains, labeled = np.repeat([1, 2, -1], [40, 50, 70]), np.arange(160) < 99
    model = kind().fit(np.vstack([XS, XT]), np.r_[YS, YT], domains, labeled)
    np.testing.assert_array_equal(found, model.predict(XT))


@each_predictor
def test_routing_needs_no_requests(kind):
    folds, labeled = KFold(3, shuffle=True, random_state=0), SOURCE | (np.arange(160) % 9 == 0)
    expected = [
        kind().fit(X[a], Y[a], DOMAINS[a], labeled[a]).score(X[b], Y[b], sample_domain=DOMAINS[b])
        for a, b in folds.split(X)
    ]
    params = {"sample_domain": DOMAINS, "labeled": labeled}
    with sklearn.config_context(enable_metadata_routing=True):
        np.testing.assert_allclose(cross_val_score(kind(), X, Y, cv=folds, params=params), expected)
        pipeline = make_pipeline(StandardScaler(), kind()).fit(X, Y, **params)
        found = pipeline.predict(X, sample_domain=DOMAINS)
    scaled = StandardScaler().fit_transform(X)
    np.testing.assert_array_equal(found, kind().fit(scaled, Y, **params).predict(scaled, DOMAINS))


@pytest.mark.parametrize(
    "name",
    [
        "PredictionEntropyScorer",
        "SoftNeighborhoodDensity",
        "ImportanceWeightedScorer",
        "CircularValidation",
        "MixValScorer",
        "SupervisedScorer",
    ],
)
def test_skadas_scorers(name):
    # Importing skada turns routing on for the whole process.
    with sklearn.config_context(enable_metadata_routing=True):
        from skada import metrics

        y = np.where(SOURCE, Y, -1)
        model = TransferClassifier().fit(X, y, DOMAINS)
        extra = {"target_labels": Y} if name == "SupervisedScorer" else {}
        assert np.isfinite(getattr(metrics, name)()(model, X, y, sample_domain=DOMAINS, **extra))


@pytest.mark.parametrize("name", ["DeepEmbeddedValidation", "MaNoScorer"])
def test_skadas_scorers_that_need_its_pipeline(name):
    with sklearn.config_context(enable_metadata_routing=True):
        from skada import make_da_pipeline, metrics

        y = np.where(SOURCE, Y, -1)
        model = make_da_pipeline(TransferClassifier()).fit(X, y, sample_domain=DOMAINS)
        np.testing.assert_array_equal(model.predict(XT), TransferClassifier().adapt(XS, XT, YS))
        assert np.isfinite(getattr(metrics, name)()(model, X, y, sample_domain=DOMAINS))


def test_the_outputs_agree_with_each_other():
    for y in (Y, Y > 0):
        model = TransferClassifier().fit(X, y, DOMAINS)
        probabilities, decisions = model.predict_proba(X), model.decision_function(X)
        np.testing.assert_array_equal(model.predict(X), model.classes_[probabilities.argmax(1)])
        np.testing.assert_allclose(np.exp(model.predict_log_proba(X)), probabilities)
        logits = decisions if decisions.ndim == 2 else np.column_stack([0 * decisions, decisions])
        np.testing.assert_allclose(np.exp(logits) / np.exp(logits).sum(1)[:, None], probabilities)


@each_predictor
def test_a_masked_label_is_not_scored(kind):
    model = kind().fit(X, Y, DOMAINS)
    hidden = np.ma.array(np.where(SOURCE, -999, Y), mask=SOURCE)
    assert model.score(X, hidden) == pytest.approx(model.score(XT, YT))


def test_a_class_that_only_the_target_has():
    rng = np.random.default_rng(0)
    Xt, yt = np.vstack([XT, rng.normal(size=(30, 5)) + 12]), np.r_[YT, np.full(30, 9)]
    model = TransferClassifier()
    assert 9 not in model.adapt(XS, Xt, YS)
    found = model.adapt(XS, Xt, YS, np.where(np.arange(100) % 10 == 0, yt, np.nan))
    assert 9 in model.classes_
    np.testing.assert_array_equal(found == 9, yt == 9)


def test_a_class_with_one_row():
    model = TransferClassifier(class_weight="balanced")
    model.fit(np.vstack([X, X[0] + 20]), np.r_[Y, 9], np.r_[DOMAINS, 1])
    assert model.predict([X[0] + 20], [1]) == [9]
    assert model.score(XT, YT) > TransferClassifier().fit(X, Y, DOMAINS).score(XT, YT) - 0.1


@each_predictor
@pytest.mark.parametrize("rows", [1, 2, 5])
def test_a_target_of_a_few_rows_does_little_harm(kind, rows):
    model = kind()
    assert model.adapt(XS[:60], XS[60 : 60 + rows], YS[:60]).shape == (rows,)
    alone = kind().fit(XS[:60], YS[:60])
    assert model.score(XS[60:], YS[60:]) > alone.score(XS[60:], YS[60:]) - 0.11


@each_predictor
def test_labels_only_on_the_target(kind):
    model = kind().fit(X, Y, DOMAINS, labeled=~SOURCE)
    assert model.score(XT, YT) > kind().fit(XT, YT).score(XT, YT) - 0.1


def test_with_no_target_every_domain_is_predicted_alike():
    model = TransferClassifier().fit(X, Y)
    np.testing.assert_array_equal(model.predict_proba(X), model.predict_proba(X, DOMAINS))
    np.testing.assert_allclose(model.class_shares_, np.bincount(Y) / len(Y))
    assert model.report_.adaptation == 0


def with_value(values, value):
    changed = np.array(values, float)
    changed[np.flatnonzero(SOURCE)[0]] = value
    return changed


@each_predictor
@pytest.mark.parametrize(
    ("params", "given", "words"),
    [
        ({}, {"y": np.zeros(160)}, "one class|constant"),
        ({}, {"y": with_value(Y, np.nan), "labeled": SOURCE}, "missing"),
        ({}, {"y": XT}, "call adapt"),
        ({}, {"X": np.ones_like(X)}, "all rows of X are equal"),
        ({}, {"X": X * 1e200}, "scale X down"),
        ({}, {"labeled": np.zeros(160, bool)}, "no row is labelled"),
        ({}, {"sample_weight": with_value(np.ones(160), -1)}, "not negative"),
        ({}, {"sample_weight": with_value(np.ones(160), np.nan)}, "NaN"),
        ({}, {"sample_weight": np.zeros(160)}, "zero on every row"),
        ({}, {"sample_weight": np.full(160, 1e308)}, "sample_weight overflows"),
        ({"n_landmarks": 1}, {}, "n_landmarks=1"),
        ({"n_landmarks": None}, {}, "n_landmarks=None"),
        ({"scale_columns": "yes"}, {}, "scale_columns='yes'"),
        ({"max_memory": 1000}, {}, "max_memory"),
    ],
)
def test_a_failed_fit_names_its_cause_and_changes_nothing(kind, params, given, words):
    model = kind().fit(X[:, :3], Y + 5, DOMAINS)
    before = model.predict(X[:, :3])
    with pytest.raises(ValueError, match=words):
        model.set_params(**params).fit(**{"X": X, "y": Y, "sample_domain": DOMAINS, **given})
    np.testing.assert_array_equal(model.predict(X[:, :3]), before)


@pytest.mark.parametrize("weights", ["even", {0: -1}, {"a": 2}, {0: 0, 1: 0, 2: 0}, {0: "2"}])
def test_bad_class_weights(weights):
    with pytest.raises(ValueError, match="class_weight"):
        TransferClassifier(class_weight=weights).fit(X, Y, DOMAINS)


@each_predictor
def test_an_unknown_domain_is_refused(kind):
    with pytest.raises(ValueError, match=r"holds 5, but the fit's domains are \[-1, 1\]"):
        kind().fit(X, Y, np.where(SOURCE, 1, -1)).predict(X[:1], [5])


@pytest.mark.parametrize(
    "classes", [["b", "é", "10"], [-1, 2**40, 3], [1.0, 2.0, 5.0], [False, True, True]]
)
def test_a_file_keeps_the_classes(classes, tmp_path):
    y = np.array(classes)[Y]
    model = TransferClassifier(class_weight={classes[0]: 2.0}, n_landmarks=50, random_state=3)
    model.fit(X, y, DOMAINS).save(tmp_path / "model.tcakit")
    loaded = tcakit.load(tmp_path / "model.tcakit")
    assert loaded.classes_.dtype == y.dtype
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
    np.testing.assert_array_equal(loaded.class_shares_, model.class_shares_)
    np.testing.assert_array_equal(
        clone(loaded).fit(X, y, DOMAINS).predict_proba(X), model.predict_proba(X)
    )


@each_predictor
@pytest.mark.parametrize("form", ["frame", "text"])
def test_files_and_pickles_give_the_same_answers(kind, form, tmp_path):
    rows = pd.DataFrame(X, columns=list("abcde"))
    if form == "text":
        rows = sparse.hstack([X, sparse.random(160, 2000, 0.01, random_state=0)], format="csr")
    names = np.where(SOURCE, "lab", "field")
    model = kind(scale_columns=form == "frame", max_memory=10**9).fit(rows, Y, names, SOURCE)
    model.save(tmp_path / "model.tcakit")
    for copy in (tcakit.load(tmp_path / "model.tcakit"), pickle.loads(pickle.dumps(model))):
        assert repr(copy) == repr(model)
        assert list(copy.domains_) == ["field", "lab"]
        np.testing.assert_array_equal(outputs(copy, rows, names), outputs(model, rows, names))
        if form == "frame":
            np.testing.assert_array_equal(outputs(copy, rows[list("edcba")]), outputs(model, rows))


@pytest.mark.parametrize("name", ["v2-predict-classes", "v2-predict-values"])
def test_stored_files_keep_their_answers(name):
    stored = json.loads((MODELS / "v2-predict.json").read_text("utf-8"))
    found = outputs(tcakit.load(MODELS / f"{name}.tcakit"), stored["X"], stored["sample_domain"])
    np.testing.assert_allclose(found, stored[name], rtol=1e-8)


# Prints the growth of the peak memory in a fit at its least budget, and that budget.
MEASURE = """
import re, sys, numpy as np, tcakit
from pathlib import Path
from scipy import sparse

def status(name):
    return 1024 * int(re.search(name + r":\\s*(\\d+)", Path("/proc/self/status").read_text())[1])

kind = getattr(tcakit, sys.argv[1])
rng = np.random.default_rng(0)
rows, cols, classes = map(int, sys.argv[2:])
if cols > 10**6:
    places = np.arange(50 * rows) % rows, rng.choice(rng.integers(cols, size=10 * rows), 50 * rows)
    X = sparse.csr_array((rng.random(50 * rows), places), (rows, cols))
else:
    X = rng.normal(size=(rows, cols))
y, domains = np.arange(rows) // 2 % classes, np.resize(np.int32([1, -1]), rows)
labeled = (domains > 0) | (np.arange(rows) < 20)
kind(n_jobs=2).fit(X[:50], y[:50], domains[:50])
def fit(budget):
    kind(n_landmarks=250, max_memory=budget, n_jobs=2).fit(X, y, domains, labeled)

def needed(budget):
    try:
        fit(budget)
    except tcakit.MemoryLimitError as refusal:
        return refusal.bytes_needed

# A budget too small even to read the rows is told a safe one, and a larger one the least.
safe = needed(1)
budget = needed(safe // 4)
assert budget <= safe
Path("/proc/self/clear_refs").write_text("5")
before = status("VmRSS")
fit(budget)
print(status("VmHWM") - before, budget)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@each_predictor
@pytest.mark.parametrize(
    ("rows", "cols", "classes"), [(30_000, 10, 3), (600, 3000, 3), (1200, 5, 150), (1000, 10**7, 3)]
)
@pytest.mark.slow
def test_the_budget_holds(kind, rows, cols, classes):
    command = [sys.executable, "-c", MEASURE, kind.__name__, *map(str, (rows, cols, classes))]
    used, budget = map(int, subprocess.check_output(command, text=True).split())
    assert used <= budget < 200e6


def test_verbose_shows_the_phases(capsys):
    TransferClassifier(verbose=True).fit(X, Y, DOMAINS)
    shown = capsys.readouterr().err
    assert all(phase in shown for phase in ("features:", "pseudo-labels:", "done: 100%"))
