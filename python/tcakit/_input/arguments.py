"""The arguments of ``fit`` or ``adapt`` in one form, before any row is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from tcakit._input.frames import as_table, check_same_labels, column_labels, is_dask, raw_columns
from tcakit._input.labels import LabelUse
from tcakit._input.matrices import header_of


@dataclass(frozen=True)
class Part:
    """One table, with its own labels. ``adapt`` also gives it a domain.

    What kind of container X is, is asked here, and each answer is kept.
    """

    name: str
    X: Any
    y_name: str
    y: Any
    domain: int | None = None

    @cached_property
    def columns(self) -> list[Any]:
        return column_labels(self.X, self.name)

    @cached_property
    def raw_columns(self) -> set[int]:
        return raw_columns(self.X, self.name)


@dataclass(frozen=True)
class Arguments:
    parts: list[Part]
    # Those such as sample_domain and sample_weight, which cover the rows of all parts.
    stacked: dict[str, Any]
    fitted_outputs: list[Any] = field(default_factory=list)
    allows_missing: bool = False  # Whether X may hold NaN and infinity.

    @property
    def is_dask(self) -> bool:
        return any(is_dask(part.X) for part in self.parts)

    @property
    def is_told(self) -> bool:
        """Whether the user vouches for the targets' labels."""
        return self.parts[0].domain is not None or "labeled" in self.stacked

    @property
    def has_domains(self) -> bool:
        return self.parts[0].domain is not None or "sample_domain" in self.stacked

    @property
    def outputs(self) -> list[Any]:
        """The column labels of the widest frame of labels, by which the others are matched."""
        given = (column_labels(part.y, part.y_name) for part in self.parts)
        return self.fitted_outputs or max(given, key=len)

    @property
    def columns(self) -> list[Any]:
        return self.parts[0].columns

    @property
    def raw_columns(self) -> list[int]:
        """The places of the columns whose type is not that of numbers in some part."""
        return sorted(set().union(*(part.raw_columns for part in self.parts)))

    def check_columns(self) -> int:
        """All parts must have the same columns. Gives their number."""
        widths = {part.name: header_of(part.X, part.name).shape[1] for part in self.parts}
        named = max(self.parts, key=lambda part: bool(part.columns))
        width = widths[named.name]
        for part in self.parts:
            check_same_labels(named.columns, part.columns, (named.name, part.name))
            if (own := widths[part.name]) != width:
                raise ValueError(f"{named.name} has {width} features but {part.name} has {own}")
        return width

    def checked_for_labels(self) -> "Arguments":
        if all(part.y is None for part in self.parts):
            raise ValueError("this estimator requires y to be passed, but the target y is None")
        return self

    def for_use(self, use: LabelUse | None) -> "Arguments":
        """Without the labels, if they would not be read."""
        if use is not None and (self.has_domains or not use.optional):
            return self if use.optional or use.known is not None else self.checked_for_labels()
        return replace(self, parts=[replace(part, y=None) for part in self.parts])

    def paired(self, results: list[Any]) -> tuple[Any, Any]:
        """A result for each part, as that of the source, or a list of them, and the target's."""
        return results[0] if self.parts[0].name == "Xs" else results[:-1], results[-1]


def _given(stacked: dict[str, Any]) -> dict[str, Any]:
    return {name: values for name, values in stacked.items() if values is not None}


def of_fit(
    X: Any,
    y: Any = None,
    sample_domain: Any = None,
    labeled: Any = None,
    sample_weight: Any = None,
    **own: Any,
) -> Arguments:
    stacked = {
        "sample_domain": sample_domain,
        "labeled": labeled,
        "sample_weight": sample_weight,
        **own,
    }
    return Arguments([Part("X", as_table(X), "y", y)], _given(stacked))


def holds_matrices(Xs: Any) -> bool:
    """A list of rows is one matrix, and a list of matrices is several."""
    if not isinstance(Xs, list | tuple) or not Xs:
        return False
    if isinstance(Xs[0], list | tuple) and Xs[0] and isinstance(Xs[0][0], Mapping):
        return True
    return len(Xs[0].shape if hasattr(Xs[0], "shape") else np.shape(Xs[0])) == 2


def _refuse_common_mistakes(Xs: Any, Xt: Any, ys: Any, yt: Any) -> None:
    """Name the slips that the later checks would report only as a wrong shape or type."""
    source, target, labels, few = (
        () if is_dask(values) else tuple(getattr(values, "shape", ()))
        for values in (Xs, Xt, ys, yt)
    )
    if isinstance(Xs, Mapping) and not source:  # SciPy's DOK matrix is a mapping too.
        raise ValueError("Xs is a mapping; give a data frame, or for several sources a list")
    if isinstance(ys, str):
        raise ValueError(f"ys={ys!r} must be the labels themselves, such as Xs.pop({ys!r})")
    if len(source) == 2 and target[:1] == source[:1] and target[1:] != source[1:] == labels[1:]:
        raise ValueError("Xt is shaped like labels and ys like rows; the order is Xs, Xt, ys")
    if target and few and few[0] < target[0]:
        raise ValueError(
            f"yt has shape {few}, but Xt has {target[0]} rows; give an entry for each, "
            "with NaN or None where the label is not known"
        )


def _listed(X: Any, y: Any, side: str, role: str, sign: int) -> list[Part]:
    """A part for each matrix of a list, with the domains 1, 2 and so on, times the sign."""
    if y is not None and (not isinstance(y, list | tuple) or len(y) != len(X)):
        raise ValueError(
            f"X{side} is a list of {len(X)} {role}, so y{side} must be a list of as many"
        )
    pairs = enumerate(zip(X, y or [None] * len(X), strict=True))
    return [
        Part(f"X{side}[{i}]", as_table(A), f"y{side}[{i}]", b, sign * (i + 1))
        for i, (A, b) in pairs
    ]


def of_adapt(
    Xs: Any,
    Xt: Any,
    ys: Any = None,
    yt: Any = None,
    sample_weight: Any = None,
    several_targets: bool = False,
    **own: Any,
) -> Arguments:
    """The sources are the domains 1, 2 and so on, and the targets −1, −2 and so on."""
    Xs, Xt = as_table(Xs), as_table(Xt)
    _refuse_common_mistakes(Xs, Xt, ys, yt)
    sources, targets = [Part("Xs", Xs, "ys", ys, 1)], [Part("Xt", Xt, "yt", yt, -1)]
    if holds_matrices(Xs):
        sources = _listed(Xs, ys, "s", "sources", 1)
    if several_targets and holds_matrices(Xt):
        targets = _listed(Xt, yt, "t", "targets", -1)
    return Arguments(sources + targets, _given({"sample_weight": sample_weight, **own}))
