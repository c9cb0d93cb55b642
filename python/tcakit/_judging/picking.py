"""Which of the target's rows to label."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import maxabs_scale, scale
from sklearn.utils.validation import check_array

from tcakit._base.checks import integer, seed_of
from tcakit._input.matrices import as_matrix, refuse_values, without_empty_columns
from tcakit._judging.candidates import as_plain
from tcakit._statistics import UNLIKE_RANGES

# One start of k-means often leaves a centre on an outlier, which wastes a label.
STARTS = 3


def _units_differ(X: Any) -> bool:
    """Ranges are compared, since rare words and edge pixels share a unit but not a variance."""
    ranges = X.max(axis=0) - X.min(axis=0)
    ranges = ranges.data if sparse.issparse(ranges) else ranges
    ranges = ranges[ranges > 0]
    if not ranges.size:
        return False
    return bool(ranges.max() > UNLIKE_RANGES * np.quantile(ranges, 0.25, method="lower"))


def rows_to_label(
    Xt: Any, n_rows: int = 20, *, scale_columns: bool | str = "auto", random_state: Any = None
) -> NDArray[np.intp]:
    """Pick the target rows most worth labelling: those nearest to the centres of k-means.

    Such rows are typical and cover the target, so a model learns more from them than from random
    rows. For the same reason, a score measured on them need not be that of the whole target.

    Parameters
    ----------
    Xt : array, data frame or sparse matrix of shape (n_target, n_features)
        The target's rows. They may have missing values, and a frame may have categories.
    n_rows : int, default=20
        How many to pick.
    scale_columns : "auto" or bool, default="auto"
        Whether to bring the columns to one scale first. "auto" does so if the widest column's
        range is over ten times that of a quarter of the columns.
    random_state : int or NumPy generator, optional
        Starts k-means. None is a fixed seed.

    Returns
    -------
    array of shape (n_rows,)
        Distinct positions in ``Xt``, ascending. For a pandas frame, use them with ``iloc``.

    Examples
    --------
    >>> from tcakit import rows_to_label
    >>> rows_to_label([[0], [1], [2], [20], [21], [22]], 2).tolist()
    [1, 4]

    Give their labels to any ``adapt`` as ``yt``, which has an entry for every row.

    >>> import numpy as np
    >>> yt = np.full(6, None)
    >>> yt[[1, 4]] = ["sound", "worn"]
    >>> yt.tolist()
    [None, 'sound', None, None, 'worn', None]
    """
    X = as_matrix(as_plain(Xt)[0], "Xt")
    refuse_values(X, Xt, "Xt", allows_missing=True)
    X = without_empty_columns(X)
    X = check_array(X, accept_sparse="csr", dtype=np.float64, input_name="Xt")
    if not 1 <= integer("n_rows", n_rows) <= X.shape[0]:
        raise ValueError(f"n_rows={n_rows} must be from 1 to the {X.shape[0]} rows of Xt")
    if isinstance(scale_columns, str) and scale_columns == "auto":
        scale_columns = _units_differ(X)
    elif not isinstance(scale_columns, bool | np.bool_):
        raise ValueError(f"scale_columns={scale_columns!r} must be 'auto', True or False")
    if sparse.issparse(X):
        # k-means takes no wider indices.
        X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
        X = maxabs_scale(X) if scale_columns else X
    else:
        X = X - X[0]  # A large offset would swamp the distances' digits.
        X = scale(X) if scale_columns else X

    means = KMeans(n_rows, n_init=STARTS, random_state=seed_of(random_state) % 2**32)
    with warnings.catch_warnings():
        # With fewer distinct rows than centres, the matching below still gives distinct positions.
        warnings.simplefilter("ignore", ConvergenceWarning)
        distances = means.set_output(transform="default").fit_transform(X)
    return linear_sum_assignment(distances)[0]
