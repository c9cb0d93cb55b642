"""Carries rows, questions and answers between the core and the chunks of Dask collections.

This package is imported only once a Dask collection has been given, as Dask is optional.
"""

from tcakit._dask.blocks import task_jobs
from tcakit._dask.copies import without_copies
from tcakit._dask.lazy import gather_rows, map_rows, no_rows_like
from tcakit._dask.table import ChunkedTable, chunked_inputs, read_table

__all__ = [
    "ChunkedTable",
    "chunked_inputs",
    "gather_rows",
    "map_rows",
    "no_rows_like",
    "read_table",
    "task_jobs",
    "without_copies",
]
