"""Life inside scikit-learn and skada."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from reference import shifted_clusters
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import tcakit
from tcakit import JDA, MIDA, MMDE, SSTCA, TCA, AdaptedClassifier, AdaptedRegressor, LocalTCA
from tcakit._bridge.names import names_of
from tcakit._bridge.options import params_of

X, Y, DOMAINS = shifted_clusters([90, 70], features=5)
SOURCE = DOMAINS > 0
FOLDS = KFold(3, shuffle=True, random_state=0)
each_adapter = pytest.mark.parametrize("method", [TCA, LocalTCA, SSTCA, JDA])


# The checks give no sample_domain, which warns.
@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [
        TCA(),
        LocalTCA(),
        SSTCA(),
        JDA(),
        MIDA(),
        MMDE(max_iter=300),
        AdaptedClassifier(),
        AdaptedRegressor(),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@each_adapter
def test_a_pipeline_routes_sample_domain(method):
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), method(4)).fit(X, Y, sample_domain=DOMAINS)
        found = pipeline.transform(X)
    expected = method(4).fit_transform(StandardScaler().fit_transform(X), Y, DOMAINS)
    np.testing.assert_allclose(found, expected, atol=1e-10)


def test_search_and_cross_validation_route_sample_domain():
    model = AdaptedClassifier(SSTCA(4), LogisticRegression())
    expected = [
        clone(model).fit(X[train], Y[train], DOMAINS[train]).score(X[test], Y[test])
        for train, test in FOLDS.split(X)
    ]
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_val_score(model, X, Y, cv=FOLDS, params={"sample_domain": DOMAINS})
        search = GridSearchCV(model, {"adapter__n_components": [1, 4]}, cv=FOLDS)
        search.fit(X, Y, sample_domain=DOMAINS)
    np.testing.assert_allclose(scores, expected)
    assert search.best_score_ == pytest.approx(np.mean(expected))


@each_adapter
def test_a_skada_pipeline(method):
    # Importing skada turns routing on for the whole process.
    with sklearn.config_context(enable_metadata_routing=True):
        from skada import make_da_pipeline

        pipeline = make_da_pipeline(method(4), LogisticRegression())
        pipeline.fit(X, np.where(SOURCE, Y, -1), sample_domain=DOMAINS)
        found = pipeline.predict_proba(X[~SOURCE], sample_domain=DOMAINS[~SOURCE])
    ours = AdaptedClassifier(method(4), LogisticRegression()).fit(X, Y, DOMAINS)
    np.testing.assert_allclose(found, ours.predict_proba(X[~SOURCE]), atol=1e-6)


@each_adapter
@pytest.mark.parametrize(("library", "frame"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
def test_set_output(method, library, frame):
    table = pd.DataFrame(X, columns=list("abcde"), index=np.arange(160) + 1000)
    model = clone(method(2).set_output(transform=library))
    whole = model.fit_transform(table, Y, sample_domain=DOMAINS)
    _, target = model.adapt(table[SOURCE], table[~SOURCE], Y[SOURCE])
    for result in (whole, target):
        assert isinstance(result, frame)
        assert list(result.columns) == [f"{method.__name__.lower()}{i}" for i in range(2)]
    np.testing.assert_allclose(np.asarray(target), np.asarray(whole)[~SOURCE], atol=1e-10)
    if library == "pandas":
        assert target.index.equals(table.index[~SOURCE])


def test_verbose_shows_phases_and_the_time_left(capsys):
    SSTCA(3, verbose=True).fit(X, Y, DOMAINS)
    shown = capsys.readouterr().err
    assert all(word in shown for word in ("graph:", "solve:", "left", "done: 100%"))
    SSTCA(3).fit(X, Y, DOMAINS)
    assert capsys.readouterr() == ("", "")


def test_show_config(capsys, isa):
    tcakit.show_config()
    assert f"isa: {isa}" in capsys.readouterr().out


@pytest.mark.parametrize("method", [SSTCA, JDA])
def test_defaults_are_those_of_the_core(method):
    core = params_of(tcakit._core.Options(), names_of(np.array([])))
    assert len(core.keys() & method().get_params()) >= 6
    assert all(core[name] == value for name, value in method().get_params().items() if name in core)
