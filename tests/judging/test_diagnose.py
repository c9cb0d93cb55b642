"""The warnings mark real losses, their figures are right, and their advice helps."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from tcakit import (
    TCA,
    AdaptedClassifier,
    AdaptedRegressor,
    DomainScaler,
    TransferClassifier,
    TransferRegressor,
    diagnose,
)


def two_classes(seed, shares=(0.44, 0.02), rows=200):
    rng = np.random.default_rng(seed)
    ys, yt = (np.where(np.arange(rows) < share * rows, "ill", "well") for share in shares)
    Xs, Xt = (rng.normal(size=(rows, 5)) + 6 * np.outer(y == "ill", np.eye(5)[0]) for y in (ys, yt))
    return Xs, Xt, ys, yt


@pytest.mark.parametrize("seed", range(3))
def test_changed_shares_are_reported_and_the_advice_helps(seed):
    Xs, Xt, ys, yt = two_classes(seed)
    model = AdaptedClassifier(TCA(2, class_shares=None))
    predicted = model.adapt(Xs, Xt, ys)
    found = diagnose(model, Xs, Xt, ys)
    assert found.class_shares == pytest.approx({"ill": 0.02, "well": 0.98}, abs=0.01)
    assert found.after.share_error == pytest.approx(np.mean(predicted == "ill") - 0.02, abs=0.01)
    assert found.after.agreement == np.mean(predicted == TransferClassifier().adapt(Xs, Xt, ys))
    assert f"'ill' from 44% to {found.class_shares['ill']:.0%}" in found.warnings["class_shares"]
    assert "class_shares='estimate'" in found.warnings["class_shares"]
    assert f"to {found.after.agreement:.2f}" in found.warnings["disagreement"]

    advised = AdaptedClassifier(TCA(2, class_shares="estimate"))
    assert np.mean(advised.adapt(Xs, Xt, ys) == yt) > 0.98 > 0.9 > np.mean(predicted == yt)
    assert diagnose(advised, Xs, Xt, ys).warnings == {}


def test_the_loss_of_a_rare_class_is_seen():
    rng = np.random.default_rng(0)
    ys = np.arange(400) < 16
    Xs, Xt = rng.normal(size=(2, 400, 4)) * [1, 3, 3, 3] + 9 * np.outer(ys, np.eye(4)[0])
    model = TCA(2, kernel="primal")
    Zs = model.adapt(Xs, Xt)[0]
    found = diagnose(model, Xs, Xt, ys)
    folds = KFold(5, shuffle=True, random_state=0)
    held_out = cross_val_predict(KNeighborsClassifier(), Zs, ys, cv=folds)
    assert found.after.balanced_score == pytest.approx(balanced_accuracy_score(ys, held_out))
    assert found.before.source_score - found.after.source_score < 0.05
    assert "balanced score fell from 1.00" in found.warnings["lost_labels"]


def test_a_good_calibration_is_not_told_to_change():
    rng = np.random.default_rng(0)
    contents, bands = rng.normal(size=(200, 4)), rng.normal(size=(4, 30))
    X, y = contents @ bands, contents[:, 0]
    Xs, Xt = X[:100], X[100:] + 8 * (bands[0] + 2 * bands[1]) + 5 * rng.normal(size=30)
    model = AdaptedRegressor(TCA(3, kernel="primal", mu=1e-6), Ridge(1e-6))
    plain = Ridge(1e-6).fit(Xs, y[:100]).predict(Xt)
    errors = [np.square(p - y[100:]).mean() for p in (model.adapt(Xs, Xt, y[:100]), plain)]
    assert errors[0] < errors[1] / 10
    warnings = diagnose(model, Xs, Xt, y[:100]).warnings
    assert list(warnings) == ["lost_labels"]
    assert "change nothing" in warnings["lost_labels"]


def test_sparse_text_has_not_collapsed():
    rng = np.random.default_rng(0)
    words = normalize(sparse.random(400, 3000, 0.01, "csr", random_state=rng))
    found = diagnose(TCA(5), words[:200], words[200:])
    assert found.variance_kept < 0.1
    assert "collapsed" not in found.warnings


def test_the_advice_on_a_collapse_ends_it():
    Xs, Xt = np.random.default_rng(0).normal(size=(2, 200, 60)) * np.r_[5, np.ones(59)]
    assert "'whiten'" in diagnose(TCA(kernel="linear"), Xs, Xs).warnings["collapsed"]
    assert "collapsed" not in diagnose(TCA(kernel="linear", scaling="whiten"), Xs, Xs).warnings
    with pytest.warns(UserWarning, match="lower gamma"):
        assert "gamma" in diagnose(TCA(5, gamma=1), Xs, Xt).warnings["collapsed"]
    assert "collapsed" not in diagnose(TCA(5), Xs, Xt).warnings


@pytest.mark.parametrize("scaled", [False, True])
def test_a_transfer_predictor_is_its_own_reference(scaled):
    Xs, Xt, ys, _ = two_classes(0)
    model = (
        make_pipeline(StandardScaler(), TransferClassifier()) if scaled else TransferClassifier()
    )
    found = diagnose(model, Xs, Xt, ys)
    assert found.warnings == {}
    assert found.before.agreement > 0.98
    assert f"'ill' from 44% to {found.class_shares['ill']:.0%}" in str(found)
    found = diagnose(TransferRegressor(), Xs, Xt, Xs[:, :2])
    assert found.before.source_score > 0.99
    assert found.class_shares == {}


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_each_source_is_scaled_as_itself(container):
    Xs, Xt, ys, _ = two_classes(1, (0.5, 0.5))
    sources, labels = [container(Xs[::2]), container(100 * Xs[1::2])], [ys[::2], ys[1::2]]
    model = make_pipeline(DomainScaler(), LogisticRegression())
    found = diagnose(model, sources, container(9 * Xt), labels)
    assert found.before.domain_score > 0.9 > 0.6 > found.after.domain_score
    assert found.after.source_score > 0.98
    scaler = DomainScaler()
    scaler.adapt(sources, container(Xt))
    with pytest.raises(ValueError, match="a matrix for each"):
        diagnose(scaler, Xs, Xt)


@pytest.mark.parametrize("ys", [np.zeros(40, int), np.r_[2, np.arange(39) % 2], np.full(40, 0.5)])
def test_one_class_a_class_of_one_row_and_a_constant_target(ys):
    Xs, Xt = np.random.default_rng(0).normal(size=(2, 40, 3))
    found = diagnose(TCA(3), Xs, Xt[:10], ys)
    assert 0 <= found.after.source_score <= 1
    assert (found.after.agreement is None) == (len(set(ys)) == 1)


def test_no_shift_is_not_said_of_domains_that_neighbours_tell_apart():
    rng = np.random.default_rng(0)
    corners = rng.choice([-1.0, 1.0], size=(100, 3))
    Xs, Xt = (StandardScaler().fit_transform(X) for X in (rng.normal(size=(100, 3)), corners))
    found = diagnose(TCA(2), Xs, Xt)
    assert found.before.mmd_pvalue > 0.05 and found.before.domain_score > 0.7
    assert "no_shift" not in found.warnings


@pytest.mark.parametrize("units", [[1, 1, 1e4], [1e-4, 1, 1]])
def test_a_shift_is_found_in_any_unit(units):
    Xs, Xt = np.random.default_rng(0).normal(size=(2, 200, 3))
    found = diagnose(DomainScaler(), Xs * units, (Xt + np.array([3, 0, 0])) * units)
    assert "no_shift" not in found.warnings
    assert found.before.domain_score > 0.9


def test_a_copy_of_the_source_has_no_shift():
    Xs = np.random.default_rng(0).normal(size=(200, 3))
    found = diagnose(TCA(2), Xs, Xs.copy())
    assert "no_shift" in found.warnings
    assert found.before.domain_score == pytest.approx(0.5, abs=0.03)


def test_many_whole_numbers_need_a_model_that_says_what_they_are():
    Xs, Xt = np.random.default_rng(0).normal(size=(2, 200, 3))
    ages = np.round(45 + 10 * Xs[:, 0])
    with pytest.raises(ValueError, match="may be classes or real values"):
        diagnose(TCA(3), Xs, Xt, ages)
    assert diagnose(TCA(3, label_kernel="linear"), Xs, Xt, ages).before.source_score > 0.8


def test_a_predictor_warns_of_a_group_that_the_source_lacks():
    rng = np.random.default_rng(0)
    ys, yt = np.arange(300) % 2, np.arange(300) % 5
    Xs, Xt = (rng.normal(size=(300, 5)) + 5 * np.eye(5)[y] for y in (ys, np.where(yt, yt % 2, 3)))
    found = diagnose(TransferClassifier(), Xs, Xt + 1, ys)
    assert found.unknown_share == pytest.approx(0.2, abs=0.04)
    assert list(found.warnings) == ["unknown_rows"]
    assert diagnose(TransferClassifier(), Xs, Xt[yt > 0] + 1, ys).warnings == {}


def test_a_predictor_warns_if_it_overrules_its_source_on_familiar_rows():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    Xs, Xt = rng.normal(size=(2, 400, 2)) + y[:, None]
    misled = TransferClassifier(class_shares={0: 0.02, 1: 0.98})
    assert "overrules" in diagnose(misled, Xs, Xt, y).warnings["disagreement"]
    assert diagnose(TransferClassifier(), Xs, Xt, y).overruled_share == 0
