"""Adapting a fitted predictor to a new domain, and what its file holds."""

import pickle
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from reference import shifted_clusters
from scipy import sparse
from sklearn.exceptions import NotFittedError

import tcakit
from tcakit import TransferClassifier, TransferRegressor

X, Y, DOMAINS = shifted_clusters([140, 100], features=5)
SOURCE = DOMAINS > 0
XS, XT, YS, YT = X[SOURCE], X[~SOURCE] + 2, Y[SOURCE], Y[~SOURCE]
FEW = np.where(np.arange(100) < 12, YT, np.nan)
MODELS = Path(__file__).parents[1] / "models"
each_predictor = pytest.mark.parametrize("kind", [TransferClassifier, TransferRegressor])


def outputs(model, rows, domains=None):
    return getattr(model, "predict_proba", model.predict)(rows, domains)


@each_predictor
@pytest.mark.parametrize("yt", [None, FEW])
@pytest.mark.parametrize("n_landmarks", [20, 1000])
def test_a_file_adapts_as_a_joint_fit_does(kind, yt, n_landmarks, tmp_path):
    kind(n_landmarks=n_landmarks).fit(XS, YS).save(tmp_path / "base.tcakit")
    site = tcakit.load(tmp_path / "base.tcakit").for_domain(XT, yt)
    joint = kind(n_landmarks=n_landmarks)
    joint.adapt(XS, XT, YS, yt)
    # Rows beyond the sample are drawn by their places, which differ.
    if n_landmarks == 1000:
        np.testing.assert_allclose(outputs(site, XT), outputs(joint, XT), atol=1e-7)
    assert site.score(XT, YT) == pytest.approx(joint.score(XT, YT), abs=0.1)


@each_predictor
def test_the_model_stays_as_it_is_and_each_domain_starts_from_the_source(kind):
    base = kind().fit(XS, YS)
    before = pickle.dumps(base)
    first = base.for_domain(XT - 7, FEW)
    assert pickle.dumps(base) == before
    np.testing.assert_array_equal(
        outputs(first.for_domain(XT), XT), outputs(base.for_domain(XT), XT)
    )
    np.testing.assert_array_equal(outputs(first, XS, np.ones(140)), outputs(base, XS))


@each_predictor
def test_an_adapted_model_is_stored_whole(kind, tmp_path):
    site = kind().fit(XS, YS).for_domain(XT, FEW)
    site.save(tmp_path / "site.tcakit")
    for copy in (tcakit.load(tmp_path / "site.tcakit"), pickle.loads(pickle.dumps(site))):
        np.testing.assert_array_equal(outputs(copy, XT), outputs(site, XT))
        assert copy.report_.adaptation == site.report_.adaptation
        assert copy.report_.adaptation_reason == site.report_.adaptation_reason


@each_predictor
def test_a_whole_weight_is_that_many_copies(kind):
    base, weights = kind().fit(XS, YS), np.random.default_rng(0).integers(3, size=100)
    rows = np.repeat(np.arange(100), weights)
    weighted, repeated = base.for_domain(XT, FEW, weights), base.for_domain(XT[rows], FEW[rows])
    np.testing.assert_allclose(outputs(weighted, XT), outputs(repeated, XT), atol=1e-7)


@each_predictor
@pytest.mark.parametrize("labelled", [False, True])
def test_dask_rows_adapt_as_rows_in_memory_do(kind, labelled):
    base, y = kind().fit(XS, YS), FEW if labelled else None
    lazy = base.for_domain(da.from_array(XT, (30, 5)), da.from_array(y, 30) if labelled else None)
    np.testing.assert_allclose(outputs(lazy, XT), outputs(base.for_domain(XT, y), XT), atol=1e-7)


@each_predictor
def test_each_of_a_list_of_targets_is_adapted_to(kind):
    base, model = kind().fit(XS, YS), kind()
    found = model.adapt(XS, [XT, XT[:60] - 5], YS, [FEW, None])
    np.testing.assert_allclose(found[0], base.for_domain(XT, FEW).predict(XT), atol=1e-7)
    second = base.for_domain(XT[:60] - 5).predict(XT[:60] - 5)
    np.testing.assert_allclose(found[1], second, atol=1e-7)
    np.testing.assert_array_equal(model.predict(XT[:60] - 5, -2), found[1])


def test_a_new_domain_may_bring_a_class():
    names = np.array(["elm", "fir", "oak"])
    rows = np.vstack([XT, np.random.default_rng(0).normal(size=(30, 5)) + 15])
    truth = np.r_[names[YT], ["ash"] * 30]
    base = TransferClassifier().fit(XS, names[YS])
    site = base.for_domain(rows, [name if i % 10 == 0 else None for i, name in enumerate(truth)])
    assert list(site.classes_) == ["ash", *base.classes_]
    np.testing.assert_array_equal(site.predict(rows) == "ash", truth == "ash")


