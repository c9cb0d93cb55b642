"""What TransferClassifier and TransferRegressor share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tcakit import _core
from tcakit._base.checks import choice
from tcakit._base.docs import shared_docs
from tcakit._base.types import Codes, Floats, Inputs
from tcakit._bridge.names import names_of, values_of
from tcakit._bridge.options import numbers_of, set_numbers
from tcakit._bridge.runtime import shown_runtime
from tcakit._estimator.rows import (
    ROWS_WORTH_A_BAR,
    FitRows,
    answer_rows,
    core_inputs,
    read_fit_rows,
)
from tcakit._estimator.stored import Stored
from tcakit._input.arguments import Arguments, Part, holds_matrices, of_adapt, of_fit
from tcakit._input.beside import Domains
from tcakit._input.coding import Coding
from tcakit._input.dataset import Dataset
from tcakit._input.features import check_features, unnamed_columns
from tcakit._input.frames import as_table
from tcakit._input.labels import LabelUse, warn_of_column_vector
from tcakit._input.matrices import header_of
from tcakit._input.order import computed, refuse_reshuffled
from tcakit._input.roles import is_negative
from tcakit._input.tables import (
    Schema,
    as_numbers,
    in_order,
    learn_schema,
    matched_by_name,
)
from tcakit._input.truth import accuracy, r2

PredictorType = TypeVar("PredictorType", bound="Predictor")


class Answers(NamedTuple):
    values: Floats
    probabilities: Floats
    classes: Codes


# What a public method makes of the core's answers.
Presenter = Callable[[Any, Answers], NDArray[Any]]


@dataclass(eq=False, repr=False, kw_only=True)
class Predictor(Stored):
    __metadata_request__fit: ClassVar = dict.fromkeys(
        ["sample_domain", "labeled", "sample_weight"], True
    )
    __metadata_request__predict: ClassVar = {"sample_domain": True}
    __metadata_request__score: ClassVar = {
        "sample_domain": True,
        "sample_weight": True,
        "allow_source": True,
    }
    _label_kind: ClassVar[str]
    shift: str = "auto"
    scale_columns: bool | str = "auto"
    n_landmarks: int = 1000
    max_memory: float | None = None
    n_jobs: int | None = None
    random_state: Any = None
    verbose: bool = False

    @shared_docs
    def fit(
        self: PredictorType,
        X: Any,
        y: Any,
        sample_domain: Any = None,
        labeled: Any = None,
        sample_weight: Any = None,
    ) -> PredictorType:
        """Learn the source, and adapt to each target that ``sample_domain`` marks.

        Parameters
        ----------
        $X
            It may have missing values, and a frame may have categories. It may be a Dask array or
            data frame, as may the other arguments.
        y : array of shape (n_rows,), or (n_rows, n_outputs) for a regressor
            Each row's class or values, with NaN or None where it is not known.
        $sample_domain
            With no target, the source alone is learnt, and :meth:`for_domain` adapts it later.
        $labeled
        $sample_weight

        Returns
        -------
        self
        """
        warn_of_column_vector(self, y)
        self._fit(of_fit(X, y, sample_domain, labeled, sample_weight))
        return self

    @shared_docs
    def adapt(self, Xs: Any, Xt: Any, ys: Any, yt: Any = None, sample_weight: Any = None) -> Any:
        """Fit on labelled sources and a target, and predict the target's rows.

        The sources become the domains 1, 2 and so on, and the targets −1, −2 and so on. Any
        argument may be a Dask collection.

        Parameters
        ----------
        $Xs_Xt
            A list holds several targets, and ``yt`` is then a list too.
        $ys
        $yt
        $stacked_weight

        Returns
        -------
        array of shape (n_target_rows,) or (n_target_rows, n_outputs), or list of arrays
            The same as ``predict(Xt)``, or the predictions for each target.
        """
        self._fit(of_adapt(Xs, Xt, ys, yt, sample_weight, several_targets=True))
        respond = partial(self._respond, type(self)._present, by_label=False)
        if holds_matrices(Xt):
            return [respond(X, -number) for number, X in enumerate(Xt, 1)]
        return respond(Xt, None)

    @shared_docs
    def for_domain(
        self: PredictorType,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        shift: str | None = None,
    ) -> PredictorType:
        """Give a new predictor, adapted to one new domain. No source data is needed.

        This predictor stays as it is. The new one starts from the source that was learnt, whatever
        this one was adapted to, and takes this one's parameters as they are now.

        Parameters
        ----------
        X : matrix of shape (n_rows, n_features)
            Rows of the new domain, with the fit's columns. They may be a Dask array or data frame.
        y : array of shape (n_rows,) or (n_rows, n_outputs), optional
            Any labels that are known, with NaN or None on the other rows.
        $sample_weight
        shift : "auto", "measurement" or "population", optional
            What is known of this domain's shift, in place of the predictor's own ``shift``.

        Returns
        -------
        TransferClassifier or TransferRegressor
            A fitted predictor, in which the new domain is −1 and the source is 1.

        Examples
        --------
        >>> from tcakit import TransferClassifier
        >>> from tcakit.quickstart import shifted_digits
        >>> Xs, Xt, ys, yt = shifted_digits()
        >>> base = TransferClassifier().fit(Xs, ys)
        >>> base.for_domain(Xt).score(Xt, yt) > base.score(Xt, yt) + 0.1
        True
        """
        model, schema = self._fitted_model(), self._schema()
        _core.check_adaptable(model)
        warn_of_column_vector(self, y)
        X = in_order(as_table(X, schema.names), schema.names)
        check_features(self, header_of(X))
        given = of_fit(X, sample_weight=sample_weight).stacked
        arguments = Arguments([Part("X", X, "y", y, -1)], given, self._outputs())
        use = LabelUse(self._label_kind, signed=True, known=self._known_labels())
        site = type(self)(**self.get_params(deep=False))
        site.shift = self.shift if shift is None else shift
        options = site._options()
        if arguments.parts[0].raw_columns - {*schema.levels, *schema.empty_columns}:
            learn_schema(arguments)  # It finds the cell that made a column of numbers text.
        rows = self._read(as_numbers(arguments, schema), use)
        inputs = core_inputs(rows, arguments, self.n_jobs)
        classes = self._classes_with(rows.coding)
        self._add_labels(options, inputs, classes, [])
        with shown_runtime(self.n_jobs, self.verbose) as runtime:
            adapted = _core.for_domain(model, inputs, options, runtime)
        site._take(adapted, self._unnamed_columns, classes)
        return site

    @shared_docs
    def predict(self, X: Any, sample_domain: Any = None) -> Any:
        """Predict any rows.

        Parameters
        ----------
        $new_rows

        Returns
        -------
        array of shape (n_rows,), or (n_rows, n_outputs)
            Each row's class or values. For Dask input it is a lazy Dask array.
        """
        return self._respond(type(self)._present, X, sample_domain)

    @shared_docs
    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        sample_domain: Any = None,
        allow_source: bool = True,
    ) -> float:
        """The accuracy or, for a regressor, the R² of ``predict(X, sample_domain)``.

        Parameters
        ----------
        $score_parameters

        Returns
        -------
        float
            It is 1 if every prediction is right.
        """
        refuse_reshuffled(X, "X")
        predicted = computed(self.predict(X, sample_domain), "X")
        if self._label_kind == "linear":
            return r2(X, predicted, y, sample_weight, self._outputs())
        return accuracy(X, predicted, y, sample_weight, self.classes_)

    @shared_docs
    def novelty(self, X: Any, sample_domain: Any = None) -> Any:
        """Say how unlike the source each row is, such as a row of a class that the source lacks.

        The value is the share of held-out source rows that are less strange. So about 5% of rows
        like the source's are over 0.95, whatever the data. In a target, a row is judged together
        with the rows around it, and the strangeness that all of the target has is taken off.

        Parameters
        ----------
        $new_rows

        Returns
        -------
        array of shape (n_rows,)
            From 0 to 1; higher is stranger. For Dask input it is a lazy Dask array.

        Examples
        --------
        >>> from tcakit import TransferClassifier
        >>> from tcakit.quickstart import shifted_digits
        >>> Xs, Xt, ys, yt = shifted_digits()
        >>> model = TransferClassifier().fit(Xs[ys != 0], ys[ys != 0]).for_domain(Xt)
        >>> novelty = model.novelty(Xt)
        >>> bool(novelty[yt == 0].mean() > 0.9), bool(novelty[yt != 0].mean() < 0.6)
        (True, True)
        """
        schema = self._schema()
        return answer_rows(self, _novelty, X, sample_domain, lambda _: np.empty(0), schema=schema)

    @property
    def domains_(self) -> NDArray[Any]:
        """The fit's domains, with the targets first."""
        info = self._info()
        return values_of(info.domain_names) if info.domain_names.names else np.array(info.domains)

    @property
    def scaled_columns_(self) -> bool:
        """Whether the columns were brought to one scale."""
        return self._info().scaled_columns

    def _add_labels(
        self, options: _core.PredictorOptions, inputs: Inputs, classes: Any, outputs: list[Any]
    ) -> None:
        """Add the options and the names that depend on the labels."""
        raise NotImplementedError

    def _present(self, answers: Answers) -> NDArray[Any]:
        raise NotImplementedError

    def _known_labels(self) -> NDArray[Any]:
        """Labels like the source's, beside which those of a new domain are read."""
        raise NotImplementedError

    def _classes_with(self, coding: Coding) -> NDArray[Any] | None:
        """A classifier's classes, with any that a new domain adds."""
        return None

    def _outputs(self) -> list[Any]:
        """The names of a regressor's outputs, if they have any."""
        return []

    def _options(self) -> _core.PredictorOptions:
        options = _core.PredictorOptions()
        shifts = _core.Shift.__members__
        options.shift = shifts[choice("shift", self.shift, tuple(shifts))]
        set_numbers(options, self.get_params(deep=False))
        if isinstance(self.scale_columns, bool | np.bool_):
            options.scale_columns = bool(self.scale_columns)
        elif not isinstance(self.scale_columns, str) or self.scale_columns != "auto":
            raise ValueError(f"scale_columns={self.scale_columns!r} must be 'auto', True or False")
        return options

    def _read(self, arguments: Arguments, use: LabelUse | None) -> FitRows:
        rows = read_fit_rows(arguments, use)
        if isinstance(rows, Dataset):
            return rows
        from tcakit import _dask

        return _dask.without_copies(rows, self.n_jobs)

    def _fit(self, arguments: Arguments) -> None:
        options, arguments = self._options(), matched_by_name(arguments)
        arguments.check_columns()
        schema = learn_schema(arguments.checked_for_labels())
        use = LabelUse(self._label_kind, signed=True, needs_target=False)
        rows = self._read(as_numbers(arguments, schema), use)
        coding, inputs = rows.coding, core_inputs(rows, arguments, self.n_jobs)
        inputs["levels"] = schema.levels
        if arguments.has_domains:
            inputs["domain_names"] = names_of(coding.domains)
        outputs = arguments.outputs if len(arguments.outputs) == coding.n_outputs else []
        self._add_labels(options, inputs, coding.classes, outputs)
        solve = _core.fit_regressor if coding.classes is None else _core.fit_classifier
        with shown_runtime(self.n_jobs, self.verbose) as runtime:
            model = solve(inputs, options, runtime)
        self._take(model, unnamed_columns(arguments.columns), coding.classes)

    def _take(self, model: _core.Model, unnamed: list[str], classes: NDArray[Any] | None) -> None:
        self._adopt(model, unnamed)
        if classes is not None:
            self.classes_: NDArray[Any] = classes

    def _restore(self, model: _core.Model, options: _core.PredictorOptions) -> None:
        """Take a loaded model, and the parameters that made it."""
        self.scale_columns = "auto" if options.scale_columns is None else options.scale_columns
        self.set_params(shift=options.shift.name, **numbers_of(options))
        self._adopt(model, model.column_labels)

    def _schema(self) -> Schema:
        info, names = self._info(), list(getattr(self, "feature_names_in_", []))
        return Schema(names, info.levels, info.relied_on, info.empty_columns)

    def _respond(
        self, present: Presenter, X: Any, sample_domain: Any, *, by_label: bool = True
    ) -> Any:
        width, ask = self._fitted_model().n_features, partial(_ask, present)

        def empty(_rows: Any) -> NDArray[Any]:
            """One row shows the answers' type and width."""
            return ask(self, np.zeros((1, width)), None)[:0]

        schema = self._schema()
        return answer_rows(self, ask, X, sample_domain, empty, by_label=by_label, schema=schema)

    def _domain_numbers(self, domains: Domains | None) -> Codes | None:
        """The core's number for each row's domain."""
        numbers = self._info().domains
        if domains is None:
            return None
        names, places = domains
        known = dict(zip(self.domains_, numbers, strict=True))
        any_target = np.iinfo(np.int32).min
        found = []
        # With no target, any new domain gets the source's own model.
        for name, negative in zip(names, is_negative(names) | (numbers[0] >= 0), strict=True):
            # A name that is no number or date is held as its text.
            found.append(known.get(name, known.get(str(name), any_target if negative else None)))
            if found[-1] is None:
                raise ValueError(
                    f"sample_domain holds {name}, but the fit's domains are "
                    f"{self.domains_.tolist()[:20]}; adapt to it with for_domain, or "
                    "leave sample_domain out"
                )
        return np.array(found, np.int32)[places]

    def _info(self) -> _core.PredictorInfo:
        info = _core.predictor_info(self._fitted_model())
        assert info is not None
        return info

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


def _call(function: Callable[..., Any], model: Predictor, X: Any, given: Domains | None) -> Any:
    domains = model._domain_numbers(given)
    with shown_runtime(model.n_jobs, model.verbose and X.shape[0] > ROWS_WORTH_A_BAR) as runtime:
        return function(model._model, X, domains, runtime)


def _ask(present: Presenter, model: Predictor, X: Any, given: Domains | None) -> NDArray[Any]:
    return present(model, Answers(*_call(_core.predict, model, X, given)))


def _novelty(model: Predictor, X: Any, given: Domains | None) -> Floats:
    return _call(_core.novelty, model, X, given)
