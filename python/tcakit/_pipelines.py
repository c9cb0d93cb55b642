"""Fitting an adapter that may be one step of a scikit-learn pipeline."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from tcakit._columns import Codes, Mask
from tcakit._frames import stack_frames
from tcakit._input import pair_domains, row_count, stack_domains


def fit_with_roles(model: Any, method: str, X: Any, y: Any, domains: Any, labelled: Mask) -> Any:
    """Call ``fit`` or ``fit_transform`` so that each step that takes the roles gets them."""
    fit = getattr(model, method)
    if has_fit_parameter(model, "sample_domain"):
        told = {"labeled": labelled} if has_fit_parameter(model, "labeled") else {}
        return fit(X, y, sample_domain=domains, **told)
    with config_context(enable_metadata_routing=True):
        wanted = get_routing_for_object(model).consumes(method, ["labeled"])
        return fit(X, y, sample_domain=domains, **dict.fromkeys(wanted, labelled))


def stack_inputs(Xs: Any, Xt: Any) -> tuple[Any, Codes]:
    """Both domains' rows and their sample_domain. Frames stay frames, for steps that use names."""
    frame = stack_frames(Xs, Xt)
    if frame is None:
        return stack_domains(Xs, Xt)
    return frame, pair_domains(row_count(Xs, "Xs"), row_count(Xt, "Xt"))


def with_placeholders(known: NDArray[Any], labelled: Mask) -> NDArray[Any]:
    """A label for every row, which on unlabelled rows is a copy of the first known one."""
    return known[np.where(labelled, np.cumsum(labelled) - 1, 0)]
