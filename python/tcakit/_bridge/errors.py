"""The core's error class, with the text that help() shows for it."""

from tcakit._core import MemoryLimitError

__all__ = ["MemoryLimitError"]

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
