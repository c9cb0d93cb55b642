from collections.abc import Callable
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

# A NumPy array or a SciPy CSR matrix, as as_matrix gives.
_Matrix: TypeAlias = Any
_Codes: TypeAlias = NDArray[np.int32] | None
_Floats: TypeAlias = NDArray[np.float64]
# The fields of a Dataset, a ChunkedDataset or a Chunk, by their names.
_Inputs: TypeAlias = dict[str, Any]

version: str

class MemoryLimitError(MemoryError, ValueError):
    bytes_needed: int

class _Enum:
    __members__: ClassVar[dict[str, Any]]
    name: str

class Method(_Enum): ...
class Scaling(_Enum): ...
class Shift(_Enum): ...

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

class _Fields:
    """It has an attribute for each entry of the core's list of options."""

    # For each option that is a plain number: whether it is whole, and whether it may be unset.
    numeric: ClassVar[dict[str, tuple[bool, bool]]]
    def __getattr__(self, name: str) -> Any: ...
    def __setattr__(self, name: str, value: Any) -> None: ...

class Options(_Fields): ...
class PredictorOptions(_Fields): ...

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
    column_labels: list[str]
    class_names: ClassNames
    class_shares: _Floats
    clusters: tuple[NDArray[np.int64], NDArray[np.int64]]
    report: dict[str, Any]
    def transform(self, X: _Matrix, out: NDArray[Any], runtime: Runtime, /) -> None: ...
    def with_column_labels(self, labels: list[str], /) -> Model: ...
    def save(self, path: bytes, /) -> None: ...
    @staticmethod
    def load(path: bytes, /) -> Model: ...
    def to_bytes(self) -> bytes: ...
    @staticmethod
    def from_bytes(data: bytes, function: KernelFunction, /) -> Model: ...

def fit(data: _Inputs, options: Options, runtime: Runtime, /) -> Model: ...
def fit_transform(
    data: _Inputs, options: Options, runtime: Runtime, /
) -> tuple[Model, _Floats]: ...
def fit_path(data: _Inputs, settings: list[Options], runtime: Runtime, /) -> list[Model]: ...
def choose_landmarks(sizes: list[int], count: int, seed: int, /) -> list[tuple[int, int]]: ...
def config() -> dict[str, Any]: ...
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
    groups: _Codes,
    /,
) -> tuple[float, float, _Floats]: ...
def hsic(
    X: _Matrix, Y: _Matrix, kernel: Kernel, kernel_y: Kernel, runtime: Runtime, /
) -> float: ...

class PredictorInfo:
    classifies: bool
    options: PredictorOptions
    scaled_columns: bool
    domains: list[int]
    domain_names: ClassNames
    levels: dict[int, list[str]]
    relied_on: list[int]
    empty_columns: list[int]
    n_outputs: int

class CorrectorOptions(_Fields):
    def __init__(self, *fields: Any) -> None: ...

class CorrectorInfo(_Fields): ...

def corrector_info(model: Model, /) -> CorrectorInfo | None: ...
def fit_corrector(data: _Inputs, options: CorrectorOptions, runtime: Runtime, /) -> Model: ...
def correct(
    model: Model,
    X: _Matrix,
    out: NDArray[Any],
    domains: _Codes,
    covariates: _Matrix,
    runtime: Runtime,
    /,
) -> None: ...

unknown_level: int
blank_level: int

def distinct_levels(spellings: list[str]) -> list[str]: ...
def match_levels(levels: list[str], spellings: list[str], were_numbers: bool) -> list[int]: ...
def check_known_levels(
    column: str, levels: list[str], spellings: list[str], places: list[int], rows: list[int]
) -> None: ...
def check_adaptable(model: Model, /) -> None: ...
def for_domain(
    model: Model, data: _Inputs, options: PredictorOptions | None, runtime: Runtime, /
) -> Model: ...
def fit_classifier(data: _Inputs, options: PredictorOptions, runtime: Runtime, /) -> Model: ...
def fit_regressor(data: _Inputs, options: PredictorOptions, runtime: Runtime, /) -> Model: ...
def predictor_info(model: Model, /) -> PredictorInfo | None: ...
def predict(
    model: Model, X: _Matrix, domains: _Codes, runtime: Runtime, /
) -> tuple[_Floats, _Floats, NDArray[np.int32]]: ...
def novelty(model: Model, X: _Matrix, domains: _Codes, runtime: Runtime, /) -> _Floats: ...
def answer(question: bytes, chunk: _Inputs, first_row: int, runtime: Runtime, /) -> bytes: ...
def join_answers(question: bytes, answers: list[bytes], /) -> bytes: ...
def fingerprints(
    chunk: _Inputs, domains: int, labels: int, runtime: Runtime, /
) -> NDArray[np.uint64]: ...
def merge_copies(hashes: NDArray[np.uint64], weights: _Floats, /) -> _Floats: ...
