"""Dask input against the same rows in memory. test_dask.py has the tests that need a cluster."""

import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from parquet_table import FEATURES, arguments, make_table, write_and_open
from reference import shifted_clusters, signed_error
from scipy import sparse
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline

import tcakit
from tcakit import JDA, MIDA, SSTCA, TCA, DomainScaler, TransferClassifier, TransferRegressor
from tcakit._dask import copies

TABLE = make_table()
SOURCE = TABLE["site"] != "field"
# The sample of 3 × 40 labelled rows is a small part of the table.
CLASSIFIER, REGRESSOR = TransferClassifier(n_landmarks=40), TransferRegressor(n_landmarks=40)
SMALL = {"n_components": 3, "n_landmarks": 40}


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(scope="module")
def frame(tmp_path_factory):
    return write_and_open(TABLE, tmp_path_factory.mktemp("table"))


def computing_is_an_error():
    def refuse(*_args, **_kwargs):
        raise AssertionError("something was computed")

    return dask.config.set(scheduler=refuse)


def fit_both(model, frame, *args, **columns):
    return (clone(model).fit(**arguments(rows, *args, **columns)) for rows in (frame, TABLE))


@pytest.mark.parametrize(
    ("model", "y", "columns"),
    [
        (CLASSIFIER, "label", {"sample_domain": "site"}),
        (
            clone(CLASSIFIER).set_params(class_weight={"yew": 3}, random_state=5),
            "truth",
            {"sample_domain": "number", "labeled": "known", "sample_weight": "weight"},
        ),
        (REGRESSOR, "measured", {"sample_domain": "site", "sample_weight": "weight"}),
        (REGRESSOR, ["value", "x0"], {"sample_domain": "number", "labeled": "known"}),
    ],
)
def test_a_predictor_is_that_of_one_process(frame, model, y, columns, monkeypatch):
    monkeypatch.setattr(copies, "ROWS_PER_BUCKET", 600)
    found, expected = fit_both(model, frame, y, **columns)
    assert found.domains_.tolist() == expected.domains_.tolist()
    assert found.feature_names_in_.tolist() == FEATURES
    assert found.scaled_columns_ == expected.scaled_columns_
    method = "decision_function" if hasattr(model, "predict_proba") else "predict"
    domain = columns["sample_domain"]
    with computing_is_an_error():
        lazy = getattr(found, method)(frame[FEATURES], frame[domain])
    wanted = getattr(expected, method)(TABLE[FEATURES], TABLE[domain])
    np.testing.assert_allclose(lazy.compute(), wanted, rtol=0, atol=1e-6)


def test_every_answer_is_lazy_and_outlives_a_new_fit(frame, tmp_path):
    kinds = frame.astype({"label": "category", "site": "category"})
    model = clone(CLASSIFIER).fit(**arguments(kinds, "label", sample_domain="site"))
    assert model.classes_.tolist() == ["ash", "elm", "oak", "yew"]
    model.save(tmp_path / "model")
    saved = tcakit.load(tmp_path / "model")
    methods = ["predict", "predict_proba", "predict_log_proba", "decision_function"]
    with computing_is_an_error():
        lazy = [getattr(model, method)(frame[FEATURES]) for method in methods]
    score = model.score(frame[FEATURES], frame["truth"], frame["weight"], frame["site"])
    assert score == saved.score(TABLE[FEATURES], TABLE["truth"], TABLE["weight"], TABLE["site"])
    model.fit(TABLE[FEATURES], TABLE["x0"] > 50, TABLE["number"], TABLE["weight"] > 0)
    for method, answers in zip(methods, dask.compute(*lazy), strict=True):
        np.testing.assert_array_equal(answers, getattr(saved, method)(TABLE[FEATURES]))


@pytest.mark.parametrize(
    ("model", "y", "columns"),
    [
        (JDA(**SMALL), "label", {"sample_domain": "site"}),
        (
            JDA(**SMALL, balance=0.8, scaling="whiten", class_shares="estimate"),
            "truth",
            {"sample_domain": "number", "labeled": "known", "sample_weight": "weight"},
        ),
        (
            JDA(**SMALL, estimator=LinearDiscriminantAnalysis(), max_iter=3),
            "label",
            {"sample_domain": "site"},
        ),
        (TCA(**SMALL, class_shares={"oak": 0.9, "elm": 0.1}), "label", {"sample_domain": "site"}),
        (
            SSTCA(**SMALL, graph_weight=0, label_weight=0.5, class_shares="estimate"),
            "truth",
            {"sample_domain": "number", "labeled": "known"},
        ),
        (
            MIDA(**SMALL, label_weight=0.1),
            "measured",
            {"sample_domain": "site", "covariates": ["time", "x1"], "sample_weight": "weight"},
        ),
    ],
)
def test_an_embedding_is_that_of_one_process(frame, model, y, columns):
    found, expected = fit_both(model, frame, y, **columns)
    assert found.report_.solves == expected.report_.solves
    assert found.feature_names_in_.tolist() == FEATURES
    with computing_is_an_error():
        lazy = found.transform(frame[FEATURES])
    assert signed_error(lazy.compute(), expected.transform(TABLE[FEATURES])) < 1e-6
    assert hasattr(found, "class_shares_") == hasattr(expected, "class_shares_")
    if getattr(model, "class_shares", "auto") != "auto":
        np.testing.assert_allclose(found.class_shares_, expected.class_shares_, atol=1e-7)
        assert found.classes_.tolist() == expected.classes_.tolist()


