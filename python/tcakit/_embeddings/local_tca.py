"""TCA with a difference of means in each cluster."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tcakit import _core
from tcakit._base.docs import shared_docs
from tcakit._bridge.runtime import shown_runtime
from tcakit._embeddings.base import Embedding
from tcakit._input.arguments import of_fit
from tcakit._input.dataset import read_dataset
from tcakit._input.features import check_features
from tcakit._input.matrices import header_of


@shared_docs
@dataclass(eq=False, repr=False, kw_only=True)
class LocalTCA(Embedding):
    """New columns in which the domains really mix. It needs no labels and no tuning.

    TCA brings the domains' means together, which removes one direction. LocalTCA finds clusters
    that the domains share, and brings their means together in each. A cluster that only one domain
    has is left out of that, so it stays apart. ``fit`` takes any number of domains, and the result
    is one map, so new rows of those domains need no name. ``for_domain`` joins a further one.

    Parameters
    ----------
    $n_components
    $kernel_parameters
    mu : float, default=1.5e-7
        A smaller value mixes the domains more, and a larger one keeps more of the variance. It does
        not depend on the number of rows or on their unit.
    scaling : {"unit", "whiten"}, default="unit"
        "unit" gives the components the scale that kernel PCA gives its own, and "whiten" gives all
        the same variance.
    $n_landmarks
    $max_memory
    $solver_parameters
    $n_jobs
    random_state : int or NumPy generator, optional
        The seed of the clusters, the landmarks and the solver's start. None is a fixed seed.
    $verbose
    $landmarks

    Attributes
    ----------
    $embedding_attributes
    clustered_rows_ : ndarray of shape (n_clustered,)
        The positions of the fitted rows on which the clusters were found: at most 2,500 of each
        domain, and fewer if there are over four domains.
    clusters_ : ndarray of shape (n_clustered, n_clusterings)
        Each such row's cluster in each of a few clusterings. It is −1 where the row's domain does
        not share the cluster with another.
    $feature_attributes

    Examples
    --------
    Each of two groups has moved in its own way, so the domains' means are already equal.

    >>> import numpy as np
    >>> from tcakit import TCA, LocalTCA, mmd
    >>> side = np.arange(300) % 2 * 2 - 1
    >>> Xs, Xt = np.random.default_rng(0).normal(size=(2, 300, 6))
    >>> Xs[:, 0] += 5 * side
    >>> Xt[:, :2] += np.outer(side, [5, 2])
    >>> mmd(*LocalTCA(5).adapt(Xs, Xt)) < mmd(*TCA(5).adapt(Xs, Xt)) / 5
    True
    """

    _method = "localtca"

    mu: float = 1.5e-7

    @shared_docs
    def for_domain(self, X: Any, *, sample_weight: Any = None) -> "LocalTCA":
        """Give a model whose ``transform`` puts one new domain's rows among the fitted ones.

        This model stays as it is, and so does its embedding of the fitted rows. No row of the fit
        is needed, so it may come from ``tcakit.load``.

        Parameters
        ----------
        X : matrix of shape (n_rows, n_features)
            Rows of the new domain in memory, with the fit's columns.
        $sample_weight

        Returns
        -------
        LocalTCA
            A fitted model for the rows of that domain.
        """
        model, arguments = self._fitted_model(), of_fit(X, sample_weight=sample_weight)
        check_features(self, header_of(arguments.parts[0].X))
        inputs, site = read_dataset(arguments, None).inputs(), copy.copy(self)
        with shown_runtime(self.n_jobs, self.verbose) as runtime:
            site._model = _core.for_domain(model, inputs, None, runtime)
        return site

    @property
    def clustered_rows_(self) -> NDArray[np.int64]:
        """The positions of the fitted rows on which the clusters were found."""
        return self._fitted_model().clusters[0]

    @property
    def clusters_(self) -> NDArray[np.int64]:
        """Each such row's cluster in each clustering, or −1 if its domain does not share it."""
        rows, labels = self._fitted_model().clusters
        return labels.reshape(len(rows), len(labels) // max(len(rows), 1))
