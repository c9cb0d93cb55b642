"""All that a worker needs to take part in the fit of an embedding."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tcakit import _core
from tcakit._adapter import fit_options
from tcakit._dask.coding import Coding
from tcakit._dask.tasks import task_runtime
from tcakit._dataset import names_of
from tcakit._kernels import wrap_function


@dataclass(frozen=True)
class Job:
    method: str
    params: dict[str, Any]
    landmarks: Any
    coding: Coding

    def runtime(self) -> _core.Runtime:
        return task_runtime(self.params["n_jobs"])

    def core(self) -> _core.ChunkedFit:
        coding = self.coding
        has_shares = self.params.get("class_shares") is not None
        named = coding.classes if has_shares and coding.classes is not None else np.array([], str)
        return _core.ChunkedFit(
            self.landmarks,
            len(coding.domains),
            coding.label_width,
            0 if coding.covariates is None else len(coding.covariates.mean),
            int((coding.numbers < 0).sum()),
            names_of(named),
            fit_options(self.method, self.params, coding.classes),
            self.runtime(),
        )

    def model(self, stored: bytes) -> _core.Model:
        return _core.Model.from_bytes(stored, wrap_function(self.params["kernel"]))
