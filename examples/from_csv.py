"""Predict one file from another: python -m examples.from_csv SOURCE.csv TARGET.csv LABEL

LABEL is the source's column of classes. The target's classes are printed, one to a line.
"""

import sys
from typing import Any

import pandas as pd

import tcakit


def read(path: str) -> pd.DataFrame:
    # Say here how your files are written, with sep=, decimal=, na_values= and encoding=.
    # A spreadsheet saves an empty row as a row of separators.
    return pd.read_csv(path).dropna(how="all")


def main(source_path: str, target_path: str, label: str) -> Any:
    source, target = read(source_path), read(target_path)
    labels = source.pop(label)
    return tcakit.TransferClassifier().adapt(source, target, labels)


if __name__ == "__main__":
    print(*main(*sys.argv[1:]), sep="\n")
