"""Unscaled columns under the dot kernels: each result is right, or the fit says that it is not."""

import os
import warnings
from collections import Counter

import numpy as np
import precise
import pytest
import reference
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning

import tcakit
from tcakit import SSTCA, TCA

# In thousands, TCAKIT_CASES makes this the long run. pytest -n0 -s shows the counts.
CASES = int(os.environ.get("TCAKIT_CASES", "120"))
HOMES = np.array(
    [
        *[(310e3, 58e3, 41), (150e3, 45e3, 29), (420e3, 91e3, 52), (275e3, 39e3, 35)],
        *[(505e3, 70e3, 47), (390e3, 99e3, 58), (210e3, 61e3, 33), (330e3, 84e3, 61)],
    ]
)


class Fixed(BaseEstimator):
    """Pseudo-labels that do not depend on the embedding, so that no tie can change them."""

    def __init__(self, labels=None):
        self.labels = labels

    def fit(self, X, y):
        return self

    def predict(self, X):
        return self.labels


def affinities_of(X):
    laplacian = reference.laplacian(X, 5)
    return np.diag(laplacian.diagonal()) - laplacian


def verdict(method, X, y, domains, params, container=np.asarray, landmarks=None, covariates=None):
    """'right', 'warned' or 'wrong'."""
    params = {"mu": getattr(tcakit, method)().mu, **params}
    model, given, extras = getattr(tcakit, method)(**params), {}, {}
    if method == "SSTCA":
        extras["affinities"] = affinities_of(X)
    if method == "MIDA":
        given["covariates"] = extras["covariates"] = covariates
    if method == "JDA":
        model.set_params(estimator=Fixed(y[domains < 0]), max_iter=2)
    if landmarks is not None:
        model.set_params(landmarks=container(X[landmarks]))
    spanning = landmarks if landmarks is not None and len(landmarks) < X.shape[1] else None
    values, expected = precise.solve(method, X, y, domains, model.get_params(), spanning, **extras)
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        try:
            Z = model.fit_transform(container(X), y, domains, **given)
        except ValueError as error:
            assert "no component exists" in str(error)
            return "warned" if len(values) else "right"

    count = min(model.n_components or 30, len(values))
    said = [w for w in heard if f"but only {count} components exist" not in str(w.message)]
    assert model.report_.converged == all(w.category is not ConvergenceWarning for w in said)
    if Z.shape[1] > count and model.report_.converged:
        return "wrong"
    if said:
        return "warned"
    if Z.shape[1] != count or not np.allclose(model.eigenvalues_, values[:count], 1e-5, 0):
        return "wrong"
    gaps = np.r_[1, 1 - values[1:] / values[:-1], 1]
    apart = np.flatnonzero(np.minimum(gaps[:-1], gaps[1:])[:count] > 1e-3)
    found = (Z - Z.mean(axis=0))[:, apart]
    return "wrong" if len(apart) and reference.error(found, expected[:, apart]) > 1e-5 else "right"


def halves(rows):
    return np.where(np.arange(rows) < rows // 2, 1, -1)


def table(rows, means, deviations, seed=0):
    """X, y and sample_domain, with the target half a deviation away."""
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(rows, len(means))) + 0.5 * (halves(rows) < 0)[:, None]
    return means + noise * deviations, np.arange(rows) % 3, halves(rows)


@pytest.mark.parametrize("params", [{}, {"n_landmarks": 8}])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, np.int64])
def test_eight_homes(params, container):
    model = TCA(3, kernel="linear", **params).fit(container(HOMES), sample_domain=halves(8))
    np.testing.assert_allclose(model.eigenvalues_, [1.07431046e21, 3.82796092e6, 7.8737074], 1e-7)


TABLES = {
    "homes": ([3e5, 6e4, 45], [1e5, 2e4, 10]),
    "a Unix time": ([0, 0, 0, 0, 1.7e9], [1, 1, 1, 1, 1e6]),
    "wide spreads": ([0, 0, 0], [30, 60, 90]),
    "age, population and year": ([40, 3e6, 1990], [10, 1e6, 20]),
}


@pytest.mark.parametrize("method", ["TCA", "SSTCA", "JDA", "MIDA"])
@pytest.mark.parametrize("kernel", ["linear", "primal"])
@pytest.mark.parametrize("name", TABLES)
def test_ordinary_units_are_right_without_a_warning(name, kernel, method):
    X, y, domains = table(60, *TABLES[name])
    for params in ({}, {"n_components": 2, "n_landmarks": 20}):
        options = {"kernel": kernel, **params}
        assert verdict(method, X, y, domains, options, covariates=np.arange(60) / 60) == "right"


@pytest.mark.parametrize("kernel", ["linear", "cosine"])
def test_the_second_of_400_homes_components_is_kept(kernel):
    data = table(400, *TABLES["homes"])
    assert verdict("TCA", *data, {"n_components": 2, "kernel": kernel}) == "right"


@pytest.mark.parametrize("seed", range(10))
def test_a_graph_on_raw_columns(seed):
    data = table(40, *TABLES["age, population and year"], seed)
    assert verdict("SSTCA", *data, {"kernel": "linear"}) == "right"


