"""Carries rows, questions and answers between the core and the chunks of Dask collections.

This package is imported only once a Dask collection has been given, as Dask is optional.
"""

from tcakit._dask.copies import without_copies
from tcakit._dask.lazy import gather_rows, map_rows, no_rows_like
from tcakit._dask.questions import chunked_inputs
from tcakit._dask.table import Table, read_table
from tcakit._dask.tasks import task_jobs

__all__ = [
    "Table",
    "chunked_inputs",
    "gather_rows",
    "map_rows",
    "no_rows_like",
    "read_table",
    "task_jobs",
    "without_copies",
]
