"""Raw tables as plain numbers, for the measures and models that the judging tools use."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from tcakit._input.arguments import of_fit
from tcakit._input.matrices import as_matrix, refuse_values
from tcakit._input.tables import is_raw, learn_schema


def needs_encoding(X: Any) -> bool:
    """Whether it is dense, and has categories or gaps."""
    return is_raw(X) or (not sparse.issparse(X) and bool(np.isnan(as_matrix(X)).any()))


class TableEncoder(TransformerMixin, BaseEstimator):
    """A category becomes an indicator for each level, and a gap in a number gets the median."""

    def fit(self, X: Any, y: Any = None) -> "TableEncoder":
        self.schema_ = learn_schema(of_fit(X))
        columns = np.ma.masked_invalid(as_matrix(self.schema_.coded(X)))
        self.medians_ = np.ma.median(columns, axis=0).filled(0)
        return self

    def transform(self, X: Any) -> Any:
        coded, levels = as_matrix(self.schema_.coded(X)), self.schema_.levels
        refuse_values(coded, X, "X", has_gaps=True)
        numbers = np.delete(np.where(np.isnan(coded), self.medians_, coded), list(levels), axis=1)
        indicators = [coded[:, [j]] == np.arange(len(own)) for j, own in levels.items()]
        return np.hstack([numbers, *indicators], dtype=float)


def as_plain(*parts: Any) -> list[Any]:
    """Matrices without gaps, all encoded as the first is. If none needs it, they stay."""
    if not any(map(needs_encoding, parts)):
        return list(parts)
    encoder = TableEncoder().fit(parts[0])
    return list(map(encoder.transform, parts))
