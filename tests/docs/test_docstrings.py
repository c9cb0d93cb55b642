"""For each public name, help() gives the parameters, the attributes and a working example."""

import dataclasses
import doctest
import inspect
import re

import matplotlib.pyplot as plt
import pytest
from sklearn.base import BaseEstimator

import tcakit
import tcakit.plot
from tcakit._base.docs import ENTRIES, PLACEHOLDER, shared_docs

PUBLIC = {name: getattr(tcakit, name) for name in tcakit.__all__ if name != "__version__"}
PUBLIC |= {f"plot.{name}": getattr(tcakit.plot, name) for name in tcakit.plot.__all__}
CLASSES = {name: value for name, value in PUBLIC.items() if inspect.isclass(value)}


def own_members(cls):
    """The public methods and properties that tcakit defines, and scikit-learn does not add."""
    for name in dir(cls):
        member = getattr(cls, name, None)
        function = member.fget if isinstance(member, property) else member
        is_own = inspect.isfunction(function) and function.__module__.startswith("tcakit")
        if is_own and not name.startswith("_"):
            yield name, member


MEMBERS = {
    f"{owner}.{name}": member for owner, cls in CLASSES.items() for name, member in own_members(cls)
}
METHODS = {name: member for name, member in MEMBERS.items() if not isinstance(member, property)}


def section(documented, title):
    """The text under a NumPy-style heading, or "" if there is none."""
    parts = re.split(r"^(\w[\w ]*)\n-{3,}$", inspect.cleandoc(documented.__doc__), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True)).get(title, "")


def described(documented, title):
    """The names in a section that have both a type and a description."""
    entries = re.findall(r"^(\S.*?) : \S.*\n +\S", section(documented, title), re.M)
    return [name.strip("\\* ") for entry in entries for name in entry.split(",")]


def fields_of(cls):
    """Those of a result. An estimator's fields are its parameters, which another test checks."""
    if dataclasses.is_dataclass(cls) and not issubclass(cls, BaseEstimator):
        return [field.name for field in dataclasses.fields(cls) if not field.name.startswith("_")]
    return list(getattr(cls, "_fields", []))


def takes_arguments(value):
    """Users build neither the records that tcakit returns nor its errors."""
    return not inspect.isclass(value) or not (fields_of(value) or issubclass(value, Exception))


def test_only_an_entry_with_a_type_and_a_description_counts():
    def function():
        """A summary.

        Parameters
        ----------
        a, *b : int
            Text with a colon : in it.
        bare : int
        untyped
            Text.

        Attributes
        ----------
        c_ : int
            Text.
        """

    assert described(function, "Parameters") == ["a", "b"]
    assert described(function, "Attributes") == ["c_"]
    assert {"TCA.adapt", "TCA.transform", "AdaptedClassifier.predict_proba"} <= METHODS.keys()


def test_a_shared_entry_is_written_out_in_full():
    @shared_docs
    def function():
        """A summary.

        $n_jobs
        """

    assert inspect.getdoc(function) == "A summary.\n" + ENTRIES["n_jobs"].rstrip()


def test_a_docstring_that_python_dropped_is_no_error():
    assert shared_docs(lambda: None).__doc__ is None


@pytest.mark.parametrize("name", PUBLIC | MEMBERS)
def test_a_docstring_is_there_and_whole(name):
    text = (PUBLIC | MEMBERS)[name].__doc__
    assert text
    assert not PLACEHOLDER.search(text), "it needs @shared_docs"


@pytest.mark.parametrize("name", [n for n, v in (PUBLIC | METHODS).items() if takes_arguments(v)])
def test_each_parameter_and_the_result_are_described(name):
    value = (PUBLIC | METHODS)[name]
    signature = inspect.signature(value)
    assert described(value, "Parameters") == [p for p in signature.parameters if p != "self"]
    if not inspect.isclass(value) and signature.return_annotation not in (None, "None"):
        assert section(value, "Returns") or section(value, "Yields")


@pytest.mark.parametrize("name", CLASSES)
def test_each_attribute_is_described(name, pair):
    cls = CLASSES[name]
    attributes = {key for key, member in own_members(cls) if isinstance(member, property)}
    attributes |= set(fields_of(cls))
    if issubclass(cls, BaseEstimator):
        model = cls()
        model.adapt(*(part[:12] for part in pair[:3]))
        attributes |= {key for key in vars(model) if re.fullmatch(r"[a-z]\w*_", key)}
        attributes |= {"feature_names_in_"}
        if "class_shares" not in model.get_params():
            # MIDA inherits these two, but has no parameter that sets them.
            attributes -= {key for key in ("class_shares_", "classes_") if not hasattr(model, key)}
    assert attributes - set(described(cls, "Attributes")) == set()


@pytest.mark.parametrize("name", [*PUBLIC, "tcakit"])
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    documented = PUBLIC.get(name, tcakit)
    assert ">>>" in section(documented, "Examples")
    examples = doctest.DocTestParser().get_doctest(documented.__doc__, {}, name, None, None)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    report = []
    failed = runner.run(examples, out=report.append).failed
    plt.close("all")
    assert not failed, "".join(report)
