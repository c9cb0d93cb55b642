"""An estimator's rows, in memory or on Dask: those of its fit, and those that it answers for."""

import copy
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from sklearn import get_config

from tcakit._base.types import Inputs
from tcakit._bridge.names import names_of
from tcakit._input.arguments import Arguments
from tcakit._input.beside import Domains, domains_beside
from tcakit._input.dataset import Dataset, read_dataset
from tcakit._input.features import check_features, feature_names
from tcakit._input.frames import as_table, is_dask
from tcakit._input.labels import LabelUse
from tcakit._input.matrices import as_matrix, header_of
from tcakit._input.tables import Schema, in_order

if TYPE_CHECKING:
    from tcakit._dask import ChunkedTable

FitRows: TypeAlias = "Dataset | ChunkedTable"


def read_fit_rows(arguments: Arguments, use: LabelUse | None) -> FitRows:
    if not arguments.is_dask:
        return read_dataset(arguments, use)
    from tcakit import _dask

    return _dask.read_table(arguments, use)


def core_inputs(rows: FitRows, arguments: Arguments, n_jobs: int | None, **code: Any) -> Inputs:
    """``code`` is the user's kernel function or labeller, which the chunks need too."""
    inputs = {**code, "feature_names": feature_names(arguments.columns)}
    if rows.coding.classes is not None:
        inputs["class_names"] = names_of(rows.coding.classes)
    if isinstance(rows, Dataset):
        return inputs | rows.inputs()
    from tcakit import _dask

    return (
        inputs
        | _dask.chunked_inputs(rows, n_jobs, **code)
        | {"n_features": arguments.check_columns()}
    )


# Fewer rows are done before a progress bar could be read.
ROWS_WORTH_A_BAR = 10_000

# From the estimator, a checked matrix in memory and its rows' domains, to a row for each row.
Respond = Callable[[Any, Any, Domains | None], Any]


def output_container(transformer: Any) -> str:
    """What set_output, or scikit-learn's configuration, asks for: "default" or a frame library."""
    own = getattr(transformer, "_sklearn_output_config", {})
    return own.get("transform", get_config()["transform_output"])


def _answer(
    respond: Respond, estimator: Any, schema: Schema | None, X: Any, sample_domain: Any
) -> Any:
    matrix = as_matrix(X if schema is None else schema.coded(X))
    return respond(estimator, matrix, domains_beside(X, sample_domain, matrix.shape[0]))


def answer_rows(
    estimator: Any,
    respond: Respond,
    X: Any,
    sample_domain: Any,
    empty: Callable[[Any], Any],
    *,
    by_label: bool = True,
    container: str = "default",
    schema: Schema | None = None,
) -> Any:
    """On Dask, ``empty`` makes the answer for no rows from a matrix like X's blocks that has none.

    An answer that will be put in a ``container`` is computed. With a ``schema``, X may be a raw
    table.
    """
    X = as_table(X, getattr(estimator, "feature_names_in_", ()))
    header = header_of(X) if schema is None else in_order(header_of(X), schema.names)
    check_features(estimator, header, by_label=by_label)
    if not is_dask(X):
        return _answer(respond, estimator, schema, header, sample_domain)
    from tcakit import _dask

    sent = copy.copy(estimator)  # A later fit must not change the answers.
    if hasattr(sent, "n_jobs"):
        sent.n_jobs, sent.verbose = _dask.task_jobs(sent.n_jobs), False
    answer, nothing = partial(_answer, respond, sent, schema), empty(_dask.no_rows_like(X))
    if container == "default":
        return _dask.map_rows(answer, X, {"sample_domain": sample_domain}, nothing)
    return _dask.gather_rows(answer, X, nothing, with_index=container == "pandas")
