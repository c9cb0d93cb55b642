"""DomainCorrector against the truth of simulated sites, and against least squares in NumPy."""

import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.ndimage import gaussian_filter1d
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import tcakit
from bench.accuracy.correcting import simulated_sites
from tcakit import AdaptedClassifier, AdaptedRegressor, DomainCorrector

X, TRUTH, PEOPLE = simulated_sites(np.array([200, 60, 90, 120]), 12, 0)
SITE, COVARIATES = PEOPLE["site"].to_numpy(), PEOPLE[["age", "sex"]]
GIVEN = {"sample_domain": SITE, "covariates": COVARIATES}


def rms(values):
    return np.sqrt(np.nanmean(np.square(values)))


def classes(rows, shares, seed):
    rng = np.random.default_rng(seed)
    y = rng.choice(len(shares), rows, p=shares)
    return 3 * np.random.default_rng(9).normal(size=(3, 8))[y] + rng.normal(size=(rows, 8)), y


@parametrize_with_checks([DomainCorrector()])
def test_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("missing", [0, 0.3])
def test_three_columns_are_not_shrunk_and_follow_least_squares(missing):
    rows = np.where(np.random.default_rng(0).random((len(X), 3)) < missing, np.nan, X[:, :3])
    fix = DomainCorrector(0).fit(rows, **GIVEN)
    found, design = fix.transform(rows, **GIVEN), np.c_[np.eye(4)[SITE], COVARIATES]
    assert np.array_equal(np.isnan(found), np.isnan(rows))
    assert np.array_equal(found[SITE == 0], rows[SITE == 0], equal_nan=True)
    for j, x in enumerate(rows.T):
        has = ~np.isnan(x)
        effects = np.linalg.lstsq(design[has], x[has], rcond=None)[0]
        noise = x - design @ effects
        spreads = np.array([np.nanstd(noise[site == SITE]) for site in range(4)])
        np.testing.assert_allclose(fix.offsets_[:, j], effects[:4] - effects[0], atol=1e-9)
        # The gains differ by a correction of the order of 1/n.
        np.testing.assert_allclose(fix.gains_[:, j], spreads / spreads[0], rtol=0.03)
        expected = x - noise - fix.offsets_[SITE, j] + noise / fix.gains_[SITE, j]
        np.testing.assert_allclose(found[:, j], expected, atol=1e-9)


def test_sites_are_removed_and_ages_are_kept():
    kept = rms(DomainCorrector(0).fit_transform(X, **GIVEN) - TRUTH)
    assert kept < rms(X - TRUTH) / 3
    assert kept < rms(DomainCorrector(0).fit_transform(X, sample_domain=SITE) - TRUTH) / 1.5


def test_without_a_reference_all_sites_meet_at_their_mean():
    found = pd.DataFrame(DomainCorrector().fit_transform(X[:, :3], sample_domain=SITE))
    np.testing.assert_allclose(found.groupby(SITE).mean(), [X[:, :3].mean(axis=0)] * 4)


def test_shrinking_spares_sound_columns_and_corrects_a_faulty_one():
    Xs, truth = np.random.default_rng(0).normal(size=(2, 100, 500))
    Xt = truth + 5 * (np.arange(500) == 7)
    errors = DomainCorrector().adapt(Xs, Xt)[1] - truth
    assert rms(errors) < 0.7 * rms(tcakit.DomainScaler().adapt(Xs, Xt)[1] - truth)
    assert abs(errors[:, 7].mean()) < 0.6


def test_new_class_shares_are_kept_for_a_model_that_is_not_trained_again():
    (Xs, ys), (truth, yt) = classes(600, [1 / 3] * 3, 0), classes(600, [0.7, 0.2, 0.1], 1)
    fix, Xt = DomainCorrector(), 1.5 * truth + np.linspace(-3, 3, 8)
    found = fix.adapt(Xs, Xt, np.array(list("abc"))[ys])[1]
    assert list(fix.classes_) == list("abc")
    np.testing.assert_allclose(fix.class_shares_, np.bincount(yt) / 600, atol=0.03)
    assert rms(found - truth) < rms(DomainCorrector().adapt(Xs, Xt)[1] - truth) / 4
    assert RandomForestClassifier(20, random_state=0).fit(Xs, ys).score(found, yt) > 0.98


def test_known_labels_of_every_site_give_its_shares():
    (A, a), (B, b) = classes(600, [0.5, 0.4, 0.1], 0), classes(600, [0.1, 0.2, 0.7], 1)
    found = DomainCorrector().fit_transform(
        np.r_[A - 2, B + 2], np.r_[a, b], np.repeat([1, 2], 600)
    )
    assert rms(found - np.r_[A, B]) < 0.15


