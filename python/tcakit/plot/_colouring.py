"""The labels to show, and the groups into which ``before_after``'s panels put the dots."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tcakit._base.types import Floats, Mask
from tcakit._input.arguments import of_adapt
from tcakit._input.columns import Column, distinct_values, factorize, joined, places_among
from tcakit._input.dataset import read_label_columns
from tcakit._input.labels import check_known, could_be_classes
from tcakit._input.matrices import row_count
from tcakit.plot import _style as style
from tcakit.plot._sampling import RARE_CLASS, RARE_DOMAIN
from tcakit.plot._style import MOST_CLASSES


@dataclass(frozen=True)
class Known:
    """One argument's labels, with an entry for each row that it covers."""

    present: Mask
    values: NDArray[Any]  # Positions among the classes, or real values.


def _first_column(y: Column, name: str) -> Column:
    y = y if y.values.ndim == 1 else y[:, 0]
    if not y.present.any():
        raise ValueError(f"{name} holds no label, only NaN, None or masked values; leave it out")
    check_known(y.known())
    return y


def read_shown(Xs: Any, Xt: Any, ys: Any, **of_target: Any) -> dict[str, Column]:
    """The arguments that are given, each matched with its rows as in a fit."""
    shown = {}
    for name, y in {"ys": None, **of_target}.items():
        if (ys if name == "ys" else y) is None:
            continue
        given = of_adapt(Xs, Xt, ys)
        given.parts[-1] = replace(given.parts[-1], y_name=name, y=y)
        columns = read_label_columns(given)[0]
        if name == "ys":
            sizes = [row_count(part.X) for part in given.parts]
            blanks = [Column(np.zeros(size), np.ones(size, bool)) for size in sizes[:-1]]
            own = [c if c is None or c.values.ndim == 1 else c[:, 0] for c in columns]
            columns = [joined([c or blank for c, blank in zip(own, blanks, strict=False)])]
        shown[name] = _first_column(columns[-1], name)  # type: ignore[arg-type]
    return shown


def read_known(shown: dict[str, Column], kind: str) -> tuple[dict[str, Known], NDArray[Any] | None]:
    """Each argument's ``Known``, and the classes of all, if any. ``kind`` is that of a LabelUse."""
    known, classes = [column.known() for column in shown.values()], None
    numeric = all(values.dtype.kind in "iuf" for values in known)
    if known and (not numeric or (kind != "linear" and all(map(could_be_classes, known)))):
        name = " with ".join(shown)
        classes = distinct_values([factorize(values, name)[0] for values in known], name)
        if numeric and kind != "delta" and len(classes) > MOST_CLASSES:
            classes = None
    found = {}
    for (name, column), values in zip(shown.items(), known, strict=True):
        full = np.zeros(len(column), float if classes is None else np.intp)
        full[column.present] = values if classes is None else places_among(classes, values)
        found[name] = Known(column.present, full)
    return found, classes


# The group of the rows that a panel has no label for.
UNLABELLED = -1


@dataclass(frozen=True)
class DotGroup:
    text: str
    colour: Any  # None if each dot's colour shows its value.
    shape: str


@dataclass(frozen=True)
class Colouring:
    """``codes`` and ``values`` have an entry for each row of the sources and then the target."""

    title: str
    groups: dict[int, DotGroup]
    codes: NDArray[Any]
    values: Floats | None = None
    sides: Mask | None = None  # What takes turns at the top, if not the groups.
    rare_share: float = RARE_CLASS


def by_domain(domains: NDArray[Any], targets: int, names: Any) -> Colouring:
    """``domains`` numbers the sources' rows from 1."""
    count = int(domains.max())
    if names is None:
        names = [*(f"source {i + 1}" if count > 1 else "source" for i in range(count)), "target"]
    elif np.ndim(names) != 1 or len(names) != count + 1:
        raise ValueError(
            f"domain_names={names!r} must hold {count + 1} names: each source's, then the target's"
        )
    *sources, target = style.as_texts(names)
    target = target if "target" in target.lower() else f"{target}, target"
    if count > len(style.SOURCE_SHAPES):  # More shades of blue cannot be told apart.
        sources, domains = [f"{count} sources"], np.ones_like(domains)
    groups = [
        DotGroup(text, *style.source_style(i, len(sources))) for i, text in enumerate(sources)
    ]
    groups.append(DotGroup(target, style.TARGET, style.TARGET_SHAPE))
    codes = np.pad(domains - 1, (0, targets), constant_values=len(sources))
    in_target = codes == len(sources)
    return Colouring("domain", dict(enumerate(groups)), codes, None, in_target, RARE_DOMAIN)


def coloured_classes(classes: NDArray[Any], known: list[Known], asked: Any) -> list[int]:
    """The positions of the classes that get a style of their own: as asked, or the commonest."""
    if asked is None:
        codes = np.concatenate([labels.values[labels.present] for labels in known])
        counts = np.bincount(codes)
        if len(counts) == 2 and 2 * counts[0] < counts[1]:
            return [1, 0]  # The clearly smaller class gets the second, stronger colour.
        return sorted(np.argsort(-counts, kind="stable")[: style.MOST_CLASSES].tolist())
    if np.ndim(asked) != 1 or not 0 < len(asked) <= style.MOST_CLASSES:
        raise ValueError(f"classes={asked!r} must be a list of 1 to {style.MOST_CLASSES} classes")
    positions = {name: position for position, name in enumerate(classes.tolist())}
    if unknown := [name for name in asked if name not in positions]:
        raise ValueError(f"classes holds {unknown[0]!r}, but the labels are {list(positions)[:20]}")
    return list(dict.fromkeys(positions[name] for name in asked))


def by_label(
    title: str,
    labels: Known,
    in_target: bool,
    other_rows: int,
    classes: NDArray[Any] | None,
    coloured: list[int],
) -> Colouring:
    """The labels of the sources or of the target, over all the other rows in grey."""
    padding = (other_rows, 0) if in_target else (0, other_rows)
    values = None
    if classes is None:
        groups = {0: DotGroup("target" if in_target else "source", None, "o")}
        codes, values = np.where(labels.present, 0, UNLABELLED), np.pad(labels.values, padding)
    else:
        texts = style.as_texts(classes[coloured])
        groups = {i: DotGroup(text, *style.class_style(i)) for i, text in enumerate(texts)}
        group_of = np.full(len(classes), UNLABELLED)
        group_of[coloured] = list(groups)
        codes = np.where(labels.present, group_of[labels.values], UNLABELLED)
    rest = ["source" if in_target else "target"]
    if not labels.present.all():
        rest.append(f"unlabelled {'target' if in_target else 'source'}")
    if classes is not None and len(coloured) < len(classes):
        more = len(classes) - len(coloured)
        rest.append(f"{more} other {'class' if more == 1 else 'classes'}")
    groups[UNLABELLED] = DotGroup(",\n".join(rest), style.BACKDROP, "o")
    return Colouring(title, groups, np.pad(codes, padding, constant_values=UNLABELLED), values)
