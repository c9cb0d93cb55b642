"""Standardising each domain by itself."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, validate_data

from tcakit._columns import (
    Mask,
    as_weights,
    factorize_domains,
    is_negative,
    labels_per_row,
    per_row,
    require_some_weight,
)
from tcakit._input import as_matrix, result_dtype
from tcakit._names import check_features, feature_names, record_features, unnamed_columns
from tcakit._pairs import stack
from tcakit._roles import count_rows, decide_roles, offered_rows

Places = NDArray[np.intp]


class DomainScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Standardise each domain by its own means and standard deviations.

    This removes a shift that is only each column's offset and gain, as between two instruments. It
    also removes any real difference, so it harms where the domains' class shares differ much.

    Sparse rows are scaled but never centred, so they stay sparse. A column that is constant in a
    domain is not scaled there. NaN is ignored by ``fit`` and kept by ``transform``.

    Parameters
    ----------
    with_mean : bool, default=True
        Whether to centre dense rows.
    with_std : bool, default=True
        Whether to scale each column to a standard deviation of 1.

    Attributes
    ----------
    domains_ : array of shape (n_domains,)
        The fit's domains, sorted. Without ``sample_domain`` there is one, numbered 0.
    targets_ : array
        Those of them that are targets.
    scalers_ : list of StandardScaler
        One for each of ``domains_``, with its ``mean_`` and ``scale_``.
    n_features_in_ : int
    feature_names_in_ : array of str
        Set if the columns had names.

    Examples
    --------
    >>> from tcakit import DomainScaler
    >>> scaler = DomainScaler().fit([[0], [2], [10], [30]], sample_domain=[1, 1, -1, -1])
    >>> scaler.transform([[40]]).tolist(), scaler.transform([[4]], sample_domain=1).tolist()
    ([[2.0]], [[3.0]])
    """

    __module__ = "tcakit"
    # Weights are not asked for by default: a pipeline may have routed them to its predictor alone.
    __metadata_request__fit: ClassVar = {
        "sample_domain": True,
        "sample_weight": False,
        "labeled": True,
    }
    __metadata_request__transform: ClassVar = {"sample_domain": True}
    __metadata_request__inverse_transform: ClassVar = {"sample_domain": True}

    def __init__(self, *, with_mean: bool = True, with_std: bool = True) -> None:
        self.with_mean = with_mean
        self.with_std = with_std

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_domain: Any = None,
        sample_weight: Any = None,
        labeled: Any = None,
    ) -> "DomainScaler":
        """Learn each domain's means and standard deviations.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_rows, n_features)
        y : array of shape (n_rows,), optional
            Among named domains, the target is the one whose labels are missing. No label's value
            is used.
        sample_domain : array of shape (n_rows,), optional
            Each row's domain. A negative integer marks a target. A domain needs two rows or more.
        sample_weight : array of shape (n_rows,), optional
            A whole number counts as that many copies of the row, and 0 leaves it out.
        labeled : boolean array of shape (n_rows,), optional
            Among named domains, this tells the target in place of ``y``.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_domain, sample_weight, labeled, header=X)

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        sample_domain: Any = None,
        sample_weight: Any = None,
        labeled: Any = None,
    ) -> Any:
        """Fit, and standardise each row as its own domain's. It takes ``fit``'s arguments."""
        return self.fit(X, y, sample_domain, sample_weight, labeled).transform(X, sample_domain)

    def adapt(
        self, Xs: Any, Xt: Any, ys: Any = None, yt: Any = None, sample_weight: Any = None
    ) -> tuple[Any, Any]:
        """Fit on sources and a target, and standardise each.

        Parameters
        ----------
        Xs : matrix, or list of matrices
            The sources, which become the domains 1, 2 and so on.
        Xt : matrix
            The target, which becomes the domain -1.
        ys, yt : ignored
        sample_weight : array, optional
            A weight for each row of the sources, and then of the target.

        Returns
        -------
        The standardised source, or a list of them, and the standardised target.
        """
        rows = stack(Xs, Xt)
        self._fit(rows.X, None, rows.domains, sample_weight, None, header=rows.parts[0])
        domains = [*range(1, len(rows.parts)), -1]
        return rows.paired(list(map(self.transform, rows.parts, domains)))

    def transform(self, X: Any, sample_domain: Any = None) -> Any:
        """Standardise any rows.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_rows, n_features)
        sample_domain : one domain, or an array of shape (n_rows,), optional
            The rows' domains, which the fit must have seen. By default the rows are the target's;
            that is refused unless the fit had just one target, or just one domain.

        Returns
        -------
        matrix of the shape of X
        """
        check_is_fitted(self)
        check_features(self, X)
        return self._by_domain("transform", X, sample_domain)

    def inverse_transform(self, X: Any, sample_domain: Any = None) -> Any:
        """Give standardised rows the units of a domain. It takes ``transform``'s arguments."""
        check_is_fitted(self)
        return self._by_domain("inverse_transform", X, sample_domain)

    def _fit(
        self, X: Any, y: Any, sample_domain: Any, sample_weight: Any, labeled: Any, header: Any
    ) -> "DomainScaler":
        for name, value in self.get_params().items():
            if not isinstance(value, bool | np.bool_):
                raise ValueError(f"{name}={value!r} must be True or False")
        names, X = feature_names(header), as_matrix(X)
        weights = as_weights(sample_weight, X.shape[0])
        require_some_weight(weights)
        domains, places = _domains_of(0 if sample_domain is None else sample_domain, X.shape[0])
        is_target = _find_targets(domains, places, y, labeled)
        counted = np.ones(len(places), bool) if weights is None else weights > 0
        sizes = np.bincount(places, counted)
        if (sizes == 1).any():
            raise ValueError(
                f"domain {domains[sizes == 1][0]} has 1 sample, which has no spread to "
                "standardise by; give it more rows, or join it to another domain"
            )
        scalers = []
        for place in np.flatnonzero(sizes):
            rows = counted & (places == place)
            scaler = StandardScaler(
                with_mean=self.with_mean and not sparse.issparse(X), with_std=self.with_std
            ).set_output(transform="default")
            scaler.fit(X[rows], sample_weight=None if weights is None else weights[rows])
            scalers.append(scaler)
        self.scalers_ = scalers
        self.domains_, self.targets_ = domains[sizes > 0], domains[is_target & (sizes > 0)]
        self._unnamed_columns = unnamed_columns(header)
        record_features(self, X.shape[1], names)
        return self

    def _default_domain(self) -> Any:
        choices = self.domains_ if len(self.domains_) == 1 else self.targets_
        if len(choices) != 1:
            cause = "several targets" if len(choices) else "no target"
            raise ValueError(
                f"the fit had {cause}, so give sample_domain to say which of the domains "
                f"{self.domains_.tolist()[:20]} these rows are from"
            )
        return choices[0]

    def _by_domain(self, method: str, X: Any, sample_domain: Any) -> Any:
        X = as_matrix(X)
        if X.shape[1] != self.n_features_in_:
            validate_data(self, X, reset=False, skip_check_array=True)
        if sparse.issparse(X) and self.scalers_[0].with_mean:
            raise ValueError(
                "X is sparse, but the fit centred dense rows; fit on sparse rows or with "
                "with_mean=False, or make X dense"
            )
        given = self._default_domain() if sample_domain is None else sample_domain
        domains, places = _domains_of(given, X.shape[0])
        scalers = dict(zip(self.domains_.tolist(), self.scalers_, strict=True))
        if unseen := [domain for domain in domains.tolist() if domain not in scalers]:
            raise ValueError(
                f"sample_domain holds {unseen[0]!r}, but the fit's domains are "
                f"{list(scalers)[:20]}; fit again with the new domain's rows"
            )
        X = X.astype(result_dtype(X), copy=False)
        parts = [
            getattr(scalers[domain], method)(X[places == place])
            for place, domain in enumerate(domains.tolist())
        ]
        if len(parts) == 1:
            return parts[0]
        joined = sparse.vstack(parts, "csr") if sparse.issparse(X) else np.concatenate(parts)
        return joined[np.argsort(np.argsort(places, kind="stable"))]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _domains_of(sample_domain: Any, rows: int) -> tuple[NDArray[Any], Places]:
    """The sorted domains, and each row's place among them. One name stands for all rows."""
    if np.isscalar(sample_domain):
        sample_domain = np.full(rows, sample_domain)
    return factorize_domains(per_row(sample_domain, rows, "sample_domain"))


def _find_targets(domains: NDArray[Any], places: Places, y: Any, labeled: Any) -> Mask:
    """The usual roles, except that a scaler can do without a target."""
    if is_negative(domains).any() or len(domains) == 1:
        return is_negative(domains)
    y = np.zeros(len(places)) if y is None else labels_per_row(y, len(places))
    counts = count_rows(places, y, offered_rows(y, labeled))
    rows, offered, present = counts.T
    if labeled is None and present.all() and (offered == rows).all():
        return np.zeros(len(domains), bool)
    return decide_roles(domains, counts, labeled is not None).is_target
