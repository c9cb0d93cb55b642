"""diagnose and the plots, on pipelines, frames and under other settings."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tcakit import JDA, MMDE, TCA, AdaptedClassifier, diagnose, plot

PIPELINES = {
    "around a predictor": lambda: make_pipeline(StandardScaler(), AdaptedClassifier(JDA(4))),
    "around an adapter": lambda: make_pipeline(StandardScaler(), "passthrough", JDA(4)),
    "as the adapter": lambda: AdaptedClassifier(make_pipeline(StandardScaler(), JDA(4))),
    "plain": lambda: make_pipeline(StandardScaler(), JDA(4), KNeighborsClassifier()),
}


@pytest.fixture(autouse=True)
def figures():
    yield
    plt.close("all")


def figures_of(diagnosis):
    measures = [*vars(diagnosis.before).values(), *vars(diagnosis.after).values()]
    return [*measures, diagnosis.variance_kept, diagnosis.dimensions]


def dots(axes):
    return np.vstack([layer.get_offsets() for ax in axes.flat for layer in ax.collections])


@pytest.mark.parametrize("form", PIPELINES)
@pytest.mark.parametrize("fitted", [False, True])
def test_a_pipeline_is_judged_as_its_adapter_on_the_scaled_rows(pair, form, fitted):
    Xs, Xt, ys, yt = pair
    X, domains = np.vstack([Xs, Xt]), np.repeat([1, -1], [len(Xs), len(Xt)])
    scaled = np.split(StandardScaler().fit_transform(X), [len(Xs)])
    model, plain = PIPELINES[form](), JDA(4)
    plain.adapt(*scaled, ys)
    if fitted:
        with sklearn.config_context(enable_metadata_routing=True):
            model.fit(X, np.r_[ys, yt], sample_domain=domains)
        np.testing.assert_allclose(plot.spectrum(model).lines[0].get_ydata(), plain.eigenvalues_)
    expected = figures_of(diagnose(plain, *scaled, ys))
    assert figures_of(diagnose(model, Xs, Xt, ys)) == pytest.approx(expected)
    expected = dots(plot.before_after(plain, *scaled, ys))
    np.testing.assert_allclose(dots(plot.before_after(model, Xs, Xt, ys)), expected, atol=1e-8)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_pipeline_may_encode_columns_by_name(pair, frame):
    Xs, Xt, ys, _ = pair
    tables = [frame({"size": X[:, 0], "kind": np.where(X[:, 1] > 0, "a", "b")}) for X in (Xs, Xt)]
    encoder = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    encoded = [np.c_[X[:, 1] > 0, X[:, 1] <= 0, X[:, 0]] for X in (Xs, Xt)]
    found = diagnose(make_pipeline(encoder, TCA(3)), *tables, ys)
    assert figures_of(found) == pytest.approx(figures_of(diagnose(TCA(3), *encoded, ys)))


@pytest.mark.parametrize("output", ["pandas", "polars"])
@pytest.mark.parametrize("model", [TCA(3), MMDE(tol=1e-4), PIPELINES["around a predictor"]()])
def test_the_output_setting_changes_no_value(pair, output, model):
    Xs, Xt, ys = pair[0][:20], pair[1][:15], pair[2][:20]
    expected = figures_of(diagnose(model, Xs, Xt, ys)), dots(plot.before_after(model, Xs, Xt, ys))
    with sklearn.config_context(transform_output=output):
        assert figures_of(diagnose(model, Xs, Xt, ys)) == pytest.approx(expected[0])
        np.testing.assert_allclose(dots(plot.before_after(model, Xs, Xt, ys)), expected[1], 0, 1e-8)


def test_a_seed_of_any_size(pair):
    first, again, other = (
        figures_of(diagnose(TCA(3), *pair[:3], random_state=seed)) for seed in (2**40, 2**40, 1)
    )
    assert first == again != other


@pytest.mark.parametrize("columns", [5, 300])
def test_sparse_rows_are_judged_as_dense_ones(columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, columns)) * (rng.random((80, columns)) < 0.9)
    X[:, 0] += 1e5
    expected = diagnose(TCA(3), X[:40], X[40:], X[:40, 1] > 0)
    S = sparse.hstack([sparse.csr_array((80, 900)), X], format="csr")
    found = diagnose(TCA(3), S[:40], S[40:], X[:40, 1] > 0)
    assert figures_of(found) == pytest.approx(figures_of(expected), rel=1e-8)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_sample_of_a_raw_table_is_drawn_as_that_of_its_encoding(pair, frame):
    Xs, Xt, ys, _ = pair
    tables = [frame({"size": X[:, 0], "kind": np.where(X[:, 1] > 0, "a", "b")}) for X in (Xs, Xt)]
    encoder = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    encoded = [np.c_[X[:, 1] > 0, X[:, 1] <= 0, X[:, 0]].tolist() for X in (Xs, Xt)]
    found = plot.before_after(make_pipeline(encoder, TCA(3)), *tables, ys, max_rows=30)
    expected = plot.before_after(TCA(3), *encoded, ys, max_rows=30)
    np.testing.assert_allclose(dots(found), dots(expected), atol=1e-8)
