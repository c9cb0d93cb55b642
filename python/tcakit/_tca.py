"""Transfer Component Analysis."""

from typing import Any

from tcakit._adapter import Adapter


class TCA(Adapter):
    """Components that keep the variance of all rows while the domains' means come together.

    Parameters
    ----------
    n_components : int, optional
        None gives 30, or as many as exist. Asking for more than exist warns.
    kernel : str or callable
        linear, rbf, laplacian, poly, cosine or precomputed, as in scikit-learn; exponential,
        exp(−γ‖x − y‖₂); or primal, a linear map of the features themselves. A function takes two
        blocks of rows and gives their block of the kernel matrix.
    gamma : float, optional
        None gives 1 / the median non-zero distance (squared for rbf), or 1 / n_features for poly.
    degree, coef0 : float
        For the poly kernel.
    mu : float
        A smaller value removes more of the shift between domains; a larger one keeps more variance.
    scaling : {"unit", "whiten"}
        Columns of W with length 1, or components with equal variance.
    n_landmarks : int, optional
        None is exact. A number asks for the Nyström approximation on that many rows.
    max_memory : int, optional
        Bytes of working memory. None gives half of what the machine or container has free.
    tol : float, optional
        The relative residual to reach. None gives 1e-6, or 1e-4 for float32 data.
    max_passes : int
        Products with the kernel matrix allowed for each solve.
    n_jobs : int, optional
        Threads. None follows OpenMP's limit and the container's quota; -1 takes every processor.
    random_state : int or NumPy generator, optional
        Picks the landmarks and the solver's start. None is a fixed seed.
    verbose : bool
        Show a progress bar.
    landmarks : matrix, optional
        Your own rows for the Nyström approximation, in place of ``n_landmarks``.
    class_shares : "estimate" or mapping, optional
        Remove only the shift that a change in the classes' shares cannot explain. This needs ``y``.
        A mapping gives the target's share of each class. None makes the domains' means equal.
    label_kernel : {"auto", "delta", "linear"}
        Whether y holds classes or real targets. "auto" takes strings and whole numbers as classes.

    Attributes
    ----------
    eigenvalues_, eigenvectors_, n_components_, gamma_, report_, n_features_in_, feature_names_in_
    class_shares_, classes_ : With ``class_shares``, the target's shares and their classes.

    Examples
    --------
    >>> Zs, Zt = TCA(2).adapt([[0, 1], [0, -1]], [[4, 1], [4, -1]])
    """

    __module__ = "tcakit"  # pickles name the class by its public place
    _method = "tca"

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
        n_landmarks: int | None = None,
        max_memory: float | None = None,
        tol: float | None = None,
        max_passes: int = 1000,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
        landmarks: Any = None,
        class_shares: Any = None,
        label_kernel: str = "auto",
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
        self.label_kernel = label_kernel
