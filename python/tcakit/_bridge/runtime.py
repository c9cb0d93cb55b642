"""Threads, the progress bar and warnings for one call into the core."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sklearn.exceptions import ConvergenceWarning

from tcakit import _core
from tcakit._base.checks import integer, warn

if sys.platform == "win32":
    import tcakit._bridge.threadpool  # noqa: F401

BAR_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"


class LongFitWarning(UserWarning):
    """A fit is expected to take long. As an error, it stops the fit before the heavy work.

    The message gives the expected time and a way to shorten it, such as ``n_landmarks``.

    Examples
    --------
    >>> import warnings
    >>> import numpy as np
    >>> import tcakit
    >>> Xs, Xt = np.random.default_rng(0).normal(size=(2, 200_000, 30))
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", tcakit.LongFitWarning)
    ...     tcakit.TCA(1, n_jobs=1, max_memory=2e9).adapt(Xs, Xt)
    Traceback (most recent call last):
    tcakit.LongFitWarning: ...n_landmarks...
    """


_CATEGORIES = {"data": UserWarning, "convergence": ConvergenceWarning, "long_fit": LongFitWarning}


def _pass_on(kind: _core.WarningKind, message: str) -> None:
    warn(message, _CATEGORIES[kind.name])


def _thread_request(n_jobs: int | None) -> int:
    if n_jobs is None:
        return 0
    if integer("n_jobs", n_jobs) == 0:
        raise ValueError("n_jobs=0 has no meaning; give None, a positive count, or -1 for all")
    return max(-(2**16), min(int(n_jobs), 2**16))


def runtime(n_jobs: int | None) -> _core.Runtime:
    return _core.Runtime(_thread_request(n_jobs), None, _pass_on)


@contextmanager
def shown_runtime(n_jobs: int | None, verbose: bool) -> Iterator[_core.Runtime]:
    """A runtime that, if verbose, draws one bar and starts it again at each phase."""
    if not verbose:
        yield runtime(n_jobs)
        return
    from tqdm import tqdm

    with tqdm(total=1000, bar_format=BAR_FORMAT, miniters=0, smoothing=0) as bar:

        def show(phase: str, fraction: float) -> None:
            if bar.disable:  # TQDM_DISABLE leaves the bar with no description to read.
                return
            if phase != bar.desc:
                bar.set_description_str(phase, refresh=False)
                bar.reset()
            bar.update(max(int(1000 * fraction) - bar.n, 0))

        yield _core.Runtime(_thread_request(n_jobs), show, _pass_on)
        show("done", 1)