def test_jda_with_every_row_labelled():
    X, y, domains = shifted_clusters([150, 150])
    given = {"y": y, "sample_domain": domains, "labeled": np.ones(300, bool)}
    found = JDA(**SMALL).fit(da.from_array(X, (70, 8)), **given)
    np.testing.assert_allclose(found.eigenvalues_, JDA(**SMALL).fit(X, **given).eigenvalues_, 1e-7)


def test_jda_gathers_only_a_sample_of_the_labelled_rows():
    X, y, domains = shifted_clusters([60_000, 600])
    seen = []

    class Watching(LinearDiscriminantAnalysis):
        def fit(self, X, y):
            seen.append(np.bincount(y))
            return super().fit(X, y)

    y[:3] = 3
    model = JDA(**SMALL, estimator=Watching(), max_iter=2, class_shares=None)
    model.fit(da.from_array(X, (25_000, 8)), y, domains)
    assert (seen[0].sum(), seen[0][3]) == (50_000, 3)


@pytest.mark.parametrize("options", [{}, {"with_mean": False}, {"with_std": False}])
def test_the_scaler_is_that_of_one_process(options, tmp_path):
    table = TABLE.assign(x0=TABLE["time"], x1=0.1, x2=TABLE["x2"].mask(TABLE.index < 450))
    frame = write_and_open(table, tmp_path)
    columns = {"y": "label", "sample_domain": "site", "sample_weight": "weight"}
    found = DomainScaler(**options).fit(**arguments(frame, **columns))
    expected = DomainScaler(**options).fit(**arguments(table, **columns))
    assert found.targets_.tolist() == ["field"]
    with computing_is_an_error():
        lazy = found.transform(frame[FEATURES], frame["site"])
        back = found.inverse_transform(lazy, frame["site"])
    wanted = expected.transform(table[FEATURES], table["site"])
    np.testing.assert_allclose(lazy.compute(), wanted, rtol=1e-6, atol=1e-5)
    np.testing.assert_allclose(back.compute(), table[FEATURES], rtol=1e-12)


def test_a_pipeline_stays_on_dask(frame):
    model = make_pipeline(DomainScaler(), CLASSIFIER)
    with sklearn.config_context(enable_metadata_routing=True):
        found, expected = fit_both(model, frame, "label", sample_domain="site")
        lazy = found.predict_proba(frame[FEATURES])
        np.testing.assert_allclose(
            lazy.compute(), expected.predict_proba(TABLE[FEATURES]), atol=1e-6
        )


@pytest.mark.parametrize("model", [CLASSIFIER, REGRESSOR, JDA(**SMALL), DomainScaler()])
def test_adapt_takes_any_mixture_of_dask_and_memory(model):
    X, y, _ = shifted_clusters([400, 200])
    few, weights = np.where(np.arange(200) % 20, np.nan, y[400:]), np.arange(600) % 3
    expected = clone(model).adapt(
        [X[:100], X[100:400]], X[400:], [y[:100], y[100:400]], few, weights
    )
    sources, labels = (
        [X[:100], da.from_array(X[100:400], 170)],
        [da.from_array(y[:100], 30), y[100:400]],
    )
    found = clone(model).adapt(
        sources, da.from_array(X[400:], 90), labels, few, da.from_array(weights, 250)
    )
    if isinstance(found, tuple):
        found, expected = (
            np.vstack([*sources, target]) for sources, target in (dask.compute(*found), expected)
        )
    else:
        assert isinstance(found, da.Array)
        assert found.dtype == expected.dtype
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("model", "method"),
    [(CLASSIFIER, "predict_proba"), (TCA(**SMALL), "transform"), (DomainScaler(), "transform")],
)
def test_sparse_chunks_stay_sparse(model, method):
    X = sparse.csr_matrix(sparse.random(300, 200, density=0.03, random_state=0))
    y, domains = np.asarray(X[:, :100].sum(axis=1) > 1.5).ravel(), np.repeat([1, -1], 150)
    lazy = da.from_array(X, (110, 200), asarray=False)
    found = getattr(clone(model).fit(lazy, y, domains), method)(lazy).compute()
    expected = getattr(clone(model).fit(X, y, domains), method)(X)
    assert sparse.issparse(found) == sparse.issparse(expected)
    assert abs(found - expected).max() < 1e-6


