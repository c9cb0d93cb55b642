"""What a fit used and reached."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Report:
    """A fitted estimator's ``report_``.

    Attributes
    ----------
    route : dense, stored, tiled, features, wide, sparse or nystrom.
    isa : The instruction set: baseline, avx2 or avx512.
    threads : The threads that the fit could use.
    passes : Products with the kernel matrix, or sweeps that sum over the rows.
    solves : Eigenproblems solved; above 1 for JDA only.
    residual : The largest relative residual among the components.
    converged : Whether that is within ``tol``.
    stored_fraction : The share of the kernel matrix's tiles that were kept in memory.
    approximation_error : For Nyström, the share of the kernel's trace that the landmarks miss.
    seconds : Time by phase.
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
