"""Predictors that release 0.2.0 stored. Never rewrite these files: users hold their like."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import r2_score

import tcakit

MODELS = Path(__file__).parents[1] / "models"
MORE = json.loads((MODELS / "v2-stages-more.json").read_text("utf-8"))
ROWS, CLASSES = np.array(MORE["X"], float), np.array(MORE["y"])
WORDS = sparse.csr_array((MORE["counts"][2], tuple(MORE["counts"][:2])), (44, 300), float)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def outputs(model, rows):
    return getattr(model, "predict_proba", model.predict)(rows)


def loaded(name):
    return tcakit.load(MODELS / f"v2-stages-{name}.tcakit")


def unpickled(name):
    return pickle.loads((MODELS / "v2-stages.pickle").read_bytes())[name]


@pytest.mark.parametrize("name", ["classes", "values"])
def test_stored_files_keep_their_answers_and_adapt(name):
    stored = json.loads((MODELS / "v2-stages.json").read_text("utf-8"))
    rows, model = pd.DataFrame(stored["X"]), tcakit.load(MODELS / f"v2-stages-{name}.tcakit")
    np.testing.assert_allclose(outputs(model, rows), stored[name], rtol=1e-8)
    np.testing.assert_allclose(model.novelty(rows), stored[f"{name} novelty"], atol=1e-7)
    known = np.arange(30) % 2
    assert ((model.for_domain(rows, known).predict(rows) > 0.5) == known).mean() > 0.85


@pytest.mark.parametrize(
    ("opened", "name"),
    [(loaded, name) for name in ("unknown-group", "source", "outputs", "words")]
    + [(unpickled, name) for name in ("source", "outputs")],
)
def test_answers_and_novelty_stay_and_can_be_stored_again(opened, name):
    rows = WORDS if name == "words" else ROWS
    for model in opened(name), pickle.loads(pickle.dumps(opened(name))):
        np.testing.assert_allclose(outputs(model, rows), MORE[name], rtol=1e-8)
        np.testing.assert_allclose(model.novelty(rows), MORE[f"{name} novelty"], atol=1e-7)


@pytest.mark.parametrize("opened", [loaded, unpickled])
def test_they_adapt_to_a_new_domain(opened):
    rows, classes = ROWS[2:][CLASSES[2:] < 3], CLASSES[2:][CLASSES[2:] < 3]
    site = opened("source").for_domain(rows)
    assert site.score(rows, classes) > 0.9
    assert site.novelty(rows).max() < site.novelty(rows + 30).min()
    sums = rows[:, 0] + rows[:, 1] + 10
    found = opened("outputs").for_domain(rows, np.c_[sums, np.sin(rows[:, 2])]).predict(rows)
    assert r2_score(sums, found[:, 0]) > 0.85


def test_words_adapt_to_a_new_domain():
    assert loaded("words").for_domain(WORDS).score(WORDS, np.arange(44) % 2) > 0.9
