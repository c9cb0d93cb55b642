"""An estimator that holds a model of the core: how it is adopted, saved and pickled."""

import os
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from tcakit import _core
from tcakit._base.types import Floats
from tcakit._bridge.options import wrap_function
from tcakit._bridge.report import Report
from tcakit._input.features import label_texts, record_features


def path_bytes(path: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"path={path!r} holds a null byte")
    return encoded


class Stored(BaseEstimator):
    """A subclass is a dataclass, so its parameters are listed once, and inherited."""

    _function: Any = None  # the fit's kernel function, which the core's bytes cannot hold

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model for ``tcakit.load`` or C++.

        The file holds the parameters, the learnt weights, the labels of the columns, classes and
        domains, and the rows against which the kernel is taken. For an exact kernel model those are
        all the training rows, by definition. For an embedding with landmarks they are the
        landmarks: training rows too, unless you gave your own. Guard such a file, or a pickle, as
        you guard the data.

        A predictor's file holds no row. Its landmarks are synthetic points, and it also
        holds sums over the rows, statistics of each column and the levels of categories. That is no
        formal guarantee of privacy.

        Parameters
        ----------
        path : str or path
            The file to write. A failed save leaves an older file there whole.
        """
        model = self._fitted_model().with_column_labels(label_texts(self._unnamed_columns))
        model.save(path_bytes(path))

    @property
    def report_(self) -> Report:
        """How the fit was computed, whether it converged, and its time by phase."""
        return Report(**self._fitted_model().report)

    def _adopt(self, model: _core.Model, unnamed_columns: list[str]) -> None:
        """The one step that changes the estimator, so a failed fit leaves it as it was."""
        kernel = getattr(self, "kernel", None)
        self._model, self._function = model, kernel if callable(kernel) else None
        record_features(self, model.n_features, model.feature_names, unnamed_columns)

    def _fitted_model(self) -> _core.Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._model

    def _target_shares(self) -> Floats:
        shares = self._fitted_model().class_shares
        return shares[0] if len(shares) == 1 else shares

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_model" in state:
            state["_model"] = self._model.to_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A parameter that an earlier release's pickle lacks has the class's default.
        super().__setstate__(state)
        if "_model" in state:
            self._unnamed_columns: list[Any] = state.get("_unnamed_columns", [])
            self._model = _core.Model.from_bytes(state["_model"], wrap_function(self._function))
