"""Lets threadpoolctl limit tcakit's threads on Windows, where OpenMP is no DLL of its own."""

from pathlib import Path

import threadpoolctl

from tcakit import _core


class LinkedOpenMP(threadpoolctl.OpenMPController):
    filename_prefixes = (Path(_core.__file__).name.lower(),)
    # Other packages have an extension of the same name, which does not export this.
    check_symbols = ("omp_get_max_threads",)


threadpoolctl.register(LinkedOpenMP)
