"""Maximum Mean Discrepancy Embedding, as a semidefinite programme."""

import warnings
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform
from sklearn.base import BaseEstimator
from sklearn.decomposition import KernelPCA
from sklearn.exceptions import ConvergenceWarning

from tcakit import _core
from tcakit._base.checks import import_extra, integer, real, warn, warn_of_one_domain
from tcakit._base.docs import shared_docs
from tcakit._base.types import Codes, Floats
from tcakit._bridge.runtime import runtime
from tcakit._input.arguments import Arguments, of_adapt, of_fit
from tcakit._input.dataset import Dataset, read_dataset
from tcakit._input.features import feature_names, record_features, unnamed_columns
from tcakit._input.matrices import without_empty_columns

MAX_ROWS = 400
# The error allowed in a neighbour's squared distance, as a share of their mean.
FEASIBLE = 0.01


def _mmd_matrix(domains: Codes) -> Floats:
    """The mean of eeᵀ over all pairs of domains."""
    members = domains[:, None] == np.unique(domains)
    means = members / members.sum(axis=0)
    spread = means - means.mean(axis=1, keepdims=True)
    return 2 * spread @ spread.T / max(means.shape[1] - 1, 1)


def _edges(neighbors: NDArray[np.int64], distances: Floats) -> tuple[NDArray[np.intp], ...]:
    """Neighbours, and a minimum spanning tree: a graph in pieces could drift apart for ever."""
    # Adding a constant changes no tree, and keeps the edges between duplicates.
    linked = minimum_spanning_tree(distances / distances.max() + 1).toarray() > 0
    np.put_along_axis(linked, neighbors, True, axis=1)
    return np.nonzero(np.triu(linked | linked.T, 1))


def _run_scs(problem: Any, **options: float) -> None:
    """``problem.solve`` in its three steps, because it would report Ctrl-C as a SolverError."""
    data, chain, inverse = problem.get_problem_data("SCS", solver_opts=options)
    solution = chain.solve_via_data(problem, data, solver_opts=options)
    if solution["info"]["status_val"] == import_extra("scs", "mmde").SIGINT:
        raise KeyboardInterrupt  # SCS takes the signal itself, so Python never sees it.
    with warnings.catch_warnings():
        # MMDE gives its own warning, with figures.
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        problem.unpack_results(solution, chain, inverse)


