"""Tables as files hold them: a value is read rightly in any spelling, or refused by name."""

import io
import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import csv
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

import tcakit
from tcakit import TCA, TransferClassifier, TransferRegressor

PLANS = ["Basic", "Plus", "Prö"]
CONTAINERS = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "pyarrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
    "dask": lambda frame: dd.from_pandas(frame, npartitions=3),
}
each_container = pytest.mark.parametrize("hold", CONTAINERS.values(), ids=list(CONTAINERS))
each_predictor = pytest.mark.parametrize("kind", [TransferClassifier, TransferRegressor])


def customers(seed, plans=PLANS, rows=120):
    """The plan decides the class."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=rows)
    table = {"age": rng.integers(20, 50, rows), "score": rng.normal(size=rows).round(6)}
    return pd.DataFrame(table | {"plan": pd.Series(plans).iloc[y].to_numpy()}), y


(XS, YS), (XT, YT) = customers(0), customers(1)


def outputs(model, rows):
    return np.asarray(getattr(model, "predict_proba", model.predict)(rows))


def every_way(kind, source, target):
    """Each of them adapts to the target and answers for it."""

    def joint():
        model = kind()
        model.adapt(source, target, YS)
        return outputs(model, target)

    return joint, lambda: outputs(kind().fit(source, YS).for_domain(target), target)


def respelled(rng, cells):
    cases = [str.upper, str.lower, str.swapcase, str]
    pads = ["", " ", "\t", "\xa0"]
    return [rng.choice(pads) + rng.choice(cases)(cell) + rng.choice(pads) for cell in cells]


@each_predictor
@each_container
@pytest.mark.parametrize("seed", range(2))
def test_a_respelled_padded_retyped_and_reordered_table_is_the_same(kind, hold, seed):
    rng = np.random.default_rng(seed)
    source = XS.assign(plan=[cell + rng.choice(["", " "]) for cell in XS["plan"].str.lower()])
    target = XT.assign(plan=respelled(rng, XT["plan"]))[list(rng.permutation(XT.columns))]
    target = target.astype(
        {"age": rng.choice(["f4", "i2", "Int64"]), "plan": ["category", "string"][seed]}
    )
    expected = every_way(kind, XS, XT)[0]()
    for way in every_way(kind, hold(source), hold(target)):
        np.testing.assert_allclose(way(), expected, atol=1e-7)
    stacked, domains = pd.concat([source, target], ignore_index=True), np.repeat([1, -1], 120)
    model = kind().fit(hold(stacked), np.r_[YS, YT], domains)
    np.testing.assert_allclose(outputs(model, hold(target)), expected, atol=1e-7)


def test_spellings_that_the_source_tells_apart_stay_apart():
    (Xs, ys), (Xt, yt) = (customers(seed, ["AA", "Aa", "aa"]) for seed in (0, 1))
    assert (TransferClassifier().adapt(Xs, Xt.assign(plan=" " + Xt["plan"]), ys) == yt).all()


@each_predictor
@each_container
def test_other_names_for_all_levels_are_refused(kind, hold):
    source, target = hold(XS), hold(customers(1, ["B", "P+", "P"])[0])
    base = pickle.loads(pickle.dumps(kind().fit(source, YS)))
    for way in (*every_way(kind, source, target), lambda: np.asarray(base.predict(target))):
        with pytest.raises(ValueError, match=r"column plan.*'B' and 'P'.*'Basic'.*Spell them"):
            way()


@each_predictor
def test_new_levels_that_are_ordinary_are_not_refused(kind):
    rng = np.random.default_rng(5)
    source = XS.assign(
        site=np.where(YS > 0, "north", "south"), clerk=rng.choice(list("abc"), 120)
    ).assign(postcode=rng.choice(np.arange(10115, 10140), 120).astype(str))
    target = XT.assign(site="west", clerk=rng.choice(list("xyz"), 120), postcode="?")
    target.loc[::3, "plan"] = ["Gold", "Silver"] * 20
    for way in every_way(kind, source, target):
        assert np.isfinite(way()).all()
    assert len(kind().fit(source, YS).predict(target[:1])) == 1


@each_container
def test_codes_that_one_file_reads_as_numbers_are_matched(hold):
    source, target = customers(0, ["01", "02", "03"])[0], customers(1, [1, 2, 3])[0]
    source.loc[:1, "plan"] = "X1"
    for way in every_way(TransferClassifier, hold(source), hold(target)):
        assert (way().argmax(axis=1) == YT).all()


@pytest.mark.parametrize("units", [("ns", "s"), ("s", "ns"), ("us", "ms")])
def test_dates_as_categories_are_matched_in_any_unit(units):
    days = np.array(["2020-01-01", "2020-02-01", "2020-03-01"], "M8[D]")
    source, target = (
        customers(seed, days.astype(f"M8[{unit}]"))[0].astype({"plan": "category"})
        for seed, unit in enumerate(units)
    )
    for way in every_way(TransferClassifier, source, target):
        assert (way().argmax(axis=1) == YT).all()


@each_container
@pytest.mark.parametrize("mark", ["?", " ", "n.a.", "#DIV/0!", "<20", "age", "31,5", "12%"])
def test_numbers_that_were_read_as_text_are_refused(hold, mark):
    spoilt = XS.astype({"age": str})
    spoilt.loc[:4, "age"] = mark
    for source, target in ((spoilt, spoilt), (XS, spoilt)):
        for way in every_way(TransferRegressor, hold(source), hold(target)):
            with pytest.raises(ValueError, match=r"'age'.*na_values=") as refusal:
                way()
            assert repr(mark) in str(refusal.value) or mark == " "


def test_a_categorical_type_says_that_levels_are_meant():
    spoilt = XS.assign(age=pd.Categorical(["?"] * 5 + list(XS["age"].astype(str)[5:])))
    assert TransferClassifier().fit(spoilt, YS).score(spoilt, YS) == 1


@pytest.mark.parametrize("reader", [pd.read_csv, pl.read_csv, csv.read_csv])
def test_an_empty_cell_is_a_gap_for_every_reader(reader):
    source = XS.assign(plan=XS["plan"].mask(XS.index % 9 == 0))
    read = reader(io.BytesIO(source.to_csv(index=False).encode()))
    expected = outputs(TransferClassifier().fit(source, YS), source)
    np.testing.assert_allclose(
        outputs(TransferClassifier().fit(read, YS), read), expected, atol=1e-7
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("side", "code", "share"), [(1, -1, 0.4), (1, 0, 0.7), (1, 999, 0.3), (0, -1, 0.4)]
)
def test_a_common_code_for_a_missing_value_leaves_the_other_rows_alone(seed, side, code, share):
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=(2, 300))
    tables = (
        rng.normal(size=(2, 300, 3)) * [8, 1, 1]
        + np.multiply.outer(labels, [26, 0, 0])
        + [107, 0, 0]
    )
    is_coded = rng.random(300) < share
    answers = []
    for value in (code, np.nan):
        tables[side, is_coded, 0] = value
        answers.append(
            TransferClassifier().adapt(*tables, labels[0])[~is_coded] == labels[1, ~is_coded]
        )
    assert answers[0].mean() > answers[1].mean() - 0.02 > 0.85


@each_predictor
@each_container
def test_a_column_of_gaps_may_hold_anything_later(kind, hold):
    base = kind().fit(hold(XS.assign(notes=np.nan)), YS)
    noted = hold(XT.assign(notes="call back"))
    expected = outputs(kind().fit(XS, YS).for_domain(XT), XT)
    np.testing.assert_allclose(outputs(base.for_domain(noted), noted), expected, atol=1e-7)


@each_predictor
@each_container
def test_an_infinite_cell_is_a_gap_to_a_predictor(kind, hold):
    def answers(value):
        source, target = (
            X.assign(score=X["score"].mask(X.index % 11 == 0, value)) for X in (XS, XT)
        )
        return [way() for way in every_way(kind, hold(source), hold(target))]

    np.testing.assert_allclose(answers(-np.inf), answers(np.nan), atol=1e-7)


@pytest.mark.parametrize("model", [TCA(1), tcakit.DomainScaler(), tcakit.AdaptedClassifier()])
def test_the_others_name_an_infinite_cells_column(model):
    clean = XS[["age", "score"]]
    spoilt = clean.assign(score=clean["score"].mask(clean.index == 7, np.inf))
    for call in (
        lambda: model.adapt(clean, spoilt, YS),
        lambda: model.fit(spoilt, YS, YS % 2 * 2 - 1),
    ):
        with pytest.raises(ValueError, match=r"infinity, in the columns \['score'\]"):
            call()


def as_views(frame, is_coded):
    views, places = pa.array(PLANS, pa.string_view()), frame["plan"].map(PLANS.index).to_numpy("i4")
    plain = pa.array(frame["plan"].tolist(), pa.string_view())
    column = pa.DictionaryArray.from_arrays(places, views) if is_coded else plain
    return CONTAINERS["pyarrow"](frame).set_column(2, "plan", column)


@pytest.mark.parametrize(
    "hold",
    [
        lambda frame: frame.assign(plan=[cell.encode() for cell in frame["plan"]]),
        lambda frame: as_views(frame, False),
        lambda frame: as_views(frame, True),
        lambda frame: frame.to_dict("records"),
        lambda frame: frame.astype({"age": ">i4", "score": ">f8"}),
        lambda frame: frame.astype({"age": "Sparse[int]", "score": "Sparse[float]"}),
    ],
)
def test_other_forms_of_the_same_table(hold):
    expected = every_way(TransferClassifier, XS, XT)[0]()
    for way in every_way(TransferClassifier, hold(XS), hold(XT)):
        np.testing.assert_allclose(way(), expected, atol=1e-7)


@pytest.mark.parametrize("model", [TransferClassifier(), tcakit.AdaptedClassifier(TCA(2))])
def test_one_record_is_a_row(model):
    source, target = (X[["age", "score"]] if hasattr(model, "adapter") else X for X in (XS, XT))
    model.adapt(source, target, YS)
    for row in (target.iloc[5], target.iloc[5].to_dict(), [target.iloc[5].to_dict()]):
        np.testing.assert_allclose(model.predict_proba(row), model.predict_proba(target[5:6]))
    with pytest.raises(ValueError, match="age"):
        model.predict(target.iloc[5].drop("age").to_dict())


@pytest.mark.parametrize("model", [TransferClassifier(), TCA(2)])
@pytest.mark.parametrize(
    "hold",
    [
        lambda frame: pd.get_dummies(frame, sparse=True),
        lambda frame: pd.get_dummies(frame).astype("Sparse[float]"),
        lambda frame: pd.get_dummies(frame).astype(pd.SparseDtype(float, 0)),
        lambda frame: pd.get_dummies(frame).astype(">f8"),
    ],
)
def test_sparse_and_big_endian_frames_are_the_dense_frame(model, hold):
    expected = model.adapt(pd.get_dummies(XS), pd.get_dummies(XT), YS)
    np.testing.assert_allclose(model.adapt(hold(XS), hold(XT), YS), expected, atol=1e-7)


class AnnData:
    """The part of it that is read."""

    X = var_names = None
    isbacked = False

    def __init__(self, X):
        self.X, self.var_names, self.shape = X, pd.Index(["gene a", "gene b", "gene c"]), X.shape


@pytest.mark.parametrize("hold", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("model", [TransferClassifier(), tcakit.LocalTCA(2)])
def test_an_anndata_is_its_matrix(hold, model):
    Xs, Xt = np.random.default_rng(0).lognormal(size=(2, 120, 3)) * (
        np.arange(360) % 4 > 0
    ).reshape(120, 3)
    expected = model.adapt(Xs, Xt, YS)
    found = model.adapt(AnnData(hold(Xs)), AnnData(hold(Xt)), YS)
    np.testing.assert_allclose(found, expected, atol=1e-6)
    assert list(model.feature_names_in_) == ["gene a", "gene b", "gene c"]


def test_lists_of_texts_go_to_a_pipelines_first_step():
    source, target = ([f"the {plan} plan" for plan in X["plan"]] for X in (XS, XT))
    model = tcakit.AdaptedClassifier(make_pipeline(TfidfVectorizer(), TCA(2)))
    assert (model.adapt(source, target, YS) == YT).all()
    assert model.score(target, YT) == 1
