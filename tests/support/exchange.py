"""Passes models between two systems. One runs `write FOLDER`, and the other `read FOLDER`."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from reference import shifted_clusters
from scipy import sparse

import tcakit

X, Y, DOMAINS = shifted_clusters([200, 150], features=3)
FRAME = pd.DataFrame(X, columns=["größe", "温度", "line\nbreak"])
CASES = {
    "frame 温度": (tcakit.TCA(3), FRAME, Y),
    "float32": (tcakit.TCA(3, kernel="laplacian"), X.astype(np.float32), Y),
    "sparse": (tcakit.JDA(2, kernel="cosine"), sparse.csr_array(X), Y),
    "landmarks": (tcakit.SSTCA(3, n_landmarks=40), X, Y),
    "primal": (tcakit.MIDA(2, kernel="primal"), X, Y),
    "classifier": (tcakit.TransferClassifier(), FRAME, np.array(["ash", "érable", "橡"])[Y]),
    "regressor": (tcakit.TransferRegressor(), X, X[:, 0] ** 2),
}


def answers(model, rows):
    method = next(
        name for name in ("predict_proba", "predict", "transform") if hasattr(model, name)
    )
    return getattr(model, method)(rows)


def write(folder):
    folder.mkdir()
    for name, (model, rows, y) in CASES.items():
        model.fit(rows, y, DOMAINS).save(folder / f"{name}.tcakit")
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model))
        np.save(folder / f"{name}.npy", answers(model, rows))


def read(folder):
    for name, (unfitted, rows, y) in CASES.items():
        file, expected = folder / f"{name}.tcakit", np.load(folder / f"{name}.npy")
        scale = np.abs(expected).max()
        rounding = 1e-5 if expected.dtype == np.float32 else 1e-10
        for model in tcakit.load(file), pickle.loads(file.with_suffix(".pickle").read_bytes()):
            np.testing.assert_allclose(answers(model, rows), expected, 0, rounding * scale)
        tcakit.load(file).save(folder / "again")
        assert (folder / "again").read_bytes() == file.read_bytes(), name
        # A fit on this system agrees with the other's to the solver's tolerance.
        refitted = unfitted.fit(rows, y, DOMAINS)
        np.testing.assert_allclose(answers(refitted, rows), expected, 0, 1e-4 * scale)
    print(f"{len(CASES)} models from {folder.name} give the same answers on {sys.platform}")


if __name__ == "__main__":
    {"write": write, "read": read}[sys.argv[1]](Path(sys.argv[2]))
