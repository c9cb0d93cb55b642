"""The arena: 26 families of real tasks, of which every third is kept out of design decisions."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd

from bench.datasets import Array, Task

CLASSES = """adult_groups cwru_loads cytof_batches defects_promise eeg_mental_state electricity_time
emg_subjects heart_hospitals isolet_speakers landcover_years mushrooms_stalk pacs_resnet18
pancreas_species pbmc_protocols rain_decades sentences_minilm vowel_speakers youtube_spam""".split()  # noqa: SIM905
VALUES = """airquality_seasons battery_protocols bike_years california_regions cassava_years
parkinsons_groups tablets_instruments wages_regions""".split()  # noqa: SIM905
FAMILIES = CLASSES + VALUES
KEPT_OUT = [*FAMILIES[2::3], FAMILIES[-1]]
MOST_ROWS, MOST_PAIRS = 800, 4


def _rows(y: Array, domains: Array, family: str, whole: bool) -> Iterator[tuple[Array, Array]]:
    """The source's and the target's rows of each task."""
    rng = np.random.default_rng(0)
    pairs = rng.permutation(list(permutations(np.unique(domains), 2)))
    for pair in pairs if whole else pairs[:MOST_PAIRS]:
        source, target = (
            rng.permutation(np.flatnonzero(domains == one))[: None if whole else MOST_ROWS]
            for one in pair
        )
        yield source, target if family in VALUES else target[np.isin(y[target], y[source])]


def tasks(data: Path, family: str, whole: bool = False) -> Iterator[Task]:
    """Categories are one-hot, and missing values are NaN. ``whole`` takes all rows and pairs."""
    file = np.load(data / "arena" / f"{family}.npz")
    X, y, domains, names = file["X"].astype(float), file["y"], file["domain"], file["domain_names"]
    for source, target in _rows(y, domains, family, whole):
        name = f"{names[domains[source[0]]]}→{names[domains[target[0]]]}"
        yield Task(name, X[source], y[source], X[target], y[target])


def raw_tasks(data: Path, family: str, whole: bool = False) -> Iterator[Task]:
    """The same tasks as raw frames, for the families that have a table."""
    path = data / "arena" / f"{family}.csv.gz"
    if not path.exists():
        return
    table, file = pd.read_csv(path), np.load(data / "arena" / f"{family}.npz")
    table = table.drop(columns=["domain", "label"])
    rows = _rows(file["y"], file["domain"], family, whole)
    for task, (source, target) in zip(tasks(data, family, whole), rows, strict=True):
        yield replace(task, Xs=table.iloc[source], Xt=table.iloc[target])


def filled(task: Task) -> Task:
    """With the source's medians for the missing values."""
    medians = pd.DataFrame(task.Xs).median().fillna(0).to_numpy()
    Xs, Xt = (np.where(np.isnan(X), medians, X) for X in (task.Xs, task.Xt))
    return replace(task, Xs=Xs, Xt=Xt)
