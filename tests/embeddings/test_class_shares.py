"""Removing only the shift that a change in the classes' shares cannot explain."""

import numpy as np
import pandas as pd
import pytest
import reference
from reference import assert_matches, shifted_clusters
from scipy.optimize import nnls
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsClassifier

import tcakit
from tcakit import JDA, SSTCA, TCA, AdaptedClassifier, AdaptedRegressor


def skewed(X, y, domains):
    """Most of the target's class 0 becomes copies of its other rows, with a little noise."""
    rng = np.random.default_rng(0)
    rare = np.flatnonzero((domains < 0) & (y == 0))[5:]
    others = rng.choice(np.flatnonzero((domains < 0) & (y > 0)), len(rare))
    X[rare], y[rare] = X[others] + 0.3 * rng.normal(size=X[rare].shape), y[others]
    return X, y, domains


def averages(y, source):
    members = source[:, None] & (y[:, None] == np.unique(y[source]))
    return members / members.sum(axis=0)


def best_shares(K, classes, target):
    """Least squares in the feature space, with a heavy row that makes the shares sum to 1."""
    differences = classes - (target / target.sum())[:, None]
    values, vectors = np.linalg.eigh(differences.T @ K @ differences)
    root = np.sqrt(values.clip(0) / values.max())[:, None] * vectors.T
    shares = nnls(np.vstack([root, np.ones(len(root))]), np.r_[np.zeros(len(root)), 1])[0]
    return shares / shares.sum()


@pytest.mark.parametrize("given", ["estimate", {0: 0.1, 2: 0.9}])
@pytest.mark.parametrize("method", [TCA, SSTCA, JDA])
def test_each_method_and_route(method, given, route, monkeypatch):
    X, y, domains = skewed(*route.data())
    model = method(5, class_shares=given, **({"max_iter": 3} if method is JDA else {}))
    Z = route.fit_transform(model, X, y, sample_domain=domains)
    K, classes = reference.kernel_of(X, X, "rbf", model.gamma_), averages(y, domains > 0)
    shares = best_shares(K, classes, domains < 0) if given == "estimate" else [0.1, 0, 0.9]
    np.testing.assert_allclose(model.class_shares_, shares, atol=1e-7)

    e = classes @ shares - (domains < 0) / (domains < 0).sum()
    monkeypatch.setattr(reference, "mmd_matrix", lambda _: np.outer(e, e))
    if method is SSTCA:
        terms = reference.label_kernel(y, domains > 0), reference.laplacian(X, 5)
        expected = reference.sstca(K, domains, 5, *terms, model.label_weight, model.graph_weight)
    else:
        expected = (
            reference.tca(K, domains, 5)
            if method is TCA
            else reference.jda(K, domains, y, 5, 3, model.mu)
        )
    assert_matches(model, Z, expected)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "primal"])
@pytest.mark.parametrize("features", [12, 420])
def test_several_sources_and_targets(kernel, features):
    X, y, domains = skewed(*shifted_clusters([100, 90, 110, 100], features, classes=6))
    domains[domains == -1] = 2
    model = TCA(5, kernel=kernel, mu=1, class_shares="estimate")
    Z = model.fit_transform(X, y, domains)
    K, classes = reference.kernel_of(X, X, kernel, model.gamma_), averages(y, domains > 0)
    shares = {
        d: best_shares(X @ X.T if kernel == "primal" else K, classes, domains == d)
        for d in (-3, -2)
    }
    np.testing.assert_allclose(model.class_shares_, list(shares.values()), atol=1e-7)
    shares |= {d: np.bincount(y[domains == d]) / (domains == d).sum() for d in (1, 2)}
    left = [(domains == d) / (domains == d).sum() - classes @ share for d, share in shares.items()]
    M = np.mean([np.outer(a - b, a - b) for a, b in reference.combinations(left, 2)], axis=0)
    assert_matches(model, Z, reference.solve(K, M, 5, mu=1))


