"""Correcting each domain in its own columns."""

import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin, clone

from tcakit import _core
from tcakit._base.checks import choice, seed_of
from tcakit._base.docs import shared_docs
from tcakit._base.types import Floats
from tcakit._bridge.names import names_of, values_of
from tcakit._bridge.runtime import shown_runtime
from tcakit._estimator.rows import core_inputs, read_fit_rows
from tcakit._estimator.stored import Stored
from tcakit._input.arguments import Arguments, Part, of_adapt, of_fit
from tcakit._input.beside import domains_beside, read_argument
from tcakit._input.columns import Column
from tcakit._input.dataset import Dataset
from tcakit._input.features import check_features, label_texts, unnamed_columns
from tcakit._input.frames import as_frame, as_table, column_labels, is_dask, is_dask_frame
from tcakit._input.labels import LabelUse, label_kind
from tcakit._input.matrices import as_columns, as_matrix, header_of, refuse_values, result_dtype
from tcakit._input.order import check_matched, computed
from tcakit._input.tables import Schema, as_numbers, in_order, learn_schema, matched_by_name


@shared_docs
@dataclass(eq=False, repr=False, kw_only=True)
class DomainCorrector(OneToOneFeatureMixin, TransformerMixin, Stored):
    """Give each domain's columns the units of a reference, so that your own model still holds.

    Each column has an offset and a gain in each domain, which are shrunk across the columns as in
    ComBat. What the covariates and the classes explain is kept, and a target's class shares are
    estimated. The reference's rows come back unchanged. So do categories, missing values, and
    columns that have only two values, or mostly one, in the reference.

    Parameters
    ----------
    reference : a domain's name, optional
        None is the sources, or all domains pooled if nothing marks a target.
    shift : {"measurement", "auto"}, default="measurement"
        "measurement" removes all of a shift. Given ``y``, "auto" removes it only as far as it seems
        a fault of measurement, and not another population.
    label_kernel : {"auto", "delta", "linear"}, default="auto"
        Whether ``y`` holds classes ("delta") or real values ("linear"), as for ``TCA``.
    $n_jobs
    random_state : int or NumPy generator, optional
        The seed of the sample that shows outliers and class shares. None is a fixed seed.

    Attributes
    ----------
    domains_ : array of shape (n_domains,)
        The fit's domains, with the targets first.
    targets_ : array
        Those of them that are targets.
    offsets_, gains_ : arrays of shape (n_domains, n_features)
        How far each domain's mean is from the reference's, and its spread over the reference's.
    classes_ : array of shape (n_classes,)
        The classes, if ``y`` held any.
    class_shares_ : array of shape (n_classes,) or (n_domains, n_classes)
        Their shares in the target. With several targets or none, it has a row for each domain.
    report_ : Report
        The threads and the time by phase.
    $feature_attributes

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import DomainCorrector
    >>> Xs, truth = np.random.default_rng(0).normal(size=(2, 2000, 3))
    >>> same, corrected = DomainCorrector().adapt(Xs, 2.54 * truth + 10)
    >>> np.array_equal(same, Xs), bool(abs(corrected - truth).mean() < 0.05)
    (True, True)
    """

    __metadata_request__fit: ClassVar = dict.fromkeys(
        ["sample_domain", "labeled", "sample_weight", "covariates"], True
    )
    __metadata_request__transform: ClassVar = {"sample_domain": True, "covariates": True}

    reference: Any = field(default=None, kw_only=False)
    shift: str = "measurement"
    label_kernel: str = "auto"
    n_jobs: int | None = None
    random_state: Any = None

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
    ) -> "DomainCorrector":
        """Learn each domain's offsets and gains.

        Parameters
        ----------
        $corrector_arguments
        $sample_domain
        $labeled
        $sample_weight
        $kept_covariates

        Returns
        -------
        self
        """
        self._fit(of_fit(X, y, sample_domain, labeled, sample_weight), covariates)
        return self

    @shared_docs
    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        sample_domain: Any = None,
        labeled: Any = None,
        sample_weight: Any = None,
        *,
        covariates: Any = None,
    ) -> Any:
        """Fit, and correct each row as its own domain's.

        Parameters
        ----------
        $corrector_arguments
        $sample_domain
        $labeled
        $sample_weight
        $kept_covariates

        Returns
        -------
        matrix of the shape of X
            The same as ``transform(X, sample_domain, covariates=covariates)``.
        """
        self._fit(of_fit(X, y, sample_domain, labeled, sample_weight), covariates)
        return self.transform(X, sample_domain, covariates=covariates)

    @shared_docs
    def adapt(
        self,
        Xs: Any,
        Xt: Any,
        ys: Any = None,
        yt: Any = None,
        sample_weight: Any = None,
        *,
        covariates: Any = None,
    ) -> tuple[Any, Any]:
        """Fit on sources and a target, and correct the target.

        Parameters
        ----------
        $Xs_Xt
        $ys
            Without them, the target is taken to have the source's class shares.
        $yt
        $stacked_weight
        $kept_covariates
            They cover the sources' rows and then the target's.

        Returns
        -------
        Xs : matrix, or list of matrices
            The source, or each of the sources.
        Xt : matrix
            The target in their units.
        """
        arguments = of_adapt(Xs, Xt, ys, yt, sample_weight)
        self._fit(arguments, covariates)
        table, results, first = _as_covariates(computed(covariates, "covariates")), [], 0
        for part in arguments.parts:
            end = (
                first
                if table is None
                else first
                + int(
                    computed(part.X.shape[0], part.name)
                    if is_dask(part.X)
                    else header_of(part.X).shape[0]
                )
            )
            own = None if table is None else table[first:end]
            results.append(self.transform(part.X, part.domain, covariates=own))
            first = end
        return arguments.paired(results)

    @shared_docs
    def transform(self, X: Any, sample_domain: Any = None, *, covariates: Any = None) -> Any:
        """Correct any rows.

        Parameters
        ----------
        X : matrix of shape (n_rows, n_features)
            Rows with the fit's columns. They may be a Dask array or data frame.
        sample_domain : one domain, or an array of shape (n_rows,), optional
            The rows' domains, which the fit must have seen. By default they are the target's.
        $kept_covariates

        Returns
        -------
        matrix of the shape of X
            A frame of X's own kind, or else a dense array. For Dask input it is lazy.
        """
        X = self._checked(X)
        given = {"sample_domain": sample_domain, "covariates": self._coded(covariates)}
        if not is_dask(X):
            return _correct(self, X, **given)
        from tcakit import _dask

        sent, empty = copy.copy(self), _dask.no_rows_like(X)  # A later fit must not change them.
        sent.n_jobs, empty = _dask.task_jobs(self.n_jobs), np.empty(empty.shape, empty.dtype)
        if is_dask_frame(X):
            empty = _like(
                self, X._meta, empty if self._info().levels == {} else empty.astype(float)
            )
        return _dask.map_rows(partial(_correct, sent), X, given, empty)

    @shared_docs
    def for_domain(
        self, X: Any, *, sample_weight: Any = None, covariates: Any = None, paired: Any = None
    ) -> "DomainCorrector":
        """Give a corrector for one new domain, with no reference data. This one stays as it is.

        Parameters
        ----------
        X : matrix of shape (n_rows, n_features)
            Rows of the new domain. They may be a Dask array or data frame.
        $sample_weight
        $kept_covariates
        paired : two matrices of shape (n_standards, n_features), optional
            Three or more standards as the reference measured them, and as the new domain did. They
            alone then decide the correction, which also undoes a shift or a blur along the columns.

        Returns
        -------
        DomainCorrector
            A fitted one, in which the new domain is −1 and the reference is 1.
        """
        X, schema, pairs = self._checked(X), self._schema(), {}
        if paired is not None:
            if not isinstance(paired, list | tuple) or len(paired) != 2:
                raise ValueError("paired must be two matrices: (on_reference, on_new)")
            check_matched({"paired[0]": paired[0], "paired[1]": paired[1]})
            a, b = (as_matrix(schema.coded(self._checked(P)), "paired") for P in paired)
            X, sample_weight, covariates, pairs = b, None, None, {"on_reference": a, "on_new": b}
            schema = Schema([], {})
        given = of_fit(X, sample_weight=sample_weight, covariates=self._coded(covariates)).stacked
        arguments = as_numbers(Arguments([Part("X", X, "y", None, -1)], given), schema)
        inputs = core_inputs(read_fit_rows(arguments, None), arguments, self.n_jobs) | pairs
        site = clone(self).set_params(reference=None)
        with shown_runtime(self.n_jobs, False) as runtime:
            site._adopt(_core.for_domain(self._model, inputs, None, runtime), self._unnamed_columns)
        return site

    @property
    def domains_(self) -> NDArray[Any]:
        """The fit's domains, with the targets first."""
        info = self._info()
        return values_of(info.domain_names) if info.domain_names.names else np.array(info.domains)

    @property
    def targets_(self) -> NDArray[Any]:
        """The domains that are targets."""
        return self.domains_[np.array(self._info().domains) < 0]

    @property
    def offsets_(self) -> Floats:
        """For each domain and column, how far its mean is from the reference's."""
        return self._info().offsets[: len(self.domains_)]

    @property
    def gains_(self) -> Floats:
        """For each domain and column, its spread over the reference's."""
        return self._info().gains[: len(self.domains_)]

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes that ``class_shares_`` refers to, in its order."""
        return values_of(self._model.class_names)[: self.class_shares_.shape[-1]]

    @property
    def class_shares_(self) -> Floats:
        """The target's share of each class, or else a row of them for each domain."""
        if not (shares := self._fitted_model().class_shares).size:
            raise AttributeError("classes_ and class_shares_ exist only if the fit had classes")
        return shares[0] if len(self.targets_) == 1 else shares

    def _fit(self, arguments: Arguments, covariates: Any) -> None:
        shift = _core.Shift.__members__[choice("shift", self.shift, ("measurement", "auto"))]
        kind, arguments = label_kind(self.label_kernel), matched_by_name(arguments)
        arguments.check_columns()
        schema, names, levels = learn_schema(arguments), [], {}
        if (table := _as_covariates(covariates)) is not None:
            of_covariates = learn_schema(Arguments([Part("covariates", table, "y", None)], {}))
            names, levels = label_texts(column_labels(table)), of_covariates.levels
            arguments = replace(
                arguments, stacked=arguments.stacked | {"covariates": of_covariates.coded(table)}
            )
        has_labels = any(part.y is not None for part in arguments.parts)
        use = LabelUse(kind, signed=True, needs_target=False) if has_labels else None
        rows = read_fit_rows(as_numbers(arguments, schema), use)
        if isinstance(rows, Dataset):
            refuse_values(rows.X, arguments.parts[0].X, "X", allows_missing=True)
        coding, inputs = rows.coding, core_inputs(rows, arguments, self.n_jobs)
        inputs |= {"levels": schema.levels, "domain_names": names_of(coding.domains)}
        reference = None
        if self.reference is not None:
            reference = _number_of(
                self.reference, "reference", coding.domains, coding.numbers.tolist()
            )
        options = _core.CorrectorOptions(
            reference, shift, seed_of(self.random_state), names, levels
        )
        with shown_runtime(self.n_jobs, False) as runtime:
            model = _core.fit_corrector(inputs, options, runtime)
        self._adopt(model, unnamed_columns(arguments.columns))

    def _restore(self, model: _core.Model) -> "DomainCorrector":
        """Take a loaded model, and the parameters that made it."""
        self._adopt(model, model.column_labels)
        options, numbers = self._info().options, self._info().domains
        self.reference = dict(zip(numbers, self.domains_.tolist(), strict=True)).get(
            options.reference
        )
        return self.set_params(shift=options.shift.name, random_state=options.seed or None)

    def _info(self) -> _core.CorrectorInfo:
        info = _core.corrector_info(self._fitted_model())
        assert info is not None
        return info

    def _schema(self) -> Schema:
        return Schema(list(getattr(self, "feature_names_in_", [])), self._info().levels)

    def _checked(self, X: Any) -> Any:
        names = self._schema().names
        X = as_table(X, names)
        check_features(self, in_order(header_of(X), names))
        return X

    def _coded(self, covariates: Any) -> Any:
        """The covariates as numbers, in the order of the fit's."""
        options = self._info().options
        if (table := _as_covariates(covariates)) is None:
            return None
        table, names = in_order(table, options.covariate_names), options.covariate_names
        if len(names) > 1 and label_texts(column_labels(table)) not in ([], names):
            raise ValueError(f"covariates must have the fit's columns, which are {names[:20]}")
        return Schema([], options.covariate_levels).coded(table, "covariates")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _as_covariates(given: Any) -> Any:
    """A vector is one column, and an array that holds text is a frame."""
    if given is None or is_dask(given):
        return (
            given
            if given is None or given.ndim == 2
            else given.to_frame()
            if is_dask_frame(given)
            else given[:, None]
        )
    table = as_columns(given, "covariates")
    if as_frame(table) is None and np.asarray(table).dtype.kind in "OUS":
        return as_table([dict(enumerate(row)) for row in np.asarray(table, object)])
    return table


