"""JDA and BDA against their dense formula."""

import numpy as np
import pytest
import reference
from reference import assert_matches, shifted_clusters
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import RidgeClassifier

from tcakit import JDA


def formula(model, X, y, domains, **options):
    K = reference.kernel_of(X, X, model.kernel, model.gamma_)
    return reference.jda(K, domains, y, model.n_components_, model.max_iter, model.mu, **options)


@pytest.mark.parametrize("balance", [None, 0.2, 1])
def test_each_route(route, balance):
    X, y, domains = route.data(classes=4)
    model = JDA(6, mu=0.1, max_iter=4, balance=balance)
    Z = route.fit_transform(model, X, y, sample_domain=domains)
    assert_matches(model, Z, formula(model, X, y, domains, balance=balance or 0.5))
    assert model.n_iter_ > 1


@pytest.mark.parametrize("kernel", ["linear", "primal", "cosine"])
@pytest.mark.parametrize("features", [12, 420])
def test_dot_product_kernels_on_three_domains(kernel, features):
    X, y, domains = shifted_clusters([200, 130, 70], features)
    model = JDA(5, kernel=kernel, max_iter=3, scaling="whiten")
    Z = model.fit_transform(X, y, domains)
    assert_matches(model, Z, formula(model, X, y, domains, scaling="whiten"))


@pytest.mark.parametrize(
    "estimator", [RidgeClassifier(), DummyClassifier(strategy="constant", constant="b")]
)
def test_a_given_estimator_and_classes_that_the_target_lacks(route, estimator):
    X, y, domains = route.data()
    y = np.array(["a", "b", "c"])[y]
    model = JDA(5, estimator=estimator, max_iter=3)
    Z = route.fit_transform(model, X, y, sample_domain=domains)
    expected = formula(
        model, X, y, domains, predict=lambda Zs, ys, Zt: estimator.fit(Zs, ys).predict(Zt)
    )
    assert_matches(model, Z, expected)


def test_it_stops_once_the_pseudo_labels_repeat():
    X, y, domains = shifted_clusters([60, 60])
    assert JDA(3).fit(X + 20 * np.eye(8)[y], y, domains).n_iter_ == 2


def test_known_target_labels_stay_fixed():
    X, y, domains = shifted_clusters([60, 60])
    model = JDA(4)
    Z = model.fit_transform(X, y, domains, labeled=np.ones(120, bool))
    assert_matches(model, Z, formula(model, X, y, domains, predict=lambda *_: y[60:]))


def test_real_targets_are_refused():
    X, _, domains = shifted_clusters([30, 30])
    with pytest.raises(ValueError, match="continuous"):
        JDA().fit(X, X[:, 0], domains)
