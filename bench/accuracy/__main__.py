"""Accuracy on real data: python -m bench.accuracy --data DIR STUDY...

published  the tables of two papers, cell by cell
methods    every method at its defaults
defaults   the sweeps from which those defaults were chosen
shares     TCA with and without class shares, also on skewed targets
predictors TransferClassifier and TransferRegressor, beside no adaptation and two peers
"""

import argparse
import json
import sys
from pathlib import Path

from bench.accuracy import methods, predictors, published, shares


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "studies", nargs="+", choices=["published", "methods", "defaults", "shares", "predictors"]
    )
    parser.add_argument("--data", type=Path, required=True, help="see docs/accuracy.md")
    parser.add_argument("--families", nargs="+", choices=list(predictors.FAMILIES))
    parser.add_argument("--json", type=Path, help="write the score of every task here")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"--data {arguments.data} is not a folder")

    matched = published.run(arguments.data) if "published" in arguments.studies else True
    scores = []
    if "defaults" in arguments.studies:
        scores += methods.sweep_defaults(arguments.data, arguments.families)
    if "methods" in arguments.studies:
        scores += methods.compare(arguments.data, arguments.families)
    if "shares" in arguments.studies:
        scores += shares.run(arguments.data, arguments.families)
    if "predictors" in arguments.studies:
        scores += predictors.run(arguments.data, arguments.families)
    if arguments.json:
        arguments.json.write_text(json.dumps(scores, indent=1), encoding="utf-8")
    return 0 if matched else 1


if __name__ == "__main__":
    sys.exit(main())
