"""What TransferClassifier and TransferRegressor share."""

import os
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from tcakit import _core
from tcakit._adapter import path_bytes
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
from tcakit._input import as_matrix
from tcakit._labels import require_y
from tcakit._names import check_features, record_features, unnamed_columns
from tcakit._options import byte_count, integer, seed_of
from tcakit._pairs import stack, with_placeholders
from tcakit._report import Report
from tcakit._runtime import shown_runtime, warn

PredictorType = TypeVar("PredictorType", bound="Predictor")

# Fewer rows are predicted before a progress bar could be read.
ROWS_WORTH_A_BAR = 10_000


class Answers(NamedTuple):
    values: Floats
    probabilities: Floats
    classes: Codes


class Predictor(BaseEstimator):
    __metadata_request__fit: ClassVar = {"sample_domain": True, "labeled": True}
    __metadata_request__predict: ClassVar = {"sample_domain": True}
    __metadata_request__score: ClassVar = {
        "sample_domain": True,
        "sample_weight": True,
        "allow_source": True,
    }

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
        X : array, data frame or sparse matrix of shape (n_rows, n_features)
        y : array of shape (n_rows,), or (n_rows, n_outputs) for a regressor
            Only the labelled rows' entries are read.
        sample_domain : array of shape (n_rows,), optional
            Each row's domain. A negative integer marks a target. Among named domains, a target is
            one without labels. With no target, the fit adapts to nothing.
        labeled : boolean array of shape (n_rows,), optional
            The rows whose label may be read. By default they are the sources' rows.
        sample_weight : array of shape (n_rows,), optional
            A whole number counts as that many copies of the row, and 0 leaves it out.

        Returns
        -------
        self
        """
        self._fit(X, y, sample_domain, labeled, sample_weight, header=X)
        if sample_domain is None:
            warn("all rows are in one domain, so nothing is adapted: give sample_domain")
        return self

    def adapt(
        self, Xs: Any, Xt: Any, ys: Any, yt: Any = None, sample_weight: Any = None
    ) -> NDArray[Any]:
        """Fit on labelled sources and a target, and predict the target's rows.

        Parameters
        ----------
        Xs : matrix, or list of matrices
            The sources, which become the domains 1, 2 and so on.
        Xt : matrix
            The target, which becomes the domain -1.
        ys : array, or list of arrays
            The sources' labels.
        yt : array, optional
            A few of the target's labels, with NaN or None on its other rows.
        sample_weight : array, optional
            A weight for each row of the sources, and then of the target.

        Returns
        -------
        array
            The same as ``predict(Xt)``.
        """
        rows = stack(Xs, Xt, ys, yt)
        self._fit(rows.X, rows.y, rows.domains, rows.labeled, sample_weight, header=rows.parts[0])
        return self._present(self._ask(as_matrix(Xt), None))

    def predict(self, X: Any, sample_domain: Any = None) -> NDArray[Any]:
        """Predict any rows.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_rows, n_features)
        sample_domain : array of shape (n_rows,), optional
            Each row's domain, as the fit named it. By default the rows are the target's.

        Returns
        -------
        array of shape (n_rows,), or (n_rows, n_outputs)
        """
        return self._present(self._answers(X, sample_domain))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model for ``tcakit.load`` or C++. A failed save leaves an older file whole."""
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

    def _solve(
        self, data: Dataset, options: _core.PredictorOptions, runtime: _core.Runtime
    ) -> _core.Model:
        raise NotImplementedError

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
        with shown_runtime(self.n_jobs, self.verbose) as runtime:
            model = self._solve(data, options, runtime)
        self._adopt(model, data, header)

    def _adopt(self, model: _core.Model, data: Dataset | None = None, header: Any = None) -> None:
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

    def _answers(self, X: Any, sample_domain: Any) -> Answers:
        model = self._fitted_model()
        check_features(self, X)
        X = as_matrix(X)
        if X.shape[1] != model.n_features:
            validate_data(self, X, reset=False, skip_check_array=True)
        return self._ask(X, self._domain_numbers(sample_domain, X.shape[0]))

    def _ask(self, X: Any, domains: Codes | None) -> Answers:
        with shown_runtime(self.n_jobs, self.verbose and X.shape[0] > ROWS_WORTH_A_BAR) as runtime:
            return Answers(*_core.predict(self._model, X, domains, runtime))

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
        predicted = self.predict(X, sample_domain)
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
