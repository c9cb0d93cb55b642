"""Maximum Independence Domain Adaptation."""

from dataclasses import dataclass
from typing import Any, ClassVar

from tcakit._base.docs import shared_docs
from tcakit._embeddings.base import Embedding
from tcakit._input.arguments import of_fit


@shared_docs
@dataclass(eq=False, repr=False, kw_only=True)
class MIDA(Embedding):
    """Maximum Independence Domain Adaptation: new columns that do not follow a drift.

    It finds components that keep the variance of all rows while they depend little on the domain,
    or on covariates: known causes of drift, such as time or temperature. It suits drift that is
    continuous, such as a sensor's as it ages.

    Parameters
    ----------
    $n_components
    $kernel_parameters
    mu : float, default=1.0
        The weight of the variance. A smaller value removes more of the drift.
    $scaling
    $n_landmarks
    $max_memory
    $solver_parameters
    $n_jobs
    $random_state
    $verbose
    $landmarks
    label_weight : float, default=0
        The weight of the labels, from 0 up. Above 0 the components also follow ``y``, which is the
        method known as SMIDA.
    $label_kernel

    Attributes
    ----------
    $embedding_attributes
    $feature_attributes

    Examples
    --------
    Every column drifts with time, and the components do not.

    >>> import numpy as np
    >>> from tcakit import MIDA
    >>> time = np.linspace(0, 10, 200)
    >>> X = np.random.default_rng(0).normal(size=(200, 3)) + time[:, None]
    >>> Z = MIDA(2, kernel="linear").fit_transform(X, covariates=time)
    >>> bool(abs(np.corrcoef(Z[:, 0], time)[0, 1]) < 0.1)
    True
    """

    __metadata_request__fit: ClassVar = {"covariates": True}
    _method = "mida"
    _own_arguments = ("covariates",)

    mu: float = 1.0
    label_weight: float = 0
    label_kernel: str = "auto"

    @shared_docs
    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_domain: Any = None,
        labeled: Any = None,
        sample_weight: Any = None,
        *,
        covariates: Any = None,
    ) -> "MIDA":
        """Learn the components from the rows of all domains.

        Parameters
        ----------
        $X
        $y
        $sample_domain
        $labeled
        $sample_weight
        covariates : array of shape (n_rows,) or (n_rows, n_covariates), optional
            A column of numbers for each cause of drift. Each is brought to a range of 1, so its
            unit does not matter.

        Returns
        -------
        self
        """
        self._fit(of_fit(X, y, sample_domain, labeled, sample_weight, covariates=covariates))
        return self
