"""Standardising each domain by itself."""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from tcakit._base.checks import warn_of_one_domain
from tcakit._base.docs import shared_docs
from tcakit._base.types import Floats
from tcakit._estimator.rows import answer_rows, output_container, read_fit_rows
from tcakit._input.arguments import Arguments, of_adapt, of_fit
from tcakit._input.coding import Coded
from tcakit._input.dataset import Dataset
from tcakit._input.features import feature_names, record_features, unnamed_columns
from tcakit._input.frames import is_dask
from tcakit._input.labels import LabelUse
from tcakit._input.matrices import refuse_values, result_dtype


class ColumnMoments(NamedTuple):
    """An entry for each column, ignoring NaN. Mean and variance are 0 where the weight is."""

    weight: Floats
    mean: Floats
    variance: Floats


class Found(NamedTuple):
    moments: dict[int, ColumnMoments]  # by the domain's place
    is_sparse: bool


def moments_of(X: Any, coded: Coded) -> Found:
    weights, found = coded.weights, {}
    counted = np.ones(len(coded.domains), bool) if weights is None else weights > 0
    for place in np.unique(coded.domains[counted]).tolist():
        rows = counted & (coded.domains == place)
        with np.errstate(invalid="ignore", divide="ignore"):  # A chunk's column may be all NaN.
            scaler = StandardScaler(with_mean=False).fit(
                X[rows], sample_weight=None if weights is None else weights[rows]
            )
        seen = np.full(X.shape[1], scaler.n_samples_seen_, np.float64)
        found[place] = ColumnMoments(seen, *np.where(seen > 0, [scaler.mean_, scaler.var_], 0))
    return Found(found, sparse.issparse(X))


def _joined(parts: list[ColumnMoments]) -> ColumnMoments:
    weights, means, variances = np.array(parts).swapaxes(0, 1)
    weight = weights.sum(axis=0)
    shares = np.divide(weights, weight, out=np.zeros_like(weights), where=weight > 0)
    origin = np.take_along_axis(means, weights.argmax(axis=0)[None], axis=0)[0]
    mean = origin + (shares * (means - origin)).sum(axis=0)
    return ColumnMoments(weight, mean, (shares * (variances + (means - mean) ** 2)).sum(axis=0))


def join_moments(parts: list[Found]) -> Found:
    moments = {
        place: _joined([part.moments[place] for part in parts if place in part.moments])
        for place in set().union(*(part.moments for part in parts))
    }
    return Found(moments, any(part.is_sparse for part in parts))


def with_moments(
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

    __metadata_request__fit: ClassVar = dict.fromkeys(
        ["sample_domain", "labeled", "sample_weight"], True
    )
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
        labeled: Any = None,
        sample_weight: Any = None,
    ) -> "DomainScaler":
        """Learn each domain's means and standard deviations.

        Parameters
        ----------
        $scaler_arguments

        Returns
        -------
        self
        """
        self._fit(of_fit(X, y, sample_domain, labeled, sample_weight))
        return self

    @shared_docs
    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        sample_domain: Any = None,
        labeled: Any = None,
        sample_weight: Any = None,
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
        return self.fit(X, y, sample_domain, labeled, sample_weight).transform(X, sample_domain)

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
        arguments = of_adapt(Xs, Xt, sample_weight=sample_weight)
        self._refuse_frames_of_dask(arguments.is_dask)
        self._fit(arguments)
        return arguments.paired([self.transform(part.X, part.domain) for part in arguments.parts])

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
        return self._by_domain("transform", X, sample_domain, by_label=True)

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
        return self._by_domain("inverse_transform", X, sample_domain, by_label=False)

    def _refuse_frames_of_dask(self, is_lazy: bool) -> None:
        if is_lazy and output_container(self) != "default":
            raise ValueError(
                "a pandas or polars frame would gather all of a Dask collection in memory; call "
                "set_output(transform='default') on the DomainScaler, or compute() the rows first"
            )

    def _fit(self, arguments: Arguments) -> None:
        for name, value in self.get_params().items():
            if not isinstance(value, bool | np.bool_):
                raise ValueError(f"{name}={value!r} must be True or False")
        width = arguments.check_columns()
        rows = read_fit_rows(
            replace(arguments, allows_missing=True), LabelUse("none", optional=True)
        )
        if isinstance(rows, Dataset):
            refuse_values(rows.X, arguments.parts[0].X, "X", allows_missing=True)
        domains, sizes = rows.coding.domains, rows.coding.counts.weighted
        if (sizes == 1).any():
            raise ValueError(
                f"domain {domains[sizes == 1][0]} has 1 sample, which has no spread to "
                "standardise by; give it more rows, or join it to another domain"
            )
        moments, is_sparse = rows.total(moments_of, join_moments)
        if len(moments) == 1:
            warn_of_one_domain()
        places = sorted(moments)
        scaler = StandardScaler(with_mean=self.with_mean and not is_sparse, with_std=self.with_std)
        scaler.set_output(transform="default")
        self.scalers_ = [with_moments(clone(scaler), *moments[place]) for place in places]
        self.domains_ = domains[places]
        self.targets_ = self.domains_[rows.coding.roles.is_target[places]]
        record_features(
            self, width, feature_names(arguments.columns), unnamed_columns(arguments.columns)
        )

    def _default_domain(self) -> Any:
        choices = self.domains_ if len(self.domains_) == 1 else self.targets_
        if len(choices) != 1:
            cause = "several targets" if len(choices) else "no target"
            raise ValueError(
                f"the fit had {cause}, so give sample_domain to say which of the domains "
                f"{self.domains_.tolist()[:20]} these rows are from"
            )
        return choices[0]

    def _by_domain(self, method: str, X: Any, sample_domain: Any, *, by_label: bool) -> Any:
        check_is_fitted(self)
        given = self._default_domain() if sample_domain is None else sample_domain
        rescale = partial(_rescale, method)
        return answer_rows(self, rescale, X, given, lambda empty: empty, by_label=by_label)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _rescale(method: str, model: DomainScaler, X: Any, given: Any) -> Any:
    if sparse.issparse(X) and model.scalers_[0].with_mean:
        raise ValueError(
            "X is sparse, but the fit centred dense rows; fit on sparse rows or with "
            "with_mean=False, or make X dense"
        )
    domains, places = given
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
