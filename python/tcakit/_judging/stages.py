"""The rows before and after a model adapts them, for ``diagnose`` and the plots."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from tcakit._base.types import Codes, Rows
from tcakit._compose.adapted import Adapted
from tcakit._compose.pipelines import fit_adapting, fit_transform_steps, flat_steps, takes_domains
from tcakit._compose.scaler import DomainScaler
from tcakit._corrector import DomainCorrector
from tcakit._embeddings.base import Embedding
from tcakit._embeddings.mmde import MMDE
from tcakit._input.arguments import Arguments, of_adapt
from tcakit._input.dataset import read_dataset, read_rows
from tcakit._input.labels import LabelUse
from tcakit._input.matrices import as_matrix, as_pair, row_count, take_rows
from tcakit._input.tables import matched_by_name
from tcakit._judging.candidates import as_plain
from tcakit._predictors.base import Predictor


@dataclass(frozen=True)
class Stages:
    """The sources' rows and the target's, as the adapter gets them and as it leaves them.

    A transfer predictor has no embedding, so its probabilities or predictions stand for one.
    """

    before: tuple[Any, Any]
    after: tuple[Any, Any]
    steps: list[Any]
    given: tuple[Any, Any]  # ``before``, with its names, categories and missing values
    last_target: Any  # The target's rows as the last step gets them.


def source_domains(arguments: Arguments) -> Codes:
    """For each row of the sources, its source's number from 1."""
    sizes = [row_count(part.X, part.name) for part in arguments.parts[:-1]]
    return np.repeat(np.arange(1, len(sizes) + 1, dtype=np.int32), sizes)


def steps_of(model: Any) -> list[Any]:
    """The estimators that rows pass through, with pipelines and adapted predictors opened."""
    *steps, last = flat_steps(model)
    if not isinstance(last, Adapted):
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


def label_kind_of(model: Any) -> str:
    """The kind of LabelUse that the model's predictor asks for or, if it has none, its adapters."""
    predictor = predictor_of(model)
    if predictor is not None and (is_classifier(predictor) or is_regressor(predictor)):
        return "delta" if is_classifier(predictor) else "linear"
    uses = [step._label_use() for step in steps_of(model) if isinstance(step, Embedding)]
    kinds = [getattr(step, "label_kernel", "auto") for step in steps_of(model)]
    kinds += [use.kind for use in uses if use is not None]
    return next((kind for kind in kinds if kind != "auto"), "sure")


def fit_steps(steps: list[Any], arguments: Arguments, kind: str) -> None:
    """Fit the steps in place. The last may be a predictor if it takes domains."""
    has_labels = any(part.y is not None for part in arguments.parts)
    use = LabelUse("auto" if kind == "sure" else kind, signed=True) if has_labels else None
    data = read_dataset(arguments, use, raw=True)
    if takes_domains(steps[-1]):
        fit_adapting(steps[-1], "fit", fit_transform_steps(steps[:-1], data), data)
    else:
        fit_transform_steps(steps, data)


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
    steps = flat_steps(model)
    if hasattr(steps[-1], "predict") and not takes_domains(steps[-1]):
        steps.pop()  # It maps no rows.
    fit_steps(steps, of_adapt(Xs, Xt, ys), label_kind_of(model))
    return model


def _as_fitted(scaler: DomainScaler | DomainCorrector, domains: Codes, count: int) -> NDArray[Any]:
    """The names under which the scaler knows the rows' sources, of which there are ``count``."""
    names = scaler.domains_[~np.isin(scaler.domains_, scaler.targets_)]
    if len(names) != count:
        raise ValueError(
            f"{type(scaler).__name__} was fitted on the sources {names.tolist()[:20]}, so Xs must "
            "be a list with a matrix for each of them, in that order"
        )
    return names[domains - 1]


def _apply(step: Any, source: Any, target: Any, domains: Codes, count: int) -> tuple[Any, Any]:
    if isinstance(step, Predictor):
        answer = getattr(step, "predict_proba" if is_classifier(step) else "predict")
        names = step.domains_[np.array(step._info().domains) >= 0]
        # Sources that are not the fit's own are all answered for as its last one is.
        own = names[domains - 1] if len(names) == count else step.domains_[-1]
        return np.c_[answer(source, own)], np.c_[answer(target)]
    if isinstance(step, DomainScaler | DomainCorrector):
        return step.transform(source, _as_fitted(step, domains, count)), step.transform(target)
    return step.transform(source), step.transform(target)


def _picked(pair: tuple[Any, Any], rows: tuple[Rows, Rows] | None) -> tuple[Any, Any]:
    return pair if rows is None else (take_rows(pair[0], rows[0]), take_rows(pair[1], rows[1]))


def stages(model: Any, Xs: Any, Xt: Any, ys: Any, rows: tuple[Rows, Rows] | None = None) -> Stages:
    """An unfitted model's clone is fitted on all rows. Only ``rows``, if given, are then mapped."""
    arguments = matched_by_name(of_adapt(Xs, Xt))
    Xs, Xt = arguments.paired([part.X for part in arguments.parts])
    sources = source_domains(arguments)
    pair = read_rows(Arguments(arguments.parts[:-1], {}), raw=True), Xt
    if isinstance(model, MMDE):  # It maps no rows but its own.
        before, after = as_pair(*pair, ("Xs", "Xt")), clone(model).adapt(*pair)
        return Stages(_picked(before, rows), _picked(after, rows), [model], _picked(pair, rows), Xt)
    if not any(hasattr(s, "transform") or isinstance(s, Predictor) for s in steps_of(model)):
        raise ValueError(f"model={model!r} must be an adapter or a transfer predictor, or hold one")
    steps = steps_of(_fitted(model, Xs, Xt, ys))
    if hasattr(steps[-1], "predict") and not isinstance(steps[-1], Predictor):
        steps.pop()
    pair, domains = _picked(pair, rows), sources[slice(None) if rows is None else rows[0]]
    for position, step in enumerate(steps):
        if position == adapter_position(steps):
            given, (source, target) = pair, as_plain(*pair)
            before = as_pair(source, target, ("Xs", "Xt"))
        last_target = pair[1]
        pair = _apply(step, *pair, domains, sources.max())
    return Stages(before, (as_matrix(pair[0]), as_matrix(pair[1])), steps, given, last_target)


def sample_rows(count: int, most: int, rng: np.random.Generator) -> Rows:
    return np.sort(rng.choice(count, min(count, most), replace=False))
