from collections.abc import Callable
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

# A NumPy array or a SciPy CSR matrix, as tcakit._input.as_matrix gives.
_Matrix: TypeAlias = Any
_Codes: TypeAlias = NDArray[np.int32] | None
_Floats: TypeAlias = NDArray[np.float64]

version: str

class MemoryLimitError(MemoryError, ValueError):
    bytes_needed: int

class _Enum:
    __members__: ClassVar[dict[str, Any]]
    name: str

class Method(_Enum): ...
class Scaling(_Enum): ...
class KernelType(_Enum): ...
class WarningKind(_Enum): ...

class Kernel:
    type: KernelType
    gamma: float | None
    degree: float
    coef0: float
    def __init__(
        self, kind: KernelType, gamma: float | None, degree: float, coef0: float, /
    ) -> None: ...

class Options:
    method: Method
    n_components: int | None
    kernel: Kernel
    mu: float | None
    scaling: Scaling
    n_landmarks: int | None
    max_memory: int | None
    tol: float | None
    max_passes: int
    seed: int
    label_weight: float
    graph_weight: float
    n_neighbors: int
    sigma: float | None
    max_iter: int
    balance: float | None

class Runtime:
    def __init__(
        self,
        n_jobs: int,
        show: Callable[[str, float], None] | None,
        warn: Callable[[WarningKind, str], None],
        /,
    ) -> None: ...

class Model:
    n_features: int
    n_components: int
    eigenvalues: _Floats
    eigenvectors: _Floats
    options: Options
    kernel: Kernel
    feature_names: list[str]
    report: dict[str, Any]
    def transform(self, X: _Matrix, out: NDArray[Any], runtime: Runtime, /) -> None: ...
    def save(self, path: bytes, /) -> None: ...
    @staticmethod
    def load(path: bytes, /) -> Model: ...
    def to_bytes(self) -> bytes: ...
    @staticmethod
    def from_bytes(data: bytes, /) -> Model: ...

class ChunkedFit:
    def __init__(
        self, landmarks: _Matrix, domains: int, labels: int, options: Options, runtime: Runtime, /
    ) -> None: ...
    def sums(
        self, X: _Matrix, domains: _Codes, classes: _Codes, targets: _Matrix, runtime: Runtime, /
    ) -> _Floats: ...
    def solve(self, total: _Floats, names: list[str], runtime: Runtime, /) -> Model: ...
    def skew(self, draft: Model, X: _Matrix, runtime: Runtime, /) -> list[float]: ...
    def orient(self, draft: Model, total: _Floats, /) -> Model: ...

def fit(
    X: _Matrix,
    domains: _Codes,
    classes: _Codes,
    targets: _Matrix,
    labeled: NDArray[np.uint8] | None,
    graph: _Matrix,
    labeler: Callable[[_Floats, NDArray[np.int32]], list[int]] | None,
    names: list[str],
    options: Options,
    runtime: Runtime,
    embed: bool,
    /,
) -> tuple[Model, _Floats]: ...
def choose_landmarks(sizes: list[int], count: int, seed: int, /) -> list[tuple[int, int]]: ...
def config() -> dict[str, Any]: ...
def gamma_sample(rows: int, cols: int, /) -> list[int]: ...
def resolve_gamma(X: _Matrix, kernel: Kernel, runtime: Runtime, /) -> Kernel: ...
def kernel_matrix(
    X: _Matrix, Y: _Matrix, out: NDArray[Any], kernel: Kernel, runtime: Runtime, /
) -> None: ...
def nearest_neighbors(
    X: _Matrix, k: int, runtime: Runtime, /
) -> tuple[NDArray[np.int64], _Floats]: ...
def knn_laplacian(
    X: _Matrix, k: int, sigma: float | None, runtime: Runtime, /
) -> tuple[_Floats, NDArray[np.int64], NDArray[np.int64]]: ...
def mmd(X: _Matrix, Y: _Matrix, kernel: Kernel, unbiased: bool, runtime: Runtime, /) -> float: ...
def mmd_test(
    X: _Matrix, Y: _Matrix, kernel: Kernel, permutations: int, seed: int, runtime: Runtime, /
) -> tuple[float, float, _Floats]: ...
def hsic(
    X: _Matrix, Y: _Matrix, kernel: Kernel, kernel_y: Kernel, runtime: Runtime, /
) -> float: ...
