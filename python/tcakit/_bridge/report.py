"""What the core says of a fit, of a refusal and of its own build."""

from dataclasses import dataclass
from importlib.metadata import version

from tcakit import _core
from tcakit._core import MemoryLimitError


@dataclass(frozen=True)
class Report:
    """How a fit was computed and what it reached: a fitted estimator's ``report_``.

    Attributes
    ----------
    route : str
        The way that the fit was computed: "dense", "stored", "tiled", "low_rank", "features",
        "wide", "sparse" or "nystrom". Only the last is approximate.
    isa : str
        The processor's instruction set that was used: "baseline", "avx2" or "avx512".
    threads : int
        The number of threads that the fit could use.
    passes : int
        The number of products with the kernel matrix, or of sweeps that sum over the rows.
    solves : int
        The number of eigenproblems solved, which is above 1 for JDA only.
    residual : float
        The largest relative residual among the components, or their rounding error if that is
        larger.
    converged : bool
        Whether the residual is within ``tol``.
    stored_fraction : float
        The share of the kernel matrix that was kept in memory.
    approximation_error : float or None
        With landmarks, the share of the kernel's trace that they miss, which a large fit
        estimates on a sample. None for an exact fit.
    seconds : dict
        The time that each phase took, by its name.
    neighbor_recall : float or None
        The share of the true neighbours that the approximate search found, estimated on a sample
        of rows: for SSTCA's graph, or for JDA's last pseudo-labels. None if the search was exact,
        or there was none.
    adaptation : float or None
        How much a predictor was adapted to its target, from 0 for the source's own model to 1.
        Several targets count as one. None for an embedding.
    adaptation_reason : str
        Why it was adapted that much, in a sentence or two.
    hypotheses : dict or None
        The weight of each account of the shift in a predictor's answer, by its name. The weights
        sum to 1, and "unadapted" comes first. None for an embedding, or a model of release 0.2.0.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import TCA
    >>> X = np.random.default_rng(0).normal(size=(500, 4))
    >>> report = TCA(2, n_landmarks=50).fit(X, sample_domain=np.arange(500) % 2).report_
    >>> report.route, report.converged
    ('nystrom', True)
    """

    route: str
    isa: str
    threads: int
    passes: int
    solves: int
    residual: float
    converged: bool
    stored_fraction: float
    approximation_error: float | None
    seconds: dict[str, float]
    neighbor_recall: float | None = None
    adaptation: float | None = None
    adaptation_reason: str = ""
    hypotheses: dict[str, float] | None = None


__version__: str = _core.version


def show_config() -> None:
    """Print the build, the instruction set, threads and memory in use, and library versions.

    Include this in a bug report. "isa" is the instruction set that the hot loops use, which the
    environment variable ``TCAKIT_ISA`` can lower to "avx2" or "baseline". "threads" is what
    ``n_jobs=None`` gives, and "max_memory" is half of the memory that is free at this moment.

    Examples
    --------
    >>> import tcakit
    >>> tcakit.show_config()
          tcakit: ...
        compiler: ...
           Eigen: ...
          OpenMP: ...
             isa: ... (available: baseline...)
         threads: ...
      max_memory: ... bytes by default
           numpy: ...
           scipy: ...
    scikit-learn: ...
    """
    config = _core.config()
    lines = {
        "tcakit": config["version"],
        "compiler": config["compiler"],
        "Eigen": config["eigen"],
        "OpenMP": "yes" if config["openmp"] else "no",
        "isa": f"{config['isa']} (available: {', '.join(config['isas'])})",
        "threads": config["threads"],
        "max_memory": f"{config['max_memory']} bytes by default",
        **{name: version(name) for name in ("numpy", "scipy", "scikit-learn")},
    }
    for name, value in lines.items():
        print(f"{name:>12}: {value}")


MemoryLimitError.__doc__ = """A fit cannot be done within ``max_memory``.

It is raised before the heavy work, and is both a MemoryError and a ValueError.

Attributes
----------
bytes_needed : int
    The least ``max_memory`` that would do.

Examples
--------
>>> import numpy as np
>>> from tcakit import TCA, MemoryLimitError
>>> Xs, Xt = np.random.default_rng(0).normal(size=(2, 200, 3))
>>> try:
...     TCA(2, max_memory=1000).adapt(Xs, Xt)
... except MemoryLimitError as error:
...     Zs, Zt = TCA(2, max_memory=error.bytes_needed).adapt(Xs, Xt)
>>> Zt.shape
(200, 2)
"""