def test_a_change_in_shares_alone_no_longer_erases_the_classes():
    rng = np.random.default_rng(0)
    ys, yt = rng.random(500) < 0.44, rng.random(500) < 0.02
    Xs, Xt = (rng.normal(size=(500, 5)) + np.outer(y, [8, 0, 0, 0, 0]) for y in (ys, yt))
    plain, mended = (
        AdaptedClassifier(TCA(4, kernel="linear", class_shares=s)) for s in (None, "estimate")
    )
    assert (
        (plain.adapt(Xs, Xt, ys) == yt).mean()
        < 0.8
        < 0.99
        < (mended.adapt(Xs, Xt, ys) == yt).mean()
    )
    np.testing.assert_allclose(mended.adapter_.class_shares_, [1 - yt.mean(), yt.mean()], atol=0.02)


def test_a_real_target_whose_level_moves():
    rng = np.random.default_rng(0)
    ys, yt = rng.uniform(0, 10, 400), rng.uniform(7, 10, 200)
    Xs, Xt = (0.3 * rng.normal(size=(len(y), 4)) + np.outer(y, [1, 0, 0, 0]) for y in (ys, yt))
    Xt += [0, 2, 0, 0]
    errors = [
        np.abs(
            AdaptedRegressor(TCA(3, kernel="primal", class_shares=s), Ridge()).adapt(Xs, Xt, ys)
            - yt
        ).mean()
        for s in (None, "estimate")
    ]
    assert errors[1] < 0.5 < 2 < errors[0]


@pytest.mark.parametrize("names", [["007", "b", "größe"], [-5, 0, 7], [1.0, 2.0, 3.0]])
def test_shares_and_classes_come_back_from_a_file(names, tmp_path):
    X, y, domains = shifted_clusters([60, 50])
    given = dict(zip(names, [0.5, 0.25, 0.25], strict=True))
    labels = np.where(domains > 0, np.array(names, object)[y], None)
    TCA(3, class_shares=pd.Series(given)).fit(
        X, labels, np.where(domains > 0, "lab", "field")
    ).save(tmp_path / "m")
    model = tcakit.load(tmp_path / "m")
    assert (
        model.class_shares
        == dict(zip(model.classes_.tolist(), model.class_shares_, strict=True))
        == given
    )


@pytest.mark.parametrize(
    ("shares", "given", "message"),
    [
        ({0: 0.5, 1: 0.4}, {}, "must sum to 1, but they sum to 0.9"),
        ({0: 1.5, 1: -0.5}, {}, "class_shares=1.5"),
        ({0: 0.5, 9: 0.5}, {}, r"names \[9\]"),
        ([0.2, 0.3, 0.5], {}, "mapping from class to share"),
        ("estimate", {"y": None}, "requires y"),
        ("estimate", {"sample_domain": None}, "needs a source and a target"),
        ("estimate", {"labeled": np.arange(110) >= 60}, "only targets have any"),
        ({0: 1}, {"y": np.linspace(0, 1, 110)}, "real targets have no classes"),
        (
            {0: 0.5, 3: 0.5},
            {"y": np.r_[np.arange(100) % 3, [3] * 10], "labeled": np.ones(110)},
            "class 3, which no",
        ),
    ],
)
def test_shares_that_cannot_be_used_are_refused(shares, given, message):
    X, y, domains = shifted_clusters([60, 50])
    with pytest.raises(ValueError, match=message):
        TCA(class_shares=shares).fit(X, **{"y": y, "sample_domain": domains, **given})


def test_target_labels_are_not_read_and_a_lone_row_is_a_class():
    X, y, domains = shifted_clusters([60, 3])
    y[7] = 3
    model = TCA(3, class_shares="estimate")
    expected = clone(model).fit_transform(X, np.where(domains > 0, y, 99), domains)
    np.testing.assert_array_equal(model.fit_transform(X, y, domains), expected)
    assert model.class_shares_.shape == (4,)


