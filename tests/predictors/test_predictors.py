"""What TransferClassifier and TransferRegressor compute."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import balanced_accuracy_score, log_loss, r2_score
from sklearn.preprocessing import normalize

from tcakit import TransferClassifier, TransferRegressor

each_predictor = pytest.mark.parametrize("kind", [TransferClassifier, TransferRegressor])
each_seed = pytest.mark.parametrize("seed", range(3))


def blobs(rng, rows, shares=(1, 1, 1), spacing=3.0, features=6):
    """Gaussian classes, each moved along its own axis."""
    y = rng.permutation(np.repeat(range(len(shares)), np.multiply(shares, rows) // sum(shares)))
    return rng.normal(size=(len(y), features)) + spacing * np.eye(features)[y], y


def shifted(seed, rows=120):
    """X, y and sample_domain."""
    rng = np.random.default_rng(seed)
    (Xs, ys), (Xt, yt) = blobs(rng, rows), blobs(rng, rows, (3, 2, 1))
    domains = np.repeat([1, -1], [len(ys), len(yt)])
    return np.vstack([Xs, 1.2 * Xt + rng.normal(size=6) / 2]), np.r_[ys, yt], domains


def outputs(model, X, domains=None):
    return getattr(model, "predict_proba", model.predict)(X, domains)


@each_seed
def test_a_linear_learner_is_a_ridge_regression(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(150, 5))
    y = X @ rng.normal(size=5) + 1e-3 * rng.normal(size=150)
    expected = RidgeCV(np.logspace(-8, 0, 17)).fit(X[:100], y[:100]).predict(X[100:])
    found = TransferRegressor().fit(X[:100], y[:100]).predict(X[100:])
    np.testing.assert_allclose(found, expected, atol=1e-3)


@each_seed
def test_a_few_spectra_are_not_interpolated(seed):
    """Their faintest directions must stay, or a held-out error is lucky at the least ridge."""
    rng = np.random.default_rng(seed)
    bands = np.linalg.qr(rng.normal(size=(400, 60)))[0].T * np.logspace(0, -5, 60)[:, None]
    contents = rng.normal(size=(240, 60))
    X, y = contents @ bands, contents[:, :3].sum(axis=1) + 0.5 * rng.normal(size=240)
    plain = RidgeCV(np.logspace(-8, 2, 21)).fit(X[:40], y[:40]).score(X[40:], y[40:])
    assert TransferRegressor().fit(X[:40], y[:40]).score(X[40:], y[40:]) > plain - 0.08


@each_seed
def test_the_shares_are_those_of_greatest_likelihood(seed):
    rng = np.random.default_rng(seed)
    (Xs, ys), (Xt, _) = blobs(rng, 900, spacing=2), blobs(rng, 900, (6, 3, 1), spacing=2)
    likelihoods, shares = np.exp(2 * Xt[:, :3]), np.full(3, 1 / 3)
    for _ in range(200):
        shares *= (likelihoods / (likelihoods @ shares)[:, None]).mean(axis=0)
    found = TransferClassifier().fit(Xs, ys).for_domain(Xt).class_shares_
    np.testing.assert_allclose(found, shares, atol=0.05)


@each_seed
def test_words_that_only_the_target_uses_carry_its_classes(seed):
    rng = np.random.default_rng(seed)

    def texts(own_words):
        y = np.arange(400) % 2
        rates = np.full((400, 1500), 0.004) * (np.arange(1500) < 700)
        for label in (0, 1):
            rates[y == label, 20 * label : 20 * label + 20] = 0.04
            rates[y == label, own_words + 200 * label : own_words + 200 * label + 200] = 0.06
        return normalize(sparse.csr_array(rng.poisson(rates))), y

    (Xs, ys), (Xt, yt) = texts(700), texts(1100)
    base = TransferClassifier().fit(Xs, ys)
    assert base.score(Xt, yt) < 0.8
    assert base.for_domain(Xt).score(Xt, yt) > 0.95


@each_seed
def test_overlapping_classes_are_left_alone(seed):
    rng = np.random.default_rng(seed)
    (Xs, ys), (Xt, _) = blobs(rng, 400, (1, 1), 0.6), blobs(rng, 400, (1, 1), 0.6)
    Xt[:, 5] += 1
    base = TransferClassifier().fit(Xs, ys)
    site = base.for_domain(Xt)
    assert site.report_.adaptation < 0.05
    assert "overlap" in site.report_.adaptation_reason
    assert np.corrcoef(site.decision_function(Xt), base.decision_function(Xt))[0, 1] > 0.99


@each_seed
def test_a_change_of_shares_is_not_taken_for_a_shift(seed):
    rng = np.random.default_rng(seed)
    (Xs, ys), (Xt, yt) = blobs(rng, 300, (56, 44), 5), blobs(rng, 300, (98, 2), 5)
    model = TransferClassifier()
    assert balanced_accuracy_score(yt, model.adapt(Xs, Xt, ys)) > 0.99
    assert model.class_shares_ == pytest.approx([0.98, 0.02], abs=0.02)


@each_seed
def test_a_shift_along_the_classes_is_removed(seed):
    rng = np.random.default_rng(seed)
    (Xs, ys), (Xt, yt) = blobs(rng, 240), blobs(rng, 240)
    Xt[:, 0] += 4
    Xt[:, 5] += 3
    assert LogisticRegression().fit(Xs, ys).score(Xt, yt) < 0.7
    assert (TransferClassifier().adapt(Xs, Xt, ys) == yt).mean() > 0.92


@each_seed
def test_probabilities_are_nearly_the_true_ones(seed):
    rng = np.random.default_rng(seed)
    (Xs, ys), (Xt, yt) = blobs(rng, 400, (3, 1), 1.5), blobs(rng, 400, (3, 1), 1.5)
    model = TransferClassifier(class_weight=None)
    model.adapt(Xs, Xt, ys)
    log_odds = 1.5 * (Xt[:, 1] - Xt[:, 0]) - np.log(3)
    assert log_loss(yt, model.predict_proba(Xt)) < log_loss(yt, 1 / (1 + np.exp(-log_odds))) + 0.06


def test_class_weights_multiply_the_probabilities():
    X, y, domains = shifted(0)
    plain, found = (
        TransferClassifier(class_weight=weights).fit(X, y, domains).predict_proba(X)
        for weights in (None, {1: 5, 2: 0})
    )
    weighted = plain * [1, 5, 0]
    np.testing.assert_allclose(found, weighted / weighted.sum(1)[:, None], atol=1e-12)


@each_seed
def test_a_rare_class_that_becomes_common_is_not_favoured_twice(seed):
    rng = np.random.default_rng(seed)
    (Xs, ys), (Xt, _) = blobs(rng, 400, (9, 1), 2), blobs(rng, 400, (6, 4), 2)
    assert TransferClassifier(class_weight="balanced").adapt(Xs, Xt, ys).mean() == pytest.approx(
        0.4, abs=0.08
    )


def test_raw_columns_are_scaled_when_that_helps():
    X, y = load_wine(return_X_y=True)
    model, raw = TransferClassifier(), TransferClassifier(scale_columns=False)
    mistakes = [(m.adapt(X[::2], X[1::2], y[::2]) != y[1::2]).mean() for m in (model, raw)]
    assert mistakes[0] < min(0.05, mistakes[1])
    assert model.scaled_columns_
    assert not raw.scaled_columns_


def test_meaningful_scales_are_kept():
    X, y = blobs(np.random.default_rng(0), 150, features=60)
    X[:, 3:] /= 100
    assert not TransferClassifier().fit(X, y).scaled_columns_


@each_predictor
def test_scaled_columns_make_units_irrelevant(kind):
    X, y, domains = shifted(0)
    other = X * np.logspace(-6, 9, 6) + [0, 5, 0, -7, 0, 1.7e9]
    found = [outputs(kind(scale_columns=True).fit(A, y, domains), A) for A in (X, other)]
    np.testing.assert_allclose(*found, atol=1e-5)


@each_seed
def test_an_instruments_offset_is_removed_but_a_real_move_is_not(seed):
    rng = np.random.default_rng(seed)
    contents, bands = rng.normal(size=(300, 3)), rng.normal(size=(3, 40))
    X, y = contents @ bands + 0.01 * rng.normal(size=(300, 40)), contents[:, 0]
    offset = X[150:] + bands[0] / 2 + 3 * rng.normal(size=40)
    plain = r2_score(y[150:], RidgeCV().fit(X[:150], y[:150]).predict(offset))
    found = r2_score(y[150:], TransferRegressor().adapt(X[:150], offset, y[:150]))
    assert found > 0.9
    assert 1 - found < (1 - plain) / 2
    richer = TransferRegressor().adapt(X[:150], X[150:] + 5 * bands[0], y[:150])
    assert r2_score(y[150:] + 5, richer) > 0.9


@each_seed
def test_a_few_target_labels_outweigh_a_misleading_source(seed):
    rng = np.random.default_rng(seed)
    (Xs, ys), (Xt, yt) = blobs(rng, 300, spacing=5), blobs(rng, 150, spacing=5)
    Xt[:, 5] += 6
    yt = (yt + 1) % 3
    few = np.where(np.arange(150) < 20, yt, np.nan)
    assert (TransferClassifier().adapt(Xs, Xt, ys, few) == yt).mean() > 0.9
    assert r2_score(yt, TransferRegressor().adapt(Xs, Xt, ys, few)) > 0.5


def test_a_few_target_labels_set_a_regressors_level():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4))
    y = X[:, 0] + np.sin(X[:, 1]) + 0.05 * rng.normal(size=300) + 5 * (np.arange(300) >= 200)
    model = TransferRegressor()
    found = model.adapt(X[:200], X[200:], y[:200], np.r_[y[200:205], np.full(95, np.nan)])
    assert r2_score(y[200:], found) > 0.95
    assert model.score(X[:200], y[:200], sample_domain=np.ones(200)) > 0.95


@each_seed
def test_a_far_shift_is_removed_though_the_classes_overlap(seed):
    rng = np.random.default_rng(seed)
    (Xs, ys), (Xt, yt) = blobs(rng, 400, (1, 1), 1), blobs(rng, 400, (1, 1), 1)
    model = TransferClassifier()
    found = model.adapt(Xs, 2 * Xt + [6, 0, 3, 3, 3, 3], ys)
    assert (found == yt).mean() > ((Xt[:, 1] > Xt[:, 0]) == yt).mean() - 0.05
    assert "fault of measurement" in model.report_.adaptation_reason


@each_seed
def test_sources_whose_offsets_look_like_classes_are_aligned(seed):
    rng = np.random.default_rng(seed)
    y, domains = rng.integers(2, size=600), np.repeat([1, 2, 3, -1], 150)
    X = rng.normal(size=(600, 3)) + (2.5 * y + np.repeat([0, 2.5, 5, 9], 150))[:, None]
    model = TransferClassifier(n_landmarks=100).fit(X, y, domains)
    assert model.score(X, y, sample_domain=domains) > 0.96
    assert model.score(X[450:], y[450:]) > 0.95


def test_each_of_several_domains_gets_its_own_scaling():
    rng = np.random.default_rng(0)
    shares = [(1, 1, 1), (1, 1, 2), (1, 1, 1), (4, 1, 1)]
    parts = [blobs(rng, 120, share, spacing=5) for share in shares]
    X = np.vstack([A + move for (A, _), move in zip(parts, [0, 3, -3, 6], strict=True)])
    y, names = np.concatenate([y for _, y in parts]), np.repeat(["a", "b", "c", "d"], 120)
    model = TransferClassifier().fit(X, y, names, labeled=names < "c")
    assert set(model.domains_[:2]) == {"c", "d"}
    assert model.score(X, y, sample_domain=names) > 0.97
    for name, found in zip(model.domains_, model.class_shares_, strict=False):
        assert found == pytest.approx(np.bincount(y[names == name]) / 120, abs=0.05)


@each_predictor
def test_new_rows_are_the_targets_unless_told(kind):
    X, y, domains = shifted(0)
    X[domains < 0, 5] += 30
    model = kind().fit(X, y, domains)
    for target in (-1, -7):
        np.testing.assert_allclose(outputs(model, X), outputs(model, X, np.full(len(X), target)))
    source = domains > 0
    assert model.score(X[source], y[source], sample_domain=domains[source]) > 0.7
    assert np.abs(outputs(model, X) - outputs(model, X, np.ones(len(X)))).max() > 0.1


@each_predictor
@each_seed
@pytest.mark.parametrize("n_landmarks", [20, 1000])
def test_a_whole_weight_is_that_many_copies(kind, seed, n_landmarks):
    X, y, domains = shifted(seed)
    rng = np.random.default_rng(seed)
    weights, labeled = rng.integers(4, size=len(y)), (domains > 0) | (rng.random(len(y)) < 0.1)
    rows = np.repeat(np.arange(len(y)), weights)
    weighted = kind(n_landmarks=n_landmarks).fit(X, y, domains, labeled, weights)
    repeated = kind(n_landmarks=n_landmarks).fit(X[rows], y[rows], domains[rows], labeled[rows])
    np.testing.assert_allclose(outputs(weighted, X), outputs(repeated, X), atol=1e-7)


@each_predictor
@pytest.mark.parametrize("factor", [1e-3, 1000])
def test_a_common_factor_in_the_weights_changes_nothing(kind, factor):
    X, y, domains = shifted(0, rows=18)
    found = [outputs(kind().fit(X, y, domains, sample_weight=w), X) for w in (None, factor)]
    np.testing.assert_allclose(*found, atol=1e-6)


@each_predictor
@pytest.mark.parametrize("trusted", [0, 1])
def test_the_heavier_of_two_contrary_halves_wins(kind, trusted):
    X, y = blobs(np.random.default_rng(0), 300, (1, 1), spacing=5)
    half = np.arange(300) % 2
    model = kind().fit(X, y ^ half, sample_weight=np.where(half == trusted, 1, 0.05))
    fresh, truth = blobs(np.random.default_rng(1), 100, (1, 1), spacing=5)
    assert ((model.predict(fresh) > 0.5) == truth ^ trusted).mean() > 0.95


@each_predictor
def test_labelled_rows_beyond_the_sample_count(kind):
    """Ten landmarks give a sample of 30 rows, far too few to find this boundary."""
    rng = np.random.default_rng(0)
    X, y = blobs(rng, 20_000, (1, 1), spacing=1, features=3)
    model = kind(n_landmarks=10).fit(X, y)
    assert ((model.predict(X) > 0.5) == (X[:, 1] > X[:, 0])).mean() > 0.93


@each_predictor
def test_few_distinct_rows(kind):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(2000, 2))
    rule = X[:, 0] ^ X[:, 1]
    found = kind().adapt(X[:1000], X[1000:], (rule ^ (rng.random(2000) < 0.1))[:1000])
    np.testing.assert_array_equal(found > 0.5, rule[1000:])


@each_predictor
@pytest.mark.parametrize("density", [0.03, 0.5])
def test_sparse_rows_give_the_model_of_their_dense_copy(kind, density):
    rng = np.random.default_rng(0)
    X = rng.random((160, 300)) * (rng.random((160, 300)) < density)
    y, domains = np.arange(160) % 2, np.repeat([1, -1], 80)
    X[:, 0], X[:, 7] = y + rng.random(160), 0
    dense, csr = (kind().fit(A, y, domains) for A in (X, sparse.csr_array(X)))
    np.testing.assert_allclose(outputs(csr, sparse.csr_array(X)), outputs(dense, X), atol=1e-9)
    assert dense.score(X, y) > 0.6


@each_predictor
def test_threads_and_instruction_sets_agree(kind, isa, monkeypatch):
    X, y, domains = shifted(1)
    found = outputs(kind(n_jobs=2).fit(X, y, domains), X)
    monkeypatch.delenv("TCAKIT_ISA")
    np.testing.assert_allclose(found, outputs(kind(n_jobs=1).fit(X, y, domains), X), atol=1e-6)


@each_predictor
@each_seed
def test_a_target_without_a_gap_holds_placeholders(kind, seed):
    X, y, domains = shifted(seed)
    scrambled = np.where(domains > 0, y, np.random.default_rng(seed).choice([0, 7.5], len(y)))
    found = [outputs(kind().fit(X, labels, domains), X) for labels in (y, scrambled)]
    np.testing.assert_array_equal(*found)
