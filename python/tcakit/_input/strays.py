"""Labels that a file has spoilt: other spellings, other codings, and marks for a missing label."""

import re
from collections import Counter
from typing import Any

import numpy as np

from tcakit._base.types import Floats
from tcakit._input.texts import marks_gap

# Two classes that differ only in letter case are one if the rarer has under this part of the rows.
STRAY_SHARE = 0.1


def _core_of(label: Any) -> Any:
    return label.strip(" \t\r\n\xa0.,;'\"").casefold() if isinstance(label, str) else label


def _shown(classes: Any) -> list[Any]:
    return [str(label) if isinstance(label, str) else label for label in sorted(classes)[:10]]


def refuse_twins(counts: Counter[Any]) -> None:
    """Classes are given back as they were spelled, so two spellings of one cannot be joined."""
    commonest: dict[Any, Any] = {}
    for label, rows in counts.most_common():
        first = commonest.setdefault(_core_of(label), label)
        if first != label and (
            first.strip() == label.strip()
            or (len(label) > 1 and rows < STRAY_SHARE * counts[first])
        ):
            raise ValueError(
                f"y has the classes {str(first)!r} and {str(label)!r}, which seem to be one; "
                "spell them alike, as with y.str.strip().str.lower(), or give them different names"
            )


def refuse_foreign(known: set[Any], given: set[Any], name: str) -> None:
    """A new class is ordinary. Another spelling or numbering of the known ones is not."""
    new = given - known
    if not new or len(known) < 2:
        return
    cores = set(map(_core_of, known))
    is_respelled = any(_core_of(label) in cores for label in new)
    is_renumbered = False
    if len(given) == len(known) and not any(isinstance(label, str) for label in known | given):
        # As 1 and 2 are for 0 and 1.
        is_renumbered = all(isinstance(label, int | float) for label in known | given) and {
            label - min(given) for label in given
        } == {label - min(known) for label in known}
    if is_respelled or is_renumbered or len(new) > max(1, len(given & known)):
        raise ValueError(
            f"{name} has the classes {_shown(given)}, but the source has {_shown(known)}; spell "
            "and number them as the source does"
        )


def refuse_placeholder(known: set[Any], counts: Counter[Any], rows: float) -> None:
    """``counts`` has the labels of the targets, which have so many rows in all."""
    for label, count in counts.most_common(1):
        is_word = isinstance(label, str) and marks_gap(label)
        if (
            known
            and label not in known
            and 2 * count > (counts.total() if is_word else max(rows, 2))
        ):
            raise ValueError(
                f"most of the target's labels are {_shown([label])[0]!r}, and no source's is; if "
                "that marks the unlabelled rows, put None or NaN there, and if it is a class, "
                "label a source row with it too"
            )


def extremes_of(values: Floats) -> Floats:
    """The two least and the two greatest distinct values. The outer ones come twice if repeated."""
    values = values[~np.isnan(values)]
    if not len(values):
        return values
    ends = [values[values == end][:2] for end in {values.min(), values.max()}]
    inner = values[(values > values.min()) & (values < values.max())]
    return np.concatenate([*ends, [inner.min(), inner.max()] if len(inner) else []])


def _is_nines(value: float) -> bool:
    """Such as 99, −9999 or −999.25."""
    return re.fullmatch(r"-?99+\.(0|9+|25)", str(float(value))) is not None


def refuse_codes(extremes: Floats) -> None:
    """A real label is a code if it is far from all others, and is nines or the only negative."""
    for value in np.unique(extremes)[[0, -1]] if len(extremes) else ():
        others = extremes[extremes != value]
        others = others[[not _is_nines(other) for other in others]] if len(others) else others
        is_repeated = np.count_nonzero(extremes == value) > 1
        if not len(others):
            is_code = is_repeated and abs(value) > 100 and _is_nines(value)
        else:
            is_far = np.abs(others - value).min() > np.ptp(others) > 0
            is_code = is_far and (_is_nines(value) or (is_repeated and value < 0 < others.min()))
        if is_code:
            raise ValueError(
                f"y holds {value:g}, far from its other values; if that marks a missing label, put "
                f"NaN there, as with na_values=[{value:g}], and if it is real, rescale y"
            )
