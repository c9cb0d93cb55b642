"""y as the class codes or real targets that the core reads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tcakit._columns import Mask, factorize, is_missing, labels_per_row, narrowed
from tcakit._dataset import Dataset
from tcakit._options import choice
from tcakit._roles import assign_roles
from tcakit._runtime import warn


def require_y(y: Any) -> Any:
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    return y


def known_labels(y: NDArray[Any], mask: Mask) -> NDArray[Any]:
    known = np.ma.getdata(y)[mask]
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


def read_labels(
    data: Dataset, y: Any, labeled: Any, label_kernel: str, *, signed: bool = False
) -> None:
    """Add the labels to the dataset. With ``signed``, just the targets get negative numbers."""
    y = labels_per_row(require_y(y), len(data.domains))
    signed_domains, mask = assign_roles(data.domains, y, labeled)
    if signed:
        data.domains = signed_domains
    if data.weights is not None:
        mask &= data.weights > 0
    data.labeled = mask.astype(np.uint8)
    known = known_labels(y, mask)
    classes, codes = factorize(known, "y") if could_be_classes(known) else (None, None)
    count = None if classes is None else len(classes)
    if resolve_label_kernel(label_kernel, known.dtype.kind in "biuf", count, len(known)) == "delta":
        data.classes, data.class_codes = classes, np.zeros(len(y), np.int32)
        data.class_codes[mask] = np.asarray(codes)
    else:
        data.targets = np.zeros((len(y), 1 if y.ndim == 1 else y.shape[1]))
        data.targets[mask] = known.reshape(len(known), data.targets.shape[1])
