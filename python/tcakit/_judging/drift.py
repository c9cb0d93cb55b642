"""Which columns have changed between the source and the target."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from tcakit._base.docs import shared_docs
from tcakit._base.types import Floats, Mask, Rows
from tcakit._input.arguments import Arguments, of_adapt
from tcakit._input.dataset import read_rows
from tcakit._input.frames import as_frame, column_labels, refuse_dask
from tcakit._input.matrices import as_matrix, refuse_values, row_count
from tcakit._input.tables import as_numbers, learn_schema, matched_by_name
from tcakit._judging.changes import Change, Tally, changes_in, holm
from tcakit._judging.importance import Importance

LEVEL = 0.05
# The size of a change by which half of the rows get a value that none had. A dead column of this
# size comes before any other.
HALF = np.pi / 2
# Values that differ by under this part of their column's width are the same but for rounding.
ROUNDING = 1e-6
MOST_SHOWN = 20


def _clearly_dead(kinds: list[str], sizes: Floats) -> Mask:
    return (np.array(kinds) == "dead") & (sizes >= HALF)


@dataclass(frozen=True, eq=False)
class ColumnDrift:
    """The result of :func:`column_drift`. Printing it gives a table of the worst columns.

    ``pandas.DataFrame(vars(result))`` has a row for every column.
    :func:`tcakit.plot.column_drift` draws it.

    Attributes
    ----------
    columns : list
        The names or positions, worst first. Those that changed beyond chance lead, by their size.
    kinds : list of str
        The main change: "level", "spread", "shape", "gaps", "new levels" or "dead". It is "none"
        unless the p-value is 0.05 or less, and "skipped" for a column that cannot be judged.
    sizes : array of float
        How large the change is. 1 is as large as a move of one standard deviation.
    pvalues : array of float
        The chance that any column would seem to change so surely, if none had.
    importances : array of float, or None
        The share of the source's labels' variance that the column explains by itself.
    details : list of str
        The main change in the column's own units, or why the column was skipped.
    changed : list
        Those of ``columns`` whose p-value is 0.05 or less.
    skipped : list
        Those that hold neither numbers nor categories, such as dates and identifiers.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import column_drift
    >>> Xs, Xt = np.random.default_rng(0).normal(size=(2, 500, 3))
    >>> found = column_drift(Xs, Xt * [1, 3, 1])
    >>> found.changed, found.kinds
    ([1], ['spread', 'none', 'none'])
    """

    columns: list[Any]
    kinds: list[str]
    sizes: Floats
    pvalues: Floats
    importances: Floats | None
    details: list[str]

    @property
    def changed(self) -> list[Any]:
        """The columns that changed beyond chance, worst first."""
        return self.columns[: np.count_nonzero(self.pvalues <= LEVEL)]

    @property
    def skipped(self) -> list[Any]:
        """The columns that could not be judged. They come last."""
        return self.columns[len(self.columns) - self.kinds.count("skipped") :]

    def _mostly_new(self) -> list[Any]:
        found = zip(self.columns, self.kinds, self.sizes, strict=True)
        return [column for column, kind, size in found if kind == "new levels" and size >= HALF]

    def _dead(self) -> list[Any]:
        is_dead = _clearly_dead(self.kinds, self.sizes)
        return [column for column, dead in zip(self.columns, is_dead, strict=True) if dead]

    def __str__(self) -> str:
        shown = slice(MOST_SHOWN)
        importances = np.empty(0) if self.importances is None else self.importances[shown]
        table = {
            "column": list(map(str, self.columns[shown])),
            "change": self.kinds[shown],
            "size": [f"{size:.2f}" for size in self.sizes[shown]],
            "p-value": [f"{p:.3f}" if p >= 0.001 else "<0.001" for p in self.pvalues[shown]],
            "importance": [f"{share:.2f}" for share in importances],
            "": [detail.partition(". ")[0] for detail in self.details[shown]],
        }
        columns = [[title, *cells] for title, cells in table.items() if cells]
        padded = [[cell.ljust(max(map(len, cells))) for cell in cells] for cells in columns]
        lines = ["   ".join(cells).rstrip() for cells in zip(*padded, strict=True)]
        cut = f" The first {MOST_SHOWN} are shown." if len(self.columns) > MOST_SHOWN else ""
        judged = len(self.columns) - len(self.skipped)
        count = f"{len(self.changed)} of {judged} columns changed beyond chance."
        cut += f" Skipped: {self.skipped[:MOST_SHOWN]}." if self.skipped else ""
        return "\n".join([*lines, count + cut])


def _cells(X: Any) -> Iterator[tuple[Rows, Floats]]:
    """Each column's rows that hold anything but 0, and their values."""
    if sparse.issparse(X):
        X = sparse.csc_array(X, dtype=float, copy=True)
        X.eliminate_zeros()
        for first, end in zip(X.indptr, X.indptr[1:], strict=False):
            yield X.indices[first:end], X.data[first:end]
        return
    for column in X.T:
        yield (rows := np.flatnonzero(column)), column[rows].astype(float)


def _as_stored(cells: Floats, in_target: Mask) -> Floats:
    """If one domain has passed through single precision, the other does too."""
    with np.errstate(over="ignore"):
        single = cells.astype(np.float32)
    for side in (in_target, ~in_target):
        own = side & ~np.isnan(cells)
        if (single[own] == cells[own]).all() and (cells[own] % 1).any():
            return np.where(np.isfinite(single), single, cells)
    return cells


