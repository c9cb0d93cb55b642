"""Categories, booleans and gaps, as users hold them."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.utils import get_tags

import tcakit
from tcakit import TransferClassifier, TransferRegressor

each_predictor = pytest.mark.parametrize("kind", [TransferClassifier, TransferRegressor])


def patients(seed, rows=200):
    """The class needs a level, a boolean and a gap."""
    rng = np.random.default_rng(seed)
    ward = rng.choice(["007", "7", "é", "nan"], rows)
    smokes, untested = rng.random((2, rows)) < 0.4
    frame = pd.DataFrame(
        {
            "age": rng.normal(50, 10, rows),
            "ward": pd.Series(ward, dtype=object).mask(rng.random(rows) < 0.05),
            "smokes": smokes,
            "marker": np.where(untested, np.nan, rng.normal(size=rows)),
            "site": pd.Categorical(rng.choice(["x", "y"], rows), ["y", "x", "unused"]),
        }
    )
    return frame, (1 * (frame["ward"] == "007") + smokes + untested >= 2).to_numpy(int)


(XS, YS), (XT, YT) = patients(0), patients(1)
CONTAINERS = {
    "categories": lambda frame: frame.astype({"ward": "category"}),
    "nullable": lambda frame: frame.convert_dtypes(),
    "reordered": lambda frame: frame[frame.columns[::-1]],
    "polars": pl.from_pandas,
    "pyarrow": lambda frame: pa.Table.from_pandas(frame),
    "dask": lambda frame: dd.from_pandas(frame, npartitions=3),
}


def outputs(model, rows):
    return np.asarray(getattr(model, "predict_proba", model.predict)(rows))


@each_predictor
def test_levels_booleans_and_gaps_are_learnt(kind):
    assert ((kind().adapt(XS, XT, YS) > 0.5) == YT).mean() > 0.97


@each_predictor
@pytest.mark.parametrize("name", CONTAINERS)
def test_every_container_gives_the_same_model(kind, name):
    convert, base = CONTAINERS[name], kind().fit(XS, YS)
    expected = outputs(base.for_domain(XT), XT)
    np.testing.assert_allclose(outputs(base.for_domain(convert(XT)), XT), expected, atol=1e-7)
    np.testing.assert_allclose(outputs(base.for_domain(XT), convert(XT)), expected, atol=1e-7)
    if name != "reordered":  # The order of the fit's columns draws the landmarks' weights.
        model = kind()
        model.adapt(convert(XS), convert(XT), YS)
        np.testing.assert_allclose(outputs(model, XT), expected, atol=1e-7)


@each_predictor
def test_the_encoding_is_stored(kind, tmp_path):
    base = kind().fit(XS, YS)
    base.save(tmp_path / "model.tcakit")
    for copy in (tcakit.load(tmp_path / "model.tcakit"), pickle.loads(pickle.dumps(base))):
        found, expected = (outputs(model.for_domain(XT), XT) for model in (copy, base))
        np.testing.assert_array_equal(found, expected)


@each_predictor
def test_a_level_that_the_source_lacks_is_none_of_its_levels(kind):
    model = kind()
    model.adapt(XS, XT.assign(site="a secret"), YS)
    found = [outputs(model, XT.assign(site=level)) for level in ("a secret", "another")]
    np.testing.assert_array_equal(*found)
    assert ((found[0].reshape(200, -1)[:, -1] > 0.5) == YT).mean() > 0.9
    assert b"secret" not in pickle.dumps(model)


@each_predictor
@pytest.mark.parametrize("idle", [np.nan, None, "always the same"])
def test_a_column_that_says_nothing_in_the_source_is_ignored(kind, idle, tmp_path):
    kind().fit(XS.assign(idle=idle), YS).save(tmp_path / "model.tcakit")
    model = tcakit.load(tmp_path / "model.tcakit")
    later = XT.assign(idle="new" if isinstance(idle, str) else 3.0)
    np.testing.assert_allclose(outputs(model, later), outputs(kind().fit(XS, YS), XT), atol=1e-9)


@each_predictor
@pytest.mark.parametrize("column", ["age", "site"])
def test_a_column_may_be_all_gaps_in_the_target(kind, column):
    target = XT.assign(**{column: None})
    assert ((kind().fit(XS, YS).for_domain(target).predict(target) > 0.5) == YT).mean() > 0.9


@each_predictor
@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (XS.assign(seen=pd.date_range("2020", periods=200)), "'seen'.*date"),
        (XS.assign(notes=[f"note {i}" for i in range(200)]), "'notes'.*free text"),
        (XS.assign(dose=[1.5, "?"] * 100), "'dose' mixes numbers and text"),
        (XS.set_axis(["age", "age", "a", "b", "c"], axis=1), "age"),
    ],
)
def test_a_refused_column_is_named_and_the_model_stays(kind, frame, words):
    model = kind().fit(XS, YS)
    before = outputs(model, XT)
    with pytest.raises(ValueError, match=words):
        model.fit(frame, YS)
    np.testing.assert_array_equal(outputs(model, XT), before)


@each_predictor
@pytest.mark.parametrize("method", ["predict", "for_domain"])
@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (XT.drop(columns="ward"), "ward"),
        (XT.rename(columns={"age": "years"}), "years"),
        (XT.assign(age="old"), "age"),
        (pd.concat([XT, XT["age"]], axis=1), "age"),
    ],
)
def test_new_rows_with_other_columns_are_refused(kind, method, frame, words):
    with pytest.raises(ValueError, match=words):
        getattr(kind().fit(XS, YS), method)(frame)


@pytest.mark.parametrize("name", ["categories", "polars", "pyarrow"])
def test_the_judging_tools_take_raw_frames(name):
    Xs, Xt = CONTAINERS[name](XS), CONTAINERS[name](XT.assign(age=XT["age"] + 30))
    assert len(set(tcakit.rows_to_label(Xt, 10))) == 10
    model = TransferClassifier()
    model.adapt(Xs, Xt, YS)
    assert tcakit.diagnose(model, Xs, Xt, YS).before.domain_score > 0.8
    table = tcakit.compare({"ours": model}, Xs, Xt, YS, YT)
    assert table.scores["ours"].score > 0.9


def test_an_adapted_model_takes_gaps_if_both_of_its_parts_do():
    Xs, Xt = (frame[["marker", "smokes"]].to_numpy(float) for frame in (XS, XT))
    model = tcakit.AdaptedClassifier(tcakit.DomainScaler(), HistGradientBoostingClassifier())
    assert get_tags(model).input_tags.allow_nan
    assert (model.adapt(Xs, Xt, np.isnan(Xs[:, 0])) == np.isnan(Xt[:, 0])).all()
    for parts in ((tcakit.TCA(), model.estimator), (model.adapter, LogisticRegression())):
        assert not get_tags(tcakit.AdaptedClassifier(*parts)).input_tags.allow_nan
        with pytest.raises(ValueError, match="NaN"):
            tcakit.AdaptedClassifier(*parts).adapt(Xs, Xt, YS)
