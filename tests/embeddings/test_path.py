"""fit_path gives the models that separate fits would."""

import numpy as np
import pytest
from reference import shifted_clusters, signed_error
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import ParameterGrid

from tcakit import JDA, MIDA, SSTCA, TCA

X, Y, DOMAINS = shifted_clusters([60, 50])
MUS = [{"mu": mu} for mu in (1e-3, 1.0, 100)]


@pytest.mark.parametrize("shared", [{}, {"n_landmarks": 80}, {"kernel": "linear"}], ids=str)
@pytest.mark.parametrize("rows", [50, 350])
@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (TCA(3), [*MUS, {"n_components": 7, "scaling": "whiten"}, {"class_shares": "estimate"}]),
        (TCA(3), ParameterGrid({"mu": [0.1, 10], "kernel": ["rbf", "laplacian"]})),
        (
            SSTCA(4),
            [
                {"graph_weight": 0},
                {"graph_weight": 0.1},
                {"n_neighbors": 9, "graph_weight": 0.1},
                {"label_weight": 0},
            ],
        ),
        (JDA(4, max_iter=3), [*MUS, {"balance": 0.9}]),
        (JDA(4, max_iter=2, estimator=RidgeClassifier()), [{"estimator__alpha": 1e6}, {}]),
        (MIDA(4), [*MUS, {"label_weight": 1}]),
    ],
    ids=["TCA", "grid", "SSTCA", "JDA", "nested", "MIDA"],
)
def test_each_model_is_that_of_its_own_fit(model, settings, rows, shared):
    X, y, domains = shifted_clusters([rows, rows])
    model = clone(model).set_params(**shared)
    before = repr(model)
    path = model.fit_path(settings, X, y, sample_domain=domains)
    assert (repr(model), hasattr(model, "eigenvalues_")) == (before, False)
    for fitted, setting in zip(path, settings, strict=True):
        alone = clone(model).set_params(**setting).fit(X, y, sample_domain=domains)
        assert repr(fitted) == repr(alone)
        assert signed_error(fitted.transform(X), alone.transform(X)) < 1e-5


def test_the_kernel_and_the_basis_are_made_once():
    X, _, domains = shifted_clusters([600, 600])
    calls = []
    model = TCA(8, kernel=lambda A, B: calls.append(1) or rbf_kernel(A, B, 0.03))
    path = model.fit_path([{"mu": mu} for mu in np.logspace(-4, 3, 8)], X, sample_domain=domains)
    assert len(calls) == 6
    assert path[-1].report_.passes < 2 * path[0].report_.passes


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ([], "path is empty"),
        ({"mu": [1, 2]}, "list of dicts"),
        ([0.1], "must be a dict"),
        ([{"nu": 1}], "nu"),
        ([{"mu": 1}, {"mu": -1}], "mu=-1"),
    ],
)
def test_a_bad_path_is_refused_before_any_work(settings, message):
    with pytest.raises(ValueError, match=message):
        TCA(kernel=lambda A, B: 1 / 0).fit_path(settings, X, sample_domain=DOMAINS)
