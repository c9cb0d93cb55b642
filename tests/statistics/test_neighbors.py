"""The approximate neighbour search against brute force, alone and inside SSTCA and JDA."""

import re
from functools import cache

import numpy as np
import pytest
from conftest import least_memory
from processes import linux_only, run
from reference import signed_error
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone

from tcakit import JDA, SSTCA, _core, knn_laplacian, load
from tcakit._bridge.runtime import runtime

ROWS = 9000  # just too many for the exact search


def approximate(X, k=5, seed=0, n_jobs=None):
    """Indices, squared distances and the estimated recall."""
    return _core.nearest_neighbors(X, k, runtime(n_jobs), _core.NeighborSearch.approximate, seed)


def true_recall(X, indices, distances):
    """On other rows than the search tried. Also checks that the lists are what they claim."""
    rows, k = np.arange(3, X.shape[0], X.shape[0] // 150), indices.shape[1]
    if sparse.issparse(X):
        norms = X.multiply(X).sum(axis=1)
        truth = norms[rows, None] + norms - 2 * (X[rows] @ X.T).toarray()
    else:
        truth = cdist(X[rows], X, "sqeuclidean")
    found = np.take_along_axis(truth, indices[rows], axis=1)
    np.testing.assert_allclose(distances[rows], found, rtol=1e-9)
    assert (np.diff(distances) >= 0).all()
    assert (np.diff(np.sort(np.c_[indices, np.arange(len(indices))])) > 0).all()
    truth[np.arange(len(rows)), rows] = np.inf
    return (found <= np.partition(truth, k - 1)[:, [k - 1]] * (1 + 1e-9)).mean()


def normal(features, rows=ROWS):
    return np.random.default_rng(features).normal(size=(rows, features))


def curved(features):
    """Six directions that matter, bent into many columns."""
    return np.tanh(normal(6) @ normal(features, rows=6))


def where(share, value, X):
    return np.where(np.random.default_rng(0).random((len(X), 1)) < share, value, X)


def texts(rows=33_000):
    """Short documents on many topics, each topic with rare words of its own."""
    rng = np.random.default_rng(0)
    rare = 1000 * rng.integers(1, 1500, size=(rows, 1)) + rng.integers(20, size=(rows, 8))
    words = np.c_[rare, rng.integers(30, size=(rows, 2))].ravel()
    X = sparse.csr_array((rng.random(words.size) + 1, words, 10 * np.arange(rows + 1)))
    X.sum_duplicates()
    return X


DATA = {
    "one column": lambda: normal(1),
    "float32": lambda: normal(7).astype(np.float32),
    "by column": lambda: np.asfortranarray(normal(7)),
    "unscaled": lambda: normal(5) * [1e6, 10, 20, 1e-3, 300] + [3e6, 40, 1990, 0, 1.7e9],
    "domains far apart": lambda: where(0.5, normal(6) + 1e10, normal(6)),
    "codes": lambda: np.c_[np.arange(ROWS) % 500 * 1e8, normal(4)],
    "huge constant": lambda: np.c_[np.full(ROWS, 1e308), normal(4)],
    "tiny": lambda: normal(6) * 1e-100,
    "huge": lambda: normal(6) * 1e100,
    "heavy tails": lambda: np.exp(4 * normal(8)),
    "outliers": lambda: where(0.003, normal(6) * 1e30, normal(6)),
    "mostly one row": lambda: where(0.7, 0.5, normal(6)),
    "few distinct rows": lambda: (normal(3) > 0).astype(np.uint8),
    "one row": lambda: np.ones((ROWS, 200)),
    "wide": lambda: curved(200),
    "wide and unscaled": lambda: curved(200) * np.logspace(-3, 6, 200) + 1e9,
    "narrow and sparse": lambda: sparse.csr_array(np.maximum(normal(12) - 0.5, 0)),
    "wide and half zero": lambda: sparse.csr_array(np.maximum(curved(200), 0)),
    "texts": texts,
}


@pytest.mark.parametrize("name", DATA)
def test_the_recall_holds_and_is_reported(name):
    X = DATA[name]()
    indices, distances, estimate = approximate(X)
    recall = true_recall(X, indices, distances)
    assert recall >= 0.95
    assert estimate == pytest.approx(recall, abs=0.03)


@pytest.mark.parametrize("k", [1, 130])
def test_any_number_of_neighbours_on_each_instruction_set(k, isa):
    X = normal(3)
    indices, distances, estimate = approximate(X, k)
    assert estimate is not None
    assert true_recall(X, indices, distances) >= 0.95


@pytest.mark.parametrize("X", [normal(6, rows=20_000), curved(200)], ids=["narrow", "wide"])
def test_the_seed_decides_and_the_threads_do_not(X):
    first = approximate(X, seed=1, n_jobs=1)
    np.testing.assert_equal(approximate(X, seed=1, n_jobs=3), first)
    assert (approximate(X, seed=2)[0] != first[0]).any()


def test_small_input_is_searched_exactly():
    X = normal(20, rows=3000)
    assert (knn_laplacian(X, neighbor_search="approximate") != knn_laplacian(X)).nnz == 0
    assert approximate(X)[2] is None


def test_the_laplacian_is_exact_unless_asked():
    X = normal(8)
    exact = knn_laplacian(X)
    assert (exact != knn_laplacian(X, neighbor_search="exact", random_state=5)).nnz == 0
    found = knn_laplacian(X, neighbor_search="approximate", random_state=5)
    assert 0.95 < (found.multiply(exact) != 0).nnz / exact.nnz < 1
    assert (found != found.T).nnz == 0
    np.testing.assert_allclose(found.sum(axis=1), 0, atol=1e-12)


def test_rows_with_no_structure_get_a_warning_with_their_recall():
    X = normal(48, rows=70_000)
    with pytest.warns(UserWarning, match="neighbor_search='exact'") as caught:
        indices, distances, estimate = approximate(X)
    assert estimate == pytest.approx(true_recall(X, indices, distances), abs=0.08)
    stated = re.search(r"about (\d+)% of", str(caught[0].message))[1]
    assert int(stated) == pytest.approx(100 * estimate, abs=0.51)


@cache
def task():
    """X, y and sample_domain, with a target that is shifted and stretched."""
    X = normal(6, rows=2 * ROWS)
    y = (X[:, 0] > 0) + 2 * (X[:, 1] > 0)
    X[ROWS:] = 1.2 * X[ROWS:] + [0, 0, 1, 1, 0, 0]
    X *= [3, 2.2, 1.6, 1.2, 0.8, 0.5]  # equal variances would leave the components free to turn
    return X, y, np.repeat([1, -1], ROWS)


METHODS = [SSTCA(5, n_landmarks=60), JDA(5, n_landmarks=60, max_iter=3)]


def test_sstca_is_near_the_fit_with_the_exact_graph():
    model, exact = clone(METHODS[0]), clone(METHODS[0]).set_params(neighbor_search="exact")
    assert 0 < signed_error(model.fit_transform(*task()), exact.fit_transform(*task())) < 0.05


def test_jda_on_distinct_classes_equals_the_fit_with_the_exact_search():
    X, y, domains = task()
    X = X + 40 * np.eye(4, 6)[y]
    model, exact = clone(METHODS[1]), clone(METHODS[1]).set_params(neighbor_search="exact")
    Z = model.fit_transform(X, y, domains)
    assert signed_error(Z, exact.fit_transform(X, y, domains)) < 1e-9
    assert model.report_.neighbor_recall is not None


def fits_with_light_doubtful_rows(target_classes):
    """JDA by each search, where target rows of little weight lie between classes 0 and 2."""
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=2 * ROWS)
    y[ROWS:] %= target_classes
    X = rng.normal(size=(2 * ROWS, 6)) + 12 * np.eye(3, 6)[y]
    X[ROWS:] += 0.5
    X[-600:] = rng.normal(size=(600, 6)) + np.array([6, 0, 6, 0, 0, 0])
    weights = np.repeat([1, 1e-4], [len(X) - 600, 600])
    y[ROWS:] = -1
    return [
        JDA(2, mu=30, n_landmarks=60, neighbor_search=search, class_shares=None).fit(
            X, y, np.repeat([1, -1], ROWS), sample_weight=weights
        )
        for search in ("approximate", "exact")
    ]


