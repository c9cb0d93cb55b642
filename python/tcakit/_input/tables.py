"""Raw tables: columns are matched by name, and a category becomes the position of its level."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Number
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from tcakit import _core
from tcakit._base.types import Floats
from tcakit._input.arguments import Arguments
from tcakit._input.columns import column_of, factorize, is_numeric
from tcakit._input.features import label_texts
from tcakit._input.frames import as_frame, column_labels, is_dask_frame
from tcakit._input.order import refuse_reshuffled
from tcakit._input.texts import is_number, misread_number

MOST_LEVELS = 10_000
# Text is free, and no category, if it has over so many levels and they are this share of its rows.
FEW_LEVELS, FREE_TEXT_SHARE = 20, 0.8


def in_order(X: Any, names: list[Any]) -> Any:
    """A frame that has just these names, with its columns in their order. Else X as it is."""
    own = column_labels(X)
    if own == names or set(own) != set(names) or any(type(name) is not str for name in names):
        return X
    frame = None if is_dask_frame(X) else as_frame(X)
    return X[names] if frame is None else frame.select(names).to_native()


def _distinct(known: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The distinct values, and each value's place among them."""
    try:
        return factorize(known, "a category")
    except ValueError:  # A column of categories may mix types.
        return factorize(known.astype(str), "a category")


def _texts(distinct: NDArray[Any]) -> list[str]:
    """Dates and durations are spelled alike in any unit."""
    if distinct.dtype.kind in "mM":
        distinct = distinct.astype(f"{distinct.dtype.kind}8[us]")
    return label_texts(distinct.tolist())


@dataclass(frozen=True)
class Schema:
    """The names of a fit's columns, and the levels of those that are categories, by position."""

    names: list[str]
    levels: dict[int, list[str]]
    # As in the core's PredictorInfo.
    relied_on: Sequence[int] = ()
    empty_columns: Sequence[int] = ()

    def coded(self, X: Any, name: str = "X") -> Any:
        """X as numbers and NaN. A frame stays one, and keeps its index."""
        X = in_order(X, self.names)
        if not self.levels and not (self.empty_columns and column_labels(X)):
            return X
        if is_dask_frame(X):
            return X.map_partitions(self.coded, name, meta=self.coded(X._meta, name))
        if (frame := as_frame(X, name)) is None:
            raise ValueError(f"the fit has columns of categories, so {name} must be a data frame")
        labels, cells = frame.columns, {j: self._positions(frame, j) for j in self.levels}
        cells |= {j: np.full(len(frame), np.nan) for j in self.empty_columns}
        columns = [nw.new_series(labels[j], cells[j], backend=frame.implementation) for j in cells]
        return frame.with_columns(columns).to_native()

    def _positions(self, frame: "nw.DataFrame[Any]", j: int) -> Floats:
        series, levels = frame[:, j], self.levels[j]
        column = column_of(series.to_native(), "X")
        distinct, places = _distinct(column.known())
        # Release 0.2.0 spelled a date in its column's own unit, as the first of these does.
        exact = {level: place for place, level in enumerate(levels)}
        found = [exact.get(text) for text in label_texts(distinct.tolist())]
        if None in found:
            texts = _texts(distinct)
            matched = _core.match_levels(levels, texts, is_numeric(distinct))
            matched = [m if own is None else own for own, m in zip(found, matched, strict=True)]
            if j in self.relied_on:
                rows = np.bincount(places).tolist()
                _core.check_known_levels(str(series.name), levels, texts, matched, rows)
            found = [None if place == _core.blank_level else place for place in matched]
        positions = np.full(len(column), np.nan)
        positions[~column.missing] = np.array(found, float)[places]
        return positions


class _Contents(NamedTuple):
    """What a column holds in some rows."""

    kinds: set[str]  # of "numbers", "text" and, for a categorical type, "levels"
    texts: set[str]  # all of them, unless there are more than MOST_LEVELS
    rows: int


def _kind_of(value: Any, label: Any, name: str) -> str:
    if isinstance(value, str):
        return "text"
    if isinstance(value, Number | np.bool_) and not isinstance(value, np.timedelta64):
        return "numbers"
    raise ValueError(
        f"{name}'s column {label!r} holds {value!r}, which is no number and no category. Of a date "
        "or a time, give the parts that matter as columns, such as the hour; or drop the column"
    )


