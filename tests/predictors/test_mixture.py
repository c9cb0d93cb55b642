"""The hypotheses, their weights, and the bound that the unadapted model's part gives."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score

import tcakit
from tcakit import TransferClassifier, TransferRegressor

each_predictor = pytest.mark.parametrize("kind", [TransferClassifier, TransferRegressor])
each_seed = pytest.mark.parametrize("seed", range(3))


def normal(seed, rows=300, columns=4):
    rng = np.random.default_rng(seed)
    return rng, *rng.normal(size=(2, rows, columns))


def two_classes(seed, spacing, rows=300, columns=4):
    """They lie `spacing` apart in every column."""
    rng, Xs, Xt = normal(seed, rows, columns)
    ys, yt = rng.permutation(rows) % 2, rng.permutation(rows) % 2
    return rng, Xs + spacing * ys[:, None], Xt + spacing * yt[:, None], ys, yt


def only(labels, rows):
    return np.where(np.isin(np.arange(len(labels)), rows), labels, np.nan)


@pytest.mark.parametrize("seed", range(24))
def test_each_class_keeps_the_unadapted_models_part_of_its_probability(seed):
    rng = np.random.default_rng(seed)
    classes, columns, rows = rng.integers(2, 6), rng.integers(2, 9), rng.choice([1, 8, 60, 200])
    places = rng.uniform(0.3, 4) * rng.normal(size=(classes, columns))
    ys, yt = np.arange(150) % classes, rng.choice(classes, rows, p=rng.dirichlet([1] * classes))
    Xs, Xt = (places[y] + rng.normal(size=(len(y), columns)) for y in (ys, yt))
    Xt = Xt * rng.lognormal(0, 0.5, columns) + rng.choice([0, 1, 30]) * rng.normal(size=columns)
    Xt[rng.random(Xt.shape) < 0.03] = rng.choice([np.nan, -9999])
    labels = only((yt + seed % 2) % classes, range(10)) if seed % 3 == 0 else None
    shift = rng.choice(["auto", "auto", "measurement", "population"])
    base = TransferClassifier(class_weight=[None, "balanced"][seed % 4 // 3]).fit(Xs, ys)
    site = base.for_domain(Xt, labels, shift=shift)

    weights = site.report_.hypotheses
    assert sum(weights.values()) == pytest.approx(1)
    assert weights["unadapted"] >= (0.1 if shift == "auto" and labels is None else 0.01)
    later = np.vstack([Xt, Xs, 40 * rng.normal(size=(50, columns))])
    least = weights["unadapted"] * base.predict_proba(later)
    assert (site.predict_proba(later) >= least - 1e-12).all()


@each_seed
def test_a_real_move_and_an_offset_are_told_apart_only_by_the_user(seed):
    _, Xs, Xt = normal(seed)
    Xt[:, 0] += 1.5
    base = TransferClassifier().fit(Xs, Xs[:, 0] > 1)
    moved, measured = Xt[:, 0] > 1, Xt[:, 0] > 2.5
    assert base.for_domain(Xt, shift="population").score(Xt, moved) > 0.96
    assert base.for_domain(Xt, shift="measurement").score(Xt, measured) > 0.8
    assert base.for_domain(Xt).predict_proba(Xt[moved != measured]).max(axis=1).mean() < 0.8
    assert base.for_domain(Xt).predict_proba(Xt[moved & base.predict(Xt)])[:, 0].max() < 0.9


@each_seed
def test_a_regressor_is_told_the_shift(seed):
    _, Xs, Xt = normal(seed)
    base, y = TransferRegressor().fit(Xs, Xs[:, 0] + Xs[:, 1]), Xt[:, 0] + Xt[:, 1]
    assert base.for_domain(Xt + 2, shift="population").score(Xt + 2, y + 4) > 0.99
    site = base.for_domain(Xt + 2, shift="measurement")
    assert site.score(Xt + 2, y) > 0.95
    assert site.report_.hypotheses["standardised"] == site.report_.adaptation == 1


@each_predictor
@pytest.mark.parametrize("shift", ["auto", "measurement", "population"])
def test_the_shift_and_the_hypotheses_are_stored(kind, shift, tmp_path):
    _, Xs, Xt, ys, _ = two_classes(0, 3, 100)
    base, joint = kind().fit(Xs, ys), kind(shift=shift)
    assert base.report_.hypotheses == {"unadapted": 1}
    site = base.for_domain(Xt + 2, shift=shift)
    assert (base.shift, site.shift) == ("auto", shift)
    np.testing.assert_allclose(joint.adapt(Xs, Xt + 2, ys), site.predict(Xt + 2), atol=1e-9)
    site.save(tmp_path / "site.tcakit")
    for copy in (tcakit.load(tmp_path / "site.tcakit"), pickle.loads(pickle.dumps(site))):
        assert (copy.shift, copy.report_.hypotheses) == (shift, site.report_.hypotheses)


@each_predictor
def test_an_unknown_shift_is_refused_and_changes_nothing(kind):
    _, Xs, Xt, ys, _ = two_classes(0, 3, 60)
    model = kind().fit(Xs, ys)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=r"shift='covariate' must be .*'population'"):
        model.for_domain(Xt, shift="covariate")
    assert pickle.dumps(model) == before
    with pytest.raises(ValueError, match="shift=None"):
        kind(shift=None).fit(Xs, ys)


@each_seed
@pytest.mark.parametrize("count", [30, 100])
def test_labelling_the_controls_first_does_no_harm(seed, count):
    rng, Xs, Xt, ys, yt = two_classes(seed, 0.6, columns=10)
    Xt += rng.normal(size=10)
    base, controls = TransferClassifier().fit(Xs, ys), np.flatnonzero(yt == 0)[:count]
    others = np.setdiff1d(np.arange(300), controls)
    without = base.for_domain(Xt).score(Xt[others], yt[others])
    assert base.for_domain(Xt, only(yt, controls)).score(Xt[others], yt[others]) > without - 0.04


@each_seed
@pytest.mark.parametrize("truth", [1, 2.5])
def test_labels_choose_between_a_real_move_and_an_offset(seed, truth):
    _, Xs, Xt = normal(seed)
    Xt[:, 0] += 1.5
    yt = Xt[:, 0] > truth
    site = TransferClassifier().fit(Xs, Xs[:, 0] > 1).for_domain(Xt, only(yt, range(20)))
    assert site.score(Xt, yt) > 0.9


@each_predictor
@pytest.mark.parametrize("wrap", [np.asarray, lambda values: da.from_array(values, 3000)])
def test_labels_beyond_the_sample_count(kind, wrap):
    """Ten landmarks give a sample of 30 labels, far too few to find the target's boundary."""
    rng = np.random.default_rng(0)
    Xs, Xt = rng.normal(size=(300, 3)), rng.normal(size=(12_000, 3))
    yt = 1 * (Xt[:, 1] + rng.normal(size=12_000) > 0)
    site = kind(n_landmarks=10).fit(Xs, 1 * (Xs[:, 0] > 0)).for_domain(wrap(Xt), wrap(yt))
    assert np.mean((site.predict(Xt) > 0.5) == (Xt[:, 1] > 0)) > 0.93


