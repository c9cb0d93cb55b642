"""JDA's rounds: after each solve, workers label their chunks' unlabelled rows and sum them."""

from dataclasses import dataclass
from typing import Any

import dask
import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from tcakit import _core
from tcakit._columns import Codes, Floats
from tcakit._dask.coding import Coded
from tcakit._dask.job import Job
from tcakit._dask.samples import Draw, Sample
from tcakit._dask.table import Table
from tcakit._dask.tasks import shared, total
from tcakit._weights import fit_weighted

# Pseudo-labels come from at most so many labelled rows, which hold at most so many values.
MOST_REFERENCES = 50_000
MOST_REFERENCE_VALUES = 2**25


def _label_group(coded: Coded) -> Codes:
    """0 for an unlabelled row, and otherwise its class from 1."""
    return np.asarray(coded.classes) + 1


def reference_draw(n_classes: int, width: int, n_landmarks: int, seed: int) -> Draw:
    """Labelled rows, drawn as landmarks are so that no class is missed, and the search's trial."""
    count = max(min(MOST_REFERENCES, MOST_REFERENCE_VALUES // width), n_landmarks, n_classes)

    def choose(sizes: list[int]) -> list[tuple[int, int]]:
        trial = [(0, position) for position in _core.choose_trial_rows(sizes[0], seed)]
        labelled = _core.choose_landmarks(sizes[1:], count, seed)
        return trial + [(label + 1, position) for label, position in labelled]

    return Draw(n_classes + 1, _label_group, choose)


@dataclass(frozen=True)
class _Round:
    draft: bytes
    references: Floats  # embedded
    classes: Codes
    estimator: Any  # fitted, or None


def _unlabelled_rows(coded: Coded) -> NDArray[np.intp]:
    return np.flatnonzero(coded.counted() & (_label_group(coded) == 0))


def _guess(job: Job, core: _core.ChunkedFit, told: _Round, X: Any) -> Codes:
    draft = job.model(told.draft)
    embedding = np.empty((X.shape[0], draft.n_components))
    draft.transform(X, embedding, job.runtime())
    if told.estimator is None:
        return core.nearest_classes(told.references, told.classes, embedding, job.runtime())
    predicted, classes = told.estimator.predict(embedding), np.asarray(job.coding.classes)
    if not np.isin(predicted, classes).all():
        raise ValueError(f"estimator={told.estimator!r} must predict y's classes")
    return np.searchsorted(classes, predicted).astype(np.int32)


def _sum_guessed(job: Job, told: _Round, X: Any, coded: Coded) -> Floats:
    rows, core = _unlabelled_rows(coded), job.core()
    X, coded = X[rows], coded.take(rows)
    if len(rows):
        coded = coded._replace(classes=_guess(job, core, told, X))
    return core.pseudo_sums(X, coded, job.runtime())


class Rounds:
    """The core calls this after each solve. The bindings read its attributes by name."""

    def __init__(self, job: Job, table: Table, coded: list[Any], sample: Sample) -> None:
        self.references, self.estimator = sample.X, job.params["estimator"]
        self.classes = (sample.groups - 1).astype(np.int32)
        self._weights, self._job = sample.weights, job
        sizes = dask.compute(*(dask.delayed(_unlabelled_rows)(told).size for told in coded))
        # If every row is labelled, one chunk still says that the sums are 0.
        self._chunks = [(table.X[i], coded[i]) for i in np.flatnonzero(sizes).tolist() or [0]]

    def __call__(self, draft: _core.Model, embedding: Floats) -> Floats:
        job = shared(self._job)
        told = shared(_Round(draft.to_bytes(), embedding, self.classes, self._fitted(embedding)))
        return total([dask.delayed(_sum_guessed)(job, told, *chunk) for chunk in self._chunks])

    def _fitted(self, embedding: Floats) -> Any:
        if self.estimator is None:
            return None
        known = self.classes >= 0
        labels = np.asarray(self._job.coding.classes)[self.classes[known]]
        weights = None if self._weights is None else self._weights[known]
        return fit_weighted(clone(self.estimator), embedding[known], labels, weights)
