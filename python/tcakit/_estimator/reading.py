"""A fit's rows, in memory or on Dask, and the form in which the core takes each."""

from typing import TYPE_CHECKING, Any, TypeAlias

from tcakit._bridge.inputs import Inputs, dataset_inputs
from tcakit._bridge.names import names_of
from tcakit._input.arguments import Arguments
from tcakit._input.dataset import Dataset, read_dataset
from tcakit._input.features import feature_names
from tcakit._input.labels import LabelUse

if TYPE_CHECKING:
    from tcakit._dask import Table

FitRows: TypeAlias = "Dataset | Table"


def read_fit_rows(arguments: Arguments, use: LabelUse | None) -> FitRows:
    if not arguments.is_dask:
        return read_dataset(arguments, use)
    from tcakit import _dask

    return _dask.read_table(arguments, use)


def core_inputs(rows: FitRows, header: Any, n_jobs: int | None, **code: Any) -> Inputs:
    """``code`` is the user's kernel function or labeller, which the chunks need too."""
    inputs = {**code, "feature_names": feature_names(header)}
    if rows.coding.classes is not None:
        inputs["class_names"] = names_of(rows.coding.classes)
    if isinstance(rows, Dataset):
        return inputs | dataset_inputs(rows)
    from tcakit import _dask

    return inputs | _dask.chunked_inputs(rows, n_jobs, **code) | {"n_features": header.shape[1]}
