"""A fit's arguments as chunks, and the way by which the core's questions reach them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import dask

from tcakit import _core
from tcakit._base.types import Inputs
from tcakit._bridge.options import wrap_function
from tcakit._dask.blocks import (
    check_workers,
    cut_like,
    matrix_blocks,
    on_chunk,
    shared,
    starts,
    task_runtime,
    total,
)
from tcakit._input.arguments import Arguments
from tcakit._input.beside import Beside, is_single, read_beside
from tcakit._input.coding import Coded, Coding, encode, read_coding
from tcakit._input.labels import LabelUse
from tcakit._input.order import check_orders, joined_order


@dataclass(frozen=True)
class ChunkedTable:
    """What a Dataset is in memory. Each list has an entry for each chunk, and no chunk is empty."""

    X: list[Any]
    coded: list[Any]  # kept on the workers
    sizes: list[int]
    coding: Coding

    def total(self, function: Callable[[Any, Coded], Any], join: Callable[[list[Any]], Any]) -> Any:
        """The function's results for all chunks, joined."""
        sent, chunks = shared(function), zip(starts(self.sizes), self.X, self.coded, strict=True)
        return total([on_chunk(first, sent, *chunk) for first, *chunk in chunks], join)


def _cut(arguments: Arguments) -> tuple[list[Any], list[int], list[dict[str, Any]]]:
    """For each chunk, its block of X, its size, and its part of each other argument."""
    X, sizes, given, orders = [], [], [], {}
    for part in arguments.parts:
        blocks, own_sizes, order = matrix_blocks(part.X, part.name)
        labels, orders[part.name] = [part.y] * len(blocks), order
        if not is_single(part.y):
            labels, _, own_order = cut_like(part.y, own_sizes, part.y_name, arguments.outputs)
            check_orders({part.name: order, part.y_name: own_order})
            orders |= {part.y_name: own_order} if len(arguments.parts) == 1 else {}
        X += blocks
        sizes += own_sizes
        given += [{"y": y, "sample_domain": part.domain, **arguments.stacked} for y in labels]
    if len(arguments.parts) > 1:
        orders = {"the stacked rows": joined_order(orders.values())}
    for name, values in arguments.stacked.items():
        if not is_single(values):
            blocks, _, orders[name] = cut_like(values, sizes, name, [])
            given = [{**own, name: block} for own, block in zip(given, blocks, strict=True)]
    check_orders(orders)
    return X, sizes, given


def _on_beside(function: Callable[[Beside], Any], rows: int, given: dict[str, Any]) -> Any:
    return function(read_beside(rows, **given))


def read_table(arguments: Arguments, use: LabelUse | None) -> ChunkedTable:
    arguments = arguments.for_use(use)
    check_workers()
    X, sizes, given = _cut(arguments)

    def delayed(function: Callable[[Beside], Any]) -> list[Any]:
        sent, chunks = shared(function), zip(starts(sizes), sizes, given, strict=True)
        return [on_chunk(first, _on_beside, sent, *chunk) for first, *chunk in chunks]

    coding = read_coding(lambda ask: list(dask.compute(*delayed(ask))), use, arguments.is_told)
    return ChunkedTable(X, list(dask.persist(*delayed(partial(encode, coding)))), sizes, coding)


def _answer(
    question: bytes, code: Inputs, X: Any, coded: Coded, first_row: int, n_jobs: int | None
) -> bytes:
    inputs = {**coded.inputs(X), **code, "kernel": wrap_function(code.get("kernel"))}
    return _core.answer(question, inputs, first_row, task_runtime(n_jobs))


def _join(question: bytes, answers: list[bytes]) -> bytes:
    """The core's own functions cannot be pickled."""
    return _core.join_answers(question, answers)


def _has_unlabelled(coded: Coded) -> bool:
    return coded.classes is None or bool((coded.classes < 0).any())


def chunked_inputs(table: ChunkedTable, n_jobs: int | None, **code: Any) -> Inputs:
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
