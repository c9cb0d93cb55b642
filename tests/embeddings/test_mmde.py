import sys

import numpy as np
import pytest
import reference
from reference import shifted_clusters
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning

from tcakit import MMDE


def assert_feasible(K, X, k):
    assert np.linalg.eigvalsh(K)[0] > -1e-9
    np.testing.assert_allclose(K.sum(axis=1), 0, atol=1e-8)
    edges = reference.laplacian(X, k, sigma=1e3) < 0
    learnt = np.diag(K)[:, None] + np.diag(K) - 2 * K
    np.testing.assert_allclose(learnt[edges], cdist(X, X, "sqeuclidean")[edges], atol=5e-3)


@pytest.mark.parametrize("shift", [1.5, 12])
def test_the_kernel_is_feasible_and_lowers_the_mmd(shift):
    """The larger shift leaves the neighbour graph in two pieces."""
    X, _, domains = shifted_clusters([22, 18], features=4)
    X[domains < 0] += shift
    # Then SCS takes from 11,000 to 23,000 iterations as rounding has it, and the default is 20,000.
    model = MMDE(2, n_neighbors=4, max_iter=100_000)
    Z = model.fit_transform(X, sample_domain=domains)
    assert model.status_ == "optimal"
    assert_feasible(model.kernel_, X, 4)
    L = reference.mmd_matrix(domains)
    assert np.trace(model.kernel_ @ L) < 0.8 * np.trace(X @ X.T @ L)
    values, vectors = np.linalg.eigh(model.kernel_)
    assert reference.error(Z, (vectors * np.sqrt(np.abs(values)))[:, :-3:-1]) < 1e-8


def test_it_reaches_the_optimum_of_the_programme_as_published():
    import cvxpy

    X, _, domains = shifted_clusters([8, 7, 5], features=3)
    model = MMDE(n_neighbors=6, variance_weight=0.01).fit(X, sample_domain=domains)
    cost = reference.mmd_matrix(domains) - 0.01 * np.eye(20)
    i, j = np.nonzero(np.triu(reference.laplacian(X, 6, sigma=1e3) < 0))
    K = cvxpy.Variable((20, 20), PSD=True)
    rules = [cvxpy.sum(K) == 0, K[i, i] + K[j, j] - 2 * K[i, j] == ((X[i] - X[j]) ** 2).sum(axis=1)]
    best = cvxpy.Problem(cvxpy.Minimize(cvxpy.trace(cost @ K)), rules).solve("SCS", eps=1e-6)
    assert np.trace(cost @ model.kernel_) == pytest.approx(best, rel=0.01)


def test_an_unfinished_solve_warns(pair):
    with pytest.warns(ConvergenceWarning, match="status"):
        MMDE(max_iter=30).adapt(pair[0][:20], pair[1][:20])


def test_too_many_rows_are_refused():
    with pytest.raises(ValueError, match=r"at most 400 rows, but X has 402; use TCA"):
        MMDE().adapt(np.eye(201), np.eye(201))


def test_a_missing_extra_gives_the_command(pair, monkeypatch):
    monkeypatch.setitem(sys.modules, "cvxpy", None)
    with pytest.raises(ImportError, match=r"pip install '.\[mmde\]'"):
        MMDE().adapt(*pair[:2])
