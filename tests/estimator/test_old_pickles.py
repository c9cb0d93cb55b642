"""Pickles that release 0.1.0 wrote. Never rewrite these files: users hold their like."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import tcakit

RELEASED = Path(__file__).parents[1] / "models"
EXPECTED = json.loads((RELEASED / "v2-pickles.json").read_text("utf-8"))
ROWS = pd.DataFrame(EXPECTED["rows"], columns=[400, 402, 404])

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def opened(name):
    return pickle.loads((RELEASED / f"v2-{name}.pickle").read_bytes())


@pytest.mark.parametrize(
    ("name", "fresh", "method"),
    [
        (
            "classifier",
            tcakit.TransferClassifier(n_landmarks=12, class_weight={"worn": 2}),
            "predict_proba",
        ),
        ("regressor", tcakit.TransferRegressor(n_landmarks=12), "predict"),
        ("scaler", tcakit.DomainScaler(), "transform"),
    ],
)
def test_an_estimator_answers_as_it_did(name, fresh, method):
    for model in opened(name), pickle.loads(pickle.dumps(opened(name))):
        assert type(model) is type(fresh)
        assert clone(model).get_params() == fresh.get_params()
        np.testing.assert_allclose(getattr(model, method)(ROWS), EXPECTED[name], atol=1e-9)


def test_classes_and_column_labels_are_kept():
    assert opened("classifier").classes_.tolist() == ["sound", "worn"]
    for apply in opened("classifier").predict, opened("scaler").transform:
        with pytest.raises(ValueError, match="order"):
            apply(ROWS.iloc[:, ::-1])


@pytest.mark.parametrize(("name", "kind"), [("report", "Report"), ("diagnosis", "Diagnosis")])
def test_a_record_has_all_its_fields(name, kind):
    assert type(opened(name)) is getattr(tcakit, kind)
    added = {
        "report": ", adaptation=None, adaptation_reason='', hypotheses=None",
        "diagnosis": ", unknown_share=None, overruled_share=None",
    }
    assert repr(opened(name)).replace(added[name], "") == EXPECTED[name]


def test_a_test_result_has_all_its_fields():
    test = opened("mmd-test")
    assert type(test) is tcakit.MmdTest
    assert [test.statistic, test.pvalue, test.null_distribution.tolist()] == EXPECTED["mmd-test"]