@pytest.mark.parametrize("method", [TCA, SSTCA, tcakit.JDA])
def test_w_lies_in_the_range_of_the_rows(method):
    X, y, domains = table(200, *TABLES["wide spreads"])
    W, Q = method(kernel="linear").fit(X, y, domains).eigenvectors_, np.linalg.qr(X)[0]
    np.testing.assert_allclose(np.linalg.norm(Q.T @ W, axis=0), 1, rtol=1e-9)


def test_columns_that_differ_by_little_and_columns_that_add_up():
    X, y, domains = table(50, [1.7e9, 30, 0], [1e7, 5, 1])
    X = np.c_[np.round(X), np.round(X[:, 0]) + np.round(X[:, 1]), np.eye(3)[y]]
    assert verdict("TCA", np.delete(X, 1, axis=1), y, domains, {"kernel": "linear"}) == "right"
    assert verdict("TCA", X, y, domains, {"kernel": "linear"}) == "right"


@pytest.mark.parametrize("landmarks", [None, np.arange(0, 12, 2)])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_large_column_among_more_columns_than_rows(container, landmarks):
    data = table(12, np.r_[1.7e9, np.zeros(19)], np.r_[1e6, np.ones(19)])
    assert verdict("TCA", *data, {"kernel": "linear"}, container, landmarks) == "right"


def test_a_price_among_many_sparse_columns():
    rng = np.random.default_rng(0)
    X = sparse.random(700, 200, 0.05, random_state=rng).toarray()
    X[:, 0] = rng.normal(3e6, 1e6, 700)
    expected = TCA(4, kernel="linear").fit_transform(X, sample_domain=halves(700))
    Z = TCA(4, kernel="linear").fit_transform(sparse.csr_array(X), sample_domain=halves(700))
    assert reference.signed_error(Z, expected) < 1e-6


def test_without_memory_for_factors_the_fit_says_so():
    X, _, domains = table(300, np.r_[1.7e9, np.zeros(1999)], np.r_[1e6, np.ones(1999)])
    with pytest.warns(UserWarning, match="rounding"):
        TCA(kernel="linear", max_memory=30e6).fit(X, sample_domain=domains)


def test_a_tiny_mu_and_a_heavy_graph_on_duplicates_warn():
    X, y, domains = reference.shifted_clusters([15, 15], features=2)
    X, y, domains = (np.repeat(values, 8, axis=0) for values in (X, y, domains))
    model = SSTCA(5, n_landmarks=100, mu=1e-12, graph_weight=1e3)
    with pytest.warns(ConvergenceWarning, match="rounding"):
        assert not model.fit(X, y, domains).report_.converged


def random_case(seed):
    rng = np.random.default_rng(seed)
    rows, width = int(rng.integers(9, 40)), int(rng.integers(2, 8))
    if rng.random() < 0.1:
        rows, width = 9, int(rng.integers(9, 13))
    scales = 10 ** rng.uniform(-3, 7, width)
    offsets = (rng.random(width) < 0.5) * np.minimum(scales * 10 ** rng.uniform(0, 6, width), 2e9)
    X, y, domains = table(rows, offsets, scales, seed)
    if rng.random() < 0.3:
        domains[: rows // 4] = 2
    if rng.random() < 0.3:
        X[rng.random(X.shape) < 0.3] = 0
    if rng.random() < 0.2:
        X = np.c_[X, X[:, 0], np.full(rows, 7.0)][:, rng.permutation(width + 2)]
    if rng.random() < 0.3:
        X[::3] = X[rng.integers(rows, size=len(X[::3]))]

    method, kernel = (
        rng.choice(["TCA", "SSTCA", "JDA", "MIDA"]),
        rng.choice(["linear", "primal", "cosine"]),
    )
    params = {"kernel": str(kernel), "mu": 10 ** rng.uniform(-3, 1)}
    if rng.random() < 0.5:
        params["n_components"] = int(rng.integers(1, width + 1))
    if method == "SSTCA":
        params |= {"graph_weight": 10 ** rng.uniform(-6, 0), "label_weight": rng.uniform(0, 0.9)}
    landmarks = None
    if rng.random() < 0.25 and (kernel != "primal" or X.shape[1] <= 8):
        landmarks = rng.choice(rows, 8 if kernel == "primal" else rng.integers(3, 9), replace=False)
    container = sparse.csr_array if rng.random() < 0.3 else np.asarray
    covariates = 10 ** rng.uniform(-1, 3) * rng.normal(size=rows)
    return str(method), X, y, domains, params, container, landmarks, covariates


@pytest.mark.parametrize("seed", [1440, 1822, 2139, 3859])
def test_landmarks_that_differ_only_in_small_features_all_count(seed):
    assert verdict(*random_case(seed)) == "right"


def test_random_tables_are_right_or_warned_of():
    verdicts = {seed: verdict(*random_case(seed)) for seed in range(CASES)}
    counts = Counter(verdicts.values())
    print(dict(counts))
    assert [seed for seed, found in verdicts.items() if found == "wrong"] == []
    assert counts["right"] >= 0.95 * CASES
