"""Several settings of one estimator, fitted together."""

from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any

from sklearn.base import clone

# What the core does not see in the options: these decide the dataset, or how a call runs.
OUTSIDE_OPTIONS = ("landmarks", "estimator", "label_kernel", "n_jobs", "verbose")


def configured(estimator: Any, settings: Iterable[Mapping[str, Any]]) -> list[Any]:
    """A clone for each setting. They share what no setting changes, as the estimator holds it."""
    if isinstance(settings, Mapping | str) or not isinstance(settings, Iterable):
        raise ValueError("settings must be a list of dicts of parameters, or a ParameterGrid")
    models = []
    for setting in settings:
        if not isinstance(setting, Mapping):
            raise ValueError(f"each setting must be a dict of parameters, but one is {setting!r}")
        # Setting a part's parameter changes that part, so it must be the clone's own.
        changed = {name.partition("__")[0] for name in setting}
        shared = {
            name: value
            for name, value in estimator.get_params(deep=False).items()
            if name in (*OUTSIDE_OPTIONS, "kernel") and name not in changed
        }
        models.append(clone(estimator).set_params(**shared).set_params(**setting))
    if not models:
        raise ValueError("the path is empty: give at least one setting")
    return models


def groups_of(models: list[Any]) -> list[list[Any]]:
    """The models that one call of the core can fit."""
    groups: dict[tuple[Any, ...], list[Any]] = {}
    for model in models:
        values = [getattr(model, name, None) for name in OUTSIDE_OPTIONS]
        key = [value if isinstance(value, str | Number) else id(value) for value in values]
        groups.setdefault((*key, model._label_use()), []).append(model)
    return list(groups.values())
