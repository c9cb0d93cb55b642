"""What TransferClassifier and TransferRegressor share."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from tcakit import _core
from tcakit._adapter import ROWS_WORTH_A_BAR, path_bytes
from tcakit._columns import (
    Codes,
    Floats,
    factorize_domains,
    is_masked,
    is_negative,
    labels_per_row,
    per_row,
    require_some_weight,
)
from tcakit._dataset import Dataset, classes_of, names_of, read_rows
from tcakit._docs import shared_docs
from tcakit._input import any_dask, as_matrix, computed, is_dask
from tcakit._labels import require_y
from tcakit._names import check_features, record_features, unnamed_columns
from tcakit._options import byte_count, integer, seed_of
from tcakit._pairs import stack, with_placeholders
from tcakit._report import Report
from tcakit._runtime import shown_runtime

PredictorType = TypeVar("PredictorType", bound="Predictor")


class Answers(NamedTuple):
    values: Floats
    probabilities: Floats
    classes: Codes


# What a public method makes of the core's answers.
Presenter = Callable[[Any, Answers], NDArray[Any]]


class Predictor(BaseEstimator):
    __metadata_request__fit: ClassVar = {"sample_domain": True, "labeled": True}
    __metadata_request__predict: ClassVar = {"sample_domain": True}
    __metadata_request__score: ClassVar = {
        "sample_domain": True,
        "sample_weight": True,
        "allow_source": True,
    }
    _label_kernel: ClassVar[str]

    def __init__(
        self,
        *,
        scale_columns: bool | str = "auto",
        n_landmarks: int = 1000,
        max_memory: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.scale_columns = scale_columns
        self.n_landmarks = n_landmarks
        self.max_memory = max_memory
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @shared_docs
    def fit(
        self: PredictorType,
        X: Any,
        y: Any,
        sample_domain: Any = None,
        labeled: Any = None,
        sample_weight: Any = None,
    ) -> PredictorType:
        """Learn to predict the target's rows from the rows of all domains.

        Parameters
        ----------
        $X
            It may be a Dask array or data frame, as may the other arguments.
        y : array of shape (n_rows,), or (n_rows, n_outputs) for a regressor
            Each row's class or values. Only the labelled rows' entries are read.
        $sample_domain
            With no target, the fit warns that nothing is adapted.
        $labeled
        $sample_weight

        Returns
        -------
        self
        """
        if is_dask(X):
            from tcakit import _dask

            given = {"sample_domain": sample_domain, "labeled": labeled}
            source = _dask.Source.of_fit(X, y=y, sample_weight=sample_weight, **given)
            self._adopt(*_dask.fit_predictor(self, source), source.header)
        else:
            self._fit(X, y, sample_domain, labeled, sample_weight, header=X)
        return self

    @shared_docs
    def adapt(self, Xs: Any, Xt: Any, ys: Any, yt: Any = None, sample_weight: Any = None) -> Any:
        """Fit on labelled sources and a target, and predict the target's rows.

        The sources become the domains 1, 2 and so on, and the target becomes the domain -1. Any
        argument may be a Dask collection.

        Parameters
        ----------
        $Xs_Xt
        $ys
        $yt
        $stacked_weight

        Returns
        -------
        array of shape (n_target_rows,), or (n_target_rows, n_outputs)
            The same as ``predict(Xt)``.
        """
        if any_dask(Xs, Xt):
            from tcakit import _dask

            source = _dask.Source.of_adapt(Xs, Xt, ys, yt, sample_weight=sample_weight)
            self._adopt(*_dask.fit_predictor(self, source), source.header)
        else:
            rows = stack(Xs, Xt, ys, yt)
            self._fit(rows.X, rows.y, rows.domains, rows.labeled, sample_weight, rows.parts[0])
        return self._respond(type(self)._present, Xt, None, check_names=False)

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

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole predictor, with its scaling and its names, for ``tcakit.load`` or C++.

        Parameters
        ----------
        path : str or path
            The file to write. A failed save leaves an older file there whole.
        """
        self._fitted_model().save(path_bytes(path))

    @property
    def domains_(self) -> NDArray[Any]:
        """The fit's domains, with the targets first."""
        info = self._info()
        return classes_of(info.domain_names) if info.domain_names.names else np.array(info.domains)

    @property
    def scaled_columns_(self) -> bool:
        """Whether the columns were brought to one scale."""
        return self._info().scaled_columns

    @property
    def report_(self) -> Report:
        """What the fit used, and its time by phase."""
        return Report(**self._fitted_model().report)

    def _read_labels(self, data: Dataset, y: Any, labeled: Any) -> None:
        raise NotImplementedError

    def _weigh_classes(self, options: _core.PredictorOptions, classes: NDArray[Any] | None) -> None:
        """Add the options that depend on the labels."""

    def _present(self, answers: Answers) -> NDArray[Any]:
        raise NotImplementedError

    def _options(self) -> _core.PredictorOptions:
        options = _core.PredictorOptions()
        options.n_landmarks = integer("n_landmarks", self.n_landmarks)
        options.seed = seed_of(self.random_state)
        if self.max_memory is not None:
            options.max_memory = byte_count("max_memory", self.max_memory)
        if isinstance(self.scale_columns, bool | np.bool_):
            options.scale_columns = bool(self.scale_columns)
        elif not isinstance(self.scale_columns, str) or self.scale_columns != "auto":
            raise ValueError(f"scale_columns={self.scale_columns!r} must be 'auto', True or False")
        return options

    def _fit(
        self, X: Any, y: Any, sample_domain: Any, labeled: Any, sample_weight: Any, header: Any
    ) -> None:
        options = self._options()
        data = read_rows(X, sample_domain, sample_weight, header)
        require_some_weight(data.weights)
        self._read_labels(data, require_y(y), labeled)
        if sample_domain is not None:
            names, places = factorize_domains(
                per_row(sample_domain, len(data.domains), "sample_domain")
            )
            first_rows = np.unique(data.domains, return_index=True)[1]
            data.domain_names = names_of(names[places[first_rows]])
        self._weigh_classes(options, data.classes)
        solve = _core.fit_regressor if data.classes is None else _core.fit_classifier
        with shown_runtime(self.n_jobs, self.verbose) as runtime:
            model = solve(data, options, runtime)
        self._adopt(model, data.classes, header)

    def _adopt(
        self, model: _core.Model, classes: NDArray[Any] | None = None, header: Any = None
    ) -> None:
        """The one step that changes the estimator, so a failed fit leaves it as it was."""
        self._model = model
        self._unnamed_columns = unnamed_columns(header)
        record_features(self, model.n_features, model.feature_names)

    def _restore(self, model: _core.Model, options: _core.PredictorOptions) -> None:
        """Take a loaded model, and the parameters that made it."""
        self.scale_columns = "auto" if options.scale_columns is None else options.scale_columns
        self.n_landmarks = options.n_landmarks
        self.max_memory = options.max_memory
        self.random_state = options.seed or None
        self._adopt(model)

    def _respond(
        self, present: Presenter, X: Any, sample_domain: Any, *, check_names: bool = True
    ) -> Any:
        model = self._fitted_model()
        if is_dask(X):
            from tcakit import _dask

            # One row shows the answers' type and width.
            empty = _ask(present, self, np.zeros((1, model.n_features)), None)[:0]
            ask = partial(_ask, present)
            return _dask.map_rows(ask, self, X, sample_domain, empty, check_names=check_names)
        if check_names:
            check_features(self, X)
        X = as_matrix(X)
        if X.shape[1] != model.n_features:
            validate_data(self, X, reset=False, skip_check_array=True)
        return _ask(present, self, X, sample_domain)

    def _domain_numbers(self, sample_domain: Any, rows: int) -> Codes | None:
        """The core's number for each row's domain."""
        numbers = self._info().domains
        if sample_domain is None:
            return None
        names, places = factorize_domains(per_row(sample_domain, rows, "sample_domain"))
        if numbers[0] >= 0:  # With no target, all domains are predicted alike.
            return None
        known = dict(zip(self.domains_.tolist(), numbers, strict=True))
        any_target = np.iinfo(np.int32).min
        found = []
        for name, negative in zip(names, is_negative(names), strict=True):
            # A name that is no number is held as its text.
            found.append(known.get(name, known.get(str(name), any_target if negative else None)))
            if found[-1] is None:
                raise ValueError(
                    f"sample_domain holds {name}, but the fit's domains are {list(known)[:20]}; "
                    "fit again with the new domain's rows, or leave sample_domain out"
                )
        return np.array(found, np.int32)[places]

    def _scored(self, X: Any, y: Any, sample_weight: Any, sample_domain: Any) -> dict[str, Any]:
        """The arguments of a metric, under which a row whose label is masked does not count."""
        predicted = computed(self.predict(X, sample_domain))
        y, sample_weight = computed(y), computed(sample_weight)
        if np.ma.is_masked(y):
            y = labels_per_row(y, len(predicted))
            shown = ~is_masked(y)
            sample_weight = shown * np.asarray(1.0 if sample_weight is None else sample_weight)
            y = with_placeholders(np.ma.getdata(y)[shown], shown)
        return {"y_true": y, "y_pred": predicted, "sample_weight": sample_weight}

    def _info(self) -> _core.PredictorInfo:
        info = _core.predictor_info(self._fitted_model())
        assert info is not None
        return info

    def _fitted_model(self) -> _core.Model:
        check_is_fitted(self)
        return self._model

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_model" in state:
            state["_model"] = self._model.to_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_model" in state:
            self._model = _core.Model.from_bytes(state["_model"], _core.KernelFunction())


def _ask(present: Presenter, model: Predictor, X: Any, sample_domain: Any) -> NDArray[Any]:
    """For a checked matrix in memory."""
    domains = model._domain_numbers(sample_domain, X.shape[0])
    with shown_runtime(model.n_jobs, model.verbose and X.shape[0] > ROWS_WORTH_A_BAR) as runtime:
        answers = Answers(*_core.predict(model._model, X, domains, runtime))
    return present(model, answers)
