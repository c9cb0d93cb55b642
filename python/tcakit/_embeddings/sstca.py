"""Semi-supervised Transfer Component Analysis."""

from dataclasses import dataclass
from typing import Any, ClassVar

from tcakit._base.docs import shared_docs
from tcakit._embeddings.base import Embedding
from tcakit._input.arguments import of_fit


@shared_docs
@dataclass(eq=False, repr=False, kw_only=True)
class SSTCA(Embedding):
    """Semi-supervised TCA: components that also follow the labels and keep neighbours together.

    It adds two terms to :class:`TCA`. One favours components that depend on the known labels. The
    other penalises components that differ between rows that a graph of nearest neighbours joins.

    Parameters
    ----------
    $n_components
    $kernel_parameters
    mu : float, default=0.01
        A smaller value removes more of the shift between domains, and a larger one keeps more
        variance.
    $scaling
    $n_landmarks
    $max_memory
    $solver_parameters
    $n_jobs
    $search_random_state
    $verbose
    $landmarks
    label_weight : float, default=0.01
        The labels' share of the objective, from 0 to 1. With 0, no labels are needed.
    graph_weight : float, default=1e-5
        The weight of the graph term. Larger values take more passes, and 0 builds no graph.
    n_neighbors : int, default=5
        The number of neighbours that the graph joins each row to.
    sigma : float, optional
        The width σ of the edge weights, exp(−‖x − y‖² / 2σ²). None gives the root mean square
        length of the edges.
    $label_kernel
    $class_shares
    neighbor_search : {"auto", "exact", "approximate"}, default="auto"
        How the graph's neighbours are found. The exact search takes quadratic time. The
        approximate one takes linear time, is exact on small input, and gives its recall in
        ``report_.neighbor_recall``. "auto" is approximate only in a fit with landmarks.

    Attributes
    ----------
    $embedding_attributes
    $share_attributes
    $feature_attributes

    Examples
    --------
    The classes differ in column 0 and the domains in column 1. The component follows the classes.

    >>> import numpy as np
    >>> from tcakit import SSTCA
    >>> ys = np.arange(200) % 2
    >>> Xs, Xt = np.random.default_rng(0).normal(size=(2, 200, 3))
    >>> Xs[:, 0] += 6 * ys
    >>> Xt[:, 0] += 6 * ys
    >>> Xt[:, 1] += 3
    >>> Zs, Zt = SSTCA(1, kernel="linear").adapt(Xs, Xt, ys)
    >>> bool(abs(np.corrcoef(Zt[:, 0], ys)[0, 1]) > 0.9)
    True
    """

    __metadata_request__fit: ClassVar = {"graph": True}
    _method = "sstca"
    _own_arguments = ("graph",)

    label_weight: float = 0.01
    graph_weight: float = 1e-5
    n_neighbors: int = 5
    sigma: float | None = None
    label_kernel: str = "auto"
    class_shares: Any = "auto"
    neighbor_search: str = "auto"

    @shared_docs
    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_domain: Any = None,
        labeled: Any = None,
        sample_weight: Any = None,
        *,
        graph: Any = None,
    ) -> "SSTCA":
        """Learn the components from the rows of all domains.

        Parameters
        ----------
        $X
        $y
        $sample_domain
        $labeled
        $sample_weight
        graph : matrix of shape (n_rows, n_rows), optional
            Symmetric affinities between the rows, none negative, to use in place of the graph of
            nearest neighbours.

        Returns
        -------
        self
        """
        self._fit(of_fit(X, y, sample_domain, labeled, sample_weight, graph=graph))
        return self