def test_a_regressors_outputs_are_matched_by_name():
    ys = pd.DataFrame({"a": XS[:, 0], "b": 10 * XS[:, 1]})
    yt = pd.DataFrame({"b": np.where(np.isnan(FEW), np.nan, 10 * XT[:, 1] + 50), "a": np.nan})
    found = TransferRegressor().fit(XS, ys).for_domain(XT, yt).predict(XT)
    np.testing.assert_allclose(found, np.c_[XT[:, 0], 10 * XT[:, 1] + 50], atol=0.5)


def test_shares_that_are_given_are_used():
    base = TransferClassifier(class_shares="source").fit(XS, YS)
    np.testing.assert_allclose(base.for_domain(XT[YT > 0]).class_shares_, base.class_shares_)
    site = base.set_params(class_shares={1: 0.25, 2: 0.75}).for_domain(XT)
    np.testing.assert_allclose(site.class_shares_, [0, 0.25, 0.75])
    assert 0 not in site.predict(XT)


@pytest.mark.parametrize("shares", ["even", {0: 0.5, 1: 0.2}, {0: 2, 1: -1}, {"a": 1}])
def test_bad_shares(shares):
    with pytest.raises(ValueError, match="class_shares"):
        TransferClassifier(class_shares=shares).fit(X, Y, DOMAINS)


@each_predictor
def test_a_domain_of_one_row_is_barely_adapted_to(kind):
    base = kind().fit(XS, YS)
    assert base.for_domain(XS[:1]).score(XS, YS) > base.score(XS, YS) - 0.02


@each_predictor
@pytest.mark.parametrize(
    ("given", "words"),
    [
        ((XT[:0],), "0 sample|no rows|0 rows"),
        ((XT[:, :4],), "4 features"),
        ((XT, YT[:50]), "50"),
        ((XT, None, np.zeros(100)), "positive weight"),
    ],
)
def test_bad_input_names_its_cause(kind, given, words):
    with pytest.raises(ValueError, match=words):
        kind().fit(XS, YS).for_domain(*given)


@each_predictor
def test_it_needs_a_fit(kind):
    with pytest.raises(NotFittedError):
        kind().for_domain(XT)


@pytest.mark.parametrize("name", ["v2-predict-classes", "v2-predict-values"])
def test_a_model_of_the_first_release_must_be_fitted_again(name, tmp_path):
    old = tcakit.load(MODELS / f"{name}.tcakit")
    rows = np.random.default_rng(0).normal(size=(20, old.n_features_in_))
    old.save(tmp_path / "again.tcakit")
    for model in (old, tcakit.load(tmp_path / "again.tcakit")):
        np.testing.assert_array_equal(outputs(model, rows), outputs(old, rows))
        with pytest.raises(ValueError, match="fit it again"):
            model.for_domain(rows)


def stored_numbers(stored):
    """Every finite double in the bytes, at any alignment."""
    views = [np.frombuffer(stored, "<f8", (len(stored) - k) // 8, k) for k in range(8)]
    return [view[np.isfinite(view)] for view in views]


@each_predictor
@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("to_matrix", [np.asarray, sparse.csr_array])
def test_no_stored_row_is_a_training_row(kind, copies, to_matrix, tmp_path):
    """Centring and scaling the columns would not hide a row, so each column is an image of one."""
    rng = np.random.default_rng(0)
    rows = np.repeat(rng.normal(size=(240, 12)), copies, axis=0)
    y, domains = (np.repeat(v, copies) for v in (np.arange(240) % 2, np.repeat([1, -1], 120)))
    model = kind(scale_columns=False).fit(to_matrix(rows), y, domains)
    model.save(tmp_path / "model.tcakit")
    # As given, columns lose their medians and share one factor.
    medians = np.sort(rows[domains > 0], axis=0)[60 * copies - 1]
    wanted = np.vstack([rows, rows - medians])
    wanted /= np.linalg.norm(wanted, axis=1)[:, None]
    for stored in ((tmp_path / "model.tcakit").read_bytes(), pickle.dumps(model)):
        nearest = 0
        for numbers in stored_numbers(stored):
            windows = np.lib.stride_tricks.sliding_window_view(numbers, 12)
            sizes = np.abs(windows).max(axis=1)
            windows = windows[(sizes > 1e-3) & (sizes < 1e3)]
            windows = windows / np.linalg.norm(windows, axis=1)[:, None]
            nearest = max(nearest, (windows @ wanted.T).max(initial=0))
        assert 0.9 < nearest < 0.999
