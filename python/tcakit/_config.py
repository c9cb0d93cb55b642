"""What this build of the library is, and what it will use here."""

from importlib.metadata import version

from tcakit import _core

__version__: str = _core.version


def show_config() -> None:
    """Print the build, the instruction set, threads and memory in use, and library versions."""
    config = _core.config()
    lines = {
        "tcakit": config["version"],
        "compiler": config["compiler"],
        "Eigen": config["eigen"],
        "OpenMP": "yes" if config["openmp"] else "no: this build is single-threaded",
        "isa": f"{config['isa']} (available: {', '.join(config['isas'])})",
        "threads": config["threads"],
        "max_memory": f"{config['max_memory']} bytes by default",
        **{name: version(name) for name in ("numpy", "scipy", "scikit-learn")},
    }
    for name, value in lines.items():
        print(f"{name:>12}: {value}")
