"""The quickstart, the examples and the manual's snippets."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
import sklearn
from scipy.io import savemat
from sklearn.datasets import load_digits

import tcakit
from examples import corn, digits, objective
from tcakit import quickstart

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def numbers(pattern, text):
    return [float(number) for number in re.findall(pattern, text)]


def test_the_quickstart_gains(capsys):
    quickstart.main()
    shown = capsys.readouterr().out
    before, after = numbers(r"accuracy ([\d.]+)%", shown)
    assert after > before + 15
    before, after = numbers(r"MMD ([\d.]+)", shown)
    assert after < before / 10


def test_each_part_of_the_objective_is_needed(tmp_path):
    noisy, apart, thin = objective.cases()
    assert noisy.accuracy("least MMD") < 0.6 < 0.95 < noisy.accuracy("TCA")
    assert apart.accuracy("most variance") < 0.6 < 0.95 < apart.accuracy("TCA")
    assert thin.accuracy("TCA") < 0.6 < 0.9 < thin.accuracy("SSTCA")
    gap = apart.target.mean(axis=0) - apart.source.mean(axis=0)
    assert (
        abs(gap @ apart.directions["TCA"]) < 0.1 < 5 < abs(gap @ apart.directions["most variance"])
    )
    objective.draw(tmp_path / "figure.png")
    assert plt.imread(tmp_path / "figure.png").std() > 0


def test_the_worked_examples_run_on_files_of_the_same_form(tmp_path, capsys):
    plt.switch_backend("Agg")
    X, y = load_digits(return_X_y=True)
    savemat(
        tmp_path / "d.mat",
        {"X_src": X[:500].T, "X_tar": X[500:999].T + 9, "Y_src": y[:500], "Y_tar": y[500:999]},
    )
    digits.main(tmp_path / "d.mat", tmp_path / "digits.png")
    assert numbers(r"([\d.]+)%", capsys.readouterr().out)[1] > 80

    rng = np.random.default_rng(0)
    contents, bands = rng.normal(size=(80, 12)), rng.normal(size=(12, 70))
    parts = {
        "propvals": contents[:, :4],
        "m5spec": contents @ bands,
        "mp5spec": (contents + 3) @ bands + 1,
    }
    savemat(tmp_path / "c.mat", {name: {"data": values} for name, values in parts.items()})
    corn.main(tmp_path / "c.mat", tmp_path / "corn.png")
    errors = numbers(r"RMSE with.*: ([\d.]+)", capsys.readouterr().out)
    assert sum(errors[::2]) < sum(errors[1::2]) / 2
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    plt.switch_backend("Agg")
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text("utf-8"), {}
    with sklearn.config_context():
        for snippet in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
            exec(snippet, names)
    plt.close("all")
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / link).exists()


def names_in_code(text):
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", text))))


def test_prose_between_code_spans_names_nothing():
    assert names_in_code("`fit(X)` gives the balance of `mu`") == {"fit", "X", "mu"}


def test_the_reference_names_everything_public():
    named = names_in_code((ROOT / "docs" / "api.md").read_text("utf-8"))
    estimators = (tcakit.SSTCA(), tcakit.JDA(), tcakit.MMDE(), tcakit.AdaptedClassifier())
    params = [name for estimator in estimators for name in estimator.get_params()]
    assert {*tcakit.__all__, *params, *tcakit.Report.__annotations__} - named == set()
