"""sample_domain, labeled and y as the integer codes and real targets that the core reads."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tcakit._options import choice
from tcakit._runtime import warn

Codes = NDArray[np.int32]
Mask = NDArray[np.bool_]

NO_ROLES = (
    "cannot tell the source from the target: in sample_domain, give target rows a negative "
    "integer and source rows a positive one, or mark the labelled rows with labeled=, or call "
    "adapt(Xs, Xt, ys)"
)


def per_row(values: Any, rows: int, name: str, *, wide: bool = False) -> NDArray[Any]:
    """An array with one entry a row; a single column counts as a vector."""
    array = np.asarray(values)
    if array.dtype.kind in "US" and not isinstance(values, np.ndarray):
        array = np.asarray(values, dtype=object)  # or a NaN among strings becomes "nan"
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim not in ((1, 2) if wide else (1,)) or len(array) != rows:
        hint = "; to give a target matrix, call adapt" if array.ndim == 2 else ""
        raise ValueError(f"{name} has shape {array.shape}, but there are {rows} rows{hint}")
    return array


def require_y(y: Any) -> Any:
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    return y


def is_missing(values: NDArray[Any]) -> Mask:
    """For each row, whether it holds NaN, None or pandas' NA."""
    if values.dtype == object:
        # NA compares to NA, which has no truth value.
        flat = [v is None or str(v == v) != "True" for v in values.flat]
        missing = np.array(flat, bool).reshape(values.shape)
    else:
        missing = values != values
    return missing if values.ndim == 1 else np.asarray(missing.any(axis=1))


def narrowed(values: NDArray[Any]) -> NDArray[Any]:
    """Objects that are all numbers, as a numeric array."""
    if values.dtype == object and all(isinstance(v, Real | np.bool_) for v in values.flat):
        return np.array(values.tolist())
    return values


def factorize(values: NDArray[Any], name: str) -> tuple[NDArray[Any], NDArray[np.intp]]:
    try:
        return np.unique(narrowed(values), return_inverse=True)
    except TypeError as error:
        raise ValueError(f"{name} mixes types that cannot be compared: {error}") from error


def count_targets(domains: NDArray[Any]) -> int:
    """How many of the sorted, distinct domains are targets by skada's rule."""
    return int((domains < 0).sum()) if domains.dtype.kind in "if" else 0


def factorize_domains(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    if (missing := is_missing(values)).any():
        raise ValueError(f"sample_domain is missing (NaN or None) on row {missing.argmax()}")
    return factorize(values, "sample_domain")


def domain_codes(sample_domain: Any, rows: int) -> Codes:
    """Equal for equal domains, and negative for targets."""
    if sample_domain is None:
        return np.zeros(rows, np.int32)
    values = per_row(sample_domain, rows, "sample_domain")
    if values.dtype.kind in "iub" and values.min() > -(2**31) and values.max() < 2**31:
        return np.ascontiguousarray(values, np.int32)
    domains, codes = factorize_domains(values)
    return (codes - count_targets(domains)).astype(np.int32)


def as_mask(labeled: Any, rows: int) -> Mask:
    mask = narrowed(per_row(labeled, rows, "labeled"))
    if not np.isin(mask, [0, 1]).all():
        raise ValueError("labeled must be a mask, true or false for each row")
    return mask.astype(bool)


def labelled_rows(domains: Codes, labeled: Any, y: NDArray[Any]) -> Mask:
    """The rows whose labels may be read."""
    if labeled is not None:
        return as_mask(labeled, len(domains))
    if domains.min() < 0 or domains.min() == domains.max():
        return domains >= 0
    # With no negative number, only a domain that has no label at all is surely a target.
    mask = np.isin(domains, domains[~is_missing(y)])
    if mask.all():
        raise ValueError(NO_ROLES)
    return mask


def known_labels(y: NDArray[Any], mask: Mask) -> NDArray[Any]:
    known = y[mask]
    if (missing := is_missing(known)).any():
        raise ValueError(
            f"y is missing (NaN or None) on row {np.flatnonzero(mask)[missing.argmax()]}, which "
            "counts as labelled; leave such rows out with labeled="
        )
    known = narrowed(known)
    if known.dtype.kind == "c":
        raise ValueError("Complex data not supported in y")
    if known.dtype.kind == "f" and np.isinf(known).any():
        raise ValueError("y contains infinity on a labelled row")
    return known


def could_be_classes(known: NDArray[Any]) -> bool:
    return known.ndim == 1 and (known.dtype.kind != "f" or bool((known == np.floor(known)).all()))


def resolve_label_kernel(label_kernel: str, numeric: bool, classes: int | None, rows: int) -> str:
    """'delta' or 'linear'. `classes` counts the distinct labels, if they could be classes."""
    if choice("label_kernel", label_kernel, ("auto", "delta", "linear")) == "auto":
        label_kernel = "linear" if classes is None else "delta"
        if numeric and classes is not None and classes > max(20, rows // 4):
            label_kernel = "linear"
            warn(
                f"y has {classes} distinct whole numbers on {rows} labelled rows, so it is taken "
                "as a real target; set label_kernel='linear' or 'delta' to say which is meant"
            )
    if label_kernel == "linear" and not numeric:
        raise ValueError("y must be numbers to serve as real targets (label_kernel='linear')")
    if label_kernel == "delta" and classes is None:
        raise ValueError("Unknown label type: y is continuous or has several columns, not classes")
    return label_kernel


@dataclass
class Supervision:
    """What a fit is told of the rows, beyond X."""

    domains: Codes
    labeled: NDArray[np.uint8] | None = None
    class_codes: Codes | None = None
    classes: NDArray[Any] | None = None
    targets: NDArray[np.float64] | None = None


def read_labels(domains: Codes, y: Any, labeled: Any, label_kernel: str) -> Supervision:
    y = per_row(require_y(y), len(domains), "y", wide=True)
    mask = labelled_rows(domains, labeled, y)
    known = known_labels(y, mask)
    classes, codes = factorize(known, "y") if could_be_classes(known) else (None, None)
    count = None if classes is None else len(classes)
    result = Supervision(domains, mask.astype(np.uint8))
    if resolve_label_kernel(label_kernel, known.dtype.kind in "biuf", count, len(known)) == "delta":
        result.classes, result.class_codes = classes, np.zeros(len(y), np.int32)
        result.class_codes[mask] = np.asarray(codes)
    else:
        result.targets = np.zeros((len(y), 1 if y.ndim == 1 else y.shape[1]))
        result.targets[mask] = known.reshape(len(known), result.targets.shape[1])
    return result


def padded_labels(ys: Any, domains: Codes) -> NDArray[Any] | None:
    """The source's labels, then placeholders for the target rows, which are never read."""
    if ys is None:
        return None
    ys = per_row(ys, int((domains >= 0).sum()), "ys", wide=True)
    return np.concatenate([ys, np.repeat(ys[:1], len(domains) - len(ys), axis=0)])
