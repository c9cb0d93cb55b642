"""The worked examples, on generated files. test_cpp.py has the one that needs a C++ program."""

import re

import matplotlib.pyplot as plt
import pytest
import stand_ins

from examples import cells, corn, defects, digits, drift, flights, kept_model


@pytest.fixture
def run(tmp_path):
    """Runs an example on a stand-in, checks that it drew something, and gives its scores."""

    def run_example(example, write_data):
        scores = example.main(write_data(tmp_path), tmp_path / "figure.png")
        plt.close("all")
        assert plt.imread(tmp_path / "figure.png")[..., :3].std() > 0.05
        return scores

    return run_example


def test_drifting_sensors_are_followed(run):
    scores = run(drift, stand_ins.gas_batches)
    assert list(scores.columns) == [2, 3]
    assert (scores.xs("TransferClassifier", level=1) > 90).all(axis=None)
    assert scores.loc[("no new labels", "logistic, no adaptation"), 3] < 75


def test_rare_defects_are_found_in_each_project(run):
    scores = run(defects, stand_ins.projects)
    assert list(scores.columns) == ["A", "B", "C"]
    balanced = scores.loc["balanced accuracy"].mean(axis=1)
    assert balanced["TransferClassifier"] > balanced["no adaptation"] + 10
    assert list(scores.loc["share of buggy modules", "true"]) == pytest.approx([20] * 3)


def test_a_calibration_is_carried_over(run):
    errors = run(corn, stand_ins.corn_spectra).mean(axis=1)
    assert (errors.drop("no adaptation") < errors["no adaptation"] / 2).all()


def test_a_raw_table_is_encoded_and_predicted(run):
    scores = run(flights, stand_ins.flight_tables)
    assert list(scores.index.unique(0)) == ["JFK", "LGA"]
    assert (scores["AUC"] > 80).all()


def test_batches_of_cells_are_mixed(run):
    scores = run(cells, stand_ins.cell_batches)
    assert scores.loc["LocalTCA"].min() > 90 > scores.loc["TCA", "mixing"]


def test_a_forest_is_kept(run):
    scores = run(kept_model, stand_ins.cell_batches).mean()
    assert scores["DomainCorrector"] > max(90, scores["as measured"] - 1)


def test_the_readme_picture_is_drawn(run, capsys):
    run(digits, stand_ins.digit_collections)
    assert float(re.search(r"with JDA: ([\d.]+)%", capsys.readouterr().out)[1]) > 80
