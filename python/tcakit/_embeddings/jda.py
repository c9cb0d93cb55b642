"""Joint Distribution Adaptation."""

from dataclasses import dataclass
from typing import Any

from tcakit._base.docs import shared_docs
from tcakit._embeddings.base import Embedding


@shared_docs
@dataclass(eq=False, repr=False, kw_only=True)
class JDA(Embedding):
    """Joint Distribution Adaptation: TCA that also brings each class's means together.

    The target's classes are unknown, so it guesses them from the embedding. These guesses are the
    pseudo-labels. It solves again with them, and guesses again, until they repeat.

    Parameters
    ----------
    $n_components
    $kernel_parameters
    mu : float, default=0.1
        A smaller value removes more of the shift between domains, and a larger one keeps more
        variance. Its scale is not that of TCA's ``mu``, as JDA's MMD matrix has norm 1.
    $scaling
    $n_landmarks
    $max_memory
    $solver_parameters
    $n_jobs
    $search_random_state
    $verbose
    $landmarks
    estimator : scikit-learn classifier, optional
        What makes the pseudo-labels from the embedding. None takes the class of the nearest
        labelled row, after scaling each row to length 1.
    max_iter : int, default=10
        The most solves. It stops sooner once the pseudo-labels repeat or, with an approximate
        search, nearly do.
    balance : float, optional
        The weight of the class terms against the domain term, from 0 to 1, as in Balanced
        Distribution Adaptation. None weighs both alike.
    $class_shares
    neighbor_search : {"auto", "exact", "approximate"}, default="auto"
        How the nearest labelled rows are found. The exact search takes quadratic time. The
        approximate one takes linear time, is exact on small input, and gives its recall in
        ``report_.neighbor_recall``. "auto" is approximate only in a fit with landmarks.

    Attributes
    ----------
    $embedding_attributes
    $share_attributes
    $feature_attributes
    n_iter_ : int
        The number of solves that were made.

    Examples
    --------
    The classes differ in column 0 and the domains in column 1.

    >>> import numpy as np
    >>> from tcakit import JDA
    >>> ys = np.arange(200) % 2
    >>> Xs, Xt = np.random.default_rng(0).normal(size=(2, 200, 3))
    >>> Xs[:, 0] += 6 * ys
    >>> Xt[:, 0] += 6 * ys
    >>> Xt[:, 1] += 3
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> Zs, Zt = JDA(2).adapt(Xs, Xt, ys)
    >>> bool(KNeighborsClassifier().fit(Zs, ys).score(Zt, ys) > 0.9)
    True
    """

    _method = "jda"

    mu: float = 0.1
    estimator: Any = None
    max_iter: int = 10
    balance: float | None = None
    class_shares: Any = "auto"
    neighbor_search: str = "auto"

    @property
    def n_iter_(self) -> int:
        """The solves that were made."""
        return self.report_.solves

    def _needs_roles(self) -> bool:
        return True