@each_seed
def test_doubt_leads_to_the_shares(seed):
    rng, Xs, Xt = normal(seed, 2000)
    ys, yt = rng.permutation(2000) < 20, rng.permutation(2000) < 20
    Xs, Xt = Xs + 0.5 * ys[:, None], Xt + 0.5 * yt[:, None] + [1, -1, 1, -1]
    site = TransferClassifier().fit(Xs, ys).for_domain(Xt)
    assert site.predict_proba(Xt)[:, 1].mean() < 0.03


@each_seed
@pytest.mark.parametrize("older", [45, 50])
def test_a_curved_relation_between_columns_is_no_fault(seed, older):
    rng, *noise = normal(seed)
    ages = [mean + 5 * X[:, 0] for mean, X in zip((30, older), noise, strict=True)]
    Xs, Xt = (np.c_[age, age**2, X[:, 2:]] for age, X in zip(ages, noise, strict=True))
    ys, yt = (age / 2 + rng.normal(size=300) for age in ages)
    site = TransferRegressor().fit(Xs, ys).for_domain(Xt)
    assert site.report_.adaptation < 0.05
    assert r2_score(yt, site.predict(Xt)) > RidgeCV().fit(Xs, ys).score(Xt, yt) - 0.12


@each_seed
@pytest.mark.parametrize("makers", [["south"], ["north", "south", "south"]])
def test_an_offset_is_not_taken_for_one_class_when_another_column_changes_too(seed, makers):
    rng, worn = np.random.default_rng(seed), np.arange(200) % 2
    source, target = (
        pd.DataFrame({"pressure": rng.normal(3 * worn + offset, 0.4), "maker": np.resize(own, 200)})
        for offset, own in ((0, ["south", "west", "east"]), (5, makers))
    )
    base = TransferClassifier().fit(source, worn)
    assert base.score(target, worn) == 0.5
    assert base.for_domain(target).score(target, worn) > 0.98
