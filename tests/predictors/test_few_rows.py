"""A call with a few rows gives what they get in a batch."""

import numpy as np
import pytest

import tcakit
from bench.datasets import clusters


@pytest.mark.parametrize("classes", [2, 5, 10, 37])
def test_one_row_gets_the_answer_that_it_has_in_a_batch(classes):
    X, _, domains = clusters(600, 11)
    y = np.arange(600) % classes
    X[:, 0] += y
    model = tcakit.TransferClassifier(n_landmarks=141).fit(X, y, domains)
    alone = np.vstack([model.predict_proba(row[None]) for row in X[:9]])
    np.testing.assert_allclose(alone, model.predict_proba(X[:9]), rtol=1e-9)


@pytest.mark.parametrize("kind", [tcakit.TransferClassifier, tcakit.TransferRegressor])
@pytest.mark.parametrize("shift", [0, 1, 5])
@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_few_rows_get_their_answers_in_each_frame_of_a_shifted_target(kind, shift, size):
    X, classes, domains = clusters(600, 11)
    y = classes if kind is tcakit.TransferClassifier else np.sin(X[:, 0]) + X[:, 1] * X[:, 2]
    X[domains < 0] = (X[domains < 0] + shift) * (1 + shift / 5)
    model = kind(n_landmarks=141).fit(X, y, domains)
    rows = X[domains < 0][:12]
    rows[::5, 3] = np.nan
    for answer in (getattr(model, "predict_proba", model.predict), model.novelty):
        apart = np.concatenate([answer(rows[i : i + size]) for i in range(0, 12, size)])
        np.testing.assert_allclose(apart, answer(rows), rtol=1e-8, atol=1e-10)
