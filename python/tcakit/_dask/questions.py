"""The way by which the core's questions reach the chunks. tcakit/chunked.h has the protocol."""

from functools import cache
from typing import Any

import dask

from tcakit import _core
from tcakit._bridge.inputs import Inputs, chunk_inputs
from tcakit._bridge.kernels import wrap_function
from tcakit._dask.blocks import starts
from tcakit._dask.table import Table
from tcakit._dask.tasks import shared, task_runtime, total
from tcakit._input.coding import Coded


def _answer(
    question: bytes, code: Inputs, X: Any, coded: Coded, first_row: int, n_jobs: int | None
) -> bytes:
    inputs = {**chunk_inputs(X, coded), **code, "kernel": wrap_function(code.get("kernel"))}
    return _core.answer(question, inputs, first_row, task_runtime(n_jobs))


def _join(question: bytes, answers: list[bytes]) -> bytes:
    """The core's own functions cannot be pickled."""
    return _core.join_answers(question, answers)


def _has_unlabelled(coded: Coded) -> bool:
    return coded.classes is None or bool((coded.classes < 0).any())


def chunked_inputs(table: Table, n_jobs: int | None, **code: Any) -> Inputs:
    """``code`` is the user's kernel function or labeller, which a question cannot carry."""

    @cache
    def have_unlabelled() -> tuple[bool, ...]:
        return dask.compute(*map(dask.delayed(_has_unlabelled), table.coded))

    def ask(question: bytes, reads_X: bool, unlabelled_only: bool) -> bytes:
        sent, with_code = shared(question), shared(code)
        are_read = have_unlabelled() if unlabelled_only else [reads_X] * len(table.X)
        chunks = zip(table.X, are_read, table.coded, starts(table.sizes), strict=True)
        answers = [
            dask.delayed(_answer)(sent, with_code, X if is_read else None, coded, first, n_jobs)
            for X, is_read, coded, first in chunks
        ]
        return total(answers, _join, sent)

    coding = table.coding
    return {
        "ask": ask,
        "domains": coding.numbers.tolist(),
        "n_outputs": coding.n_outputs,
        "n_covariates": coding.n_covariates,
    }
