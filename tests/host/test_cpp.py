"""Builds the core with plain CMake, runs its tests, and uses it as an installed package."""

import os
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reference import shifted_clusters
from stand_ins import gas_batches

import tcakit
from examples import serve

ROOT = Path(__file__).parents[2]
# The test extra puts cmake and ninja beside the interpreter, which need not be on the path.
ENVIRONMENT = {
    **os.environ,
    "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads ELF symbols")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        sys.platform == "win32" and not shutil.which("g++"),
        reason="needs MinGW-w64's g++ on PATH; .ci/windows runs the C++ tests by itself",
    ),
]
LINUX_PROGRAMS = {"test_allocation", "test_containers"}


def run(*command):
    result = subprocess.run(
        list(map(str, command)), capture_output=True, encoding="utf-8", env=ENVIRONMENT, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def cmake_build(source, folder, *options):
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", *options)
    run("cmake", "--build", folder, "--parallel", os.cpu_count())
    return folder


@pytest.fixture(scope="module")
def build():
    """The folder of `pip install .`, set up as pip does it, so the core is not compiled again."""
    eigen = distribution("cmeel-eigen")
    kept = ROOT / "build" / f"eigen-{eigen.version}"
    headers = kept if kept.exists() else eigen.locate_file("cmeel.prefix/include/eigen3")
    options = [
        "-DTCAKIT_TESTS=ON",
        "-DTCAKIT_HOST_FLAGS=-march=native",
        f"-DTCAKIT_EIGEN_DIR={headers}",
    ]
    if compiler := os.environ.get("CXX", sysconfig.get_config_var("CXX")):
        options.append(f"-DCMAKE_CXX_COMPILER={compiler.split()[0]}")
    return cmake_build(ROOT, ROOT / "build" / "shared", "--fresh", *options)


@pytest.fixture(scope="module")
def examples(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("host")
    run("cmake", "--install", build, "--prefix", folder / "prefix")
    source = shutil.copytree(ROOT / "cpp" / "examples", folder / "source")
    return cmake_build(source, folder / "build", f"-DCMAKE_PREFIX_PATH={folder / 'prefix'}")


@pytest.mark.parametrize(
    "name", sorted(p.stem for p in (ROOT / "tests" / "cpp").glob("test_*.cpp"))
)
def test_program(build, name):
    if name in LINUX_PROGRAMS and sys.platform != "linux":
        pytest.skip("needs Linux's linker or control groups")
    assert "100% tests passed" in run(
        "ctest", "--test-dir", build, "-R", name, "--output-on-failure"
    )


def test_examples_run_against_the_installed_package(examples):
    assert "100% tests passed" in run("ctest", "--test-dir", examples, "--output-on-failure")


def embed_in_cpp(examples, path, X):
    return np.loadtxt(run(examples / "embed_rows", path, *X.ravel().tolist()).splitlines())


@pytest.mark.parametrize(
    "model", [tcakit.TCA(3), tcakit.SSTCA(3, n_landmarks=20), tcakit.JDA(3, kernel="cosine")]
)
def test_a_python_model_serves_in_cpp(examples, model, tmp_path):
    X, y, domains = shifted_clusters([40, 30])
    model.fit(X, y, domains).save(tmp_path / "model.tcakit")
    found = embed_in_cpp(examples, tmp_path / "model.tcakit", X[:6])
    np.testing.assert_allclose(found, model.transform(X[:6]), rtol=1e-12)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_cpp_model_serves_in_python(examples, tmp_path):
    run(examples / "fit_and_save", tmp_path / "model.tcakit")
    model = tcakit.load(tmp_path / "model.tcakit")
    assert repr(model) == "TCA(n_components=2)"
    assert list(model.feature_names_in_) == ["pressure", "flow", "temperature"]
    X = shifted_clusters([6], features=3)[0]
    np.testing.assert_allclose(
        model.transform(X), embed_in_cpp(examples, tmp_path / "model.tcakit", X), rtol=1e-12
    )


@linux_only
def test_no_symbol_is_in_plain_eigen(build):
    symbols = run("nm", build / "cpp" / "libtcakit.a")
    assert "12tcakit_eigen" in symbols
    assert "5Eigen" not in symbols


@linux_only
def test_each_instruction_set_shares_only_its_table(build):
    """A weak symbol could let the linker give AVX-512 code to a processor without it."""
    objects = list(build.glob("cpp/CMakeFiles/tcakit_*.dir/src/simd/loops.cpp.o"))
    assert objects
    for path in objects:
        (symbol,) = run("nm", "--extern-only", "--defined-only", path).splitlines()
        assert "_table" in symbol


def test_a_python_predictor_serves_in_cpp(examples, tmp_path):
    X, y, domains = shifted_clusters([40, 30])
    path, values = tmp_path / "model.tcakit", X[:6].ravel().tolist()
    model = tcakit.TransferClassifier().fit(X, np.array(["ash", "elm", "oak"])[y], domains)
    model.save(path)
    found = np.loadtxt(run(examples / "predict_rows", path, *values).splitlines(), str)
    np.testing.assert_array_equal(found[:, 0], model.predict(X[:6]))
    np.testing.assert_allclose(found[:, 1:].astype(float), model.predict_proba(X[:6]), rtol=1e-12)

    model = tcakit.TransferRegressor().fit(X, np.column_stack([y, X[:, 0] ** 2]), domains)
    model.save(path)
    found = np.loadtxt(run(examples / "predict_rows", path, *values).splitlines())
    np.testing.assert_allclose(found, model.predict(X[:6]), rtol=1e-12)


def test_a_cpp_predictor_serves_in_python(examples, tmp_path):
    run(examples / "fit_classifier", tmp_path / "model.tcakit")
    model = tcakit.load(tmp_path / "model.tcakit")
    assert repr(model) == "TransferClassifier()"
    assert list(model.predict([[5, 0], [8, 0]])) == ["sound", "worn"]
    assert list(model.predict([[0, 0], [3, 0]], sample_domain=[1, 1])) == ["sound", "worn"]


def test_a_host_adapts_a_model_from_python_to_its_raw_values(examples, tmp_path):
    worn = np.arange(200) % 2
    pressure = 3 * worn + np.random.default_rng(0).normal(0, 0.4, 200)
    frame = pd.DataFrame({"pressure": pressure, "maker": np.resize(["south", "west", "east"], 200)})
    model = tcakit.TransferClassifier().fit(frame, np.array(["sound", "worn"])[worn])
    model.save(tmp_path / "model.tcakit")
    lines = run(examples / "adapt_model", tmp_path / "model.tcakit").splitlines()
    assert [line.split()[-1] for line in lines[:4]] == ["sound", "worn"] * 2
    assert lines[0] == "valve 0: worn -> sound"


def test_python_reads_the_levels_of_a_cpp_model(examples, tmp_path):
    run(examples / "adapt_model", tmp_path / "model.tcakit", "fit")
    frame = pd.DataFrame({"maker": ["north", None, "new"], "pressure": [0.1, 3.2, 2.9]})
    assert list(tcakit.load(tmp_path / "model.tcakit").predict(frame)) == ["sound", "worn", "worn"]


def test_the_serving_example_agrees_with_python_and_gains(examples, tmp_path):
    scores = serve.main(gas_batches(tmp_path), examples / "predict_rows", tmp_path / "figure.png")
    assert scores["gap"] < 1e-12
    assert scores["TransferClassifier in C++"] > max(90, scores["logistic, no adaptation"] + 15)


def test_records_are_served_by_the_names_of_their_fields(examples, tmp_path):
    X, y, domains = shifted_clusters([40, 30], features=2)
    path, labels = tmp_path / "model.tcakit", np.array(["a, b", '"', "é"])[y]
    model = tcakit.TransferClassifier()
    model.fit(pd.DataFrame(X, columns=["temperature", "pressure"]), labels, domains).save(path)
    held = pd.DataFrame({"temperature": [0.2, -0.1, 1.5], "pressure": [5.1, 7.9, -2.0]})
    expected = zip([101, 102, 103], model.predict(held), model.predict_proba(held), strict=True)
    lines = [f"valve {valve}: {name} ({max(chances):.3f})" for valve, name, chances in expected]
    assert run(examples / "serve_records", path).splitlines() == lines

    model.fit(pd.DataFrame(X, columns=["colour", "pressure"]), labels, domains).save(path)
    refusal = subprocess.run([examples / "serve_records", path], capture_output=True, check=False)
    assert (refusal.returncode, b"'colour'" in refusal.stderr) == (1, True)


@linux_only
def test_a_program_fails_if_it_cannot_write(examples, tmp_path):
    run(examples / "fit_classifier", tmp_path / "model.tcakit")
    with open("/dev/full", "w") as full:
        command = [examples / "predict_rows", tmp_path / "model.tcakit", "1", "2"]
        assert subprocess.run(command, stdout=full, check=False).returncode == 1
