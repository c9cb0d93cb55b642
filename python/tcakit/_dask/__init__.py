"""Fits and predictions on Dask collections. Workers run the core, and Dask carries its results.

This package is imported only once a Dask collection has been given, as Dask is optional.
"""

from tcakit._dask.census import take_census
from tcakit._dask.embedding import fit_embedding
from tcakit._dask.lazy import float_dtype, map_rows, no_rows_like
from tcakit._dask.predictor import fit_predictor
from tcakit._dask.scaler import domain_moments
from tcakit._dask.table import Source

__all__ = [
    "Source",
    "domain_moments",
    "fit_embedding",
    "fit_predictor",
    "float_dtype",
    "map_rows",
    "no_rows_like",
    "take_census",
]
