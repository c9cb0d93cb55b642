"""scikit-build-core's build backend, with the pinned Eigen handed to CMake and to the sdist."""

import shutil
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import *  # noqa: F403 (the hooks that need no change)

CARRIED = Path("cpp/third_party/eigen")
# pip unpacks Eigen in a new place for each build, which would have everything compiled again.
KEPT = Path(f"build/eigen-{version('cmeel-eigen')}")
Settings = dict[str, Any] | None


def _pinned_eigen() -> Path:
    return Path(str(distribution("cmeel-eigen").locate_file("cmeel.prefix/include/eigen3")))


def _with_eigen(settings: Settings) -> Settings:
    if CARRIED.exists():
        return settings
    if not KEPT.exists():
        unfinished = KEPT.with_name("eigen-unfinished")
        shutil.copytree(_pinned_eigen(), unfinished, dirs_exist_ok=True)
        unfinished.rename(KEPT)
    return {"cmake.define.TCAKIT_EIGEN_DIR": str(KEPT.resolve()), **(settings or {})}


def build_wheel(  # type: ignore[no-redef]
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    return build.build_wheel(wheel_directory, _with_eigen(config_settings), metadata_directory)


def build_editable(  # type: ignore[no-redef]
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    return build.build_editable(wheel_directory, _with_eigen(config_settings), metadata_directory)


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:  # type: ignore[no-redef]
    if CARRIED.exists():
        return build.build_sdist(sdist_directory, config_settings)
    try:
        shutil.copytree(_pinned_eigen() / "Eigen", CARRIED / "Eigen")
        shutil.copy("licenses/Eigen-MPL-2.0.txt", CARRIED / "COPYING.MPL2")
        return build.build_sdist(sdist_directory, config_settings)
    finally:
        shutil.rmtree(CARRIED.parent, ignore_errors=True)
