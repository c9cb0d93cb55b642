"""Fitting an adapter that may be one step of a scikit-learn pipeline."""

from typing import Any

from sklearn import config_context
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from tcakit._columns import Mask


def _request_weights(model: Any) -> None:
    if isinstance(model, Pipeline):
        for _, step in model.steps:
            _request_weights(step)
    elif hasattr(model, "set_fit_request") and has_fit_parameter(model, "sample_weight"):
        model.set_fit_request(sample_weight=True)


def fit_with_roles(
    model: Any, method: str, X: Any, y: Any, domains: Any, labelled: Mask | None, **extras: Any
) -> Any:
    """Call ``fit`` or ``fit_transform`` so that each step that takes the roles gets them.

    Any of the ``extras`` that is not None must find a taker. The model is to be a clone, since its
    steps are made to ask for weights.
    """
    fit = getattr(model, method)
    extras = {name: value for name, value in extras.items() if value is not None}
    if has_fit_parameter(model, "sample_domain"):
        if refused := [name for name in extras if not has_fit_parameter(model, name)]:
            raise ValueError(f"adapter={model!r} takes no {refused[0]}")
        told = {"labeled": labelled} if has_fit_parameter(model, "labeled") else {}
        return fit(X, y, sample_domain=domains, **told, **extras)
    with config_context(enable_metadata_routing=True):
        if "sample_weight" in extras:
            _request_weights(model)
        wanted = get_routing_for_object(model).consumes(method, ["labeled"])
        return fit(X, y, sample_domain=domains, **dict.fromkeys(wanted, labelled), **extras)
