"""A whole-number weight is that many copies of the row, and 0 leaves it out."""

import numpy as np
import pytest
import reference
import sklearn
from reference import assert_matches, shifted_clusters, signed_error
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tcakit import JDA, MIDA, SSTCA, TCA, AdaptedClassifier, AdaptedRegressor, kernel_matrix

X, Y, DOMAINS = shifted_clusters([70, 50])
MODELS = [
    TCA(5, scaling="whiten"),
    TCA(5, class_shares="estimate"),
    SSTCA(5, graph_weight=0.01, label_weight=0.3),
    JDA(5, max_iter=3),
    JDA(5, max_iter=3, estimator=RidgeClassifier()),
    MIDA(5, label_weight=0.2),
]


def counts(rows):
    return np.random.default_rng(0).choice([0, 1, 2, 3, 8], rows, p=[0.2, 0.5, 0.2, 0.08, 0.02])


def on_copies(model, weights, *columns, **fit_params):
    return clone(model).fit(
        *(np.repeat(values, weights, axis=0) for values in columns), **fit_params
    )


def assert_same(model, Z, expected, X):
    np.testing.assert_allclose(model.eigenvalues_, expected.eigenvalues_, rtol=1e-6)
    assert signed_error(Z, expected.transform(X)) < 1e-5
    assert signed_error(model.transform(X), Z) < 1e-9


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_each_method_and_route(model, route):
    X, y, domains = route.data()
    weights, model = counts(len(X)), clone(model)
    expected = on_copies(model, weights, X, y, domains)
    Z = route.fit_transform(model, X, y, sample_domain=domains, sample_weight=weights)
    assert model.gamma_ == pytest.approx(expected.gamma_, rel=1e-12)
    assert_same(model, Z, expected, X)


@pytest.mark.parametrize("model", [TCA(5), SSTCA(5, graph_weight=0.01)], ids=repr)
@pytest.mark.parametrize("kernel", ["linear", "primal", "cosine"])
@pytest.mark.parametrize(
    ("features", "container"), [(9, np.asarray), (520, np.asarray), (300, sparse.csr_array)]
)
def test_dot_kernels_and_real_targets(model, kernel, features, container):
    X, _, domains = shifted_clusters([330, 270], features)
    weights, model = counts(600), clone(model).set_params(kernel=kernel, mu=1)
    Z = model.fit_transform(container(X), X[:, 0] ** 2, domains, sample_weight=weights)
    assert_same(model, Z, on_copies(model, weights, X, X[:, 0] ** 2, domains), X)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_fractions_follow_the_formula(kernel, route):
    X, _, domains = route.data()
    s = 10 ** np.random.default_rng(0).uniform(-2, 1, len(X))
    model = TCA(5, kernel=kernel)
    fit = route.fit_transform if kernel == "rbf" else TCA.fit_transform
    Z = fit(model, X, sample_domain=domains, sample_weight=s)
    # With w = √s v, the problem is the plain one for the factor √S H K √S.
    K = reference.kernel_of(X, X, kernel, model.gamma_)
    e = s * np.where(domains > 0, 1 / s[domains > 0].sum(), -1 / s[domains < 0].sum())
    P = K * np.sqrt(s)
    centred = np.sqrt(s)[:, None] * (P - s @ P / s.sum())
    values, V = reference.eigh(
        centred.T @ centred, np.outer(e @ P, e @ P) + model.mu * np.eye(len(X))
    )
    V = V[:, :-6:-1] / np.linalg.norm(V[:, :-6:-1], axis=0)
    assert_matches(model, Z, (values[:-6:-1], np.sqrt(s)[:, None] * V, P @ V))


