"""What the estimators share, whether their rows are in memory or on Dask."""
