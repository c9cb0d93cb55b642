"""What comes with some rows: their domains, labels, weights and covariates, each checked."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tcakit._base.types import Codes, Floats, Mask, Rows
from tcakit._input.columns import Column, RowError, column_of, factorize, is_numeric, read_column
from tcakit._input.frames import are_positions, as_frame, column_labels
from tcakit._input.matrices import as_columns, as_matrix
from tcakit._input.order import check_matched, check_orders, computed, joined_order, order_of


class Domains(NamedTuple):
    names: NDArray[Any]  # sorted
    places: Rows  # each row's, among the names


class Beside(NamedTuple):
    domains: Domains
    y: Column | None
    labeled: Mask | None
    weights: Floats | None
    covariates: Floats | None

    @property
    def counted(self) -> Mask:
        """The rows of positive weight."""
        rows = len(self.domains.places)
        return np.ones(rows, bool) if self.weights is None else self.weights > 0

    @property
    def offered(self) -> Mask:
        """The rows whose label neither ``labeled`` nor a mask on ``y`` withholds."""
        offered = np.ones(len(self.domains.places), bool) if self.labeled is None else self.labeled
        return offered & self.y.present if self.y is not None and self.y.is_masked else offered


def is_single(values: Any) -> bool:
    """Whether an argument is absent, or is one value that stands for every row."""
    return np.isscalar(values) or not (
        hasattr(values, "__len__") or hasattr(values, "__array__") or hasattr(values, "columns")
    )


def _combinations(frame: Any) -> Any:
    """Each row's cells as the text of a tuple, such as "('ann', 2)". Fractions name no domains."""
    table, cells = as_frame(frame), []
    assert table is not None
    for series in table.iter_columns():
        known = column_of(series.to_native(), "sample_domain").without_missing("sample_domain")
        if known.dtype.kind == "f" and (known % 1).any():
            return frame
        cells.append((known.astype(np.int64) if known.dtype.kind == "f" else known).tolist())
    return np.array(list(map(str, zip(*cells, strict=True))), object)


def read_argument(values: Any, rows: int, name: str, outputs: list[Any]) -> Column:
    """Any argument that has an entry for each row. ``outputs`` names the columns of the labels."""
    if name == "covariates":
        matrix = as_matrix(as_columns(values, name), name)
        return read_column(
            matrix.toarray() if sparse.issparse(matrix) else matrix, rows, name, wide=True
        )
    if name == "sample_domain" and len(column_labels(values, name)) > 1:
        values = _combinations(values)
    is_label = name not in ("sample_domain", "labeled", "sample_weight")
    column = read_column(values, rows, name, wide=is_label)
    own = column_labels(values, name) if is_label else []
    if len(outputs) < 2 or not own or own == outputs:
        return column
    if not set(own) <= set(outputs):
        if are_positions(own) or are_positions(outputs):
            return column
        raise ValueError(f"{name} has the columns {own[:10]}, but the outputs are {outputs[:10]}")
    # An output that these labels lack is a column of missing values.
    matched = np.full((rows, len(outputs)), np.nan)
    matched[:, list(map(outputs.index, own))] = column.floats().reshape(rows, -1)
    return Column(matched, np.isnan(matched), column.is_masked)


def read_domains(sample_domain: Any, rows: int) -> Domains:
    """From a Column, or one name for all rows. Without any, the rows are the domain 0."""
    if isinstance(sample_domain, Column):
        return Domains(*factorize(sample_domain.without_missing("sample_domain"), "sample_domain"))
    one = read_column([0 if sample_domain is None else sample_domain], 1, "sample_domain")
    return Domains(one.without_missing("sample_domain"), np.zeros(rows, np.intp))


def domains_beside(X: Any, sample_domain: Any, rows: int) -> Domains | None:
    """Those of new rows in memory, if they are given."""
    if sample_domain is None:
        return None
    if not isinstance(sample_domain, Column) and not is_single(sample_domain):
        sample_domain = computed(sample_domain, "sample_domain")
        check_matched({"X": X, "sample_domain": sample_domain})
        sample_domain = read_argument(sample_domain, rows, "sample_domain", [])
    return read_domains(sample_domain, rows)


def read_groups(groups: Any, samples: dict[str, Any], sizes: list[int]) -> Codes:
    """A number for each row's group. ``groups`` covers all samples, or has an array for each."""
    is_listed = isinstance(groups, list | tuple) and len(groups) == len(samples) > 1
    if is_listed and not any(map(is_single, groups)):
        names = [f"groups[{k}]" for k in range(len(groups))]
        orders = [order_of(X) for X in samples.values()]
    else:
        groups, names, sizes = [groups], ["groups"], [sum(sizes)]
        orders = [joined_order(map(order_of, samples.values()))]
    values = []
    for own, name, size, order in zip(groups, names, sizes, orders, strict=True):
        if is_single(own):
            raise ValueError(f"{name}={own!r} must have an entry for each of the {size} rows")
        check_orders({"the rows": order, name: order_of(own)})
        values.append(read_column(own, size, name).without_missing(name))
    if len({part.dtype.kind for part in values}) > 1:  # NumPy would turn numbers into text.
        values = [part.astype(object) for part in values]
    return factorize(np.concatenate(values), "groups")[1].astype(np.int32)


def read_weights(sample_weight: Any, rows: int) -> Floats | None:
    """From a Column, or one number for all rows."""
    if sample_weight is None:
        return None
    if not isinstance(sample_weight, Column):
        given = np.full(rows, sample_weight) if isinstance(sample_weight, Real) else sample_weight
        sample_weight = read_column(given, rows, "sample_weight")
    values = sample_weight.without_missing("sample_weight")
    if not is_numeric(values):
        raise ValueError(f"sample_weight must hold numbers, but has dtype {values.dtype}")
    weights = np.ascontiguousarray(values, np.float64)
    if (bad := ~np.isfinite(weights) | (weights < 0)).any():
        raise RowError(
            f"sample_weight is {weights[bad][0]} on row {bad.argmax()}; a weight must be finite "
            "and not negative"
        )
    return weights


def _read_mask(labeled: Any) -> Mask | None:
    if labeled is None:
        return None
    mask = labeled.without_missing("labeled") if isinstance(labeled, Column) else None
    if mask is None or not is_numeric(mask) or not np.isin(mask, [0, 1]).all():
        raise ValueError(
            "labeled must be a mask, true or false for each row; give weights as sample_weight="
        )
    return mask.astype(bool)


def read_beside(
    rows: int,
    y: Any = None,
    sample_domain: Any = None,
    labeled: Any = None,
    sample_weight: Any = None,
    covariates: Any = None,
) -> Beside:
    """Each argument is a Column, or passes ``is_single``."""
    for name, values in {"y": y, "covariates": covariates}.items():
        if values is not None and not isinstance(values, Column):
            raise ValueError(f"{name}={values!r} must have an entry for each of the {rows} rows")
    causes = None if covariates is None else covariates.floats().reshape(rows, -1)
    domains, mask = read_domains(sample_domain, rows), _read_mask(labeled)
    beside = Beside(domains, y, mask, read_weights(sample_weight, rows), causes)
    if (
        y is not None
        and mask is not None
        and (bad := beside.offered & beside.counted & ~y.present).any()
    ):
        raise RowError(f"y is missing (NaN or None) on row {bad.argmax()}, which labeled marks")
    return beside
