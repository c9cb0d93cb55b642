"""Cross-validation in which only some rows have a label."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import BaseCrossValidator

from tcakit._columns import Mask, domain_codes, factorize, is_missing, labels_per_row
from tcakit._input import row_count
from tcakit._labels import could_be_classes, known_labels, require_y
from tcakit._options import integer, seed_of
from tcakit._roles import assign_roles, offered_rows
from tcakit._runtime import warn

Rows = NDArray[np.intp]


def deal_folds(labels: NDArray[Any], count: int, seed: int) -> Rows:
    """A fold for each label. Classes are dealt out in turn, so even a class of one row is fine."""
    order = np.random.default_rng(seed).permutation(len(labels))
    if could_be_classes(labels):
        order = order[np.argsort(factorize(labels, "y")[1][order], kind="stable")]
    return np.argsort(order) % count


class LabeledKFold(BaseCrossValidator):
    """Folds whose test rows all have a label, with every other row in training.

    The test rows are the labelled rows of the target or, if it has none, those of the sources.
    They are shuffled, and each class is spread evenly over the folds.

    With metadata routing, it asks for ``sample_domain`` and ``labeled``. Without, scikit-learn
    hands a splitter only ``groups``, so give the domains under that name as well.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds, at least 2.
    random_state : int or NumPy generator, optional
        Shuffles the rows. None is a fixed seed.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import LabeledKFold
    >>> X, domain = np.zeros((6, 1)), [1, 1, -1, -1, -1, -1]
    >>> y = [0, 1, 0, np.nan, np.nan, 1]
    >>> [test.tolist() for _, test in LabeledKFold(2).split(X, y, sample_domain=domain)]
    [[2], [5]]
    """

    __module__ = "tcakit"
    __metadata_request__split: ClassVar = {"groups": True, "sample_domain": True, "labeled": True}

    def __init__(self, n_splits: int = 5, *, random_state: Any = None) -> None:
        if integer("n_splits", n_splits) < 2:
            raise ValueError(f"n_splits={n_splits} must be 2 or more")
        self.n_splits = n_splits
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None, **roles: Any) -> int:
        """Give the number of folds.

        Parameters
        ----------
        X, y, groups, **roles : any
            They are ignored.

        Returns
        -------
        int
            ``n_splits``.
        """
        return self.n_splits

    def split(
        self,
        X: Any,
        y: Any = None,
        groups: Any = None,
        sample_domain: Any = None,
        labeled: Any = None,
    ) -> Iterator[tuple[Rows, Rows]]:
        """Give the positions of the training rows and the test rows of each fold.

        Parameters
        ----------
        X : matrix of shape (n_rows, n_features)
            The rows of all domains. Only their number is read.
        y : array of shape (n_rows,) or (n_rows, n_outputs)
            The labels, with NaN, None or a mask on unlabelled rows.
        groups : array of shape (n_rows,), optional
            Stands in for ``sample_domain``.
        sample_domain : array of shape (n_rows,), optional
            Each row's domain. A negative integer marks a target.
        labeled : boolean array of shape (n_rows,), optional
            The rows that have a label. By default they are those whose ``y`` is not missing, but a
            target with a value on every row is taken to hold placeholders, with a warning.

        Yields
        ------
        train, test : arrays of int
            The positions of the fold's training rows and of its test rows.
        """
        sample_domain = groups if sample_domain is None else sample_domain
        if sample_domain is None:
            raise ValueError(
                "LabeledKFold was not told the domains: give groups=sample_domain to the search or "
                "cross-validation, or switch on metadata routing and give sample_domain"
            )
        rows = row_count(X)
        holds_objects = getattr(y, "dtype", None) == np.dtype(object)
        y = labels_per_row(require_y(y), rows)
        tested = _rows_to_test(y, domain_codes(sample_domain, rows), labeled)
        labels = known_labels(y, tested)
        if len(labels) < self.n_splits:
            raise ValueError(
                f"n_splits={self.n_splits} is more than the {len(labels)} labelled rows to test on"
            )
        if holds_objects and labels.dtype != object and could_be_classes(labels):
            warn(
                "y holds numbers as objects, which scikit-learn's metrics for classes refuse; "
                "give y.astype(float), with NaN on unlabelled rows"
            )
        folds = np.full(rows, -1)
        folds[tested] = deal_folds(labels, self.n_splits, seed_of(self.random_state))
        for fold in range(self.n_splits):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def _rows_to_test(y: NDArray[Any], codes: NDArray[np.int32], labeled: Any) -> Mask:
    present = offered_rows(y, labeled)
    if labeled is None:
        present &= ~is_missing(np.ma.getdata(y))
    in_target = assign_roles(codes, y, present)[0] < 0
    if labeled is None and present[in_target].all() and in_target.any():
        if not (codes < 0).any():
            assign_roles(codes, y, None)  # This names the cause: nothing marks a target.
        warn(
            "y has a value on every target row, so these are taken as placeholders and the test "
            "rows are the source's; put NaN on unlabelled rows, or give the splitter labeled="
        )
        return present & ~in_target
    return present & in_target if (present & in_target).any() else present
