"""LocalTCA against its dense formula, and what it mixes and leaves apart."""

import pickle
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import reference
from reference import assert_matches, shifted_clusters, signed_error
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier

import tcakit
from bench.mixing import mixing, neighbours_of
from tcakit import TCA, LocalTCA

X, Y, DOMAINS = shifted_clusters([150, 110, 80])


def formula(model, K, domains):
    """θ, W and KW, given the model's clusters."""
    rows, clusters = model.clustered_rows_, model.clusters_
    M = np.zeros((len(K), len(K)))
    for labels in clusters.T:
        for cluster in np.unique(labels[labels >= 0]):
            members = np.isin(np.arange(len(K)), rows[labels == cluster])
            for domain in np.unique(domains[members]):
                own = members & (domains == domain)
                e = reference.difference(own, members)
                M += own.sum() / clusters.size * np.outer(e, e)
    count = model.n_components_
    if model.kernel == "primal":
        return reference.solve(K, M, count, np.sqrt(model.mu) * K.var(axis=0).sum())
    variance = K.diagonal().mean() - K.mean()
    values, W, Z = reference.solve(K, M, count, model.mu * len(K) * variance**2)
    factors = (len(K) * Z.var(axis=0)) ** -0.25
    return values, W * factors, Z * factors


def batches(seed, count=2, rows=300, lone=0.0):
    """Each batch moves each of four classes in its own way. Only the last batch has class 4."""
    rng = np.random.default_rng(seed)
    domains, y = np.repeat(np.arange(count), rows), rng.integers(4, size=count * rows)
    y[(domains == count - 1) & (rng.random(len(y)) < lone)] = 4
    moves = 0.5 * rng.normal(size=(count, 1, 20)) + 0.6 * rng.normal(size=(count, 5, 20))
    rows = 2 * rng.normal(size=(5, 20))[y] + moves[domains, y] + rng.normal(size=(len(y), 20))
    return rows, y, domains


def test_each_route(route):
    X, _, domains = route.data()
    model = LocalTCA(7)
    Z = route.fit_transform(model, X, sample_domain=domains)
    assert (model.clusters_ >= 0).mean() > 0.3
    assert_matches(
        model, Z, formula(model, reference.kernel_of(X, X, "rbf", model.gamma_), domains)
    )
    assert signed_error(model.transform(X), Z) < 1e-7


@pytest.mark.parametrize("kernel", reference.KERNELS)
@pytest.mark.parametrize(
    ("features", "container"), [(12, np.asarray), (420, np.asarray), (300, sparse.csr_array)]
)
def test_each_kernel(kernel, features, container):
    X, _, domains = shifted_clusters([200, 130, 70], features)
    model = LocalTCA(5, kernel=kernel)
    Z = model.fit_transform(container(X), sample_domain=domains)
    assert_matches(
        model, Z, formula(model, reference.kernel_of(X, X, kernel, model.gamma_), domains)
    )


def test_a_large_domain_is_clustered_on_a_sample():
    X, _, domains = shifted_clusters([2700, 300], features=6)
    model = LocalTCA(4, kernel="primal")
    Z = model.fit_transform(X, sample_domain=domains)
    assert np.bincount(domains[model.clustered_rows_] < 0).tolist() == [2500, 300]
    assert_matches(model, Z, formula(model, X, domains))


def test_rounding_does_not_decide_the_clusters():
    X, _, domains = shifted_clusters([2500, 2500], 3)
    for seed in range(12):
        model = LocalTCA(2, gamma=0.02, n_landmarks=20, random_state=seed)
        found = [model.fit(X * scale, sample_domain=domains).clusters_ for scale in (1, 1 + 1e-14)]
        np.testing.assert_array_equal(*found)


def test_equal_problems_give_equal_embeddings():
    model = LocalTCA(5)
    Z = model.fit_transform(X, sample_domain=DOMAINS)
    order = np.random.default_rng(0).permutation(len(X))

    def function(A, B):
        return reference.kernel_of(A, B, "rbf", model.gamma_)

    for other in (
        LocalTCA(5).fit(X[order], sample_domain=DOMAINS[order]).transform(X),
        LocalTCA(5, n_jobs=1).fit_transform(1000 * X + 1e6, sample_domain=DOMAINS),
        LocalTCA(5, kernel=function).fit_transform(X, sample_domain=DOMAINS),
        LocalTCA(5, kernel="precomputed").fit_transform(function(X, X), sample_domain=DOMAINS),
        LocalTCA(5).fit_path([{"mu": 1}, {}], X, sample_domain=DOMAINS)[1].transform(X),
    ):
        assert signed_error(other, Z) < 1e-5


@pytest.mark.parametrize("options", [{}, {"landmarks": X[::4]}])
def test_a_weight_counts_as_copies(options):
    weights = np.random.default_rng(0).integers(3, size=len(X))
    rows = np.repeat(np.arange(len(X)), weights)
    model = LocalTCA(5, **options).fit(X, sample_domain=DOMAINS, sample_weight=weights)
    copied = LocalTCA(5, **options).fit(X[rows], sample_domain=DOMAINS[rows])
    assert signed_error(model.transform(X), copied.transform(X)) < 1e-5
    assert model.clustered_rows_.tolist() == np.flatnonzero(weights).tolist()


