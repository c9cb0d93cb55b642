"""Small generated files, each in the form of a public data set that the worked examples read."""

import numpy as np
import pandas as pd
from scipy.io import savemat
from sklearn.datasets import load_digits


def gas_batches(folder):
    """Three gases, on sensors of unlike units that drift further with each batch."""
    rng = np.random.default_rng(0)
    gases, drift = 3 * rng.normal(size=(3, 6)), 4 * rng.normal(size=6)
    y, arrays = np.arange(90) % 3, {}
    for batch in 1, 2, 3:
        X = gases[y] + rng.normal(size=(len(y), 6)) + (batch - 1) * drift
        arrays[f"X{batch}"] = (X * np.logspace(0, 4, 6)).astype(np.float32)
        arrays[f"y{batch}"] = (y + 1).astype(np.int8)
    np.savez(folder / "batches.npz", **arrays)
    return folder / "batches.npz"


def projects(folder):
    """A fifth of the modules are buggy and larger, and each project has a size of its own."""
    rng = np.random.default_rng(0)
    buggy = np.arange(100) % 5 == 0
    for name, size in {"A": 3, "B": 6, "C": 9}.items():
        metrics = rng.lognormal(size + 2 * buggy[:, None], size=(len(buggy), 4)).round()
        table = pd.DataFrame(metrics).add_prefix("metric")
        table["class"] = np.where(buggy, "buggy", "clean")
        table.to_csv(folder / f"{name}.csv.gz", index=False)
    return folder


def corn_spectra(folder):
    """The second instrument adds a baseline, part of which looks like the contents."""
    rng = np.random.default_rng(0)
    contents, bands = rng.normal(size=(80, 12)), rng.normal(size=(12, 70))
    parts = {
        "propvals": contents[:, :4],
        "m5spec": contents @ bands,
        "mp5spec": (contents + 3) @ bands + 1,
    }
    savemat(folder / "corn.mat", {name: {"data": values} for name, values in parts.items()})
    return folder / "corn.mat"


def flight_tables(folder):
    """Evening flights and one airline's are late. Each airport has a destination of its own."""
    rng, rows = np.random.default_rng(0), 450
    times = pd.Series(pd.date_range("2013-01-01", periods=rows, freq="19h"))
    table = pd.DataFrame({"origin": rng.choice(["EWR", "JFK", "LGA"], rows), "time_hour": times})
    readings = ["temp", "humid", "wind_speed", "wind_gust", "precip", "pressure", "visib"]
    weather = pd.DataFrame(rng.normal(size=(rows, len(readings))), columns=readings)
    weather = weather.mask(rng.random(weather.shape) < 0.1)
    table.join(weather).iloc[5:].to_csv(folder / "weather.csv", index=False)

    for part in "year", "month", "day", "hour", "minute":
        table[part] = getattr(times.dt, part)
    table["carrier"] = rng.choice(["AA", "UA", "B6"], rows)
    table["dest"] = np.where(rng.random(rows) < 0.8, "ORD", "from " + table["origin"])
    table["distance"] = rng.integers(100, 3000, rows)
    delay = 2.0 * table["hour"] + 30 * (table["carrier"] == "UA") - 30
    table["arr_delay"] = delay.mask(delay > 42)  # A cancelled flight has none.
    table.to_csv(folder / "flights.csv.zip", index=False)
    return folder


def digit_collections(folder):
    X, y = load_digits(return_X_y=True)
    parts = {"X_src": X[:500].T, "X_tar": X[500:999].T + 9, "Y_src": y[:500], "Y_tar": y[500:999]}
    savemat(folder / "digits.mat", parts)
    return folder / "digits.mat"


def cell_batches(folder):
    """Three types of cell, each of which three protocols measure in their own way."""
    rng = np.random.default_rng(0)
    y, batch = np.arange(270) % 3, np.arange(270) // 90
    X = 2 * rng.normal(size=(3, 60))[y] + rng.normal(size=(3, 3, 60))[batch, y]
    names = {"domain_names": ["old", "new", "newest"], "class_names": ["B", "T", "NK"]}
    np.savez(folder / "cells.npz", X=X + rng.normal(size=X.shape), y=y, domain=batch, **names)
    return folder / "cells.npz"