def _tally(rows: Rows, cells: Floats, sizes: tuple[int, int]) -> Tally:
    # The first of the places is that of 0, and NaN sorts last.
    cells = _as_stored(cells, rows >= sizes[0])
    values, places = np.unique(np.r_[0, cells, np.nan], return_inverse=True)
    known = cells[~np.isnan(cells)]
    # The quartiles, since an outlier would stretch the range.
    width = np.ptp(np.quantile(known, [0.25, 0.75])) if len(known) else 0
    magnitudes = np.fmax(np.abs(values[1:]), 0)  # On Windows the spacing of NaN warns.
    least_steps = np.maximum(ROUNDING * width, 4 * np.spacing(magnitudes))
    is_first = np.r_[True, ~(np.diff(values) <= least_steps)]
    values, places = values[is_first], (is_first.cumsum() - 1)[places]
    sides = (rows >= sizes[0]) * len(values) + places[1:-1]
    counts = np.bincount(sides, minlength=2 * len(values)).reshape(2, -1).astype(float)
    counts[:, places[0]] = sizes - counts.sum(axis=1)
    held = np.flatnonzero(counts[:, :-1].any(axis=0))
    return Tally(values[held], counts[:, held], counts[:, -1])


def _without_unreadable(arguments: Arguments) -> tuple[Arguments, dict[Any, str]]:
    """The columns that are numbers or categories in the source, and why the others are not."""

    def only(places: list[int]) -> Arguments:
        frames = [(part, as_frame(part.X)) for part in arguments.parts]
        parts = [
            replace(part, X=part.X[:, places] if frame is None else frame[:, places].to_native())
            for part, frame in frames
        ]
        return replace(arguments, parts=parts)

    names = arguments.columns
    skipped: dict[Any, str] = {}
    for j in arguments.raw_columns:
        try:
            learn_schema(replace(arguments, parts=only([j]).parts[:1]))
        except ValueError as error:
            if len(skipped) == len(names) - 1:
                raise
            skipped[names[j]] = str(error)
    kept = [j for j, name in enumerate(names) if name not in skipped]
    return only(kept) if skipped else arguments, skipped


def _main_change(changes: list[Change], columns: int) -> Change:
    """The largest of those that are sure, or else the surest, with the column's own p-value."""
    if not changes:
        return Change("none", 0.0, 1.0, "")
    surest = min(changes, key=lambda change: change.pvalue)
    sure = [change for change in changes if change.pvalue * columns <= LEVEL] or [surest]
    main = max(sure, key=lambda change: change.size)
    return main._replace(pvalue=min(len(changes) * surest.pvalue, 1))


@shared_docs
def column_drift(Xs: Any, Xt: Any, ys: Any = None) -> ColumnDrift:
    """Find the columns that have changed, and how. Print the result.

    Each column is compared by itself, so a change in how columns relate is not seen;
    :func:`mmd_test` sees that. The p-values take the rows to be independent. Frames may have
    categories and missing values, and their columns are matched by name. Dates and identifiers are
    skipped. Several sources count as one.

    Parameters
    ----------
    $Xs_Xt
    ys : array of shape (n_source_rows,), or list of arrays, optional
        The sources' classes or values. With them, each column also gets an importance.

    Returns
    -------
    ColumnDrift
        The columns, worst first, with the kind, the size and the p-value of each one's change.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import column_drift
    >>> Xs, Xt = np.random.default_rng(0).normal(size=(2, 500, 3))
    >>> Xt[:, 2] = 0
    >>> found = column_drift(Xs, Xt, Xs[:, 2] > 0)
    >>> found.columns[0], found.kinds[0], bool(found.importances[0] > 0.9)
    (2, 'dead', True)
    """
    arguments = of_adapt(Xs, Xt, ys)
    for part in arguments.parts:
        refuse_dask(part.X, part.name)
    arguments = matched_by_name(arguments)
    arguments.check_columns()
    arguments, skipped = _without_unreadable(arguments)
    header, schema = arguments.parts[0].X, learn_schema(arguments)
    arguments = as_numbers(arguments, schema)
    X, in_target = as_matrix(read_rows(arguments)), row_count(Xt, "Xt")
    refuse_values(X[: X.shape[0] - in_target], header, "Xs", allows_missing=True)
    refuse_values(X[X.shape[0] - in_target :], header, "Xt", allows_missing=True)
    importance = None if ys is None else Importance(arguments)

    changes, importances = [], []
    for j, (rows, cells) in enumerate(_cells(X)):
        tally = _tally(rows, cells, (X.shape[0] - in_target, in_target))
        changes.append(_main_change(changes_in(tally, schema.levels.get(j)), X.shape[1]))
        importances.append(importance.of(rows, cells, j in schema.levels) if importance else 0.0)
    pvalues = holm(np.array([change.pvalue for change in changes]))
    kinds = [c.kind if p <= LEVEL else "none" for c, p in zip(changes, pvalues, strict=True)]
    sizes = np.array([change.size for change in changes])
    # Where nothing is sure, a size is mostly chance, and the p-value is the better guide.
    unchanged_pvalues = [
        c.pvalue if kind == "none" else 0 for c, kind in zip(changes, kinds, strict=True)
    ]
    order = np.lexsort((-sizes, ~_clearly_dead(kinds, sizes), np.array(unchanged_pvalues))).tolist()
    names = column_labels(header) or list(range(X.shape[1]))
    return ColumnDrift(
        [*(names[j] for j in order), *skipped],
        [kinds[j] for j in order] + ["skipped"] * len(skipped),
        np.pad(sizes[order], (0, len(skipped))),
        np.pad(pvalues[order], (0, len(skipped)), constant_values=1),
        np.pad(np.array(importances)[order], (0, len(skipped))) if importance else None,
        [*(changes[j].detail for j in order), *skipped.values()],
    )
