"""Transfer Component Analysis."""

from dataclasses import dataclass
from typing import Any

from tcakit._base.docs import shared_docs
from tcakit._embeddings.base import Embedding


@shared_docs
@dataclass(eq=False, repr=False, kw_only=True)
class TCA(Embedding):
    """Transfer Component Analysis: new columns in which several domains look alike.

    A domain is a set of rows from one setting, such as one instrument or one month. TCA finds
    components that keep the variance of all rows while the domains' means come together. It needs
    no labels. Train any model on the source's components, and use it on the target's.

    Parameters
    ----------
    $n_components
    $kernel_parameters
    mu : float, default=0.01
        A smaller value removes more of the shift between domains, and a larger one keeps more of
        the variance.
    $scaling
    $n_landmarks
    $max_memory
    $solver_parameters
    $n_jobs
    $random_state
    $verbose
    $landmarks
    $class_shares
    $label_kernel

    Attributes
    ----------
    $embedding_attributes
    $share_attributes
    $feature_attributes

    See Also
    --------
    TransferClassifier, TransferRegressor : Predict the target directly, with no tuning.
    AdaptedClassifier, AdaptedRegressor : Join an embedding and a model of your choice.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from tcakit import TCA
    >>> from tcakit.quickstart import shifted_digits
    >>> Xs, Xt, ys, yt = shifted_digits()
    >>> Zs, Zt = TCA(30).adapt(Xs, Xt)
    >>> Zt.shape
    (898, 30)
    >>> before = KNeighborsClassifier(1).fit(Xs, ys).score(Xt, yt)
    >>> after = KNeighborsClassifier(1).fit(Zs, ys).score(Zt, yt)
    >>> bool(after > before + 0.05)
    True
    """

    _method = "tca"

    class_shares: Any = "auto"
    label_kernel: str = "auto"
