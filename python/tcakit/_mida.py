"""Maximum Independence Domain Adaptation."""

from typing import Any, ClassVar

from tcakit._adapter import Adapter


class MIDA(Adapter):
    """Components that keep variance while they depend little on the domain or on covariates.

    It suits drift that is continuous, such as a sensor's over time. It takes the parameters of
    :class:`TCA` but ``class_shares``, with these meanings.

    Parameters
    ----------
    mu : float
        The weight of the variance. A smaller value removes more of the drift.
    label_weight : float
        The weight of the labels, from 0 up. Above 0 it is the paper's SMIDA, and needs ``y``.

    Examples
    --------
    >>> import numpy as np
    >>> time = np.linspace(0, 1, 50)
    >>> X = np.random.default_rng(0).normal(size=(50, 3)) + 5 * time[:, None]
    >>> MIDA(2).fit_transform(X, covariates=time).shape
    (50, 2)
    """

    __module__ = "tcakit"
    __metadata_request__fit: ClassVar = {"covariates": True}
    _method = "mida"

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: Any = "rbf",
        gamma: float | None = None,
        degree: float = 3,
        coef0: float = 1,
        mu: float = 1.0,
        scaling: str = "unit",
        n_landmarks: int | None = None,
        max_memory: float | None = None,
        tol: float | None = None,
        max_passes: int = 1000,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
        landmarks: Any = None,
        label_weight: float = 0,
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
        self.label_weight = label_weight
        self.label_kernel = label_kernel

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any = None,
        sample_domain: Any = None,
        covariates: Any = None,
        labeled: Any = None,
        sample_weight: Any = None,
    ) -> "MIDA":
        """Learn the components from the rows of all domains.

        ``covariates`` has a column of numbers for each cause of drift. They count in their own
        units, so a larger scale removes a cause more fully. ``labeled`` and ``sample_weight`` are
        as for :class:`SSTCA`.
        """
        given = {"covariates": covariates, "labeled": labeled, "sample_weight": sample_weight}
        self._fit(X, y, sample_domain, embed=False, **given)
        return self

    def adapt(
        self,
        Xs: Any,
        Xt: Any,
        ys: Any = None,
        yt: Any = None,
        sample_weight: Any = None,
        covariates: Any = None,
    ) -> tuple[Any, Any]:
        """Fit on a source and a target, and give the embedding of each.

        The arguments are those of :meth:`TCA.adapt`, and ``covariates`` covers the stacked rows.
        """
        return self._adapt(Xs, Xt, ys, yt, covariates=covariates, sample_weight=sample_weight)
