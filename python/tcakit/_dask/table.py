"""The arguments of ``fit`` or ``adapt`` as chunks: blocks of X, and what comes with their rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import dask
import numpy as np

from tcakit._columns import Mask, is_masked, is_missing, labels_per_row
from tcakit._dask.blocks import cut_like, is_frame, is_splittable, matrix_blocks, starts
from tcakit._dask.tasks import on_chunk
from tcakit._frames import as_frame, check_same_columns
from tcakit._input import as_matrix, is_dask
from tcakit._pairs import _holds_matrices


class Columns(NamedTuple):
    """What comes with one chunk's rows. Each entry is an array, a single value, or None."""

    sample_domain: Any = None
    y: Any = None
    labeled: Any = None
    sample_weight: Any = None
    covariates: Any = None


@dataclass(frozen=True)
class Table:
    """Each list has an entry for each chunk. No chunk is empty."""

    X: list[Any]
    columns: list[Columns]
    sizes: list[int]

    def map_columns(self, function: Callable[..., Any], *arguments: Any) -> list[Any]:
        """A delayed ``function(*arguments, rows, columns)`` for each chunk. X is not read."""
        chunks = zip(starts(self.sizes), self.sizes, self.columns, strict=True)
        return [on_chunk(first, function, *arguments, *chunk) for first, *chunk in chunks]


def header_of(X: Any, name: str = "X") -> Any:
    """Something in memory that has X's columns: their number, and their names if they have any."""
    if not is_dask(X):
        return X if as_frame(X, name) is not None else as_matrix(X, name)
    if not is_splittable(X) or X.ndim != 2:
        raise ValueError(
            f"{name} must be a 2-D Dask array or a Dask data frame; of a series, give to_frame(), "
            "and of an xarray DataArray, give its data"
        )
    if not X.shape[1] > 0:
        raise ValueError(
            f"{name} has {X.shape[1]} columns; it needs at least one, and if Dask does not know "
            "their number, call compute_chunk_sizes() first"
        )
    return X._meta if is_frame(X) else np.empty((0, X.shape[1]), X.dtype)


def _shown_labels(y: Any, is_target: bool) -> Mask:
    y = labels_per_row(y, len(y))
    return ~is_masked(y) & ~is_missing(np.ma.getdata(y)) if is_target else ~is_masked(y)


def _columns_of_domain(domain: int, y: Any, sizes: list[int]) -> list[Columns]:
    """For a source of ``adapt``, or its target, which is the domain −1."""
    if y is None:
        nothing = [dask.delayed(np.zeros)(size, bool) for size in sizes]
        return [Columns(domain, block, block) for block in nothing]
    blocks = cut_like(y, sizes, "yt" if domain < 0 else "ys")
    return [Columns(domain, y, dask.delayed(_shown_labels)(y, domain < 0)) for y in blocks]


class Source:
    """Checked arguments that are not yet read, so that a fit can still be refused at no cost."""

    def __init__(self, matrices: dict[str, Any], labels: list[Any] | None, **given: Any) -> None:
        """``labels`` has an entry for each of ``adapt``'s matrices. ``given`` covers all rows."""
        self._matrices, self._labels, self._given = matrices, labels, given
        headers = {name: header_of(X, name) for name, X in matrices.items()}
        first, self.header = next(iter(headers.items()))
        self.width: int = self.header.shape[1]
        for name, header in headers.items():
            check_same_columns(self.header, header, (first, name))
            if header.shape[1] != self.width:
                raise ValueError(
                    f"{first} has {self.width} features but {name} has {header.shape[1]}"
                )

    @classmethod
    def of_fit(cls, X: Any, **given: Any) -> "Source":
        return cls({"X": X}, None, **given)

    @classmethod
    def of_adapt(cls, Xs: Any, Xt: Any, ys: Any, yt: Any, **given: Any) -> "Source":
        if not _holds_matrices(Xs):
            return cls({"Xs": Xs, "Xt": Xt}, [ys, yt], **given)
        if ys is not None and (not isinstance(ys, list | tuple) or len(ys) != len(Xs)):
            raise ValueError(f"Xs is a list of {len(Xs)} sources, so ys must be a list of as many")
        sources = {f"Xs[{i}]": X for i, X in enumerate(Xs)}
        return cls(sources | {"Xt": Xt}, [*(ys or [None] * len(Xs)), yt], **given)

    @property
    def has_y(self) -> bool:
        return any(y is not None for y in self._labels or [self._given.get("y")])

    def paired(self, apply: Callable[[Any, int], Any]) -> tuple[Any, Any]:
        """``apply(X, domain)`` for the source, or a list for the sources, and for the target."""
        *sources, target = map(apply, self._matrices.values(), self._domains())
        return sources[0] if "Xs" in self._matrices else sources, target

    def read(self, *, with_labels: bool) -> Table:
        blocks, sizes, columns = [], [], []
        for place, (name, X) in enumerate(self._matrices.items()):
            own_blocks, own_sizes = matrix_blocks(X, name)
            blocks += own_blocks
            sizes += own_sizes
            if self._labels is None:
                columns += [Columns()] * len(own_sizes)
            else:
                y = self._labels[place] if with_labels else None
                columns += _columns_of_domain(self._domains()[place], y, own_sizes)
        for name, values in self._given.items():
            if with_labels or name not in ("y", "labeled"):
                cut = zip(columns, cut_like(values, sizes, name), strict=True)
                columns = [told._replace(**{name: block}) for told, block in cut]
        return Table(blocks, columns, sizes)

    def _domains(self) -> list[int]:
        return [*range(1, len(self._matrices)), -1]
