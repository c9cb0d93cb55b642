"""Unlabelled rows, however they are marked, and labels that are easily changed in the reading."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import skada
from reference import shifted_clusters
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score

import tcakit
from tcakit import (
    JDA,
    SSTCA,
    TCA,
    AdaptedClassifier,
    AdaptedRegressor,
    DomainScaler,
    TransferClassifier,
    TransferRegressor,
)

X, Y, DOMAINS = shifted_clusters([120, 90], features=4)
XS, XT, YS, YT = X[:120], X[120:], Y[:120], Y[120:]
KNOWN = np.arange(90) < 15
FEW = np.where(KNOWN, YT, np.nan)
NAMES = np.array(["ash", "elm", "oak"])
CLASSIFIERS = [TransferClassifier(), AdaptedClassifier(TCA(3)), AdaptedClassifier(JDA(3))]
each_classifier = pytest.mark.parametrize("model", CLASSIFIERS, ids=repr)
each_regressor = pytest.mark.parametrize(
    "model", [TransferRegressor(), AdaptedRegressor(DomainScaler(), Ridge())], ids=repr
)


def linear_task():
    """Two outputs, which the target's rows have 10 higher than their features say."""
    Xs, Xt = np.random.default_rng(0).normal(size=(2, 200, 3))
    mix = np.array([[1, 0], [1, -5], [0, 9]])
    return Xs, Xt, Xs @ mix + [0, 100], Xt @ mix + [10, 110]


@each_classifier
def test_minus_one_on_the_target_alone_is_no_class(model):
    expected = clone(model).adapt(XS, XT, YS, FEW)
    marked = np.where(KNOWN, YT, -1)
    np.testing.assert_array_equal(clone(model).adapt(XS, XT, YS, marked), expected)
    for domains in (DOMAINS, np.where(DOMAINS > 0, "lab", "field")):
        fitted = clone(model).fit(X, np.r_[YS, marked], domains)
        assert fitted.classes_.tolist() == [0, 1, 2]
        np.testing.assert_array_equal(fitted.predict(XT), expected)
    assert fitted.score(XT, marked) == np.mean(expected[KNOWN] == YT[KNOWN])


@each_classifier
def test_minus_one_is_a_class_if_a_source_has_it(model):
    found = clone(model).adapt(XS, XT, YS - 1, FEW - 1)
    np.testing.assert_array_equal(found, clone(model).adapt(XS, XT, YS, FEW) - 1)


def test_skadas_pipeline_masks_the_target_with_minus_one():
    with config_context(enable_metadata_routing=True):
        pipeline = skada.make_da_pipeline(TransferClassifier())
        found = pipeline.fit(X, np.r_[YS, np.full(90, -1)], sample_domain=DOMAINS).predict(XT)
    np.testing.assert_array_equal(found, TransferClassifier().adapt(XS, XT, YS))


@pytest.mark.parametrize("model", [*CLASSIFIERS, SSTCA(3)], ids=repr)
@pytest.mark.parametrize("mark", ["", "nan", "None", "-1"])
def test_text_that_stands_for_a_gap_is_refused(model, mark):
    with pytest.raises(ValueError, match="put None or NaN there"):
        clone(model).adapt(XS, XT, NAMES[YS], np.where(KNOWN, NAMES[YT], mark))


@each_regressor
def test_minus_one_on_most_real_targets_is_refused(model):
    with pytest.raises(ValueError, match="-1 on most rows"):
        clone(model).adapt(XS, XT, XS[:, 0], np.where(KNOWN, XT[:, 0], -1))


