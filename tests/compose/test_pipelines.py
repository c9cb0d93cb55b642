"""What each step of a pipeline is given: its weights, and no placeholder for a label."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import skada
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from tcakit import (
    TCA,
    AdaptedClassifier,
    AdaptedRegressor,
    DomainScaler,
    LabeledKFold,
    TransferClassifier,
    TransferRegressor,
    compare,
    diagnose,
)

rng = np.random.default_rng(0)
YS, YT = rng.integers(2, size=(2, 200))
# The classes differ in the first two columns. The domains differ much more in the next two.
XS = rng.normal(size=(200, 6)) + np.outer(YS, [4, 4, 0, 0, 0, 0])
XT = rng.normal(size=(200, 6)) + np.outer(YT, [4, 4, 0, 0, 0, 0]) + [0, 0, 30, 30, 0, 0]
X, Y, DOMAINS = np.vstack([XS, XT]), np.r_[YS, YT], np.repeat([1, -1], 200)
KNOWN = np.arange(200) < 30
FEW = np.where(KNOWN, YT, np.nan)


@pytest.mark.parametrize("wrap", [lambda s: s, lambda s: make_column_transformer((s, slice(0, 6)))])
@pytest.mark.parametrize("routed", [True, False])
def test_weights_reach_each_of_our_steps(wrap, routed):
    spoilt, weights = X.copy(), np.ones(400)
    spoilt[300], weights[300] = 1e6, 0
    if routed:
        model = make_pipeline(wrap(DomainScaler()), TransferRegressor())
    else:
        model = AdaptedRegressor(make_pipeline(wrap(DomainScaler()), StandardScaler(), TCA(3)))
    with config_context(enable_metadata_routing=routed):
        found = model.fit(spoilt, Y, sample_domain=DOMAINS, sample_weight=weights).predict(XT)
        X_, y, domains = (np.delete(values, 300, axis=0) for values in (X, Y, DOMAINS))
        np.testing.assert_allclose(
            found, model.fit(X_, y, sample_domain=domains).predict(XT), atol=1e-6
        )


def test_a_supervised_step_learns_from_the_labelled_rows_alone():
    model = AdaptedClassifier(make_pipeline(SelectKBest(k=2), TCA(2)))
    assert np.mean(model.adapt(XS, XT, YS) == YT) > 0.95
    np.testing.assert_allclose(model.adapter_[0].scores_, SelectKBest(k=2).fit(XS, YS).scores_)
    candidate = make_pipeline(SelectKBest(k=2), TransferClassifier())
    assert compare({"it": candidate}, XS, XT, YS, FEW).scores["it"].score == 1
    assert "no_shift" in diagnose(candidate, XS, XT, YS).warnings


def test_an_unsupervised_step_sees_all_rows_and_no_label():
    class Watching(FunctionTransformer):
        def fit(self, X, y=None):
            self.seen_ = len(X), y
            return super().fit(X)

    model = AdaptedClassifier(make_pipeline(Watching(), TCA(2))).fit(X, Y, DOMAINS)
    assert model.adapter_[0].seen_ == (400, None)


def test_a_step_that_needs_labels_without_saying_so_gets_the_true_ones():
    class Centring(FunctionTransformer):
        def fit(self, X, y=None):
            self.means_ = [X[y == label].mean() for label in set(y)]
            return super().fit(X)

    model = AdaptedClassifier(make_pipeline(Centring(), TCA(2))).fit(X, Y, DOMAINS)
    assert model.adapter_[0].means_ == [XS[label == YS].mean() for label in (0, 1)]


def test_a_step_that_would_learn_from_unlabelled_rows_is_refused():
    with pytest.raises(ValueError, match="holds SelectKBest beside a step that adapts"):
        AdaptedClassifier(make_union(SelectKBest(k=2), TCA(2))).adapt(XS, XT, YS)


@pytest.mark.parametrize("classes", [[False, True], [-1, 1], ["ill", "well"], [3, 8]], ids=str)
def test_skadas_methods_take_any_classes(classes):
    classes = np.array(classes)
    with config_context(enable_metadata_routing=True):
        candidates = {"CORAL": skada.CORAL(LogisticRegression())}
        expected = compare(candidates, XS, XT, YS, FEW)
        found = compare(candidates, XS, XT, classes[YS], np.where(KNOWN, classes[YT], None))
    assert expected.scores["CORAL"].score > 0.9
    np.testing.assert_array_equal(
        found.predictions["CORAL"], classes[expected.predictions["CORAL"]]
    )


@pytest.mark.parametrize("frame", [pd.DataFrame, pa.table])
def test_compare_takes_frames(frame):
    Xs, Xt = (frame(dict(zip("abcdef", rows.T, strict=True))) for rows in (XS, XT))
    candidates = {"scaled": DomainScaler(), "ours": TransferClassifier()}
    assert compare(candidates, Xs, Xt, YS, FEW) == compare(candidates, XS, XT, YS, FEW)


def test_source_rows_are_not_scored_as_the_targets():
    model, y = make_pipeline(DomainScaler(), TransferClassifier()), np.r_[YS, np.full(200, np.nan)]
    given = {"params": {"sample_domain": DOMAINS}, "error_score": "raise"}
    with config_context(enable_metadata_routing=True):
        with pytest.raises(ValueError, match="test_on='source'"):
            cross_val_score(model, X, y, cv=LabeledKFold(), scoring="accuracy", **given)
        scores = cross_val_score(model[-1], X, y, cv=LabeledKFold(test_on="source"), **given)
    assert scores.mean() > 0.95
