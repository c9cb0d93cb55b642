"""Picking rows to label, and cross-validating on them."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from reference import shifted_clusters
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score

from tcakit import TCA, AdaptedClassifier, AdaptedRegressor, LabeledKFold, rows_to_label

X, Y, DOMAINS = shifted_clusters([60, 50], features=5)
SOURCE = DOMAINS > 0
FEW = ~SOURCE & (np.cumsum(~SOURCE) <= 12)
KNOWN = SOURCE | FEW


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("seed", range(3))
def test_the_most_central_row_of_each_cluster_is_picked(container, seed):
    rng = np.random.default_rng(seed)
    cluster = rng.permutation(np.repeat(range(4), [100, 30, 10, 5]))
    rows = rng.normal(size=(145, 4)) + 30 * np.eye(4)[cluster]
    means = np.array([rows[cluster == c].mean(axis=0) for c in range(4)])
    expected = np.linalg.norm(rows[:, None] - means, axis=2).argmin(axis=0)
    assert rows_to_label(container(rows), 4, random_state=seed).tolist() == sorted(expected)
    raw = container(rows * [1e6, 1, 1e-3, 1])
    assert sorted(cluster[rows_to_label(raw, 4)]) == [0, 1, 2, 3]
    assert len(set(cluster[rows_to_label(raw, 4, scale_columns=False)])) < 4


def test_picked_rows_are_distinct_and_seeded():
    assert len(set(rows_to_label(np.repeat(np.eye(2), 5, axis=0), 6))) == 6
    assert rows_to_label(sparse.csr_array((3, 9)), 3).tolist() == [0, 1, 2]
    first, again, other = (rows_to_label(X, random_state=s).tolist() for s in (2**40, 2**40, 1))
    assert first == again != other
    with pytest.raises(ValueError, match="from 1 to the 110 rows"):
        rows_to_label(X, 111)
    with pytest.raises(ValueError, match="Xt contains infinity"):
        rows_to_label([[np.inf], [1]], 1)


@pytest.mark.parametrize("domains", [DOMAINS, np.where(SOURCE, "old", "new")])
@pytest.mark.parametrize(("known", "tested"), [(KNOWN, FEW), (SOURCE, SOURCE)])
def test_each_labelled_row_is_tested_once(domains, known, tested):
    splitter = LabeledKFold(3, test_on="source" if tested is SOURCE else "target")
    for y, labeled in (
        (np.where(known, Y, np.nan), None),
        (np.where(known, Y.astype(str), None), None),
        (np.ma.array(Y, mask=~known), None),
        (Y, known),
    ):
        folds = list(splitter.split(X, y, domains, labeled=labeled))
        assert sorted(np.concatenate([test for _, test in folds])) == list(np.flatnonzero(tested))
        assert all(sorted([*train, *test]) == list(range(len(X))) for train, test in folds)
        counts = [np.bincount(Y[test], minlength=3) for _, test in folds]
        assert np.ptp(counts, axis=0).max() <= 1


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    ("model", "y"),
    [
        (AdaptedClassifier(TCA(3)), np.where(KNOWN, Y, np.nan)),
        (AdaptedClassifier(TCA(3)), np.where(KNOWN, Y.astype(str), None)),
        (AdaptedRegressor(TCA(3)), np.where(KNOWN[:, None], X[:, :2], np.nan)),
    ],
)
def test_a_search_works_as_it_is(routing, model, y):
    folds = LabeledKFold(3)
    expected = [
        clone(model).fit(X[a], y[a], DOMAINS[a], KNOWN[a]).score(X[b], y[b])
        for a, b in folds.split(X, y, DOMAINS)
    ]
    roles = {"sample_domain": DOMAINS, "labeled": KNOWN}
    groups = {} if routing else {"groups": DOMAINS}
    with sklearn.config_context(enable_metadata_routing=routing):
        scores = cross_val_score(model, X, y, cv=folds, params=roles, **groups)
        search = GridSearchCV(model, {"adapter__mu": [0.01, 1]}, cv=folds)
        search.fit(X, y, **roles, **groups)
    np.testing.assert_allclose(scores, expected)
    assert search.cv_results_["mean_test_score"][0] == pytest.approx(np.mean(expected))


def test_the_splitter_names_what_is_wrong():
    with pytest.raises(ValueError, match="groups=sample_domain"):
        next(LabeledKFold().split(X, Y))
    with pytest.raises(ValueError, match="more than the 12 labelled rows"):
        next(LabeledKFold(13).split(X, Y, DOMAINS, labeled=KNOWN))
    with pytest.raises(ValueError, match="mark the true labels with labeled="):
        next(LabeledKFold().split(X, Y, DOMAINS))
    with pytest.warns(UserWarning, match="numbers as objects"):
        next(LabeledKFold().split(X, np.where(KNOWN, Y, None), DOMAINS))
