"""A fit's arguments in memory, read and matched."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tcakit._base.types import Codes, Inputs, Mask
from tcakit._input.arguments import Arguments
from tcakit._input.beside import Beside, is_single, read_argument, read_beside
from tcakit._input.coding import Coded, Coding, encode, read_coding
from tcakit._input.columns import Column
from tcakit._input.frames import check_same_labels, refuse_dask, stack_frames
from tcakit._input.labels import LabelUse
from tcakit._input.matrices import as_matrix, refuse_values, row_count, stack_matrices
from tcakit._input.order import (
    check_matched,
    check_orders,
    computed,
    joined_order,
    order_of,
)
from tcakit._input.roles import labelled_rows


@dataclass(frozen=True)
class Dataset:
    """The rows of all parts, one above the next."""

    X: Any
    coded: Coded
    coding: Coding

    @property
    def domains(self) -> NDArray[Any]:
        """Each row's, as the user named it."""
        return self.coding.domains[self.coded.domains]

    @property
    def numbers(self) -> Codes:
        """Each row's domain, as the core numbers it."""
        return self.coding.numbers[self.coded.domains]

    @property
    def in_target(self) -> Mask:
        return self.coding.roles.is_target[self.coded.domains]

    @property
    def labelled(self) -> Mask:
        classes = self.coded.classes
        return np.zeros(len(self.coded.domains), bool) if classes is None else classes >= 0

    @property
    def fully_labelled(self) -> Mask:
        """The rows that have a label for every output."""
        targets = self.coded.targets
        return self.labelled if targets is None else np.asarray(~np.isnan(targets).any(axis=1))

    def labels(self, rows: Any) -> NDArray[Any]:
        """Those of some labelled rows: the user's own classes, or floats."""
        if self.coding.classes is not None:
            return self.coding.classes[np.asarray(self.coded.classes)[rows]]
        targets = np.asarray(self.coded.targets)[rows]
        return targets[:, 0] if self.coding.n_outputs == 1 else targets

    def hiding(self, rows: Mask) -> "Dataset":
        """The same rows, of which these have no label."""
        classes, targets = np.asarray(self.coded.classes), self.coded.targets
        hidden = self.coded._replace(
            classes=np.where(rows, np.int32(-1), classes),
            targets=None if targets is None else np.where(rows[:, None], np.nan, targets),
        )
        return replace(self, coded=hidden)

    def split(self, rows: Any) -> list[Any]:
        """An array with a row for each of ``adapt``'s rows, cut into its parts."""
        return np.split(rows, np.flatnonzero(np.diff(self.coded.domains)) + 1)

    def inputs(self) -> Inputs:
        """As the bindings take a Dataset."""
        coded = self.coded._replace(domains=self.numbers)
        if coded.classes is None:
            return coded.inputs(self.X)
        labels = coded if coded.targets is None else coded._replace(classes=None)
        return {**labels.inputs(self.X), "labeled": self.labelled.view(np.uint8)}

    def total(self, function: Callable[[Any, Coded], Any], join: Callable[[list[Any]], Any]) -> Any:
        """As for a table on Dask, of which this is one chunk."""
        return join([function(self.X, self.coded)])


def read_besides(arguments: Arguments) -> list[Beside]:
    """What comes with the rows of each part."""
    parts, outputs = arguments.parts, arguments.outputs
    sizes = [row_count(part.X, part.name) for part in parts]
    stacked = {name: computed(values, name) for name, values in arguments.stacked.items()}
    per_row = {name: values for name, values in stacked.items() if not is_single(values)}
    columns = {
        name: read_argument(values, sum(sizes), name, outputs) for name, values in per_row.items()
    }
    if len(parts) > 1 and per_row:
        rows = joined_order(order_of(part.X) for part in parts)
        check_orders({"the stacked rows": rows, **{n: order_of(v) for n, v in per_row.items()}})
    besides = []
    for part, (first, end) in zip(parts, pairwise([0, *accumulate(sizes)]), strict=True):
        y = computed(part.y, part.y_name)
        check_matched({part.name: part.X, part.y_name: y, **(per_row if len(parts) == 1 else {})})
        own = {"sample_domain": part.domain, **stacked}
        own |= {name: column[first:end] for name, column in columns.items()}
        labels: Column = y if is_single(y) else read_argument(y, end - first, part.y_name, outputs)
        besides.append(read_beside(end - first, labels, **own))
    return besides


def read_rows(arguments: Arguments, *, raw: bool = False) -> Any:
    """X, checked as numbers. If ``raw``, it is left as the steps of a pipeline may want it."""
    first, parts = arguments.parts[0], arguments.parts
    for part in parts:
        refuse_dask(part.X, part.name)
        check_same_labels(first.columns, part.columns, (first.name, part.name))
    tables = [part.X for part in parts]
    if raw and len(parts) == 1:
        return first.X
    if raw and (frame := stack_frames(tables)) is not None:
        return frame
    if raw and all(len(getattr(X, "shape", ())) == 1 for X in tables):
        return np.concatenate(tables)  # such as texts, for a pipeline's first step
    if len(parts) > 1:
        return stack_matrices(
            tables, [p.name for p in parts], allows_missing=raw or arguments.allows_missing
        )
    X = as_matrix(first.X)
    # The core would name an infinite cell's column only by its place.
    if first.columns and not arguments.allows_missing:
        refuse_values(X, first.X, first.name, allows_missing=True)
    return X


def with_labels(X: Any, arguments: Arguments, use: LabelUse | None) -> Dataset:
    """Add all that comes with the rows."""
    besides = read_besides(arguments.for_use(use))
    coding = read_coding(lambda ask: list(map(ask, besides)), use, arguments.is_told)
    fields = zip(*(encode(coding, beside) for beside in besides), strict=True)
    coded = Coded._make(None if parts[0] is None else np.concatenate(parts) for parts in fields)
    return Dataset(X, coded, coding)


def read_label_columns(arguments: Arguments) -> tuple[list[Column | None], Mask]:
    """Each part's labels as given, and missing on each unlabelled row; and the targets' rows."""
    besides = read_besides(arguments)
    coding = read_coding(lambda ask: list(map(ask, besides)), LabelUse("none"), arguments.is_told)
    places = list(map(coding.places, besides))
    columns = [
        beside.y and beside.y.only(labelled_rows(beside, own, coding.roles))
        for beside, own in zip(besides, places, strict=True)
    ]
    return columns, coding.roles.is_target[np.concatenate(places)]


def read_dataset(arguments: Arguments, use: LabelUse | None, *, raw: bool = False) -> Dataset:
    return with_labels(read_rows(arguments, raw=raw), arguments, use)
