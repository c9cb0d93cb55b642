"""Kernel matrices, the neighbour graph, and statistics on them."""

from tcakit._statistics.dependence import MmdTest

__all__ = ["MmdTest"]  # The pickles of release 0.1.0 look for it here.