@shared_docs
class MMDE(BaseEstimator):
    """Maximum Mean Discrepancy Embedding: the slow forerunner of TCA, for up to 400 rows.

    It learns the kernel matrix K itself, and the embedding is K's kernel PCA. Among the centred,
    positive semidefinite K that keep the distances between neighbours, it minimises the domains'
    squared MMD, tr(KL), less λ times the variance, tr(K). It cannot map new rows, and it needs the
    extra ``mmde``.

    Parameters
    ----------
    n_components : int, default=2
        The number of columns in the embedding.
    n_neighbors : int, default=5
        Each row keeps its distance to this many of its nearest rows.
    variance_weight : float, optional
        λ. None gives tr(L) / 100. Values near tr(L) or above pull the domains apart.
    tol : float, default=1e-5
        The tolerance of the solver, SCS.
    max_iter : int, default=20000
        The most iterations of the solver.

    Attributes
    ----------
    embedding_ : array of shape (n_rows, n_components_)
        The components of the fitted rows.
    kernel_ : array of shape (n_rows, n_rows)
        The learnt kernel matrix.
    eigenvalues_ : array of shape (n_components_,)
        Its largest eigenvalues, in descending order.
    n_components_ : int
        The number of components found.
    variance_weight_ : float
        The λ in use.
    status_ : str
        The solver's status. The fit warns unless it is "optimal".
    violation_ : float
        The largest error in a squared distance between neighbours, as a share of their mean. The
        fit warns if it is above 0.01.
    n_iter_ : int
        The iterations that the solver took.
    $feature_attributes

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import MMDE
    >>> Xs, Xt = np.random.default_rng(0).normal(size=(2, 10, 3))
    >>> Zs, Zt = MMDE(2).adapt(Xs, Xt + 2)
    >>> Zt.shape
    (10, 2)
    """

    __metadata_request__fit: ClassVar = {"sample_domain": True}

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_neighbors: int = 5,
        variance_weight: float | None = None,
        tol: float = 1e-5,
        max_iter: int = 20_000,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.variance_weight = variance_weight
        self.tol = tol
        self.max_iter = max_iter

    @shared_docs
    def fit(self, X: Any, y: Any = None, sample_domain: Any = None) -> "MMDE":
        """Learn the kernel matrix of these rows.

        Parameters
        ----------
        $X
        y : None
            It is ignored.
        $sample_domain

        Returns
        -------
        self
        """
        self._fit(of_fit(X, None, sample_domain))
        return self

    @shared_docs
    def fit_transform(self, X: Any, y: Any = None, sample_domain: Any = None) -> Floats:
        """Fit, and give the embedding of the same rows.

        Parameters
        ----------
        $X
        y : None
            It is ignored.
        $sample_domain

        Returns
        -------
        array of shape (n_rows, n_components_)
            The components, in the order of ``X``'s rows.
        """
        return self.fit(X, y, sample_domain).embedding_

    @shared_docs
    def adapt(self, Xs: Any, Xt: Any, ys: Any = None, yt: Any = None) -> tuple[Any, Floats]:
        """Fit on a source and a target, and give the embedding of each.

        Parameters
        ----------
        $Xs_Xt
        ys, yt : None
            They are ignored.

        Returns
        -------
        $Zs_Zt
        """
        arguments = of_adapt(Xs, Xt)
        return arguments.paired(self._fit(arguments).split(self.embedding_))

    def _check_params(self) -> None:
        for name, read in {"n_components": integer, "max_iter": integer, "tol": real}.items():
            if not read(name, getattr(self, name)) > 0:
                raise ValueError(f"{name}={getattr(self, name)!r} must be positive")
        weight = self.variance_weight
        if weight is not None and not 0 <= real("variance_weight", weight) < np.inf:
            raise ValueError(f"variance_weight={weight!r} must be finite and not negative")

    def _fit(self, arguments: Arguments) -> Dataset:
        self._check_params()
        data = read_dataset(arguments, None)
        X, domains, names = data.X, data.numbers, feature_names(arguments.columns)
        if X.shape[0] > MAX_ROWS:
            raise ValueError(f"MMDE takes at most {MAX_ROWS} rows, but X has {X.shape[0]}; use TCA")
        features, X = X.shape[1], without_empty_columns(X)
        X = np.asarray(X.toarray() if sparse.issparse(X) else X, np.float64)
        neighbors = _core.nearest_neighbors(
            X, integer("n_neighbors", self.n_neighbors), runtime(None)
        )[0]
        distances = squareform(pdist(X, "sqeuclidean"))
        if not distances.any():
            raise ValueError(f"all {len(X)} rows of X are equal, so there is nothing to embed")
        if domains.min() == domains.max():
            warn_of_one_domain()

        mmd_matrix = _mmd_matrix(domains)
        weight = self.variance_weight
        if weight is None:
            weight = (np.trace(mmd_matrix) or 1) / 100
        cost = mmd_matrix - weight * (np.eye(len(X)) - 1 / len(X))
        kernel, status, violation, iterations = self._solve(
            cost, distances, _edges(neighbors, distances)
        )

        values = np.linalg.eigvalsh(kernel)
        count = min(self.n_components, int((values > 1e-10 * values[-1]).sum()))
        if count < self.n_components:
            warn(f"n_components={self.n_components}, but only {count} exist; those are returned")
        pca = KernelPCA(count, kernel="precomputed", eigen_solver="dense")
        self.embedding_: Floats = pca.set_output(transform="default").fit_transform(kernel)
        self.kernel_, self.eigenvalues_, self.n_components_ = kernel, pca.eigenvalues_, count
        self.variance_weight_, self.status_, self.violation_ = weight, status, violation
        self.n_iter_ = iterations
        record_features(self, features, names, unnamed_columns(arguments.columns))
        return data

    def _solve(
        self, cost: Floats, distances: Floats, edges: tuple[NDArray[np.intp], ...]
    ) -> tuple[Floats, str, float, int]:
        cvxpy = import_extra("cvxpy", "mmde")
        rows, (i, j) = len(cost), edges
        unit = distances[edges].mean()
        # The constraint K1 = 0 would leave the solver no interior point. Nothing else depends on
        # the rows' centre, so a penalty on it has the same optimum.
        cost = cost / (np.linalg.norm(cost, 2) or 1) + 1 / rows
        K = cvxpy.Variable((rows, rows), PSD=True)
        kept = K[i, i] + K[j, j] - 2 * K[i, j] == distances[edges] / unit
        problem = cvxpy.Problem(cvxpy.Minimize(cvxpy.sum(cvxpy.multiply(cost, K))), [kept])
        _run_scs(problem, eps_abs=self.tol, eps_rel=self.tol, max_iters=self.max_iter)
        if K.value is None:
            raise RuntimeError(f"SCS found no kernel (status: {problem.status}); raise max_iter")

        values, vectors = np.linalg.eigh(K.value)
        points = vectors * np.sqrt(unit * values.clip(0))
        points -= points.mean(axis=0)
        errors = ((points[i] - points[j]) ** 2).sum(axis=1) - distances[edges]
        violation = float(np.abs(errors).max() / unit)
        if problem.status != "optimal" or violation > FEASIBLE:
            warn(
                f"SCS ended with status {problem.status!r}, and neighbours' squared distances are "
                f"off by up to {violation:.2g} of their mean; raise max_iter or lower tol",
                ConvergenceWarning,
            )
        return points @ points.T, problem.status, violation, problem.solver_stats.num_iters

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
