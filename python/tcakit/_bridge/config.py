"""What this build of the library is, and what it will use here."""

from importlib.metadata import version

from tcakit import _core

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
