"""Cross-validation in which only some rows have a label."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import BaseCrossValidator

from tcakit._base.checks import choice, integer, seed_of, warn
from tcakit._base.types import Mask, Rows
from tcakit._input.arguments import of_fit
from tcakit._input.columns import factorize, narrowed
from tcakit._input.dataset import read_label_columns
from tcakit._input.labels import could_be_classes


def deal_folds(labels: NDArray[Any], count: int, seed: int, groups: Rows | None = None) -> Rows:
    """A fold for each label. Classes are dealt out in turn, so even a class of one row is fine.

    ``groups`` numbers the rows' groups from 0. Each is then dealt whole, by its first label.
    """
    if groups is not None:
        return deal_folds(labels[np.unique(groups, return_index=True)[1]], count, seed)[groups]
    order = np.random.default_rng(seed).permutation(len(labels))
    if could_be_classes(labels):
        order = order[np.argsort(factorize(labels, "y")[1][order], kind="stable")]
    return np.argsort(order) % count


class LabeledKFold(BaseCrossValidator):
    """Folds whose test rows all have a label, with every other row in training.

    The test rows are the labelled rows of the target, or of all domains if none is a target.
    They are shuffled, and each class is spread evenly over the folds.

    With metadata routing, it asks for ``sample_domain`` and ``labeled``. Without, scikit-learn
    hands a splitter only ``groups``, so give the domains under that name as well.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds, at least 2.
    random_state : int or NumPy generator, optional
        Shuffles the rows. None is a fixed seed.
    test_on : {"target", "source"}, default="target"
        "source" tests on the sources' labelled rows. A scorer such as "accuracy" tells no model
        their domain, so a transfer predictor or a DomainScaler would take them for the target's.
        Score those by their own ``score``, with metadata routing.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import LabeledKFold
    >>> X, domain = np.zeros((6, 1)), [1, 1, -1, -1, -1, -1]
    >>> y = [0, 1, 0, np.nan, np.nan, 1]
    >>> [test.tolist() for _, test in LabeledKFold(2).split(X, y, sample_domain=domain)]
    [[2], [5]]
    """

    __metadata_request__split: ClassVar = {"groups": True, "sample_domain": True, "labeled": True}
    test_on = "target"  # for pickles that lack it

    def __init__(
        self, n_splits: int = 5, *, random_state: Any = None, test_on: str = "target"
    ) -> None:
        if integer("n_splits", n_splits) < 2:
            raise ValueError(f"n_splits={n_splits} must be 2 or more")
        self.n_splits = n_splits
        self.random_state = random_state
        self.test_on = choice("test_on", test_on, ("target", "source"))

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
            target with a value on every row is taken to hold placeholders.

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
        (column,), in_target = read_label_columns(of_fit(X, y, sample_domain, labeled))
        if column is None:
            raise ValueError("LabeledKFold requires y to be passed, but the target y is None")
        holds_objects = getattr(y, "dtype", None) == np.dtype(object)
        tested = self._rows_to_test(column.whole, in_target)
        labels = narrowed(column.values[tested])
        if len(labels) < self.n_splits:
            raise ValueError(
                f"n_splits={self.n_splits} is more than the {len(labels)} labelled rows to test on"
            )
        if holds_objects and labels.dtype != object and could_be_classes(labels):
            warn(
                "y holds numbers as objects, which scikit-learn's metrics for classes refuse; "
                "give y.astype(float), with NaN on unlabelled rows"
            )
        folds = np.full(len(tested), -1)
        folds[tested] = deal_folds(labels, self.n_splits, seed_of(self.random_state))
        for fold in range(self.n_splits):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)

    def _rows_to_test(self, labelled: Mask, in_target: Mask) -> Mask:
        if self.test_on == "source" or not in_target.any():
            return labelled & ~in_target
        if not (labelled & in_target).any():
            raise ValueError(
                "the target has no label to test on; if its y is filled on every row, mark the "
                "true labels with labeled=. To test on the sources, set test_on='source', and "
                "score a transfer predictor by its own score, which is told the rows' domains"
            )
        return labelled & in_target