def test_jda_with_the_approximate_search_stops_when_its_classes_barely_change():
    model, exact = fits_with_light_doubtful_rows(target_classes=3)
    assert model.report_.solves == 2 < exact.report_.solves
    assert model.eigenvalues_ == pytest.approx(exact.eigenvalues_, rel=1e-3)


def test_jda_goes_on_while_a_rare_class_changes():
    model, exact = fits_with_light_doubtful_rows(target_classes=2)
    assert model.report_.solves == exact.report_.solves > 2


@pytest.mark.parametrize("method", METHODS, ids=["SSTCA", "JDA"])
def test_the_recall_and_the_choice_are_kept_in_the_file(method, tmp_path):
    model = clone(method).fit(*task())
    exact = clone(method).set_params(neighbor_search="exact").fit(*task())
    assert 0.95 < model.report_.neighbor_recall <= 1
    assert exact.report_.neighbor_recall is None
    for fitted in (model, exact):
        fitted.save(tmp_path / "model")
        loaded = load(tmp_path / "model")
        assert loaded.report_ == fitted.report_
        assert loaded.neighbor_search == fitted.neighbor_search


@pytest.mark.parametrize("kind", [SSTCA, JDA])
def test_an_exact_fit_searches_exactly_unless_asked(kind):
    model = kind(3, kernel="linear", **({"max_iter": 2} if kind is JDA else {}))
    assert model.fit(*task()).report_.neighbor_recall is None
    model.set_params(neighbor_search="approximate")
    assert model.fit(*task()).report_.neighbor_recall > 0.95


