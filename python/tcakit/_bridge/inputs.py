"""Rows that have been read, as the dicts that the bindings turn into a Dataset or a Chunk."""

from typing import Any

import numpy as np

from tcakit._input.coding import Coded
from tcakit._input.dataset import Dataset

Inputs = dict[str, Any]


def chunk_inputs(X: Any, coded: Coded) -> Inputs:
    return {name: rows for name, rows in {"X": X, **coded._asdict()}.items() if rows is not None}


def dataset_inputs(data: Dataset) -> Inputs:
    coded = data.coded._replace(domains=data.numbers)
    if coded.classes is None:
        return chunk_inputs(data.X, coded)
    labels = coded if coded.targets is None else coded._replace(classes=None)
    return {**chunk_inputs(data.X, labels), "labeled": data.labelled.view(np.uint8)}
