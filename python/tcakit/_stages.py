"""The rows before and after a model adapts them, for ``diagnose`` and the plots."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from tcakit._adapted import _Adapted
from tcakit._candidates import flat_steps, takes_domains
from tcakit._columns import Codes
from tcakit._frames import as_frame
from tcakit._input import as_matrix, as_pair, row_count
from tcakit._mmde import MMDE
from tcakit._pairs import _holds_matrices, stack
from tcakit._pipelines import fit_with_roles
from tcakit._predictor import Predictor
from tcakit._scaler import DomainScaler

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Sources:
    """One source, or a list of them as one matrix."""

    X: Any
    y: Any
    domains: Codes  # The sources are numbered from 1.


@dataclass(frozen=True)
class Stages:
    """The sources' rows and the target's, as the adapter gets them and as it leaves them.

    A transfer predictor has no embedding, so its probabilities or predictions stand for one.
    """

    before: tuple[Any, Any]
    after: tuple[Any, Any]
    steps: list[Any]


def join_sources(Xs: Any, Xt: Any, ys: Any) -> Sources:
    if not _holds_matrices(Xs):
        return Sources(Xs, ys, np.ones(row_count(Xs, "Xs"), np.int32))
    rows = stack(Xs, Xt, ys, as_frames=True)
    kept, y = np.flatnonzero(rows.domains > 0), None
    if rows.y is not None:
        y = np.ma.array(rows.y[kept])
        y[~np.asarray(rows.labeled)[kept]] = np.ma.masked
    return Sources(_safe_indexing(rows.X, kept), y, rows.domains[kept])


def steps_of(model: Any) -> list[Any]:
    """The estimators that rows pass through, with pipelines and adapted predictors opened."""
    *steps, last = flat_steps(model)
    if not isinstance(last, _Adapted):
        return [*steps, last]
    adapter = last.adapter_ if hasattr(last, "adapter_") else last._new_adapter()
    return [*steps, *steps_of(adapter), last._estimator()]


def adapter_position(steps: list[Any]) -> int:
    """The first step that adapts. A step of another library has no such mark, and counts as 0."""
    return next((i for i, step in enumerate(steps) if hasattr(step, "adapt")), 0)


def predictor_of(model: Any) -> Any:
    """The model's last step if that predicts, or else None."""
    last = steps_of(model)[-1]
    return last if hasattr(last, "predict") else None


def _fitted(model: Any, Xs: Any, Xt: Any, ys: Any) -> Any:
    try:
        check_is_fitted(model)
    except NotFittedError:
        model = clone(model)
    else:
        return model
    if hasattr(model, "adapt"):
        model.adapt(Xs, Xt, ys)
        return model
    if hasattr(model, "predict") and not takes_domains(model[-1]):
        model = model[:-1]  # A plain predictor would learn the target's placeholder labels.
    rows = stack(Xs, Xt, ys, as_frames=True)
    fit_with_roles(model, "fit", rows.X, rows.y, rows.domains, rows.labeled)
    return model


def _as_fitted(step: DomainScaler | Predictor, domains: Codes, count: int) -> NDArray[Any]:
    """The names under which the step knows the rows' sources, of which there are ``count``."""
    if isinstance(step, DomainScaler):
        names = step.domains_[~np.isin(step.domains_, step.targets_)]
    else:
        names = step.domains_[np.array(step._info().domains) >= 0]
    if len(names) != count:
        raise ValueError(
            f"{type(step).__name__} was fitted on the sources {names.tolist()[:20]}, so Xs must "
            "be a list with a matrix for each of them, in that order"
        )
    return names[domains - 1]


def _apply(step: Any, source: Any, target: Any, domains: Codes, count: int) -> tuple[Any, Any]:
    if isinstance(step, Predictor):
        answer = getattr(step, "predict_proba" if is_classifier(step) else "predict")
        answers = answer(source, _as_fitted(step, domains, count)), answer(target)
        return np.c_[answers[0]], np.c_[answers[1]]
    if isinstance(step, DomainScaler):
        return step.transform(source, _as_fitted(step, domains, count)), step.transform(target)
    return step.transform(source), step.transform(target)


def _take(X: Any, rows: Rows) -> Any:
    if (frame := as_frame(X)) is not None:
        return frame[rows].to_native()
    return _safe_indexing(X.tocsr() if sparse.issparse(X) else X, rows)


def _picked(pair: tuple[Any, Any], rows: tuple[Rows, Rows] | None) -> tuple[Any, Any]:
    return pair if rows is None else (_take(pair[0], rows[0]), _take(pair[1], rows[1]))


def stages(model: Any, Xs: Any, Xt: Any, ys: Any, rows: tuple[Rows, Rows] | None = None) -> Stages:
    """An unfitted model's clone is fitted on all rows. Only ``rows``, if given, are then mapped."""
    sources = join_sources(Xs, Xt, ys)
    pair = sources.X, Xt
    if isinstance(model, MMDE):  # It maps no rows but its own.
        before, after = as_pair(*pair, ("Xs", "Xt")), clone(model).adapt(*pair, sources.y)
        return Stages(_picked(before, rows), _picked(after, rows), [model])
    if not any(hasattr(s, "transform") or isinstance(s, Predictor) for s in steps_of(model)):
        raise ValueError(f"model={model!r} must be an adapter or a transfer predictor, or hold one")
    steps = steps_of(_fitted(model, Xs, Xt, ys))
    if hasattr(steps[-1], "predict") and not isinstance(steps[-1], Predictor):
        steps.pop()
    pair, domains = _picked(pair, rows), sources.domains[slice(None) if rows is None else rows[0]]
    for position, step in enumerate(steps):
        if position == adapter_position(steps):
            before = as_pair(*pair, ("Xs", "Xt"))
        pair = _apply(step, *pair, domains, sources.domains.max())
    return Stages(before, (as_matrix(pair[0]), as_matrix(pair[1])), steps)


def sample_rows(count: int, most: int, rng: np.random.Generator) -> NDArray[np.intp]:
    return np.sort(rng.choice(count, min(count, most), replace=False))