def overlapping(seed, apart, features):
    """Two classes, of which the second goes from 50% to 3%. Nothing else changes."""
    Xs, Xt = np.random.default_rng(seed).normal(size=(2, 200, features))
    ys, yt = np.arange(200) % 2, 1 * (np.arange(200) < 6)
    Xs[:, 0] += apart * ys
    Xt[:, 0] += apart * yt
    return Xs, Xt, ys, yt


@pytest.mark.parametrize("method", [TCA, SSTCA, JDA])
@pytest.mark.parametrize(("apart", "features"), [(2, 2), (2, 4), (3, 10)])
def test_no_class_is_erased_by_default(method, apart, features):
    gains = []
    for seed in range(5):
        Xs, Xt, ys, yt = overlapping(seed, apart, features)
        model = AdaptedClassifier(method())
        plain = KNeighborsClassifier().fit(Xs, ys).score(Xt, yt)
        gains.append(np.mean(model.adapt(Xs, Xt, ys) == yt) - plain)
        assert model.adapter_.class_shares_[1] < 0.2
    assert np.mean(gains) > -0.02


def test_auto_is_the_estimate_where_the_shares_have_changed(route):
    X, y, _ = shifted_clusters([2 * route.rows])
    X[:, 0] += 8 * (y == 0)
    kept = np.r_[np.arange(route.rows // 2), np.flatnonzero(y > 0)[-route.rows // 2 :]]
    X, y, domains = X[kept], y[kept], np.where(kept < route.rows // 2, 1, -1)
    Z = route.fit_transform(TCA(4), X, y, sample_domain=domains)
    expected = TCA(4, class_shares="estimate").fit_transform(X, y, domains)
    assert reference.signed_error(Z, expected) < 1e-5


@pytest.mark.parametrize("kernel", ["rbf", "linear", "cosine", "primal", "precomputed", rbf_kernel])
def test_every_kind_of_kernel_sees_the_change(kernel):
    Xs, Xt, ys, _ = overlapping(0, 3, 4)
    X = np.vstack([Xs, Xt])
    model = TCA(2, kernel=kernel).fit(
        rbf_kernel(X) if kernel == "precomputed" else X,
        np.r_[ys, [np.nan] * 200],
        np.repeat(["a", "b"], 200),
    )
    assert model.classes_.tolist() == [0, 1]
    assert model.class_shares_[1] < 0.1


@pytest.mark.parametrize("method", [TCA, SSTCA, JDA])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("seed", range(4))
def test_auto_is_the_papers_method_under_a_shift_or_none(method, kernel, seed):
    X, y, domains = shifted_clusters([150, 150], classes=[2, 3, 10, 20][seed], seed=seed)
    for rows in domains, np.where(np.arange(300) % 2, 1, -1):
        model, paper = (method(3, kernel=kernel, class_shares=s) for s in ("auto", None))
        assert (
            reference.signed_error(model.fit_transform(X, y, rows), paper.fit_transform(X, y, rows))
            < 1e-5
        )
        assert not hasattr(model, "class_shares_")


@pytest.mark.parametrize("moves", ["level", "columns"])
def test_auto_judges_real_targets(moves):
    rng = np.random.default_rng(0)
    ys, yt = (
        rng.normal(size=400),
        rng.normal(1.2, 0.5, 400) if moves == "level" else rng.normal(size=400),
    )
    Xs, Xt = (y[:, None] + rng.normal(size=(400, 40)) for y in (ys, yt))
    Xt += rng.normal(size=40) * (moves == "columns")
    auto, expected = TCA(3), TCA(3, class_shares="estimate" if moves == "level" else None)
    assert reference.signed_error(auto.adapt(Xs, Xt, ys)[1], expected.adapt(Xs, Xt, ys)[1]) < 1e-5
    assert hasattr(auto, "class_shares_") == (moves == "level")
