"""Timing results as text and as a figure."""

import os
import platform
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bench.datasets import Array
from tcakit import _core

Result = dict[str, Any]


def errors(found: Array, expected: Array) -> Result:
    """The worst column's relative error, whatever its sign, and the subspaces' mean cos²."""
    aligned = found * np.sign((found * expected).sum(axis=0))
    worst = (np.linalg.norm(aligned - expected, axis=0) / np.linalg.norm(expected, axis=0)).max()
    Q, R = (np.linalg.qr((Z - Z.mean(axis=0)).astype(float))[0] for Z in (found, expected))
    return {"error": float(worst), "cos2": float(np.square(Q.T @ R).sum() / Q.shape[1])}


def machine() -> Result:
    cpu = Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines()
    return {
        "processor": next(
            (x.split(": ")[1] for x in cpu if x.startswith("model name")), platform.machine()
        ),
        "cores": os.cpu_count(),
        "memory": os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE"),
        "python": platform.python_version(),
        "tcakit": _core.config(),
        **{name: version(name) for name in ("numpy", "scipy", "scikit-learn", "skada")},
    }


def describe(result: Result, reference: Result) -> str:
    settings = [result["solver"], result["data"], result["dtype"], f"{result['threads']} threads"]
    name = " ".join(filter(None, [*settings, result["isa"], result["earlier"] and "earlier build"]))
    if "failure" in result:
        return f"{name}, {result['rows']} rows: FAILED, {result['failure']}"
    median, seconds = result["median"], result["seconds"]
    parts = [
        f"{median:.4g} s ({min(seconds):.3g} to {max(seconds):.3g})",
        f"first {result['first']:.4g} s",
    ]
    if result is not reference and "flop" not in result and "median" in reference:
        ratio, first = median / reference["median"], result["first"] / reference["first"]
        parts.append(
            f"{1 / ratio:.3g}× the speed of {reference['solver']}, first {1 / first:.3g}×"
            if result["rows"] == reference["rows"]
            else f"{ratio:.3g}× the time of {reference['rows']} rows"
        )
    parts.append(f"+{result['extra_bytes'] / 1e6:.0f} MB")
    if "flop" in result:
        parts.append(f"{result['flop'] / median / 1e9:.0f} GFLOP/s")
    if "accuracy" in result:
        parts.append(f"accuracy {result['accuracy']:.1%}")
    if "error" in result:
        parts.append(f"error {result['error']:.1e}, cos² {result['cos2']:.4f}")
    if report := result.get("report"):
        parts.append(f"{report['route']}, {report['passes']} passes")
        if labelling := report["seconds"].get("pseudo-labels"):
            share = labelling / sum(report["seconds"].values())
            parts.append(f"{report['solves']} solves, {share:.0%} spent on pseudo-labels")
    return f"{name}, {' × '.join(map(str, result['shape']))}: {'; '.join(parts)}"


def draw(results: list[Result], path: Path) -> None:
    """Time against rows, with a bar from the fastest call to the slowest."""
    lines = defaultdict(list)
    for r in results:
        if "median" in r:
            lines[
                f"{r['solver']} (d={r['features']}, {r['dtype']}, {r['threads']} threads)"
            ].append(r)
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    ax = figure.subplots()
    for label, line in lines.items():
        rows, median = (np.array([r[key] for r in line]) for key in ("rows", "median"))
        spread = np.abs(np.array([[f(r["seconds"]) for r in line] for f in (min, max)]) - median)
        ax.errorbar(rows, median, spread, marker="o", markersize=4, label=label)
    ax.set(xscale="log", yscale="log", xlabel="rows", ylabel="seconds for fit_transform")
    ax.grid(alpha=0.3)
    ax.legend(frameon=False)
    figure.savefig(path, dpi=100)
