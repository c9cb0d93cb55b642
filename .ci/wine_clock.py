"""Gives Wine's Python the coarse clock of Windows. .ci/windows installs it as sitecustomize.

On Windows, Dask's cluster waits until it reads the same time five times in a row. Wine's clock is
so fine that it would wait for ever. tcakit does not need this.
"""

import time

TICK_NANOSECONDS = 15_625_000


def coarse_time() -> float:
    return time.time_ns() // TICK_NANOSECONDS * TICK_NANOSECONDS / 1e9


time.time = coarse_time
