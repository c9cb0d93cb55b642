"""The quickstart, and the snippets, links and reference of the manual."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
import sklearn

import tcakit
from examples import objective
from tcakit import quickstart

ROOT = Path(__file__).parents[2]
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL]
# A block of code that begins like this is quoted from a program, and does not run by itself.
EXCERPT = re.compile(r"(?:#|//) From (\S+)\n(.*)", re.DOTALL)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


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


def test_the_readme_shows_what_its_example_prints(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    first, *others = blocks(ROOT / "README.md", "python")
    names = {}
    for snippet in first, *others:
        exec(snippet, names)
    (promised,) = numbers(r"# ([\d.]+);", first)
    assert float(capsys.readouterr().out) == pytest.approx(promised, abs=0.01)


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    with sklearn.config_context():
        for snippet in blocks(page, "python"):
            if not EXCERPT.match(snippet):
                exec(snippet, names)
    plt.close("all")


def without_indents(text):
    return "\n".join(line.strip() for line in text.strip().splitlines())


def test_each_excerpt_is_in_its_program():
    page = ROOT / "docs" / "examples.md"
    excerpts = [EXCERPT.match(code) for code in blocks(page, "python") + blocks(page, "cpp")]
    assert len(excerpts) == 7
    for path, code in (excerpt.groups() for excerpt in excerpts):
        program = without_indents((ROOT / path).read_text("utf-8"))
        for part in code.split("\n...\n"):
            assert without_indents(part) in program


def anchors(page):
    """The names that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def names_in_code(text):
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", text))))


def test_prose_between_code_spans_names_nothing():
    assert names_in_code("`fit(X)` gives the balance of `mu`") == {"fit", "X", "mu"}


def test_the_reference_names_everything_public():
    named = names_in_code((ROOT / "docs" / "api.md").read_text("utf-8"))
    estimators = (tcakit.SSTCA(), tcakit.JDA(), tcakit.MMDE(), tcakit.AdaptedClassifier())
    params = [name for estimator in estimators for name in estimator.get_params()]
    assert {*tcakit.__all__, *params, *tcakit.Report.__annotations__} - named == set()
