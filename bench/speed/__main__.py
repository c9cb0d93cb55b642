"""Time and memory beside the peers, on Linux: python -m bench.speed SUITE...

sweep    every combination of --rows, --features, --dtypes, --threads and --solvers
targets  the ratios at up to 50,000 rows
skada    skada at 10,000 rows: minutes, and 9 GB
scale    the tiled and Nyström routes, up to a million rows
large    exact fits of up to 100,000 rows in little memory
narrow   exact fits in linear time, on up to a million rows of few columns
thin     large fits with landmarks, which take thin passes
linear   each method and predictor on 100,000 rows and on a million
predictors  their fits, and for_domain
race     the classifier against LightGBM, and against CORAL with logistic regression
real     Fashion-MNIST and newsgroups
quick    small cases that must agree; their times mean nothing
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from bench.speed.case import Case
from bench.speed.report import Result, describe, draw, errors, machine
from bench.speed.solvers import SOLVERS
from bench.speed.suites import SUITES, Group

# These solve other problems than TCA's, so their embeddings are compared only with their own.
OTHER_METHODS = ("sstca", "jda", "mida")
PEER_SOLVERS = [name for name in SOLVERS if name.startswith(("scipy", "sk", "blas", "lightgbm"))]
WORST_OF_ROUNDS = ("extra_bytes", "process_bytes", "longest_deaf")


def run_case(case: Case, arguments: argparse.Namespace, embedding: Path) -> Result:
    job = {
        "case": asdict(case),
        "data": str(arguments.data and arguments.data.resolve()),
        "repeats": arguments.repeats,
        "memory_cap": int(arguments.memory_cap),
        "embedding": str(embedding),
    }
    # Either variable would hold the peers' BLAS below its best.
    environment = {
        k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    }
    environment |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(case.threads))
    environment["TCAKIT_ISA"] = case.isa
    if case.earlier:
        environment["PYTHONPATH"] = str(arguments.earlier.resolve())
    try:
        done = subprocess.run(
            [sys.executable, "-m", "bench.speed.case"],
            input=json.dumps(job),
            capture_output=True,
            text=True,
            env=environment,
            timeout=arguments.time_cap,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return {**asdict(case), "failure": f"over the cap of {arguments.time_cap} s"}
    if done.returncode:
        return {**asdict(case), "failure": done.stderr.strip().rpartition("\n")[2] or "killed"}
    return {**asdict(case), **json.loads(done.stdout)}


def pooled(runs: list[Result]) -> Result:
    """One case's rounds as one result. A failure in any of them stands."""
    if failures := [run for run in runs if "failure" in run]:
        return failures[0]
    seconds = [time for run in runs for time in run["seconds"]]
    worst = {key: max(run[key] for run in runs) for key in WORST_OF_ROUNDS}
    firsts = [time for run in runs for time in run["first_calls"]]
    medians = {"median": np.median(seconds), "first": np.median(firsts)}
    return {**runs[0], **worst, "seconds": seconds, "first_calls": firsts, **medians}


def run_group(group: Group, arguments: argparse.Namespace) -> list[Result]:
    results: list[Result] = []
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / f"{i}.npy" for i in range(len(group))]
        # The cases take turns, so that a busy spell of the machine slows them all.
        rounds = [
            [run_case(case, arguments, file) for case, file in zip(group, files, strict=True)]
            for _ in range(arguments.rounds)
        ]
        for case, file, *runs in zip(group, files, *rounds, strict=True):
            result = pooled(runs)
            same_problem = case.rows == group[0].rows and (
                case.solver == group[0].solver or case.solver not in OTHER_METHODS
            )
            if results and file.exists() and files[0].exists() and same_problem:
                result |= errors(np.load(file), np.load(files[0]))
            results.append(result)
            print(describe(result, results[0]), flush=True)
    print()
    return results


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add: Any = parser.add_argument
    add("suites", nargs="+", choices=list(SUITES))
    add("--data", type=Path, help="adds Office-Caltech and newsgroups; see docs/accuracy.md")
    add("--earlier", type=Path, help="time each case beside the build in this folder")
    add("--only", nargs="+", type=int, help="the groups of the suite to run, counted from 0")
    add("--out", type=Path, default=Path("bench-results"), help="for the JSON and the figure")
    add("--rows", nargs="+", type=int, default=[100, 200, 300, 500, 1000, 2000, 5000])
    add("--features", nargs="+", type=int, default=[64])
    add("--dtypes", nargs="+", choices=["float64", "float32"], default=["float64"])
    add("--threads", nargs="+", type=int, default=[2])
    add(
        "--solvers",
        nargs="+",
        choices=list(SOLVERS),
        default=["scipy", "scipy-symv", "scipy-dense", "tca"],
    )
    add("--rounds", type=int, default=1, help="processes for each case, whose times are pooled")
    add("--repeats", type=int, default=15, help="the most timed calls in a process")
    add("--time-cap", type=float, default=900, help="seconds for each case")
    add("--memory-cap", type=float, default=20e9, help="bytes for each case")
    arguments = parser.parse_args()
    sizes = [*arguments.rows, *arguments.features, *arguments.threads]
    if min(arguments.rounds, arguments.repeats, *sizes) < 1:
        parser.error("--rounds, --repeats, --rows, --features and --threads must be at least 1")
    if arguments.data and not arguments.data.is_dir():
        parser.error(f"--data {arguments.data} is not a folder")
    if arguments.earlier and not Path(arguments.earlier, "tcakit").is_dir():
        parser.error("--earlier must be a folder that `pip install --target` put tcakit in")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    arguments.out.mkdir(parents=True, exist_ok=True)
    failed = False
    for suite in arguments.suites:
        groups = [
            group
            for number, group in enumerate(SUITES[suite](arguments))
            if arguments.only is None or number in arguments.only
        ]
        if arguments.earlier:
            ours = [case for group in groups for case in group if case.solver not in PEER_SOLVERS]
            groups = [[replace(case, earlier=True), case] for case in ours]
        results = [result for group in groups for result in run_group(group, arguments)]
        record = json.dumps({"machine": machine(), "results": results}, indent=1)
        (arguments.out / f"{suite}.json").write_text(record, encoding="utf-8")
        if suite in ("sweep", "quick"):
            draw(results, arguments.out / f"{suite}.png")
        failed |= any("failure" in result for result in results)
        failed |= suite == "quick" and any(result.get("error", 0) > 1e-5 for result in results)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
