"""Transfer Component Analysis."""

from tcakit._adapter import Adapter


class TCA(Adapter):
    """Components that keep the variance of all rows while the domains' means come together.

    Parameters
    ----------
    n_components : int, optional
        None gives 30, or as many as exist. Asking for more than exist warns.
    kernel : str
        linear, rbf, laplacian, poly, cosine or precomputed, as in scikit-learn; exponential,
        exp(−γ‖x − y‖₂); or primal, a linear map of the features themselves.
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

    Attributes
    ----------
    eigenvalues_, eigenvectors_, n_components_, gamma_, report_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> Zs, Zt = TCA(2).adapt([[0, 1], [0, -1]], [[4, 1], [4, -1]])
    """

    __module__ = "tcakit"  # pickles name the class by its public place
    _method = "tca"