def test_columns_from_other_files_are_matched_by_position(frame):
    elsewhere = dd.from_pandas(TABLE, npartitions=3)
    found = clone(REGRESSOR).fit(frame[FEATURES], elsewhere["measured"], TABLE["site"].tolist())
    expected = clone(REGRESSOR).fit(**arguments(TABLE, "measured", sample_domain="site"))
    wanted = expected.predict(TABLE[FEATURES], TABLE["site"])
    for domains in (elsewhere["site"], TABLE["site"], dd.from_pandas(TABLE["site"], npartitions=7)):
        np.testing.assert_allclose(found.predict(frame[FEATURES], domains).compute(), wanted, 1e-10)


@pytest.mark.parametrize(("output", "kind"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
def test_set_output_gives_the_frame_that_it_names(frame, output, kind):
    model = TCA(**SMALL).set_output(transform=output)
    found = model.fit_transform(frame[FEATURES], sample_domain=frame["site"])
    assert isinstance(found, kind)
    assert list(found.columns) == ["tca0", "tca1", "tca2"]
    np.testing.assert_allclose(found.to_numpy(), model.transform(TABLE[FEATURES]).to_numpy(), 1e-9)
    with computing_is_an_error(), pytest.raises(ValueError, match="transform='default'"):
        DomainScaler().set_output(transform=output).fit_transform(frame[FEATURES])


def test_float32_frames_give_float32(frame):
    X = frame[FEATURES].astype(np.float32)
    for model in (TCA(**SMALL), DomainScaler()):
        lazy = model.fit_transform(X, sample_domain=frame["site"])
        assert lazy.dtype == lazy.compute().dtype == np.float32


@pytest.mark.parametrize("model", [TCA(**SMALL), DomainScaler()])
def test_names_are_checked_at_once(frame, model):
    model = pickle.loads(
        pickle.dumps(clone(model).fit(**arguments(TABLE, "label", sample_domain="site")))
    )
    with computing_is_an_error():
        with pytest.raises(ValueError, match="same order"):
            model.transform(frame[FEATURES[::-1]])
        with pytest.raises(ValueError, match="same columns"):
            model.adapt(frame[FEATURES], frame[FEATURES[::-1]], frame["truth"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X, y: JDA(kernel=np.dot).fit(X, y), "set n_landmarks"),
        (lambda X, y: SSTCA(**SMALL).adapt(X, X, y), "graph_weight=0"),
        (lambda X, y: TCA(**SMALL, kernel="precomputed").fit(X), "give the rows"),
        (
            lambda X, y: TCA(**SMALL, class_shares="estimate", label_kernel="linear").fit(X, y),
            "cut y",
        ),
        (lambda X, y: TransferClassifier().fit(X, None), "requires y"),
        (lambda X, y: TransferClassifier().fit(X["x0"], y), "to_frame"),
        (lambda X, y: tcakit.AdaptedClassifier().fit(X, y), "TransferClassifier"),
        (lambda X, y: tcakit.AdaptedClassifier().adapt(X, X, y), "TransferClassifier"),
        (lambda X, y: tcakit.MMDE().fit(X), "give a sample"),
        (lambda X, y: tcakit.diagnose(X, X, y), "give a sample"),
        (lambda X, y: tcakit.compare({"a": TransferClassifier()}, X, X, y, y), "give a sample"),
        (lambda X, y: tcakit.mmd(X, X), "give a sample"),
        (lambda X, y: tcakit.hsic(X, X), "give a sample"),
        (lambda X, y: tcakit.knn_laplacian(X), "give a sample"),
    ],
)
def test_what_cannot_run_is_refused_before_any_row_is_read(frame, call, message):
    with computing_is_an_error(), pytest.raises(ValueError, match=message):
        call(frame[FEATURES], frame["truth"])


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("x3", np.inf, r"infinity.*row 50.*from row 1250"),
        ("site", None, r"sample_domain is missing.*row 50 \(counting from row 1250"),
        ("weight", -1, r"sample_weight is -1.0 on row 50"),
    ],
)
def test_a_bad_row_is_located_and_leaves_no_model(column, value, message):
    table = TABLE.assign(weight=1.0)
    table.loc[1300, column] = value
    given = arguments(
        dd.from_pandas(table, chunksize=1250), "label", sample_domain="site", sample_weight="weight"
    )
    # To a predictor, infinity is a gap.
    model = JDA(**SMALL) if value == np.inf else clone(CLASSIFIER)
    with pytest.raises(ValueError, match=message):
        model.fit(**given)
    assert not hasattr(model, "n_features_in_")


def test_a_frame_whose_order_changes_is_refused(frame):
    shuffled = frame.map_partitions(lambda part: part.sample(frac=1))
    with pytest.raises(ValueError, match=r"persist\(\) the frame"):
        clone(CLASSIFIER).fit(**arguments(shuffled, "label", sample_domain="site"))


def test_a_frame_without_rows_or_with_text_is_refused(frame):
    with pytest.raises(ValueError, match="0 samples"):
        DomainScaler().fit(frame[frame["number"] > 99][FEATURES])
    with pytest.raises(ValueError, match="column 'site' holds"):
        DomainScaler().fit(frame[["x0", "site"]])