def test_a_precomputed_kernel_and_a_given_graph():
    weights, rng = counts(120), np.random.default_rng(0)
    graph = np.triu(rng.random((120, 120)) < 0.05, 1) * 1.0
    graph, rows = graph + graph.T, np.repeat(np.arange(120), weights)
    expected = SSTCA(4, gamma=0.1, graph_weight=0.1)
    expected.fit(X[rows], Y[rows], DOMAINS[rows], graph=graph[rows][:, rows])
    K, model = kernel_matrix(X, gamma=0.1), SSTCA(4, kernel="precomputed", graph_weight=0.1)
    Z = model.fit_transform(K, Y, DOMAINS, graph=graph, sample_weight=weights)
    assert signed_error(Z, expected.transform(X)) < 1e-5
    np.testing.assert_allclose(K @ model.eigenvectors_, Z, atol=1e-10)
    assert not model.eigenvectors_[weights == 0].any()


def test_the_label_of_a_row_without_weight_is_not_read():
    weights = counts(120)
    expected = JDA(4).fit_transform(X, Y, DOMAINS, sample_weight=weights)
    Z = JDA(4).fit_transform(X, np.where(weights > 0, Y, np.nan), DOMAINS, sample_weight=weights)
    np.testing.assert_array_equal(Z, expected)


@pytest.mark.parametrize(
    "model",
    [
        AdaptedClassifier(TCA(5)),
        AdaptedRegressor(SSTCA(5), Ridge()),
        AdaptedRegressor(make_pipeline(StandardScaler(), TCA(5)), Ridge()),
    ],
    ids=["repeats rows", "takes weights", "pipeline"],
)
def test_a_predictor_weighs_both_of_its_parts(model):
    weights, source = counts(120), DOMAINS > 0
    expected = on_copies(model, weights, X, Y, DOMAINS).predict(X)
    np.testing.assert_allclose(
        model.fit(X, Y, DOMAINS, sample_weight=weights).predict(X), expected, atol=1e-6
    )
    found = model.adapt(X[source], X[~source], Y[source], sample_weight=weights)
    np.testing.assert_allclose(found, expected[~source], atol=1e-6)


def test_fractions_that_the_estimator_cannot_take_are_warned_of():
    with pytest.warns(UserWarning, match="KNeighborsClassifier takes no sample_weight"):
        AdaptedClassifier().fit(X, Y, DOMAINS, sample_weight=counts(120) / 7)


def test_routing_gives_weights_unless_a_step_declines():
    weights = counts(120)
    with sklearn.config_context(enable_metadata_routing=True):
        last = LogisticRegression().set_fit_request(sample_weight=True)
        for adapter, used in (
            (TCA(4), weights),
            (TCA(4).set_fit_request(sample_weight=False), None),
        ):
            pipeline = make_pipeline(adapter, last).fit(
                X, Y, sample_domain=DOMAINS, sample_weight=weights
            )
            expected = TCA(4).fit(X, sample_domain=DOMAINS, sample_weight=used)
            np.testing.assert_array_equal(pipeline[0].eigenvalues_, expected.eigenvalues_)


@pytest.mark.parametrize("model", [TCA(3), JDA(3), AdaptedClassifier(TCA(3))], ids=repr)
@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.r_[1, -2, np.ones(118)], "sample_weight is -2.0 on row 1"),
        (np.r_[np.nan, np.ones(119)], r"sample_weight is missing \(NaN or None\) on row 0"),
        (np.r_[np.inf, np.ones(119)], "sample_weight is inf on row 0"),
        (np.zeros(120), "sample_weight is zero on every row"),
        (DOMAINS > 0, "domain of row 70 has no weight"),
        (np.ones(119), r"sample_weight has shape \(119,\)"),
        (["1"] * 120, "sample_weight must hold numbers"),
    ],
)
def test_bad_weights_are_refused_and_the_model_is_kept(model, weights, message):
    model = clone(model).fit(X, Y, DOMAINS)
    before = dict(vars(model))
    with pytest.raises(ValueError, match=message):
        model.fit(X, Y, DOMAINS, sample_weight=weights)
    assert vars(model) == before
