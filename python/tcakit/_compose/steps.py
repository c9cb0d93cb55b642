"""What the steps of a scikit-learn pipeline are, and what each of them reads."""

import inspect
import sys
from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter


def is_skada_step(step: Any) -> bool:
    skada = sys.modules.get("skada.base")
    return skada is not None and isinstance(step, skada.BaseSelector)


def flat_steps(model: Any) -> list[Any]:
    """The estimators that rows pass through. skada's work only together, and count as one."""
    if not isinstance(model, Pipeline) or any(is_skada_step(step) for _, step in model.steps):
        return [model]
    steps = [step for _, step in model.steps if step not in (None, "passthrough")]
    return [inner for step in steps for inner in flat_steps(step)]


def _reads_domains(part: Any) -> bool:
    return is_skada_step(part) or has_fit_parameter(part, "sample_domain")


def parts_of(step: Any) -> list[Any]:
    """The step and the estimators inside it, as in a search. One that adapts is not opened."""
    if _reads_domains(step):
        return [step]
    held = [value for name, value in step.get_params().items() if "__" not in name]
    inner = [value for value in held if hasattr(value, "fit") and not isinstance(value, type)]
    return [step, *(part for value in inner for part in parts_of(value))]


def takes_domains(step: Any) -> bool:
    # Asking for its routing instead would recurse without end on scikit-learn's RidgeCV.
    return any(map(_reads_domains, parts_of(step)))


def _needs_y(part: Any) -> bool:
    y = inspect.signature(part.fit).parameters.get("y")
    is_tagged = hasattr(part, "__sklearn_tags__") and get_tags(part).target_tags.required
    # SelectKBest is not tagged, since a rare score function does without labels.
    return is_tagged or hasattr(part, "score_func") or (y is not None and y.default is y.empty)


def supervised_parts(step: Any) -> list[Any]:
    """Those that learn from ``y``, and would take any placeholder in it for a label."""
    return [part for part in parts_of(step) if not takes_domains(part) and _needs_y(part)]
