"""A predictor's fit on Dask. The core runs on the client, and workers answer its questions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tcakit import _core
from tcakit._dask.blocks import starts
from tcakit._dask.coding import Coded, Coding, encode, read_coding
from tcakit._dask.copies import merge_copies
from tcakit._dask.table import Source, Table
from tcakit._dask.tasks import on_chunk, shared, task_runtime, total
from tcakit._dataset import names_of
from tcakit._labels import require_y
from tcakit._names import feature_names
from tcakit._predictor import Predictor
from tcakit._runtime import shown_runtime


def _answer(question: bytes, X: Any, coded: Coded, first_row: int, n_jobs: int | None) -> bytes:
    return _core.answer(question, X, coded, first_row, task_runtime(n_jobs))


class ChunkedDataset:
    """The bindings read these attributes by name."""

    def __init__(self, source: Source, table: Table, coding: Coding, n_jobs: int | None) -> None:
        nothing = np.array([], str)
        self.n_features, self.feature_names = source.width, feature_names(source.header)
        self.domains = coding.numbers[coding.order].tolist()
        is_named = table.columns[0].sample_domain is not None
        self.domain_names = names_of(coding.domains[coding.order] if is_named else nothing)
        self.class_names = names_of(nothing if coding.classes is None else coding.classes)
        self.means = [] if coding.targets is None else coding.targets.mean.tolist()
        self.deviations = (
            [] if coding.targets is None else np.sqrt(coding.targets.variance).tolist()
        )
        coded = merge_copies(table, encode(table, coding), coding, n_jobs)
        self._chunks = list(zip(starts(table.sizes), table.X, coded, strict=True))
        self._n_jobs = n_jobs

    def ask(self, question: bytes, reads_X: bool) -> bytes:
        sent = shared(question)
        answers = [
            on_chunk(first, _answer, sent, X if reads_X else None, coded, first, self._n_jobs)
            for first, X, coded in self._chunks
        ]
        return total(answers, _core_join, sent)


def _core_join(question: bytes, answers: list[bytes]) -> bytes:
    """The core's own functions cannot be pickled."""
    return _core.join_answers(question, answers)


def fit_predictor(model: Predictor, source: Source) -> tuple[_core.Model, NDArray[Any] | None]:
    """The model, and its classes if it has any."""
    options = model._options()
    if not source.has_y:
        require_y(None)
    table = source.read(with_labels=True)
    coding = read_coding(table, model._label_kernel, signed=True)
    model._weigh_classes(options, coding.classes)
    data = ChunkedDataset(source, table, coding, model.n_jobs)
    with shown_runtime(model.n_jobs, model.verbose) as runtime:
        fitted = _core.fit_chunked_predictor(data, coding.classes is not None, options, runtime)
    return fitted, coding.classes
