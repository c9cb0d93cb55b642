"""What only a fit on many rows, or a call with one row, uses."""

import numpy as np
import pytest

import tcakit
from bench.datasets import clusters


@pytest.mark.parametrize("kind", [tcakit.TransferClassifier, tcakit.TransferRegressor])
@pytest.mark.parametrize("columns", [3, 20])
def test_sums_in_single_precision_give_the_model_of_double_precision(kind, columns, monkeypatch):
    X, classes, domains = clusters(4000, columns)
    y = classes if kind is tcakit.TransferClassifier else np.sin(X[:, 0]) + X[:, 1] * X[:, 2]
    weights = np.random.default_rng(0).lognormal(size=len(X))

    def answers():
        model = kind(n_landmarks=150).fit(X, y, domains, sample_weight=weights)
        return getattr(model, "predict_proba", model.predict)(X, domains)

    expected = answers()
    monkeypatch.setattr(kind, "_tuning", {"least_rounded_rows": 1000})
    error = np.abs(answers() - expected).max()
    assert error < 1e-3 * expected.std()
    assert error > 0 or columns == 3  # The faint features of few columns keep double precision.


@pytest.mark.parametrize("classes", [2, 5, 10, 37])
def test_one_row_gets_the_answer_that_it_has_in_a_batch(classes):
    X, _, domains = clusters(600, 11)
    y = np.arange(600) % classes
    X[:, 0] += y
    model = tcakit.TransferClassifier(n_landmarks=141).fit(X, y, domains)
    alone = np.vstack([model.predict_proba(row[None]) for row in X[:9]])
    np.testing.assert_allclose(alone, model.predict_proba(X[:9]), rtol=1e-9)
