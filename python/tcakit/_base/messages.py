"""Warnings that point at the user's line, and the error for a missing extra."""

import inspect
import warnings
from importlib import import_module
from types import ModuleType


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the user's line, however deep in tcakit or scikit-learn the call is."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(("tcakit.", "sklearn.")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_of_one_domain() -> None:
    """For the estimators that have no core to say so."""
    warn("all rows are in one domain, so nothing is adapted: give sample_domain, or call adapt")


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"this needs {module}, from tcakit's extra '{extra}'. "
            f"In tcakit's source folder, run: pip install '.[{extra}]'"
        ) from error
