import os

# The test processes share the cores, so no idle thread may spin. Libraries read this as they load.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
os.environ["MPLBACKEND"] = "Agg"  # No plot opens a window.

import numpy as np
import pytest
from reference import shifted_clusters
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone

import tcakit


def least_memory(model, *args, **kwargs):
    """The smallest max_memory that the model accepts for this fit, read from its refusal."""
    with pytest.raises(tcakit.MemoryLimitError) as refusal:
        clone(model).set_params(max_memory=1).fit(*args, **kwargs)
    return refusal.value.bytes_needed


class Route:
    """Steers a fit of a distance or poly kernel to one route, by its size and parameters."""

    def __init__(self, name):
        self.name = name
        self.rows = {"dense": 90, "nystrom": 200}.get(name, 531)

    def data(self, **options):
        return shifted_clusters([self.rows // 3, self.rows - self.rows // 3], **options)

    def fit_transform(self, model, X, y=None, **fit_params):
        if self.name == "csr":
            X = sparse.csr_array(X)
        if self.name == "nystrom":
            model.set_params(n_landmarks=X.shape[0])
        if self.name == "tiled":
            model.set_params(max_memory=least_memory(model, X, y, **fit_params))
        Z = model.fit_transform(X, y, **fit_params)
        assert model.report_.route == {"csr": "stored"}.get(self.name, self.name)
        assert np.isfinite(Z).all()
        return Z


@pytest.fixture(autouse=True)
def without_routing():
    """Importing skada switches it on."""
    with config_context(enable_metadata_routing=False):
        yield


@pytest.fixture(params=["dense", "stored", "tiled", "csr", "nystrom"])
def route(request):
    return Route(request.param)


@pytest.fixture(params=["baseline", "avx2", "avx512"])
def isa(request, monkeypatch):
    if request.param not in tcakit._core.config()["isas"]:
        pytest.skip(f"this processor has no {request.param}")
    monkeypatch.setenv("TCAKIT_ISA", request.param)
    return request.param


@pytest.fixture
def pair():
    """Xs, Xt, ys and yt."""
    X, y, domains = shifted_clusters([70, 50], features=5)
    return X[domains > 0], X[domains < 0], y[domains > 0], y[domains < 0]
