"""Joint Distribution Adaptation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from tcakit._adapter import Adapter
from tcakit._columns import Codes, Floats
from tcakit._dataset import Dataset, Labeler
from tcakit._weights import fit_weighted


class JDA(Adapter):
    """TCA that also brings each class's means together, using pseudo-labels on the target.

    It takes the parameters of :class:`TCA` but ``label_kernel``, and these. Its ``mu`` is on
    another scale, as its MMD matrix has norm 1.

    Parameters
    ----------
    estimator : classifier, optional
        Makes the pseudo-labels from the embedding. None is 1-NN on rows scaled to unit length.
    max_iter : int
        The most solves. It stops sooner once the pseudo-labels repeat.
    balance : float, optional
        BDA's weight on the class terms, from 0 to 1. None weighs both terms alike.
    """

    __module__ = "tcakit"
    _method = "jda"

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: Any = "rbf",
        gamma: float | None = None,
        degree: float = 3,
        coef0: float = 1,
        mu: float = 0.1,
        scaling: str = "unit",
        estimator: Any = None,
        max_iter: int = 10,
        balance: float | None = None,
        n_landmarks: int | None = None,
        max_memory: float | None = None,
        tol: float | None = None,
        max_passes: int = 1000,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
        landmarks: Any = None,
        class_shares: Any = None,
    ) -> None:
        super().__init__(
            n_components,
            kernel=kernel,
            gamma=gamma,
            degree=degree,
            coef0=coef0,
            mu=mu,
            scaling=scaling,
            n_landmarks=n_landmarks,
            max_memory=max_memory,
            tol=tol,
            max_passes=max_passes,
            n_jobs=n_jobs,
            random_state=random_state,
            verbose=verbose,
            landmarks=landmarks,
        )
        self.class_shares = class_shares
        self.estimator = estimator
        self.max_iter = max_iter
        self.balance = balance

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any = None,
        sample_domain: Any = None,
        labeled: Any = None,
        sample_weight: Any = None,
    ) -> "JDA":
        """Learn the components from the rows of all domains.

        A negative integer in ``sample_domain`` marks a target, whose ``y`` is never read unless
        the mask ``labeled`` says so. A whole number in ``sample_weight`` counts as that many copies
        of the row.
        """
        self._fit(X, y, sample_domain, embed=False, labeled=labeled, sample_weight=sample_weight)
        return self

    @property
    def n_iter_(self) -> int:
        """The solves that were made."""
        return self.report_.solves

    def _needs_roles(self) -> bool:
        return True

    def _dataset(self, *args: Any, **kwargs: Any) -> Dataset:
        if self.estimator is not None and not hasattr(self.estimator, "predict"):
            raise ValueError(f"estimator={self.estimator!r} must be a scikit-learn classifier")
        data = super()._dataset(*args, **kwargs)
        if self.estimator is not None and data.classes is not None:
            data.labeler = self._labeler(data.classes, data.weights)
        return data

    def _labeler(self, classes: NDArray[Any], weights: Floats | None) -> Labeler:
        def label(embedding: Floats, codes: Codes) -> list[int]:
            known = codes >= 0
            if not known.all():
                # The core leaves out the rows of weight 0.
                shares = None if weights is None else weights[weights > 0][known]
                labels = classes[codes[known]]
                fitted = fit_weighted(clone(self.estimator), embedding[known], labels, shares)
                predicted = fitted.predict(embedding[~known])
                if not np.isin(predicted, classes).all():
                    raise ValueError(f"estimator={self.estimator!r} must predict y's classes")
                codes[~known] = np.searchsorted(classes, predicted)
            return codes.tolist()

        return label