def _contents(X: Any, name: str, places: list[int]) -> list[_Contents]:
    frame, found = as_frame(X, name), []
    assert frame is not None
    for series in (frame[:, j] for j in places):
        known = column_of(series.to_native(), name).known()
        if series.dtype in (nw.Categorical, nw.Enum):
            # Arrow holds any column as a dictionary if that saves room.
            has_fractions = known.dtype.kind == "f" and (known % 1).any()
            kinds = {"numbers" if has_fractions else "levels"} if len(known) else set()
        else:
            examples = {type(v): v for v in (known if known.dtype == object else known[:1])}
            kinds = {_kind_of(value, series.name, name) for value in examples.values()}
        texts = _texts(_distinct(known)[0])
        found.append(_Contents(kinds, set(texts[: MOST_LEVELS + 1]), len(known)))
    return found


def _joined(pieces: tuple[_Contents, ...]) -> _Contents:
    kinds, texts, rows = zip(*pieces, strict=True)
    return _Contents(set().union(*kinds), set().union(*texts), sum(rows))


def _contents_of(X: Any, name: str, places: list[int]) -> list[_Contents]:
    if not is_dask_frame(X):
        return _contents(X, name, places)
    import dask

    refuse_reshuffled(X, name)
    blocks = X.iloc[:, places].to_delayed()
    tasks = (dask.delayed(_contents)(block, name, list(range(len(places)))) for block in blocks)
    return list(map(_joined, zip(*dask.compute(*tasks), strict=True)))


def _check_text(label: Any, name: str, contents: _Contents) -> None:
    column = f"{name}'s column {label!r}"
    if "numbers" in contents.kinds and len(contents.kinds) > 1:
        raise ValueError(
            f"{column} mixes numbers and text, such as {min(contents.texts, key=is_number)!r}; if "
            "the text marks missing values, put NaN there, and if the column holds categories, "
            "make all of it text"
        )
    if contents.kinds == {"text"} and (cell := misread_number(contents.texts)) is not None:
        raise ValueError(
            f"{column} is text, but seems to hold numbers that {cell!r} kept from being read; read "
            "the file with na_values=, decimal= or thousands=. If it holds categories, give it a "
            "categorical type"
        )


def _levels(label: Any, parts: dict[str, _Contents]) -> list[str]:
    """The first part that has a value says what the column is. Numbers have no levels."""
    held = {name: contents for name, contents in parts.items() if contents.rows}
    name, first = next(iter(held.items()), ("", _Contents(set(), set(), 0)))
    for own_name, contents in held.items():
        if own_name == name or len(contents.kinds) > 1 or "numbers" in first.kinds:
            _check_text(label, own_name, contents)
    if not first.kinds - {"numbers"}:
        return []
    levels: list[str] = []
    for contents in held.values():
        texts = sorted(contents.texts)
        places = _core.match_levels(levels, texts, contents.kinds == {"numbers"})
        new = [text for text, k in zip(texts, places, strict=True) if k == _core.unknown_level]
        levels = _core.distinct_levels(levels + new)
    if len(levels) > MOST_LEVELS or len(first.texts) > max(
        FEW_LEVELS, FREE_TEXT_SHARE * first.rows
    ):
        raise ValueError(
            f"{name}'s column {label!r} has too many different values for categories, such as "
            f"{min(first.texts)[:40]!r}: nearly every row has its own, or there are over "
            f"{MOST_LEVELS:,}. Drop an identifier, parse numbers and dates, and turn free text "
            "into numbers, as with TfidfVectorizer"
        )
    return levels or [""]  # A column of blanks is a category whose only level is none.


def matched_by_name(arguments: Arguments) -> Arguments:
    """With the columns of all parts in the order of the first's."""
    names = arguments.columns
    parts = [
        p if p.columns == names else replace(p, X=in_order(p.X, names)) for p in arguments.parts
    ]
    return replace(arguments, parts=parts)


def learn_schema(arguments: Arguments) -> Schema:
    """From parts that are matched by name, and whose columns have been checked."""
    labels, places = arguments.columns, arguments.raw_columns
    if not places or not labels:
        return Schema([], {})
    contents = {p.name: _contents_of(p.X, p.name, places) for p in arguments.parts if p.columns}
    levels = {
        j: _levels(labels[j], {name: own[k] for name, own in contents.items()})
        for k, j in enumerate(places)
    }
    return Schema([], {j: own for j, own in levels.items() if own})


def as_numbers(arguments: Arguments, schema: Schema) -> Arguments:
    parts = [replace(part, X=schema.coded(part.X, part.name)) for part in arguments.parts]
    return replace(arguments, parts=parts, allows_missing=True)
