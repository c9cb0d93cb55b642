"""Joint Distribution Adaptation."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from tcakit._adapter import Adapter, Labeler
from tcakit._columns import Codes
from tcakit._labels import Supervision, read_labels


class JDA(Adapter):
    """TCA that also brings each class's means together, using pseudo-labels on the target.

    It takes the parameters of :class:`TCA`, and these. Its ``mu`` is on another scale, as its MMD
    matrix has norm 1.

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
    __metadata_request__fit: ClassVar = {"sample_domain": True, "labeled": True}
    _method = "jda"

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: str = "rbf",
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
        )
        self.estimator = estimator
        self.max_iter = max_iter
        self.balance = balance

    def fit(self, X: Any, y: Any = None, sample_domain: Any = None, labeled: Any = None) -> "JDA":
        """Learn the components from the rows of all domains.

        A negative integer in ``sample_domain`` marks a target, whose ``y`` is never read unless
        the mask ``labeled`` says so.
        """
        self._fit(X, y, sample_domain, embed=False, labeled=labeled)
        return self

    def fit_transform(
        self, X: Any, y: Any = None, sample_domain: Any = None, labeled: Any = None
    ) -> Any:
        """Fit, and give the embedding of ``X``'s rows in their order."""
        return self._fit(X, y, sample_domain, embed=True, labeled=labeled)

    @property
    def n_iter_(self) -> int:
        """The solves that were made."""
        return self.report_.solves

    def _supervision(self, domains: Codes, y: Any, labeled: Any) -> Supervision:
        if self.estimator is not None and not hasattr(self.estimator, "predict"):
            raise ValueError(f"estimator={self.estimator!r} must be a scikit-learn classifier")
        return read_labels(domains, y, labeled, "delta", signed=True)

    def _labeler(self, supervision: Supervision) -> Labeler | None:
        classes = supervision.classes
        if self.estimator is None or classes is None:
            return None

        def label(embedding: NDArray[np.float64], codes: Codes) -> list[int]:
            known = codes >= 0
            if not known.all():
                fitted = clone(self.estimator).fit(embedding[known], classes[codes[known]])
                predicted = fitted.predict(embedding[~known])
                if not np.isin(predicted, classes).all():
                    raise ValueError(f"estimator={self.estimator!r} must predict y's classes")
                codes[~known] = np.searchsorted(classes, predicted)
            return codes.tolist()

        return label

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