@pytest.mark.parametrize("sizes", [[150, 110, 80], [2800, 200]])
def test_chunks_give_the_model_of_one_process(sizes):
    X, y, domains = shifted_clusters(sizes)
    weights = np.random.default_rng(0).integers(20, size=len(X)) / 10
    whole = LocalTCA(5, n_landmarks=60).fit(X, y, domains, sample_weight=weights)
    lazy = da.from_array(X, ((100, 0, 1, len(X) - 101), -1))
    chunked = LocalTCA(5, n_landmarks=60).fit(lazy, y, domains, sample_weight=weights)
    assert np.array_equal(chunked.clustered_rows_, whole.clustered_rows_)
    assert np.array_equal(chunked.clusters_, whole.clusters_)
    assert signed_error(chunked.transform(X), whole.transform(X)) < 1e-6


def test_a_stored_model_is_whole(tmp_path):
    model = LocalTCA(4).fit(X, sample_domain=DOMAINS)
    model.save(tmp_path / "model.tcakit")
    for again in tcakit.load(tmp_path / "model.tcakit"), pickle.loads(pickle.dumps(model)):
        assert (type(again), again.get_params()) == (LocalTCA, model.get_params())
        assert np.array_equal(again.clusters_, model.clusters_)
        assert np.array_equal(again.transform(X), model.transform(X))


@pytest.mark.parametrize(("seed", "count", "rows"), [(0, 2, 300), (1, 3, 300), (2, 12, 150)])
def test_domains_mix_and_classes_stay_apart(seed, count, rows):
    X, y, domains = batches(seed, count, rows)
    is_new = np.arange(len(X)) % 3 == 0
    local, plain = (m.fit(X[~is_new], sample_domain=domains[~is_new]) for m in (LocalTCA(), TCA()))
    Z, y, domains = local.transform(X[is_new]), y[is_new], domains[is_new]
    assert mixing(Z, y, domains) > max(85, mixing(plain.transform(X[is_new]), y, domains) + 5)
    first = domains == 0
    assert KNeighborsClassifier(3).fit(Z[first], y[first]).score(Z[~first], y[~first]) > 0.97


@pytest.mark.parametrize(("seed", "count", "share"), [(0, 2, 0.3), (1, 2, 0.1), (2, 3, 0.2)])
def test_a_group_of_one_domain_stays_apart(seed, count, share):
    X, y, domains = batches(seed, count, lone=share)
    Z = LocalTCA().fit_transform(X, sample_domain=domains)
    assert np.mean(y[neighbours_of(Z)[y == 4]] == 4) > 0.95
    assert mixing(Z[y < 4], y[y < 4], domains[y < 4]) > 85


def test_one_domain_gives_principal_components():
    model, centred = LocalTCA(4, kernel="linear"), X - X.mean(axis=0)
    with pytest.warns(UserWarning, match="nothing is adapted"):
        assert reference.error(model.fit_transform(centred), PCA(4).fit_transform(X)) < 1e-6
    assert model.clusters_.size == 0


@pytest.mark.parametrize("sizes", [[2, 2], [9, 7], [200, 3], [200, 1], [150, 150, 3], [3] * 60])
def test_small_domains_are_adapted_too(sizes):
    X, _, domains = shifted_clusters(sizes)
    X[domains == domains[-1]] += 2
    Z = LocalTCA(2).fit_transform(X, sample_domain=domains)
    last = domains == domains[-1]
    assert np.abs(Z[last].mean(axis=0) - Z[~last].mean(axis=0)).max() < 0.3 * Z.std(axis=0).max()


def test_equal_rows():
    with pytest.raises(ValueError, match="rows of X are equal"):
        LocalTCA().fit(np.ones((50, 3)), sample_domain=np.arange(50) % 2)
    two_points = np.repeat([[0.0], [1.0]], 50, axis=0)
    Z = LocalTCA().fit_transform(two_points, sample_domain=np.arange(100) % 2)
    assert np.ptp(Z[:50]) < 1e-9 < abs(Z[0, 0] - Z[-1, 0])


@pytest.mark.parametrize("params", [{}, {"n_landmarks": 200}, {"kernel": "cosine"}], ids=str)
def test_a_new_batch_joins_a_stored_embedding(params, tmp_path):
    rng = np.random.default_rng(0)
    kinds, batch = np.arange(900) % 4, np.arange(900) // 300
    X = (3 * rng.normal(size=(4, 12)) + rng.normal(size=(3, 4, 12)))[batch, kinds]
    X += rng.normal(size=X.shape)
    new, atlas = batch == 2, LocalTCA(10, **params)
    stored = atlas.fit_transform(X[~new], sample_domain=batch[~new])
    atlas.save(tmp_path / "atlas")
    tcakit.load(tmp_path / "atlas").for_domain(X[new]).save(tmp_path / "joined")
    found = tcakit.load(tmp_path / "joined").transform(X[new])
    np.testing.assert_array_equal(found, atlas.for_domain(X[new]).transform(X[new]))
    np.testing.assert_allclose(atlas.transform(X[~new]), stored, atol=1e-5 * abs(stored).max())
    joined, plain = (mixing(np.r_[stored, Z], kinds, new) for Z in (found, atlas.transform(X[new])))
    assert joined > max(80, plain + 15)
    assert KNeighborsClassifier(10).fit(stored, kinds[~new]).score(found, kinds[new]) > 0.99


def test_a_model_of_the_last_release_says_to_fit_again():
    atlas = tcakit.load(Path(__file__).parents[1] / "models" / "v2-local.tcakit")
    X = np.random.default_rng(0).normal(size=(20, 3))
    assert atlas.transform(X).shape == (20, 2)
    with pytest.raises(ValueError, match="fit it again"):
        atlas.for_domain(X)
