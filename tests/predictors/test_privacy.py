"""Attempts to read training rows back from a stored predictor."""

import pickle
import struct

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize

from tcakit import TransferClassifier, TransferRegressor

pytestmark = pytest.mark.parametrize("kind", [TransferClassifier, TransferRegressor])


def records(model, folder):
    """The numbers in its file, by the names in docs/model-file.md."""
    model.save(folder / "model.tcakit")
    stored, place, found = (folder / "model.tcakit").read_bytes(), 20, {}

    def counted(width):
        nonlocal place
        (count,) = struct.unpack_from("<Q", stored, place)
        place += 8 + width * count
        return count, stored[place - width * count : place]

    while place < len(stored) - 4:
        name, item = counted(1)[1].decode(), stored[place]
        place += 1
        if item == 3:
            found[name] = [counted(1)[1].decode() for _ in range(counted(0)[0])]
        else:
            found[name] = np.frombuffer(counted([1, 8, 8][item])[1], ["u1", "<i8", "<f8"][item])
    return found


def landmarks(stored):
    """Each set of them, in the units of the columns."""
    centres, factors = stored["predictor.frame0.centres"], stored["predictor.frame0.factors"]
    for name, values in stored.items():
        own = name.removesuffix(".values")
        if name.endswith(".landmarks.values"):
            yield values.reshape(-1, len(centres)) / factors + centres
        elif name.endswith(".sparse.values"):
            rows = sparse.csr_array((values, stored[f"{own}.columns"], stored[f"{own}.offsets"]))
            rows.resize(rows.shape[0], len(centres))
            yield rows.toarray() / factors


def guesses(point):
    """Each threshold on a landmark's values, and each set of cells that share a value."""
    levels = np.unique(point.round(9))
    yield from (point.round(9) >= level for level in levels)
    yield from (point.round(9) == level for level in levels)


def closest_share(rows, stored):
    """Of any guess to any row: the share of the cells that either sets on which they agree."""
    tried = np.array([g for own in landmarks(stored) for p in own[::3] for g in guesses(p)], "f4")
    both = tried @ (rows != 0).astype("f4").T
    return (both / (tried.sum(axis=1)[:, None] + (rows != 0).sum(axis=1) - both)).max()


@pytest.mark.parametrize("copies", [1, 6])
def test_yes_and_no_answers(kind, copies, tmp_path):
    rows = np.random.default_rng(0).integers(2, size=(300, 100))
    model = kind().fit(rows.repeat(copies, axis=0), rows[:, 0].repeat(copies))
    stored = records(model, tmp_path)
    assert 0.5 < closest_share(rows, stored) < 0.9
    # A mixture of a few rows has a few distinct values, and each tells which rows have a 1.
    assert all(len(np.unique(p.round(9))) == 100 for own in landmarks(stored) for p in own)


def test_categories(kind, tmp_path):
    levels = np.random.default_rng(0).integers(4, size=(300, 30))
    frame = pd.DataFrame(levels.astype(str)).add_prefix("question ")
    frame["town"] = ["a lone hamlet", *["north", "south"] * 149, "north"]
    model = kind().fit(frame, levels[:, 0] % 2)
    assert b"hamlet" not in pickle.dumps(model)
    for points in landmarks(records(model, tmp_path)):
        read = points[:, :120].reshape(-1, 30, 4).argmax(axis=2)
        assert 0.4 < (read[:, None] == levels).mean(axis=2).max() < 0.85


@pytest.mark.parametrize("weigh", [sparse.csr_array, normalize])
def test_words(kind, weigh, tmp_path):
    counts = np.random.default_rng(0).poisson(0.04, (300, 800))
    stored = records(kind().fit(weigh(sparse.csr_array(counts)), np.arange(300) % 2), tmp_path)
    assert 0.1 < closest_share(counts[:, stored["predictor.part0.columns"]], stored) < 0.6


@pytest.mark.parametrize("targets", [0, 1, 2, 100])
def test_no_stored_number_is_one_rows_value(kind, targets, tmp_path):
    rng = np.random.default_rng(0)
    Xs, Xt = 100 + 15 * rng.normal(size=(301, 4)), 200 + 15 * rng.normal(size=(targets, 4))
    Xs[:, 1], Xs[:, 3] = rng.lognormal(0, 2, 301), np.r_[123.456, np.zeros(300)]
    model = kind(shift="measurement").fit(Xs, np.r_[2, Xs[1:, 0] > 100])
    stored = records(model.for_domain(Xt) if targets else model, tmp_path)
    numbers = [v for v in stored.values() if isinstance(v, np.ndarray) and len(v) < 50]
    for frame in (name[:-7] for name in stored if name.endswith(".lowest")):
        lowest, highest, centres, factors = (
            stored[f"{frame}.{name}"] for name in ("lowest", "highest", "centres", "factors")
        )
        # Bounds that lie whole ranges beyond the extremes, and moments that are a row's own.
        with np.errstate(invalid="ignore"):
            for inside in np.arange(1, 40) / np.arange(3, 81, 2):
                numbers += [
                    lowest + inside * (highest - lowest),
                    highest - inside * (highest - lowest),
                ]
        numbers += [
            1 / factors,
            *stored["predictor.part0.source.means.values"].reshape(-1, 3) / factors + centres,
        ]
    cells = np.r_[Xs[Xs != 0], Xt.ravel()]
    assert np.nanmin(np.abs(np.concatenate(numbers)[:, None] / cells - 1)) > 1e-9


@pytest.mark.parametrize("rows", [2, 3, 4, 6])
def test_a_source_too_small_for_groups_is_learnt_and_is_no_landmark(kind, rows, tmp_path):
    X, y = np.random.default_rng(0).normal(size=(rows, 20)), np.arange(rows) % 2
    X[:, :10] += 5 * y[:, None]
    model = kind().fit(X, y)
    assert np.isfinite(model.for_domain(X + 1).predict(X)).all()
    for points in landmarks(records(model, tmp_path)):
        assert np.abs(points[:, None] - X).max(axis=2).min() > 1e-3