def test_a_path_shares_a_graph_only_among_equal_searches():
    settings = [{}, {"mu": 1.0}, {"neighbor_search": "exact"}, {"random_state": 3}]
    for model in METHODS[0].fit_path(settings, *task()):
        alone = clone(model).fit(*task())
        assert model.report_.neighbor_recall == alone.report_.neighbor_recall
        np.testing.assert_allclose(model.eigenvalues_, alone.eigenvalues_, rtol=1e-7)


@pytest.mark.parametrize("value", ["fast", None, True])
def test_an_unknown_search_is_refused(value):
    for call in (
        lambda: SSTCA(neighbor_search=value).fit(*task()),
        lambda: JDA(neighbor_search=value).fit(*task()),
        lambda: knn_laplacian(task()[0], neighbor_search=value),
    ):
        with pytest.raises(ValueError, match=f"neighbor_search={value!r} must be one of"):
            call()


def test_a_search_that_cannot_fit_is_refused_beforehand():
    X, y, domains = curved(200), *(part[::2] for part in task()[1:])
    with_graph = least_memory(METHODS[0], X, y, domains)
    without = least_memory(clone(METHODS[0]).set_params(graph_weight=0), X, y, domains)
    assert with_graph - without > 12 * 128 * ROWS  # the sketches, in float64 and float32


@linux_only
@pytest.mark.parametrize(("model", "features"), [("SSTCA(3", 250), ("JDA(8, max_iter=2", 8)])
@pytest.mark.slow
def test_the_search_stays_within_the_budget(model, features):
    budget, peak = run(f"""
        X, y, domains = data(30_000, 4)
        X = np.tanh(X @ np.random.default_rng(0).normal(size=(4, {features})))
        model = {model}, n_landmarks=20, max_memory=1)
        TCA().fit(*data(400))
        try:
            model.fit(X, y, domains)
        except MemoryLimitError as refusal:
            model.set_params(max_memory=refusal.bytes_needed)
        print(model.max_memory, peak_of(lambda: model.fit(X, y, domains)))
        assert model.report_.neighbor_recall is not None
    """)
    assert int(peak) <= int(budget)
