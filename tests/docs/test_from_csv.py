"""One table as people and spreadsheets save it. No form may give another answer in silence."""

import re

import numpy as np
import pandas as pd
import pytest

from examples import from_csv


def table(seed):
    rng = np.random.default_rng(seed)
    plan, weight = rng.choice(["Basic", "Plus", "Prö"], 90), rng.normal(70, 9, 90).round(1)
    rows = pd.DataFrame({"plan": plan, "weight": weight, "visits": rng.integers(40, size=90)})
    return rows, np.where((plan == "Plus") ^ (weight > 80), "stays", "leaves")


(SOURCE, LABELS), (TARGET, TRUTH) = table(0), table(1)
SAME = {
    "as it is": lambda text: text,
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "quoted": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "capitals": lambda text: re.sub(r"(?s)\n.*", lambda rows: rows[0].upper(), text),
    "padded": lambda text: re.sub(r"(?s)\n.*", lambda rows: rows[0].replace(",", " , "), text),
    "empty rows": lambda text: text.replace("\nP", "\n\n,,\nP"),
    "whole floats": lambda text: re.sub(r"(\d)\n", r"\1.0\n", text),
}
REFUSED = {
    "semicolons": (lambda text: text.replace(",", ";"), "plan;weight;visits"),
    "tabs": (lambda text: text.replace(",", "\t"), "must have the same columns"),
    "decimal commas": (lambda text: re.sub(r"(\d+)\.(\d)", r'"\1,\2"', text), "'weight'.*decimal="),
    "question marks": (lambda text: re.sub(r",1\d\n", ",?\n", text), r"'visits'.*'\?'.*na_values="),
    "the header again": (lambda text: text + text, "'weight'.*'weight'"),
    "a header in capitals": (str.upper, "PLAN"),
    "initials": (lambda text: re.sub(r"Basic|Plus|Prö", lambda level: level[0][:2], text), "plan"),
}


@pytest.fixture
def answers(tmp_path):
    def for_form(save):
        SOURCE.assign(outcome=LABELS).to_csv(tmp_path / "source.csv", index=False)
        text = TARGET.to_csv(index=False, lineterminator="\n")
        (tmp_path / "target.csv").write_bytes(save(text).encode())
        return from_csv.main(tmp_path / "source.csv", tmp_path / "target.csv", "outcome")

    return for_form


@pytest.mark.parametrize("form", SAME)
def test_the_same_table_gives_the_same_answers(answers, form):
    np.testing.assert_array_equal(answers(SAME[form]), answers(str))
    assert np.mean(answers(str) == TRUTH) > 0.85


@pytest.mark.parametrize("form", REFUSED)
def test_a_misread_table_is_refused_by_name(answers, form):
    save, words = REFUSED[form]
    with pytest.raises(ValueError, match=words):
        answers(save)