@pytest.mark.parametrize("model", [*CLASSIFIERS, TransferRegressor(), AdaptedRegressor()], ids=repr)
def test_fit_reads_the_labels_of_a_target_that_has_gaps(model):
    expected = clone(model).adapt(XS, XT, YS, FEW)
    assert (expected != clone(model).adapt(XS, XT, YS)).any()
    found = clone(model).fit(X, np.r_[YS, FEW], DOMAINS).predict(XT)
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("model", [*CLASSIFIERS, TransferRegressor()], ids=repr)
def test_a_gap_in_the_source_is_an_unlabelled_row(model):
    labelled = np.arange(210) != 7
    found = clone(model).adapt(XS, XT, np.where(labelled[:120], YS, np.nan))
    expected = clone(model).fit(X, Y, DOMAINS, labelled & (DOMAINS > 0)).predict(XT)
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_each_output_uses_the_labels_that_it_has():
    Xs, Xt, ys, yt = linear_task()
    few = np.full_like(yt, np.nan)
    few[:20, 0], few[20:40, 1] = yt[:20, 0], yt[20:40, 1]
    assert r2_score(yt, TransferRegressor().adapt(Xs, Xt, ys, few)) > 0.99
    for model in (TransferRegressor(), AdaptedRegressor(DomainScaler(), Ridge())):
        alone = [clone(model).adapt(Xs, Xt, ys[:, j], few[:, j]) for j in range(2)]
        np.testing.assert_allclose(model.adapt(Xs, Xt, ys, few), np.transpose(alone), atol=1e-8)


@each_regressor
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_outputs_are_matched_by_name(model, frame):
    Xs, Xt, ys, yt = linear_task()
    few = np.where(np.arange(200)[:, None] < 20, yt, np.nan)
    source = frame({"fat": ys[:, 0], "water": ys[:, 1]})
    model, expected = clone(model), clone(model).adapt(Xs, Xt, ys, few)
    found = model.adapt(Xs, Xt, source, frame({"water": few[:, 1], "fat": few[:, 0]}))
    np.testing.assert_array_equal(found, expected)
    score = model.score(Xt, frame({"water": yt[:, 1], "fat": yt[:, 0]}))
    assert score == pytest.approx(r2_score(yt, found))
    with pytest.raises(ValueError, match="but the outputs are"):
        model.adapt(Xs, Xt, source, frame({"oil": few[:, 1], "fat": few[:, 0]}))


def test_a_null_in_an_arrow_dictionary_is_missing():
    def encoded(values, present):
        return pa.array(values, mask=~present).dictionary_encode()

    found = TransferClassifier().adapt(XS, XT, NAMES[YS], encoded(NAMES[YT], KNOWN))
    np.testing.assert_array_equal(found, NAMES[TransferClassifier().adapt(XS, XT, YS, FEW)])
    with pytest.raises(ValueError, match=r"sample_domain is missing.* row 4"):
        TCA().fit(X, sample_domain=encoded(DOMAINS, np.arange(210) != 4))
    table = pa.table({"level": encoded(1.0 * YT, KNOWN), "x": XT[:, 0]})
    scaled = DomainScaler().fit_transform(table, sample_domain=np.arange(90) % 2)
    np.testing.assert_array_equal(np.isnan(scaled[:, 0]), ~KNOWN)


@pytest.mark.parametrize(
    "classes",
    [
        2**62 + np.arange(3),
        np.array([0, 1, 2**63 + 1], np.uint64),
        np.array(["2026-01", "2026-02", "2026-03"], "datetime64[ns]"),
        np.array([1, 5, 90], "timedelta64[s]"),
        np.array([dt.date(2026, month, 1) for month in (1, 2, 3)]),
    ],
    ids=str,
)
def test_classes_stay_the_users_own_values(classes, tmp_path):
    expected = classes[TransferClassifier().adapt(XS, XT, YS, FEW)]
    few = pd.Series(pd.array(classes[YT])).where(KNOWN)
    model = TransferClassifier()
    np.testing.assert_array_equal(model.adapt(XS, XT, classes[YS], few), expected, strict=True)
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(
        tcakit.load(tmp_path / "model").predict(XT), expected, strict=True
    )


def test_large_whole_numbers_that_nan_has_rounded_are_refused():
    with pytest.raises(ValueError, match="too large to hold them exactly"):
        TransferClassifier().adapt(XS, XT, 2**62 + YS, 2**62 + FEW)
