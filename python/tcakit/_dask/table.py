"""A fit's arguments as chunks: blocks of X, and what comes with their rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import dask

from tcakit._dask.blocks import cut_like, matrix_blocks, starts
from tcakit._dask.tasks import check_workers, on_chunk, shared, total
from tcakit._input.arguments import Arguments
from tcakit._input.beside import Beside, is_single, read_beside
from tcakit._input.coding import Coded, Coding, encode, read_coding
from tcakit._input.labels import LabelUse
from tcakit._input.order import check_orders, joined_order


@dataclass(frozen=True)
class Table:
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


def read_table(arguments: Arguments, use: LabelUse | None) -> Table:
    arguments = arguments.for_use(use)
    check_workers()
    X, sizes, given = _cut(arguments)

    def delayed(function: Callable[[Beside], Any]) -> list[Any]:
        sent, chunks = shared(function), zip(starts(sizes), sizes, given, strict=True)
        return [on_chunk(first, _on_beside, sent, *chunk) for first, *chunk in chunks]

    coding = read_coding(lambda ask: list(dask.compute(*delayed(ask))), use, arguments.is_told)
    return Table(X, list(dask.persist(*delayed(partial(encode, coding)))), sizes, coding)