@pytest.mark.parametrize("change", ["outliers", "timestamps", "categories", "units", "sparse"])
def test_dirty_data_gives_what_clean_data_gives(change):
    expected = DomainCorrector(0).fit_transform(X, **GIVEN)
    rows, given, origin, unit, tolerance = X.copy(), dict(GIVEN), 0, 1, 1e-6
    if change == "outliers":
        rows[[3, 250, 251], [0, 0, 5]], tolerance = [-9999, 1e12, np.nan], 0.1
    if change == "timestamps":
        given["covariates"] = COVARIATES.assign(age=COVARIATES["age"] * 100 + 1.7e9)
    if change == "categories":
        given["covariates"] = COVARIATES.assign(sex=np.where(COVARIATES["sex"], "f", "m"), one=1)
    if change == "units":
        origin, unit = 1e7, np.logspace(0, 6, 12)
    rows = sparse.csr_array(rows) if change == "sparse" else rows * unit + origin
    found = (DomainCorrector(0).fit_transform(rows, **given) - origin) / unit
    assert np.abs(np.delete(found - expected, [3, 250, 251], axis=0)).max() < tolerance


def test_a_whole_weight_is_a_repeated_row():
    weights = np.arange(len(X)) % 3
    rows = np.repeat(np.arange(len(X)), weights)
    weighted = DomainCorrector(0).fit(X, sample_weight=weights, **GIVEN)
    repeated = DomainCorrector(0).fit(X[rows], None, SITE[rows], covariates=COVARIATES.iloc[rows])
    np.testing.assert_allclose(weighted.gains_, repeated.gains_)
    np.testing.assert_allclose(weighted.offsets_, repeated.offsets_)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_comes_back_as_its_own_kind(kind):
    def table(rows, move):
        value = [None, *(rows[1:, 0] + move).tolist()]
        others = {"flag": (rows[:, 1] > 0).tolist(), "fixed": [3] * len(rows)}
        return {"maker": ["007", "b"] * (len(rows) // 2), "value": value, **others}

    source, target = kind(table(X[:100], 0)), kind(table(X[100:200], 50))
    same, found = DomainCorrector().adapt(source, target)
    assert type(found) is type(target) and same.equals(source)
    assert all(found[name].equals(target[name]) for name in ("maker", "flag", "fixed"))
    values = np.array(found["value"], float)
    assert np.isnan(values[0]) and values[1:].mean() == pytest.approx(X[1:100, 0].mean())


def test_a_file_corrects_a_new_site_and_holds_no_row(tmp_path):
    old, names = SITE != 3, np.array(list("ABCD"))[SITE]
    people = COVARIATES.assign(sex=np.where(COVARIATES["sex"], "f", "m"))
    fix = DomainCorrector("A").fit(X[old], X[old, 0] > X[0, 0], names[old], covariates=people[old])
    fix.save(tmp_path / "fix")
    stored = (tmp_path / "fix").read_bytes()
    assert not any(value.tobytes() in stored for value in X[:, :3].flat)
    for again in tcakit.load(tmp_path / "fix"), pickle.loads(pickle.dumps(fix)):
        assert repr(again) == "DomainCorrector(reference='A')"
        answers = (m.transform(X, "B", covariates=people[["sex", "age"]]) for m in (fix, again))
        np.testing.assert_array_equal(*answers)
        new = again.for_domain(X[~old], covariates=people[~old])
        found = new.transform(X[~old], covariates=people[~old])
        assert rms(found - TRUTH[~old]) < rms(X[~old] - TRUTH[~old]) / 2


def test_dask_gives_the_model_of_one_process():
    frame = pd.DataFrame(X).add_prefix("x").assign(maker="a")
    expected = DomainCorrector(0).fit_transform(frame, **GIVEN)
    lazy = dd.from_pandas(pd.concat([frame, PEOPLE], axis=1), npartitions=3)
    fix, people = DomainCorrector(0), lazy[["age", "sex"]]
    found = fix.fit_transform(lazy[list(frame)], None, lazy["site"], covariates=people).compute()
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)
    (Xs, ys), (Xt, _) = classes(300, [1 / 3] * 3, 0), classes(300, [0.7, 0.2, 0.1], 1)
    base, chunks = DomainCorrector().fit(da.from_array(Xs, (70, 8)), ys), da.from_array(Xt, (99, 8))
    found = base.for_domain(chunks + 1).transform(chunks + 1).compute()
    np.testing.assert_allclose(found, DomainCorrector().adapt(Xs, Xt + 1, ys)[1], atol=1e-6)


def test_a_pipeline_routes_domains_and_covariates():
    with config_context(enable_metadata_routing=True):
        found = make_pipeline(DomainCorrector(0), StandardScaler()).fit_transform(X, **GIVEN)
    expected = StandardScaler().fit_transform(DomainCorrector(0).fit_transform(X, **GIVEN))
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize("fault", ["offset", "gain", "shift", "blur"])
def test_standards_undo_what_mixes_columns(fault, tmp_path):
    rng = np.random.default_rng(0)
    peaks = np.exp(-np.square((np.arange(120) - rng.uniform(20, 100, (15, 1))) / 5))
    truth = rng.random((80, 15)) @ peaks + rng.normal(0, 1e-4, (80, 120))
    measured = {
        "offset": truth + np.linspace(0, 1, 120),
        "gain": truth * np.linspace(0.5, 2, 120),
        "shift": np.roll(truth, 2, axis=1),
        "blur": gaussian_filter1d(truth, 2, axis=1),
    }[fault]
    new = DomainCorrector().fit(truth[:40]).for_domain(measured, paired=(truth[:8], measured[:8]))
    new.save(tmp_path / "fix")
    found = tcakit.load(tmp_path / "fix").transform(measured[40:])
    assert rms(found - truth[40:]) < rms(measured - truth) / 20


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda m: m.fit(X, None, SITE, covariates=pd.DataFrame({"tesla": SITE % 2})),
            "'tesla' is confounded",
        ),
        (lambda m: m.fit(X[:202], None, SITE[:202]), "domain 1 has 2 sample"),
        (lambda m: m.fit(X, None, SITE + 1), "reference names 0"),
        (lambda m: m.fit(X, None, SITE, covariates=X[:, 0] * np.nan), "covariates contains NaN"),
        (lambda m: m.fit(X * 1e200, None, SITE), "overflow"),
        (lambda m: m.transform(X, SITE), "the fit had 2 covariates"),
        (lambda m: m.transform(X, covariates=COVARIATES), "give sample_domain"),
        (lambda m: m.transform(X, 9, covariates=COVARIATES), "needs for_domain"),
        (lambda m: m.transform(X, 1, covariates=PEOPLE[["age", "site"]]), "the fit's columns"),
        (lambda m: m.for_domain(X), "the fit had 2 covariates"),
        (lambda m: m.for_domain(X, paired=(X[:5], X[:6])), "5 rows on the reference, but 6"),
    ],
)
def test_bad_input_names_the_cause_and_changes_nothing(call, message):
    fix = DomainCorrector(0).fit(X, **GIVEN)
    before = pickle.dumps(fix)
    with pytest.raises(ValueError, match=message):
        call(fix)
    assert pickle.dumps(fix) == before


