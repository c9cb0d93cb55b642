from collections.abc import Callable
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

# A NumPy array or a SciPy CSR matrix, as tcakit._input.as_matrix gives.
_Matrix: TypeAlias = Any
_Codes: TypeAlias = NDArray[np.int32] | None
_Floats: TypeAlias = NDArray[np.float64]

version: str
# For each option that is a plain number: whether it is whole, and whether it may be unset.
numeric_options: dict[str, tuple[bool, bool]]

class MemoryLimitError(MemoryError, ValueError):
    bytes_needed: int

class _Enum:
    __members__: ClassVar[dict[str, Any]]
    name: str

class Method(_Enum): ...
class Scaling(_Enum): ...

class NeighborSearch(_Enum):
    approximate: ClassVar[NeighborSearch]

class KernelType(_Enum): ...
class ClassKind(_Enum): ...

class ClassNames:
    names: list[str]
    kind: ClassKind
    def __init__(self, names: list[str], kind: ClassKind, /) -> None: ...

class KernelFunction:
    def __init__(self, function: Callable[[Any, Any], _Floats] = ..., /) -> None: ...

class WarningKind(_Enum): ...

class Kernel:
    type: KernelType
    gamma: float | None
    degree: float
    coef0: float
    def __init__(
        self,
        kind: KernelType,
        gamma: float | None,
        degree: float,
        coef0: float,
        function: KernelFunction,
        /,
    ) -> None: ...

class Options:
    """It also has each of numeric_options."""

    method: Method
    kernel: Kernel
    scaling: Scaling
    seed: int
    n_landmarks: int | None
    estimate_shares: bool
    class_shares: list[float]
    neighbor_search: NeighborSearch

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
    class_names: ClassNames
    class_shares: _Floats
    report: dict[str, Any]
    def transform(self, X: _Matrix, out: NDArray[Any], runtime: Runtime, /) -> None: ...
    def save(self, path: bytes, /) -> None: ...
    @staticmethod
    def load(path: bytes, /) -> Model: ...
    def to_bytes(self) -> bytes: ...
    @staticmethod
    def from_bytes(data: bytes, function: KernelFunction, /) -> Model: ...

class ChunkedFit:
    def __init__(
        self,
        landmarks: _Matrix,
        domains: int,
        labels: int,
        covariates: int,
        targets: int,
        class_names: ClassNames,
        options: Options,
        runtime: Runtime,
        /,
    ) -> None: ...
    def sums(self, X: _Matrix, coded: object, runtime: Runtime, /) -> _Floats: ...
    def pseudo_sums(self, X: _Matrix, coded: object, runtime: Runtime, /) -> _Floats: ...
    def nearest_classes(
        self, references: _Matrix, classes: _Codes, embedding: _Matrix, runtime: Runtime, /
    ) -> NDArray[np.int32]: ...
    def solve(
        self, total: _Floats, names: list[str], runtime: Runtime, rounds: object, /
    ) -> Model: ...
    def skew(
        self, draft: Model, X: _Matrix, runtime: Runtime, weights: _Floats | None, /
    ) -> list[float]: ...
    def orient(self, draft: Model, total: _Floats, /) -> Model: ...

def fit(data: Any, options: Options, runtime: Runtime, embed: bool, /) -> tuple[Model, _Floats]: ...
def fit_path(data: Any, settings: list[Options], runtime: Runtime, /) -> list[Model]: ...
def choose_landmarks(sizes: list[int], count: int, seed: int, /) -> list[tuple[int, int]]: ...
def choose_trial_rows(unlabelled: int, seed: int, /) -> list[int]: ...
def config() -> dict[str, Any]: ...
def gamma_sample(rows: int, cols: int, /) -> list[int]: ...
def resolve_gamma(
    X: _Matrix, kernel: Kernel, runtime: Runtime, weights: _Floats | None, /
) -> Kernel: ...
def kernel_matrix(
    X: _Matrix, Y: _Matrix, out: NDArray[Any], kernel: Kernel, runtime: Runtime, /
) -> None: ...
def nearest_neighbors(
    X: _Matrix, k: int, runtime: Runtime, /, search: NeighborSearch = ..., seed: int = 0
) -> tuple[NDArray[np.int64], _Floats, float | None]: ...
def knn_laplacian(
    X: _Matrix, k: int, sigma: float | None, runtime: Runtime, search: NeighborSearch, seed: int, /
) -> tuple[_Floats, NDArray[np.int64], NDArray[np.int64]]: ...
def mmd(
    X: _Matrix,
    Y: _Matrix,
    kernel: Kernel,
    unbiased: bool,
    runtime: Runtime,
    landmarks: int | None,
    seed: int,
    /,
) -> float: ...
def mmd_test(
    X: _Matrix,
    Y: _Matrix,
    kernel: Kernel,
    permutations: int,
    seed: int,
    runtime: Runtime,
    landmarks: int | None,
    /,
) -> tuple[float, float, _Floats]: ...
def hsic(
    X: _Matrix, Y: _Matrix, kernel: Kernel, kernel_y: Kernel, runtime: Runtime, /
) -> float: ...

class PredictorOptions:
    n_landmarks: int
    scale_columns: bool | None
    balanced: bool
    class_weights: list[float]
    max_memory: int | None
    seed: int

class PredictorInfo:
    classifies: bool
    options: PredictorOptions
    scaled_columns: bool
    domains: list[int]
    domain_names: ClassNames

def fit_classifier(data: object, options: PredictorOptions, runtime: Runtime, /) -> Model: ...
def fit_regressor(data: object, options: PredictorOptions, runtime: Runtime, /) -> Model: ...
def predictor_info(model: Model, /) -> PredictorInfo | None: ...
def predict(
    model: Model, X: _Matrix, domains: _Codes, runtime: Runtime, /
) -> tuple[_Floats, _Floats, NDArray[np.int32]]: ...
def fit_chunked_predictor(
    data: object, classifies: bool, options: PredictorOptions, runtime: Runtime, /
) -> Model: ...
def answer(
    question: bytes, X: _Matrix, coded: object, first_row: int, runtime: Runtime, /
) -> bytes: ...
def join_answers(question: bytes, answers: list[bytes], /) -> bytes: ...
def fingerprints(
    X: _Matrix, coded: object, domains: int, labels: int, runtime: Runtime, /
) -> NDArray[np.uint64]: ...
