"""DomainScaler against NumPy's means and deviations."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from tcakit import TCA, AdaptedClassifier, DomainScaler


def raw_table(seed, domains=(2, 1, -1), rows=90):
    rng = np.random.default_rng(seed)
    places = rng.permutation(rows) % len(domains)
    y = rng.integers(2, size=rows)
    gains, offsets = 10.0 ** rng.integers(-3, 5, (2, len(domains), 4))
    X = (rng.normal(size=(rows, 4)) + 3 * y[:, None]) * gains[places] + offsets[places]
    return X, y, np.array(domains)[places]


def standardised(X, like):
    return (X - like.mean(axis=0)) / like.std(axis=0)


# The checks give no sample_domain.
@pytest.mark.filterwarnings("ignore:all rows are in one domain")
@parametrize_with_checks([DomainScaler()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(5))
def test_each_domain_is_standardised_by_itself(seed):
    X, _, domain = raw_table(seed)
    scaler = DomainScaler()
    Z = scaler.fit_transform(X, sample_domain=domain)
    for name in (2, 1, -1):
        rows = X[domain == name]
        np.testing.assert_allclose(Z[domain == name], standardised(rows, rows), atol=1e-6)
        np.testing.assert_array_equal(scaler.transform(rows, name), Z[domain == name])
    scaler = pickle.loads(pickle.dumps(scaler))
    np.testing.assert_allclose(scaler.transform(X), standardised(X, X[domain < 0]), 1e-6, 1e-6)
    np.testing.assert_allclose(scaler.inverse_transform(Z, domain), X)
    sources, target = DomainScaler().adapt([X[domain == 1], X[domain == 2]], X[domain < 0])
    for found, name in zip([*sources, target], (1, 2, -1), strict=True):
        np.testing.assert_allclose(found, Z[domain == name], atol=1e-6)


def test_a_weight_repeats_a_row_and_zero_drops_a_domain():
    X, _, domain = raw_table(0)
    weights = np.arange(90) % 4 * (domain != 2)
    found = DomainScaler().fit(X, sample_domain=domain, sample_weight=weights)
    repeated = np.repeat(X[domain < 0], weights[domain < 0], axis=0)
    np.testing.assert_allclose(found.transform(X), standardised(X, repeated), 1e-6)
    assert found.domains_.tolist() == [-1, 1]


@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_matrix])
def test_sparse_rows_are_only_scaled(container):
    X = np.random.default_rng(0).poisson(0.5, (40, 6))
    domain = np.tile([1, -1], 20)
    scaler = DomainScaler()
    Z = scaler.fit_transform(container(X), sample_domain=domain)
    spreads = np.where(domain[:, None] > 0, X[::2].std(axis=0), X[1::2].std(axis=0))
    np.testing.assert_allclose(Z.toarray(), X / spreads)
    np.testing.assert_allclose(scaler.transform(X, domain), X / spreads)
    np.testing.assert_allclose(scaler.inverse_transform(Z, domain).toarray(), X)
    with pytest.raises(ValueError, match="fit centred dense rows"):
        scaler.fit(X, sample_domain=domain).transform(container(X))


def test_a_constant_column_is_only_centred():
    scaler = DomainScaler().fit([[0], [4], [7], [7]], sample_domain=[1, 1, -1, -1])
    assert scaler.transform([[7], [9]]).tolist() == [[0], [2]]


def test_named_domains_find_their_target_from_the_labels():
    X, y, site = raw_table(1, ("old", "new"))
    expected = standardised(X, X[site == "new"])
    for told in ({"y": np.where(site == "old", y, np.nan)}, {"labeled": site == "old"}):
        scaler = DomainScaler().fit(X, sample_domain=site, **told)
        np.testing.assert_allclose(scaler.transform(X), expected, 1e-6)
    scaler.fit(X, y, site)
    np.testing.assert_allclose(scaler.transform(X, "new"), expected, 1e-6)
    with pytest.raises(ValueError, match="no target, so give sample_domain"):
        scaler.transform(X)


def test_bad_input_names_its_cause():
    X, _, domain = raw_table(2, (1, -1, -2))
    scaler = DomainScaler().fit(X, sample_domain=domain)
    with pytest.raises(ValueError, match="several targets"):
        scaler.transform(X)
    with pytest.raises(ValueError, match="holds -3, but the fit's domains"):
        scaler.transform(X, -3)
    with pytest.raises(ValueError, match="domain 5 has 1 sample"):
        scaler.fit(X, sample_domain=np.r_[5, domain[1:]])
    assert scaler.domains_.tolist() == [-2, -1, 1]
    with pytest.raises(ValueError, match="with_std='no'"):
        DomainScaler(with_std="no").fit(X)


@pytest.mark.parametrize(("frame", "output"), [(pd.DataFrame, "pandas"), (pl.DataFrame, "polars")])
def test_frames_keep_their_names(frame, output):
    X, _, domain = raw_table(3, (1, -1))
    Xs, Xt = (frame(dict(zip("abcd", X[domain == d].T, strict=True))) for d in (1, -1))
    scaler = DomainScaler()
    with sklearn.config_context(transform_output=output):
        Zt = scaler.adapt(Xs, Xt)[1]
    assert isinstance(Zt, frame)
    assert list(Zt.columns) == list("abcd")
    np.testing.assert_allclose(scaler.inverse_transform(Zt), X[domain < 0])
    with pytest.raises(ValueError, match="same order"):
        scaler.transform(Xt[list("bacd")])


def test_it_goes_before_and_inside_a_predictor():
    X, y, domain = raw_table(4, (1, -1))
    source, hidden = domain > 0, np.where(domain > 0, y, np.nan)
    Zs, Zt = (standardised(X[rows], X[rows]) for rows in (source, ~source))
    plain = LogisticRegression().fit(Zs, y[source])
    inside = AdaptedClassifier(DomainScaler(), LogisticRegression())
    np.testing.assert_array_equal(inside.adapt(X[source], X[~source], y[source]), plain.predict(Zt))
    inside.fit(X, hidden, np.where(source, "a", "b"))
    np.testing.assert_allclose(inside.predict_proba(X[~source]), plain.predict_proba(Zt), atol=1e-6)

    last = AdaptedClassifier(TCA(3), LogisticRegression())
    last.adapt(Zs, Zt, y[source])
    expected = last.predict_proba(Zs), last.predict_proba(Zt)
    with sklearn.config_context(enable_metadata_routing=True):
        model = make_pipeline(DomainScaler(), last).fit(X, hidden, sample_domain=domain)
        np.testing.assert_allclose(model.predict_proba(X[~source]), expected[1], atol=1e-5)
        found = model.predict_proba(X, sample_domain=domain)
    np.testing.assert_allclose(found[source], expected[0], atol=1e-5)


def test_an_adapted_classifier_keeps_scaled_rows_sparse():
    X, y, domains = raw_table(0, domains=(1, -1))
    source = domains > 0
    scaled = [part / part.std(axis=0) for part in (X[source], X[~source])]
    expected = LogisticRegression().fit(scaled[0], y[source]).predict(scaled[1])
    rows, model = sparse.csr_array(X), AdaptedClassifier(DomainScaler(), LogisticRegression())
    assert (model.adapt(rows[source], rows[~source], y[source]) == expected).all()
    assert (model.fit(rows, y, domains).predict(rows[~source]) == expected).all()


def test_one_domain_is_warned_of_once():
    with pytest.warns(UserWarning, match="nothing is adapted") as heard:
        DomainScaler().fit_transform(np.eye(3))
    assert len(heard) == 1
