"""From two domains to predictions and a diagnosis."""

import pickle

import numpy as np
import pytest
from reference import shifted_clusters
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

import tcakit
from tcakit import JDA, SSTCA, TCA, AdaptedClassifier, AdaptedRegressor, DomainScaler, diagnose

X, Y, _ = shifted_clusters([270])
DOMAINS = np.repeat([1, -1], [150, 120])
X = X + 3 * np.eye(8)[Y]
SOURCE = DOMAINS > 0
Xs, Xt, ys = X[SOURCE], X[~SOURCE] + 2 * np.eye(8)[7], Y[SOURCE]


@pytest.mark.parametrize("method", [TCA, SSTCA, JDA])
def test_a_classifier_is_its_two_steps_and_reads_no_target_label(method):
    names = np.array(["x", "y", "z"], dtype=object)[Y]
    Zs, Zt = method(5).adapt(X[SOURCE], X[~SOURCE], ys)
    expected = KNeighborsClassifier().fit(Zs, names[SOURCE])
    for hidden in (None, np.nan, "unseen"):
        model = AdaptedClassifier(method(5)).fit(X, np.where(SOURCE, names, hidden), DOMAINS)
        np.testing.assert_array_equal(model.predict_proba(X[~SOURCE]), expected.predict_proba(Zt))
        assert list(model.classes_) == ["x", "y", "z"]
    assert model.score(X[~SOURCE], names[~SOURCE]) == expected.score(Zt, names[~SOURCE])
    np.testing.assert_array_equal(
        model.adapt(X[SOURCE], X[~SOURCE], names[SOURCE]), expected.predict(Zt)
    )


def test_a_regressor_takes_several_targets_and_labelled_target_rows():
    y = np.round(X[:, :2] * 2)
    labelled = SOURCE | (np.arange(len(X)) % 10 == 0)
    model = AdaptedRegressor(SSTCA(5), Ridge())
    model.fit(X, np.where(labelled[:, None], y, np.nan), DOMAINS, labeled=labelled)
    Z = SSTCA(5, label_kernel="linear").fit_transform(X, y, DOMAINS, labeled=labelled)
    np.testing.assert_allclose(
        model.predict(X), Ridge().fit(Z[labelled], y[labelled]).predict(Z), atol=1e-9
    )


def test_methods_follow_the_estimator():
    model = AdaptedClassifier(estimator=LinearSVC())
    assert hasattr(model, "decision_function")
    assert not hasattr(model, "predict_proba")


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_good_adaptation_has_no_warning(container):
    model = TCA(7, kernel="primal")
    report = diagnose(model, container(Xs), container(Xt), ys)
    assert not hasattr(model, "report_")
    assert report.warnings == {}
    Zs, Zt = model.adapt(Xs, Xt)
    assert report.before.mmd == pytest.approx(tcakit.mmd(Xs, Xt))
    assert report.after.mmd == pytest.approx(tcakit.mmd(Zs, Zt))
    assert report.before.mmd_pvalue < 0.01 < report.after.mmd_pvalue
    assert report.before.domain_score > 0.9 > 0.7 > report.after.domain_score
    A, B = (np.vstack([P - P.mean(axis=0), Q - Q.mean(axis=0)]) for P, Q in ((Zs, Zt), (Xs, Xt)))
    unexplained = np.linalg.lstsq(A, B, rcond=None)[1].sum() / np.square(B).sum()
    assert report.variance_kept == pytest.approx(1 - unexplained)
    assert all(word in str(report) for word in ("before", "after", "p-value", "source score"))


def test_each_warning():
    assert "no_shift" in diagnose(TCA(), Xs[::2], Xs[1::2]).warnings
    noise = np.random.default_rng(0).normal(size=(2, 200, 60))
    assert "collapsed" in diagnose(TCA(1), *noise).warnings
    stretched = noise[0] * np.r_[5, np.ones(59)]
    assert "collapsed" in diagnose(TCA(kernel="linear"), stretched, stretched).warnings
    on_a_line = np.r_[1000, np.ones(7)]
    assert (
        "collapsed" not in diagnose(TCA(kernel="primal"), Xs * on_a_line, Xt * on_a_line).warnings
    )
    report = diagnose(AdaptedClassifier(TCA(1)), Xs, Xt, ys)
    assert report.warnings["lost_labels"] in str(report)


def test_diagnose_scores_a_regression_and_takes_few_rows():
    assert diagnose(SSTCA(8), Xs, Xt, Xs[:, :2]).after.source_score > 0.7
    assert 0 <= diagnose(TCA(3), Xs[:10], Xt[:10], ys[:10]).after.domain_score <= 1
    with pytest.raises(ValueError, match="10 rows or more"):
        diagnose(TCA(), Xs, Xt[:5])


@pytest.mark.parametrize("adapter", [TCA(2), DomainScaler()])
def test_a_frozen_adapter_stays_as_it_was(adapter):
    y = np.arange(60) % 2
    Xs, Xt = np.random.default_rng(0).normal(size=(2, 60, 3)) + 4 * y[:, None]
    Zs, Zt = adapter.adapt(Xs, Xt + 1)
    before = pickle.dumps(adapter)
    model = AdaptedClassifier(FrozenEstimator(adapter), LogisticRegression())
    model.adapt(Xs[:40], Xt + 9, y[:40])
    assert pickle.dumps(adapter) == before
    expected = LogisticRegression().fit(Zs[:40], y[:40]).predict_proba(Zt)
    np.testing.assert_allclose(model.predict_proba(Xt + 1), expected, atol=1e-5)
