"""Standardising each domain by itself."""

from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, validate_data

from tcakit._columns import (
    Floats,
    Mask,
    as_weights,
    domains_of,
    is_negative,
    labels_per_row,
    require_some_weight,
)
from tcakit._docs import shared_docs
from tcakit._frames import gives_frames
from tcakit._input import any_dask, as_matrix, is_dask, result_dtype
from tcakit._names import check_features, feature_names, record_features, unnamed_columns
from tcakit._pairs import stack
from tcakit._roles import count_rows, decide_roles, offered_rows


@shared_docs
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
    $feature_attributes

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

    @shared_docs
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
        $scaler_arguments

        Returns
        -------
        self
        """
        self._check_parameters()
        if is_dask(X):
            from tcakit import _dask

            given = {"sample_domain": sample_domain, "sample_weight": sample_weight}
            return self._fit_on_dask(_dask.Source.of_fit(X, y=y, labeled=labeled, **given))
        return self._fit(X, y, sample_domain, sample_weight, labeled, header=X)

    @shared_docs
    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        sample_domain: Any = None,
        sample_weight: Any = None,
        labeled: Any = None,
    ) -> Any:
        """Fit, and standardise each row as its own domain's.

        Parameters
        ----------
        $scaler_arguments

        Returns
        -------
        matrix of the shape of X
            The same as ``transform(X, sample_domain)``.
        """
        self._refuse_frames_of_dask(is_dask(X))
        return self.fit(X, y, sample_domain, sample_weight, labeled).transform(X, sample_domain)

    @shared_docs
    def adapt(
        self, Xs: Any, Xt: Any, ys: Any = None, yt: Any = None, sample_weight: Any = None
    ) -> tuple[Any, Any]:
        """Fit on sources and a target, and standardise each.

        The sources become the domains 1, 2 and so on, and the target becomes the domain -1.

        Parameters
        ----------
        $Xs_Xt
        ys : ignored
            It is there so that all of tcakit's estimators take the same arguments.
        yt : ignored
            Likewise.
        $stacked_weight

        Returns
        -------
        Zs : matrix, or list of matrices
            The standardised source, or each of the sources.
        Zt : matrix
            The standardised target.
        """
        self._check_parameters()
        if any_dask(Xs, Xt):
            from tcakit import _dask

            self._refuse_frames_of_dask(True)
            source = _dask.Source.of_adapt(Xs, Xt, None, None, sample_weight=sample_weight)
            return source.paired(self._fit_on_dask(source).transform)
        rows = stack(Xs, Xt)
        self._fit(rows.X, None, rows.domains, sample_weight, None, header=rows.parts[0])
        domains = [*range(1, len(rows.parts)), -1]
        return rows.paired(list(map(self.transform, rows.parts, domains)))

    @shared_docs
    def transform(self, X: Any, sample_domain: Any = None) -> Any:
        """Standardise any rows.

        Parameters
        ----------
        $scaled_rows

        Returns
        -------
        matrix of the shape of X
            For Dask input it is a lazy Dask array.
        """
        self._refuse_frames_of_dask(is_dask(X))
        return self._by_domain("transform", X, sample_domain, check_names=True)

    @shared_docs
    def inverse_transform(self, X: Any, sample_domain: Any = None) -> Any:
        """Give standardised rows the units of a domain.

        Parameters
        ----------
        $scaled_rows

        Returns
        -------
        matrix of the shape of X
            For Dask input it is a lazy Dask array.
        """
        return self._by_domain("inverse_transform", X, sample_domain, check_names=False)

    def _check_parameters(self) -> None:
        for name, value in self.get_params().items():
            if not isinstance(value, bool | np.bool_):
                raise ValueError(f"{name}={value!r} must be True or False")

    def _refuse_frames_of_dask(self, is_lazy: bool) -> None:
        if is_lazy and gives_frames(self):
            raise ValueError(
                "a pandas or polars frame would gather all of a Dask collection in memory; call "
                "set_output(transform='default') on the DomainScaler, or compute() the rows first"
            )

    def _new_scaler(self, *, is_sparse: bool) -> StandardScaler:
        scaler = StandardScaler(with_mean=self.with_mean and not is_sparse, with_std=self.with_std)
        return scaler.set_output(transform="default")

    def _fit(
        self, X: Any, y: Any, sample_domain: Any, sample_weight: Any, labeled: Any, header: Any
    ) -> "DomainScaler":
        names, X = feature_names(header), as_matrix(X)
        weights = as_weights(sample_weight, X.shape[0])
        require_some_weight(weights)
        domains, places = domains_of(sample_domain, X.shape[0])
        is_target = is_negative(domains)
        if _needs_labels(domains):
            y = np.zeros(len(places)) if y is None else labels_per_row(y, len(places))
            is_target = _targets(
                domains, count_rows(places, y, offered_rows(y, labeled)), labeled is not None
            )
        counted = np.ones(len(places), bool) if weights is None else weights > 0
        sizes = np.bincount(places, counted)
        _refuse_single_rows(domains, sizes)
        scalers = []
        for place in np.flatnonzero(sizes):
            rows = counted & (places == place)
            scaler = self._new_scaler(is_sparse=sparse.issparse(X))
            # With weights, a constant column's variance may round to below 0, and does no harm.
            with np.errstate(invalid="ignore"):
                scaler.fit(X[rows], sample_weight=None if weights is None else weights[rows])
            scalers.append(scaler)
        return self._adopt(scalers, domains[sizes > 0], is_target[sizes > 0], header, names)

    def _fit_on_dask(self, source: Any) -> "DomainScaler":
        from tcakit import _dask

        names = feature_names(source.header)
        table = source.read(with_labels=True)
        census = _dask.take_census(table)
        domains, filled = census.domains, census.weighted_rows > 0
        is_target = is_negative(domains)
        if _needs_labels(domains):
            is_target = _targets(domains, census.counts, table.columns[0].labeled is not None)
        _refuse_single_rows(domains, census.weighted_rows)
        moments, is_sparse = _dask.domain_moments(table, domains)
        scalers = [_with_moments(self._new_scaler(is_sparse=is_sparse), *own) for own in moments]
        return self._adopt(scalers, domains[filled], is_target[filled], source.header, names)

    def _adopt(
        self,
        scalers: list[StandardScaler],
        domains: NDArray[Any],
        is_target: Mask,
        header: Any,
        names: list[str],
    ) -> "DomainScaler":
        """The one step that changes the estimator, so a failed fit leaves it as it was."""
        self.scalers_, self.domains_, self.targets_ = scalers, domains, domains[is_target]
        self._unnamed_columns = unnamed_columns(header)
        record_features(self, scalers[0].n_features_in_, names)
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

    def _by_domain(self, method: str, X: Any, sample_domain: Any, *, check_names: bool) -> Any:
        check_is_fitted(self)
        if is_dask(X):
            from tcakit import _dask

            given = self._default_domain() if sample_domain is None else sample_domain
            empty, rescale = _dask.no_rows_like(X), partial(_rescale, method)
            return _dask.map_rows(rescale, self, X, given, empty, check_names=check_names)
        if check_names:
            check_features(self, X)
        X = as_matrix(X)
        if X.shape[1] != self.n_features_in_:
            validate_data(self, X, reset=False, skip_check_array=True)
        return _rescale(method, self, X, sample_domain)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _rescale(method: str, model: DomainScaler, X: Any, sample_domain: Any) -> Any:
    """For a checked matrix in memory."""
    if sparse.issparse(X) and model.scalers_[0].with_mean:
        raise ValueError(
            "X is sparse, but the fit centred dense rows; fit on sparse rows or with "
            "with_mean=False, or make X dense"
        )
    given = model._default_domain() if sample_domain is None else sample_domain
    domains, places = domains_of(given, X.shape[0])
    scalers = dict(zip(model.domains_.tolist(), model.scalers_, strict=True))
    if unseen := [domain for domain in domains.tolist() if domain not in scalers]:
        raise ValueError(
            f"sample_domain holds {unseen[0]!r}, but the fit's domains are "
            f"{list(scalers)[:20]}; fit again with the new domain's rows"
        )
    X = X.astype(result_dtype(X), copy=False)
    steps = [getattr(scalers[domain], method) for domain in domains.tolist()]
    if len(steps) == 1:
        return steps[0](X)
    if sparse.issparse(X):
        joined = sparse.vstack([step(X[places == k]) for k, step in enumerate(steps)], "csr")
        return joined[np.argsort(np.argsort(places, kind="stable"))]
    result = np.empty(X.shape, X.dtype)
    for place, step in enumerate(steps):
        rows = np.flatnonzero(places == place)
        result[rows] = step(X[rows], copy=False)
    return result


def _needs_labels(domains: NDArray[Any]) -> bool:
    """Whether only the labels can tell which domains are targets."""
    return len(domains) > 1 and not is_negative(domains).any()


def _targets(domains: NDArray[Any], counts: Floats, has_labeled: bool) -> Mask:
    """The usual roles, except that a scaler can do without a target."""
    rows, offered, present = counts.T
    if not has_labeled and present.all() and (offered == rows).all():
        return np.zeros(len(domains), bool)
    return decide_roles(domains, counts, has_labeled).is_target


def _refuse_single_rows(domains: NDArray[Any], sizes: NDArray[Any]) -> None:
    if (sizes == 1).any():
        raise ValueError(
            f"domain {domains[sizes == 1][0]} has 1 sample, which has no spread to "
            "standardise by; give it more rows, or join it to another domain"
        )


def _with_moments(
    scaler: StandardScaler, weight: Floats, mean: Floats, variance: Floats
) -> StandardScaler:
    """The scaler as its fit would leave it, on columns that have these moments."""
    mean, variance = np.where(weight > 0, [mean, variance.clip(min=0)], np.nan)
    # scikit-learn takes a column for constant if its variance is within this bound on rounding.
    rounding = weight * np.finfo(np.float64).eps
    is_constant = variance <= rounding * variance + (rounding * mean) ** 2
    scaler.n_features_in_ = len(mean)
    scaler.n_samples_seen_ = weight if np.ptp(weight) else weight[0]
    scaler.mean_ = mean if scaler.with_mean or scaler.with_std else None
    scaler.var_ = variance if scaler.with_std else None
    scaler.scale_ = np.where(is_constant, 1, np.sqrt(variance)) if scaler.with_std else None
    return scaler