def _number_of(name: Any, argument: str, domains: NDArray[Any], numbers: list[int]) -> int:
    """The core's number for a domain. A name that is no number or date is held as its text."""
    known = dict(zip(domains, numbers, strict=True))
    if (number := known.get(name, known.get(str(name)))) is None:
        raise ValueError(
            f"{argument} names {name}, but the fit's domains are {domains.tolist()[:20]}; a new "
            "domain needs for_domain"
        )
    return number


def _like(model: DomainCorrector, X: Any, corrected: NDArray[Any]) -> Any:
    """A frame with the corrected columns in place of its own, which leaves it the others' types."""
    if (frame := as_frame(X)) is None:
        return corrected
    labels, library = column_labels(in_order(X, model._schema().names)), frame.implementation
    columns = [
        nw.new_series(labels[j], corrected[:, j], backend=library) for j in model._info().columns
    ]
    if not library.is_pandas():
        columns = [c.fill_nan(None) if frame[c.name].null_count() else c for c in columns]
    return frame.with_columns(columns).to_native()


def _correct(model: DomainCorrector, X: Any, sample_domain: Any, covariates: Any) -> Any:
    matrix, numbers = as_matrix(model._schema().coded(X)), None
    if domains := domains_beside(X, sample_domain, matrix.shape[0]):
        fitted = model.domains_, model._info().domains
        own = [_number_of(name, "sample_domain", *fitted) for name in domains.names]
        numbers = np.array(own, np.int32)[domains.places]
    if covariates is not None and not isinstance(covariates, Column):
        covariates = computed(covariates, "covariates")
        check_matched({"X": X, "covariates": covariates})
        covariates = read_argument(covariates, matrix.shape[0], "covariates", [])
    values = None if covariates is None else covariates.floats().reshape(len(covariates), -1)
    corrected = np.empty(matrix.shape, result_dtype(matrix))
    with shown_runtime(model.n_jobs, False) as runtime:
        _core.correct(model._model, matrix, corrected, numbers, values, runtime)
    return _like(model, X, corrected)
