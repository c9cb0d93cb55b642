"""Semi-supervised Transfer Component Analysis."""

from typing import Any, ClassVar

from tcakit._adapter import Adapter


class SSTCA(Adapter):
    """TCA whose components also depend on the labels and keep near neighbours together.

    It takes the parameters of :class:`TCA`, and these.

    Parameters
    ----------
    label_weight : float
        The labels' share of the objective, from 0 to 1.
    graph_weight : float
        The weight of the graph term. Larger values take more passes; 0 builds no graph.
    n_neighbors : int
        Neighbours of each row in the graph.
    sigma : float, optional
        The width of the edge weights. None gives the root mean square edge length.
    label_kernel : {"auto", "delta", "linear"}
        Whether y holds classes or real targets. "auto" takes strings and whole numbers as classes.
    """

    __module__ = "tcakit"
    __metadata_request__fit: ClassVar = {"graph": True}
    _method = "sstca"

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: Any = "rbf",
        gamma: float | None = None,
        degree: float = 3,
        coef0: float = 1,
        mu: float = 0.01,
        scaling: str = "unit",
        label_weight: float = 0.01,
        graph_weight: float = 1e-5,
        n_neighbors: int = 5,
        sigma: float | None = None,
        label_kernel: str = "auto",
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
        self.label_weight = label_weight
        self.graph_weight = graph_weight
        self.n_neighbors = n_neighbors
        self.sigma = sigma
        self.label_kernel = label_kernel

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any = None,
        sample_domain: Any = None,
        labeled: Any = None,
        graph: Any = None,
        sample_weight: Any = None,
    ) -> "SSTCA":
        """Learn the components from the rows of all domains.

        A negative integer in ``sample_domain`` marks a target, whose ``y`` is never read unless
        the mask ``labeled`` says so. ``graph``, a symmetric matrix of affinities, takes the
        place of the nearest-neighbour graph. A whole number in ``sample_weight`` counts as that
        many copies of the row, in the graph too.
        """
        given = {"labeled": labeled, "graph": graph, "sample_weight": sample_weight}
        self._fit(X, y, sample_domain, embed=False, **given)
        return self

    def adapt(  # type: ignore[override]
        self,
        Xs: Any,
        Xt: Any,
        ys: Any = None,
        graph: Any = None,
        yt: Any = None,
        sample_weight: Any = None,
    ) -> tuple[Any, Any]:
        """Fit on a labelled source and a target, and give the embedding of each.

        The arguments are those of :meth:`TCA.adapt`, and ``graph`` covers the stacked rows.
        """
        return self._adapt(Xs, Xt, ys, yt, graph=graph, sample_weight=sample_weight)
