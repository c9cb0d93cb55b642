"""What each of the predictors' constants buys: python -m bench.accuracy.ablation --data DIR

Each is switched off in turn, in a copy of the source that is built again, and scored on the arena's
families for design. That takes a minute or two for each. The table has the changes from the
defaults, in the measures of the trials and in the geometric mean of the RMSE.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from bench.accuracy import trials

ROOT = Path(__file__).parents[2]
CONSTANTS = Path("cpp/src/predict/tuning.h")

# The value that switches each off, or that is the simplest.
CHANGES = """outlier_gap=1e9 heavy_tails=1e9 like_units=1e9 group_rows=2 copy_distance=0
ridge_tolerance=0 least_ridge=1e-4 spread_floor=1e-9 half_trusted_rows=1e-9
half_weight_labels=1e-9 neighbors=0.5 rounds=0 class_terms=0.5 least_unadapted=0.01
most_unadapted=0 overlap_error=1e9 foreign_move=1e9 other_prior=1 one_class_variance=1e-9
one_class_fit=1e-9 half_guessed=1e9 extrapolation_error=0 foreign_length=1e9
faintest_direction=1e-2""".split()  # noqa: SIM905


def arena_records(data: Path, copy: Path, change: str) -> pd.DataFrame:
    """``change`` is NAME=VALUE, or empty for the defaults."""
    source = (ROOT / CONSTANTS).read_text(encoding="utf-8")
    if change:
        name, value = change.split("=")
        source, found = re.subn(rf"(double {re.escape(name)} = )[^;]*", rf"\g<1>{value}", source)
        if not found:
            raise SystemExit(f"{CONSTANTS} has no constant {name}")
    (copy / CONSTANTS).write_text(source, encoding="utf-8")
    site, out = copy / "site", Path("bench-results/ablation").resolve()
    install = ["pip", "install", "-q", "--upgrade", "--no-deps", "--target", site, copy]
    score = ["bench.accuracy.arena", "--data", data.resolve(), "--out", out]
    for command in install, score:
        subprocess.run(
            [sys.executable, "-m", *map(str, command)],
            check=True,
            cwd=copy,
            env=os.environ | {"PYTHONPATH": str(site)},
            stdout=subprocess.DEVNULL,
        )
    return pd.read_json(out / "sampled/latest.json")


def measures(records: pd.DataFrame) -> pd.Series:
    scores = records.groupby(["setting", "family"])["score"].mean()
    found = scores.groupby("setting").mean().filter(["accuracy", "skewed"])
    if "RMSE" in scores:
        found["RMSE, %"] = 100 * np.log(scores["RMSE"]).mean()
    return pd.concat([found, trials.table(records).loc["mean"]]) if "skewed" in found else found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="see docs/accuracy.md")
    parser.add_argument("changes", nargs="*", metavar="NAME=VALUE", help="default: all")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "tcakit"
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "build", "*.so"))
        changes = ["", *(arguments.changes or CHANGES)]
        table = pd.DataFrame(
            {change: measures(arena_records(arguments.data, copy, change)) for change in changes}
        ).T
    print((table - table.loc[""]).drop("").round(2).to_string())


if __name__ == "__main__":
    main()
