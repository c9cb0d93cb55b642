"""The model file, and pickles, which carry the same bytes."""

import copy
import json
import pickle
import struct
import zlib
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from reference import shifted_clusters
from scipy import sparse

import tcakit
from tcakit import JDA, SSTCA, TCA

RELEASED = Path(__file__).parents[1] / "models"
X, Y, DOMAINS = shifted_clusters([90, 70], features=3)


@pytest.fixture
def path(tmp_path):
    TCA(2).fit(X, Y, DOMAINS).save(tmp_path / "größe 1.tcakit")
    return tmp_path / "größe 1.tcakit"


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (TCA(), pd.DataFrame(X, columns=["007", "温度", "a\0b"])),
        (TCA(2, kernel="poly", degree=2, gamma=0.5, coef0=2.5, tol=1e-3), X.astype(np.float32)),
        (TCA(2, kernel="precomputed", scaling="whiten", max_memory=10**9), X @ X.T),
        (SSTCA(2, kernel="laplacian", sigma=2.0, label_weight=0.3), sparse.csr_array(X.clip(0))),
        (SSTCA(2, n_landmarks=30, random_state=5, n_neighbors=3, graph_weight=0.1), X),
        (tcakit.MIDA(2, mu=0.3, label_weight=2.0), X),
        (JDA(2, kernel="linear", balance=0.2, max_iter=3, mu=0.5, max_passes=77), X),
    ],
)
def test_every_way_to_store_gives_the_whole_model(model, data, tmp_path):
    model.fit(data, Y, DOMAINS).save(tmp_path / "file")
    joblib.dump(model, tmp_path / "joblib")
    assert (tmp_path / "file").read_bytes() in pickle.dumps(model)
    for again in (
        tcakit.load(tmp_path / "file"),
        joblib.load(tmp_path / "joblib", mmap_mode="r"),
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
    ):
        assert (type(again), again.get_params()) == (type(model), model.get_params())
        assert (again.report_, again.gamma_) == (model.report_, model.gamma_)
        np.testing.assert_array_equal(again.transform(data), model.transform(data))
        for name in ("eigenvalues_", "eigenvectors_", "feature_names_in_"):
            np.testing.assert_array_equal(getattr(again, name, []), getattr(model, name, []))


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize(
    "case",
    [
        case
        for name in ("v1", "v2")
        for case in json.loads((RELEASED / f"{name}.json").read_text("utf-8"))
    ],
    ids=lambda case: case["file"],
)
def test_files_of_each_version_open(case):
    """Never rewrite these files: users hold their like."""
    file = RELEASED / case["file"]
    model = tcakit.load(file) if file.suffix == ".tcakit" else pickle.loads(file.read_bytes())
    assert type(model).__name__ == case["type"]
    assert case["params"].items() <= model.get_params().items()
    assert list(getattr(model, "feature_names_in_", [])) == case["names"]
    np.testing.assert_array_equal(model.eigenvalues_, case["eigenvalues"])
    rows = np.zeros((len(case["rows"]), model.n_features_in_))
    rows[:, case.get("columns", slice(None))] = case["rows"]
    for opened in (model, pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(opened.transform(rows), case["embedding"], atol=case["tol"])


def test_old_pickles_get_the_default_of_each_new_parameter():
    held = pickle.loads((RELEASED / "v1-estimators.pickle").read_bytes())
    for old, new in zip(held["unfitted"], [TCA(2, mu=0.5), SSTCA(2), JDA(2)], strict=True):
        assert old.get_params() == new.get_params()
        np.testing.assert_array_equal(
            old.fit_transform(X, Y, DOMAINS), new.fit_transform(X, Y, DOMAINS)
        )
    np.testing.assert_allclose(held["predictor"].predict_proba(held["X"]), held["probabilities"])
    assert held["predictor"].fit(X, Y, DOMAINS).adapter_.landmarks is None


def with_record(content, name):
    record = struct.pack("<Q", len(name)) + name + struct.pack("<BQd", 2, 1, 0.5)
    payload = content[20:-4] + record
    return resealed(content[:12] + struct.pack("<Q", len(payload)) + payload + bytes(4))


def test_an_option_of_a_newer_release_is_skipped(path):
    expected = tcakit.load(path).transform(X)
    path.write_bytes(with_record(path.read_bytes(), b"options.yet_to_come"))
    np.testing.assert_array_equal(tcakit.load(path).transform(X), expected)


def test_the_envelope_is_as_documented(path):
    content = path.read_bytes()
    assert struct.unpack_from("<8sIQ", content) == (b"\x89TCAKIT\n", 2, len(content) - 24)
    assert content[-4:] == struct.pack("<I", zlib.crc32(content[:-4]))


def resealed(content):
    return content[:-4] + struct.pack("<I", zlib.crc32(content[:-4]))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda b: b"", "truncated"),
        (lambda b: b[:-1], "truncated"),
        (lambda b: b[:12] + struct.pack("<Q", 2**60) + b[20:], "truncated"),
        (lambda b: b + b"\n", "damaged"),
        (lambda b: b[:900] + bytes([b[900] ^ 1]) + b[901:], "damaged: its checksum"),
        (lambda b: resealed(b[:-12] + struct.pack("<d", np.nan) + b[-4:]), "damaged.*NaN"),
        (
            lambda b: resealed(b.replace(struct.pack("<Q", 480), struct.pack("<Q", 2**50))),
            "cannot fit",
        ),
        (lambda b: b[:8] + struct.pack("<I", 3) + b[12:], "version 3, newer"),
        (lambda b: pickle.dumps(TCA()), "not a tcakit model"),
        (lambda b: with_record(b, b"mapping.offset"), "mapping.offset, which only a newer"),
        (lambda b: with_record(b, b"options.mu"), "options.mu is there twice"),
        (lambda b: with_record(b, b"options.n_landmarks"), "has the wrong type"),
    ],
)
def test_a_bad_file_says_what_is_wrong(path, spoil, message):
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(ValueError, match=f"{path.name}: .*{message}"):
        tcakit.load(path)
