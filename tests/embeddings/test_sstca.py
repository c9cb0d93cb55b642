"""SSTCA against its dense formula."""

import numpy as np
import pytest
import reference
from reference import assert_matches, shifted_clusters, signed_error
from scipy import sparse

from tcakit import SSTCA, TCA


def formula(model, X, y, domains, labelled=None, graph=None, real=False):
    labelled = domains >= 0 if labelled is None else labelled
    return reference.sstca(
        reference.kernel_of(X, X, model.kernel, model.gamma_),
        domains,
        model.n_components_,
        reference.label_kernel(y, labelled, real),
        reference.laplacian(X, model.n_neighbors, model.sigma) if graph is None else graph,
        model.label_weight,
        model.graph_weight,
        mu=model.mu,
        scaling=model.scaling,
    )


@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize("graph_weight", [0, 1e-4, 0.1, 10])
def test_each_route_and_graph_weight(route, graph_weight, real):
    X, y, domains = route.data()
    y = np.c_[X[:, 0] * X[:, 1], 1e6 + X[:, 2]] if real else y
    model = SSTCA(6, label_weight=0.5, graph_weight=graph_weight)
    Z = route.fit_transform(model, X, y, sample_domain=domains)
    assert_matches(model, Z, formula(model, X, y, domains, real=real))


@pytest.mark.parametrize("kernel", reference.KERNELS)
@pytest.mark.parametrize("features", [12, 420])
def test_each_kernel(kernel, features):
    X, y, domains = shifted_clusters([200, 130, 70], features)
    params = {"graph_weight": 0.01, "label_weight": 0.3, "n_neighbors": 7, "sigma": features / 4}
    model = SSTCA(5, kernel=kernel, mu=1, scaling="whiten", **params)
    assert_matches(model, model.fit_transform(X, y, domains), formula(model, X, y, domains))


def test_with_no_labels_and_no_graph_it_is_tca(route):
    X, _, domains = route.data()
    Z = route.fit_transform(SSTCA(5, label_weight=0, graph_weight=0), X, sample_domain=domains)
    assert signed_error(Z, TCA(5).fit_transform(X, sample_domain=domains)) < 1e-5


def test_labels_alone_give_one_component_a_class(route):
    X, y, domains = route.data()
    model = SSTCA(label_weight=1)
    Z = route.fit_transform(model, X, y, sample_domain=domains)
    assert model.n_components_ == 3
    assert_matches(model, Z, formula(model, X, y, domains))


def test_many_classes():
    X, y, domains = shifted_clusters([400, 200], classes=60)
    model = SSTCA(5)
    assert_matches(model, model.fit_transform(X, y, domains), formula(model, X, y, domains))


def test_a_mask_leaves_source_rows_out_and_lets_target_rows_in(route):
    X, y, domains = route.data()
    labelled = np.arange(len(X)) % 7 == 0
    model = SSTCA(5)
    hidden = np.where(labelled, y, np.nan)
    Z = route.fit_transform(model, X, hidden, sample_domain=domains, labeled=labelled)
    assert_matches(model, Z, formula(model, X, y, domains, labelled))


@pytest.mark.parametrize("container", [sparse.csr_array, sparse.coo_matrix, np.asarray])
def test_a_given_graph_in_pieces_with_a_precomputed_kernel(container):
    X, y, domains = shifted_clusters([60, 40])
    affinities = np.kron(np.eye(20), np.ones((5, 5)))
    K = reference.kernel_of(X, X, "rbf", 0.05)
    model = SSTCA(4, kernel="precomputed", graph_weight=0.1)
    Z = model.fit_transform(K, y, domains, graph=container(affinities))
    assert_matches(model, Z, formula(model, K, y, domains, graph=5 * np.eye(100) - affinities))
    with pytest.raises(ValueError, match="graph="):
        model.fit(K, y, domains)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (sparse.eye(50, k=1), "symmetric"),
        (-np.ones((50, 50)), "negative weight -1"),
        (np.full((50, 50), np.nan), "graph contains NaN"),
        (np.ones((49, 49)), r"graph has shape \(49, 49\)"),
    ],
)
def test_a_bad_graph_is_refused(graph, message):
    X, y, domains = shifted_clusters([30, 20])
    with pytest.raises(ValueError, match=message):
        SSTCA().fit(X, y, domains, graph=graph)


def test_the_cost_of_a_large_graph_is_announced():
    X = np.random.default_rng(0).normal(size=(1_500_000, 2))
    model = SSTCA(n_landmarks=50, max_memory=4e9, neighbor_search="exact")
    with pytest.raises(UserWarning, match=r"graph .* about \d+ .*graph=, or set graph_weight=0"):
        model.fit(X, X[:, 0] > 0, np.where(X[:, 1] > 0, 1, -1))
