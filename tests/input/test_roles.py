"""Which domains are targets and which rows are labelled, by every way in."""

import dask.array as da
import numpy as np
import pytest
import sklearn
from reference import shifted_clusters, signed_error
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tcakit import JDA, SSTCA, AdaptedClassifier, AdaptedRegressor, diagnose, hsic

X, Y, DOMAINS = shifted_clusters([60, 50, 40])
NUMBERS = np.repeat([1, 2, -1], [60, 50, 40])
NAMES = np.repeat(["b", "c", "a"], [60, 50, 40])
SOURCE = NUMBERS > 0
ROW = np.arange(150)
KNOWN = SOURCE & (ROW % 4 > 0)
REAL = X[:, 0] ** 2


def hidden(y, labelled):
    return np.ma.masked_equal(np.where(labelled, y, -999), -999)


@pytest.mark.parametrize(("model", "y"), [(JDA(4), Y), (SSTCA(4), Y), (SSTCA(4), REAL)])
def test_masked_means_unlabelled(model, y):
    expected = model.fit_transform(X, y, NUMBERS, labeled=KNOWN)
    for Z in (
        model.fit_transform(X, hidden(y, KNOWN), NUMBERS),
        model.fit_transform(X, hidden(y, KNOWN), NAMES),
        model.fit_transform(X, hidden(y, KNOWN), NUMBERS, labeled=np.ones(150, bool)),
    ):
        assert signed_error(Z, expected) < 1e-8
    pair = model.adapt(X[SOURCE], X[~SOURCE], hidden(y, KNOWN)[SOURCE])
    expected = model.fit_transform(X, y, np.sign(NUMBERS), labeled=KNOWN)
    assert signed_error(np.vstack(pair), expected) < 1e-8


@pytest.mark.parametrize(
    ("model", "y"), [(AdaptedClassifier(JDA(4)), Y), (AdaptedRegressor(SSTCA(4)), REAL)]
)
def test_a_predictor_neither_learns_nor_scores_a_masked_label(model, y):
    expected = model.fit(X, y, np.sign(NUMBERS), labeled=KNOWN).predict(X[~SOURCE])
    found = model.fit(X, hidden(y, KNOWN), np.sign(NUMBERS)).predict(X[~SOURCE])
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_allclose(
        model.adapt(X[SOURCE], X[~SOURCE], hidden(y, KNOWN)[SOURCE]), expected
    )
    assert model.score(X, hidden(y, KNOWN)) == pytest.approx(model.score(X[KNOWN], y[KNOWN]))


def test_diagnose_scores_only_the_labelled_rows():
    model = JDA(4).fit(X, Y, NUMBERS)
    found = diagnose(model, X[SOURCE], X[~SOURCE], hidden(Y, KNOWN)[SOURCE])
    expected = diagnose(model, X[KNOWN], X[~SOURCE], Y[KNOWN])
    assert found.after.source_score == expected.after.source_score


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: JDA().fit(X, Y, hidden(NUMBERS, KNOWN)), "sample_domain"),
        (lambda: JDA().fit(X, Y, NUMBERS, labeled=hidden(SOURCE, KNOWN)), "labeled"),
        (lambda: AdaptedClassifier().fit(X, Y, hidden(NUMBERS, KNOWN)), "sample_domain"),
        (lambda: hsic(X, hidden(Y, KNOWN), kernel_y="delta"), "Y"),
    ],
)
def test_other_masked_columns_are_refused(call, name):
    with pytest.raises(ValueError, match=f"{name} has masked values"):
        call()


@pytest.mark.parametrize(
    "labelled",
    [
        (NUMBERS == 1) | (SOURCE & (ROW % 4 == 0)),
        SOURCE & (ROW % 3 == 0),
        SOURCE | (ROW % 10 == 0),
        (SOURCE & (ROW % 3 == 0)) | (ROW % 20 == 0),
    ],
    ids=["one thin source", "thin sources", "a few target labels", "all thin"],
)
def test_the_least_labelled_of_named_domains_is_the_target(labelled):
    expected = JDA(4).fit_transform(X, Y, NUMBERS, labeled=labelled)
    assert signed_error(JDA(4).fit_transform(X, Y, NAMES, labeled=labelled), expected) < 1e-8
    model = AdaptedClassifier(JDA(4)).fit(X, Y, NAMES, labeled=labelled)
    assert signed_error(model.adapter_.transform(X), expected) < 1e-8


@pytest.mark.parametrize("domains", [NUMBERS, NAMES, NUMBERS + 1])
@pytest.mark.parametrize(
    "y", [np.where(SOURCE, Y, np.nan), hidden(Y, KNOWN), hidden(REAL, KNOWN | (ROW > 145))]
)
def test_dask_follows_the_same_rule(domains, y):
    model = SSTCA(4, n_landmarks=40, graph_weight=0, label_weight=0.5)
    expected = model.fit_transform(X, y, domains)
    for labels in (y, da.from_array(y, 35)):
        model.fit(da.from_array(X, (45, 8)), labels, domains)
        assert signed_error(model.transform(X), expected) < 1e-7


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    ("predictor", "method", "y"), [(AdaptedClassifier, JDA, Y), (AdaptedRegressor, SSTCA, 9 * Y)]
)
def test_a_pipeline_as_the_adapter_gets_the_mask(routing, predictor, method, y):
    scaled = StandardScaler().fit_transform(X)
    expected = predictor(method(4)).fit(scaled, y, NUMBERS, labeled=KNOWN)
    model = predictor(make_pipeline(StandardScaler(), method(4)))
    with sklearn.config_context(enable_metadata_routing=routing):
        model.fit(X, y, NUMBERS, labeled=KNOWN)
        np.testing.assert_allclose(model.adapter_[-1].eigenvalues_, expected.adapter_.eigenvalues_)
        found = model.adapt(X[SOURCE], X[~SOURCE], y[SOURCE])
    np.testing.assert_allclose(found, expected.adapt(scaled[SOURCE], scaled[~SOURCE], y[SOURCE]))


def test_a_graph_in_cross_validation_says_what_to_do():
    params = {"sample_domain": NUMBERS, "graph": np.ones((150, 150))}
    with pytest.raises(ValueError, match=r"graph\[train\]\[:, train\]"):
        cross_val_score(SSTCA(2), X, Y, params=params, scoring=lambda *_: 0, error_score="raise")
