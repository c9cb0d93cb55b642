"""MIDA against its dense formula."""

import numpy as np
import pandas as pd
import pytest
import reference
from reference import assert_matches, shifted_clusters, signed_error
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from tcakit import MIDA, AdaptedClassifier


def formula(model, X, y, domains, covariates=None, real=False):
    D = 1.0 * (domains[:, None] == np.unique(domains))
    return reference.mida(
        reference.kernel_of(X, X, model.kernel, model.gamma_),
        D if covariates is None else np.c_[D, covariates / np.ptp(covariates, axis=0)],
        model.n_components_,
        model.mu,
        model.label_weight * reference.label_kernel(y, domains >= 0, real),
    )


def drifting(X):
    time = np.random.default_rng(1).uniform(size=len(X))
    return X + 3 * np.outer(time, np.sin(np.arange(X.shape[1]) + 1)), time


@pytest.mark.parametrize(("label_weight", "real"), [(0, False), (2, False), (0.1, True)])
def test_each_route(route, label_weight, real):
    X, y, domains = route.data()
    (X, time), y = drifting(X), X[:, :2] ** 2 if real else y
    model = MIDA(7, mu=0.5, label_weight=label_weight)
    Z = route.fit_transform(model, X, y, sample_domain=domains, covariates=np.c_[time, time**2])
    assert_matches(model, Z, formula(model, X, y, domains, np.c_[time, time**2], real))
    assert signed_error(model.transform(X), Z) < 1e-9


@pytest.mark.parametrize("kernel", reference.KERNELS)
@pytest.mark.parametrize(
    ("features", "container"), [(12, np.asarray), (420, np.asarray), (300, sparse.csr_array)]
)
def test_each_kernel(kernel, features, container):
    X, y, domains = shifted_clusters([200, 130, 70], features)
    X, time = drifting(X)
    model = MIDA(5, kernel=kernel)
    Z = model.fit_transform(container(X), sample_domain=domains, covariates=time)
    assert_matches(model, Z, formula(model, X, y, domains, time))


def test_more_domains_than_a_basis_usually_holds():
    X, y, domains = shifted_clusters([5] * 240, features=30)
    model = MIDA(6)
    assert_matches(model, model.fit_transform(X, y, domains), formula(model, X, y, domains))
    assert (model.n_components_, model.report_.route) == (6, "stored")


@pytest.mark.parametrize(("origin", "unit"), [(0, 0.1), (1.7e9, 3e7), (5, -1e-4)])
def test_the_unit_of_a_covariate_does_not_matter(route, origin, unit):
    X, time = drifting(route.data()[0])
    Z = route.fit_transform(MIDA(4), X, covariates=origin + unit * time)
    assert np.abs(np.corrcoef(time, Z.T)[0, 1:]).max() < 0.1
    assert signed_error(Z, MIDA(4).fit_transform(X, covariates=time)) < 1e-5


def test_only_positive_eigenvalues_give_components():
    X, time = drifting(shifted_clusters([80], features=3)[0])
    with pytest.warns(UserWarning, match="only 2 components exist"):
        model = MIDA(3, kernel="linear").fit(X, covariates=10 * time)
    assert model.eigenvalues_.min() > 0


def test_it_rescues_a_classifier_from_drift():
    rng = np.random.default_rng(0)
    time, y = np.linspace(0, 1, 600), rng.integers(2, size=600)
    X = 0.3 * rng.normal(size=(600, 4)) + np.outer(y, [1, 1, 0, 0]) + np.outer(time, [9, 0, 0, 0])
    early = time < 0.2
    model = AdaptedClassifier(MIDA(3, kernel="primal"), LogisticRegression())
    model.fit(X, y, labeled=early, covariates=time)
    plain = LogisticRegression().fit(X[early], y[early])
    assert plain.score(X[~early], y[~early]) < 0.7 < 0.9 < model.score(X[~early], y[~early])


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        (np.ones(49), r"covariates has shape \(49,\)"),
        (["monday"] * 50, "covariates holds"),
        (pd.DataFrame({"day": pd.date_range("2020", periods=50)}), "covariates's column 'day'"),
        (np.full(50, np.nan), "covariates contains NaN"),
    ],
)
def test_bad_covariates_are_refused(covariates, message):
    model = MIDA()
    with pytest.raises(ValueError, match=message):
        model.fit(shifted_clusters([50])[0], covariates=covariates)
    assert not hasattr(model, "eigenvalues_")