def test_a_dead_column_gets_the_reference_mean():
    Xt = X[100:200, :3] * [1, 0, 1]
    found = DomainCorrector().adapt(X[:100, :3], Xt)[1]
    np.testing.assert_allclose(found[:, 1], X[:100, 1].mean())


def test_a_frame_of_several_columns_names_each_combination():
    pairs = pd.DataFrame({"donor": np.where(SITE < 2, "ann", "bo"), "kit": SITE % 2})
    fix = DomainCorrector()
    found = fix.fit_transform(X, sample_domain=pairs)
    assert fix.domains_[0] == "('ann', 0)"
    np.testing.assert_allclose(found, DomainCorrector().fit_transform(X, sample_domain=SITE))


@pytest.mark.parametrize("move", [0, 4, 6])
def test_the_default_adapted_classifier_follows_a_move_along_the_classes(move):
    y = np.arange(400) % 2
    Xs, Xt = np.random.default_rng(0).normal(size=(2, 400, 4)) + 4 * y[:, None]
    assert (AdaptedClassifier().adapt(Xs, Xt + move, y) == y).mean() > 0.99


@pytest.mark.parametrize("change", ["instrument", "population"])
def test_the_default_adapted_regressor_is_no_worse_than_its_ridge(change):
    rng = np.random.default_rng(0)
    contents, mixing = rng.normal(size=(2, 200, 3)), rng.normal(size=(3, 30))
    contents[1] += 1.5 * (change == "population")
    Xs, Xt = contents @ mixing + rng.normal(0, 0.05, (2, 200, 30))
    Xt += (2 * rng.normal(size=30) + mixing[0]) * (change == "instrument")
    ys, yt = contents[..., 0]
    ratio = rms(AdaptedRegressor(estimator=Ridge()).adapt(Xs, Xt, ys) - yt) / rms(
        Ridge().fit(Xs, ys).predict(Xt) - yt
    )
    assert ratio < (0.6 if change == "instrument" else 1.05)
