"""Data as users hold it, and input that must be refused."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from conftest import least_memory
from reference import shifted_clusters
from scipy import sparse

from tcakit import JDA, SSTCA, TCA, MemoryLimitError, kernel_matrix, mmd
from tcakit._input.matrices import as_matrix

X, Y, DOMAINS = shifted_clusters([30, 25], features=4)
COUNTS = np.abs(np.round(X * 3))
NAMES = ["größe", "007", "a b", "温度"]


def wide_indices(A):
    A = sparse.csr_array(A)
    A.indices, A.indptr = A.indices.astype(np.int64), A.indptr.astype(np.int64)
    return A


def duplicate_entries(A):
    A = sparse.csr_matrix(A)
    return sparse.csr_matrix((A.data.repeat(2) / 2, A.indices.repeat(2), 2 * A.indptr), A.shape)


def strided(part):
    def convert(A):
        A = sparse.csr_array(A)
        setattr(A, part, np.c_[getattr(A, part), 0 * getattr(A, part)][:, 0])
        return A

    return convert


def record_field(A):
    records = np.zeros(A.shape, [("flag", "u1"), ("value", "f8")])
    records["value"] = A
    return records["value"]


FORMS = {
    "list": lambda A: A.tolist(),
    **{
        t: lambda A, t=t: A.astype(t)
        for t in ("i1", "u1", "i2", "u2", "i4", "i8", "u8", "f2", ">f8", "O")
    },
    "fortran": np.asfortranarray,
    "slice": lambda A: np.repeat(A, 2, axis=1)[:, ::2],
    "reversed": lambda A: A[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": record_field,
    "masked": np.ma.masked_invalid,
    "pandas": pd.DataFrame,
    "nullable": lambda A: pd.DataFrame(A).convert_dtypes(),
    "polars": lambda A: pl.DataFrame(A, schema=NAMES, orient="row"),
    "pyarrow": lambda A: pa.table(list(A.T), NAMES),
    "xarray": xr.DataArray,
    **{f"strided {part}": strided(part) for part in ("data", "indices", "indptr")},
    "csr_matrix": sparse.csr_matrix,
    "csc_array": sparse.csc_array,
    "coo of integers": lambda A: sparse.coo_array(A.astype(int)),
    "int64 indices": wide_indices,
    "duplicate entries": duplicate_entries,
}


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("form", FORMS)
def test_any_form_gives_the_clean_result(form, kernel):
    expected = TCA(3, kernel=kernel).fit_transform(COUNTS, sample_domain=DOMAINS)
    model, data = TCA(3, kernel=kernel), FORMS[form](COUNTS)
    np.testing.assert_allclose(
        model.fit_transform(data, sample_domain=DOMAINS), expected, atol=1e-9
    )
    np.testing.assert_allclose(model.transform(data), expected, atol=1e-9)


def test_booleans_and_a_read_only_memory_map(tmp_path):
    expected = TCA(3).fit_transform(1.0 * (X > 0), sample_domain=DOMAINS)
    np.save(tmp_path / "X.npy", 1.0 * (X > 0))
    for data in (X > 0, pl.DataFrame(X > 0), np.load(tmp_path / "X.npy", mmap_mode="r")):
        np.testing.assert_array_equal(TCA(3).fit_transform(data, sample_domain=DOMAINS), expected)


@pytest.mark.parametrize("form", ["fortran", "slice", "reversed", "u1", "i8"])
def test_well_formed_arrays_are_not_copied(form):
    data = FORMS[form](COUNTS)
    assert np.shares_memory(as_matrix(data), data)


def test_the_callers_data_is_unchanged():
    data, y, domains = duplicate_entries(COUNTS), Y.copy(), DOMAINS.copy()
    JDA(3).fit(data, y, domains)
    assert data.nnz == 2 * np.count_nonzero(COUNTS)
    np.testing.assert_array_equal([y, domains], [Y, DOMAINS])


@pytest.mark.parametrize(
    "domains",
    [
        np.where(DOMAINS > 0, "lab", "field"),
        DOMAINS > 0,
        DOMAINS.astype(float),
        DOMAINS[:, None],
        DOMAINS * 10**12,
        pd.Series(np.where(DOMAINS > 0, "01", "1"), dtype="category"),
        pl.Series(np.where(DOMAINS > 0, "a", "b")),
        np.datetime64("2026-01") + DOMAINS,
    ],
)
def test_domains_of_any_type(domains):
    expected = TCA(3).fit_transform(X, sample_domain=DOMAINS)
    np.testing.assert_allclose(TCA(3).fit_transform(X, sample_domain=domains), expected, atol=1e-9)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_keep_their_names_and_order(frame):
    table = frame(dict(zip(NAMES, X.T, strict=True)))
    model = TCA(2)
    model.adapt(table[:30], table[30:])
    assert list(model.feature_names_in_) == NAMES
    with pytest.raises(ValueError, match="same order"):
        model.transform(table[NAMES[::-1]])
    with pytest.raises(ValueError, match="order differs"):
        model.adapt(table[:30], table[30:][NAMES[::-1]])
    with pytest.raises(ValueError, match=r"only one has \['温度'\]"):
        model.adapt(table[:30], table[30:][NAMES[:3]])


@pytest.mark.parametrize("table", [pa.table, pa.record_batch])
def test_arrow_tables_keep_their_order(table):
    rows = table(list(X.T), NAMES)
    model = TCA(2)
    np.testing.assert_array_equal(
        model.adapt(rows[:30], rows[30:])[1], TCA(2).adapt(X[:30], X[30:])[1]
    )
    with pytest.raises(ValueError, match="same order"):
        model.transform(rows.select(NAMES[::-1]))
    for call in (model.adapt, mmd, kernel_matrix):
        with pytest.raises(ValueError, match="order differs"):
            call(rows, rows.select(NAMES[::-1]))


def holding(value):
    data = X.astype(object)
    data[41, 2] = value
    return data


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pl.LazyFrame(X), "lazy frame"),
        pytest.param(
            sparse.coo_array(X[:, 0]),
            "1-D sparse",
            marks=pytest.mark.skipif(sparse.coo_array([1]).ndim > 1, reason="needs SciPy 1.13"),
        ),
        (holding(pd.NA), "not numbers.*NAType"),
        (holding(pd.Timestamp("2026-01-01")), "not numbers.*Timestamp"),
        (holding(np.datetime64("2026-01-01", "ns")), "dates"),
        (pd.DataFrame(holding(pd.NA)), r"NaN.*column(s \[| )2"),
        (
            pa.table(
                {**dict(zip("abc", X.T, strict=False)), "wait": np.arange(55).astype("m8[s]")}
            ),
            "column 'wait'",
        ),
    ],
)
def test_what_is_no_matrix_is_refused_everywhere(data, cause):
    model = TCA(2).fit(X, sample_domain=DOMAINS)
    for call in (model.fit, kernel_matrix, lambda A: model.adapt(X, A), lambda A: mmd(A, X)):
        with pytest.raises(ValueError, match=cause):
            call(data)


def test_columns_without_names_keep_their_order_too():
    table = pd.DataFrame(X)
    model = TCA(2).fit(table, sample_domain=DOMAINS)
    np.testing.assert_array_equal(model.transform(table), model.transform(X))
    with pytest.raises(ValueError, match="same order"):
        model.transform(table[[1, 0, 2, 3]])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_float32_frames_stay_float32(frame):
    assert TCA(2).fit_transform(frame(X.astype("f4")), sample_domain=DOMAINS).dtype == np.float32


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("column", [["007"] * 55, np.arange(55).astype("datetime64[ms]")])
def test_a_text_or_date_column_is_named(frame, column):
    with pytest.raises(ValueError, match="column 'batch'"):
        TCA().fit(frame({"a": X[:, 0], "batch": column}), sample_domain=DOMAINS)


def spoiled(value):
    data = X.copy()
    data[41, 2] = value
    return data


@pytest.mark.parametrize(
    ("params", "data", "message"),
    [
        ({}, spoiled(np.nan), "X contains NaN at row 41, column 2"),
        ({}, sparse.csr_array(spoiled(-np.inf)), "X contains infinity at row 41, column 2"),
        ({"n_landmarks": 10}, spoiled(np.nan), "X contains NaN"),
        ({}, pd.DataFrame(spoiled(np.nan)).convert_dtypes(), "X contains NaN at row 41"),
        ({}, np.ma.masked_invalid(spoiled(np.nan)), "masked"),
        ({}, list(np.ma.masked_greater(X, 2)), "masked"),
        ({}, X.astype(str), "strings"),
        ({}, X[:0], "X has 0 samples"),
        ({}, X[:, 0], "2D array"),
        ({}, X[:-1], r"sample_domain has shape \(55,\), but there are 54 rows"),
        ({}, np.ones_like(X), "all 55 rows of X are equal"),
        ({"kernel": "linear"}, np.ones_like(X), "all 55 rows of X are equal"),
        ({"gamma": 1e-30}, X, "no component exists"),
        ({}, X * 1e160, "overflows"),
        ({"kernel": "linear"}, X * 1e100, "overflows"),
        ({"kernel": "linear"}, (X * 1e20).astype(np.float32), "overflows"),
        ({"kernel": "poly", "degree": 500}, X * 10, "overflows"),
        ({"kernel": "poly", "degree": 2.5}, X, "degree=2.5"),
        ({"kernel": "precomputed"}, X, "must be square"),
        ({"kernel": "precomputed"}, np.triu(X @ X.T), "must be symmetric"),
        ({"kernel": "precomputed", "n_landmarks": 9}, X @ X.T, "n_landmarks"),
        ({"kernel": "poly", "coef0": -1, "n_landmarks": 9}, X, "coef0=-1"),
        ({"n_landmarks": 1}, X, "n_landmarks=1"),
    ],
)
def test_bad_data_is_refused_and_the_model_is_kept(params, data, message):
    model = TCA(2).fit(X[:, :3], sample_domain=DOMAINS)
    before = model.transform(X[:, :3])
    with pytest.raises(ValueError, match=message):
        model.set_params(**params).fit_transform(data, sample_domain=DOMAINS)
    np.testing.assert_array_equal(model.transform(X[:, :3]), before)
    assert model.n_features_in_ == 3


BAD_PARAMS = {
    "mu": [0, -1, np.nan, "1", None],
    "gamma": [0, np.inf, "scale"],
    "n_components": [0, 2.5, True],
    "kernel": ["gauss", None],
    "scaling": ["none"],
    "degree": [0],
    "tol": [0, 2],
    "max_memory": [0, "2GB", np.inf],
    "max_passes": [0],
    "n_landmarks": [-5],
    "n_jobs": [0, 1.5],
    "random_state": [-1, "a"],
    "label_weight": [1.5],
    "graph_weight": [-1],
    "n_neighbors": [0, 55],
    "sigma": [0],
    "label_kernel": ["rbf"],
    "max_iter": [0],
    "balance": [2],
    "estimator": ["knn"],
}


@pytest.mark.parametrize(("name", "value"), [(n, v) for n in BAD_PARAMS for v in BAD_PARAMS[n]])
def test_a_bad_parameter_is_named_with_its_value(name, value):
    model = SSTCA() if name in SSTCA().get_params() else JDA()
    with pytest.raises(ValueError, match=f"{name}='?{value}"):
        model.set_params(**{name: value}).fit(X, Y, DOMAINS)


def test_mistakes_with_two_matrices():
    with pytest.warns(UserWarning, match="adapt"):
        TCA().fit(X[:30], X[30:])
    with pytest.raises(ValueError, match="adapt"):
        SSTCA().fit(X[:30], X[30:])
    with pytest.raises(ValueError, match="Xs has 4 features but Xt has 3"):
        TCA().adapt(X, X[:, :3])
    with pytest.raises(ValueError, match="Xt contains NaN"):
        TCA().adapt(X, spoiled(np.nan))
    with pytest.raises(ValueError, match="Xt has 0 samples"):
        TCA().adapt(X, X[:0])
    with pytest.raises(ValueError, match=r"sample_domain is missing .* row 30"):
        TCA().fit(X, sample_domain=["a"] * 30 + [None] * 25)


@pytest.mark.parametrize("params", [{}, {"kernel": "linear"}, {"n_landmarks": 20}])
def test_the_bytes_that_a_refusal_names_are_enough(params):
    needed = least_memory(TCA(**params), X, sample_domain=DOMAINS)
    assert TCA(max_memory=needed, **params).fit(X, sample_domain=DOMAINS).report_.converged
    with pytest.raises(MemoryLimitError, match=f"needs {needed} bytes"):
        TCA(max_memory=needed - 1, **params).fit(X, sample_domain=DOMAINS)


def test_the_bytes_needed_survive_pickling():
    with pytest.raises(MemoryLimitError) as refusal:
        TCA(max_memory=1).fit(X, sample_domain=DOMAINS)
    copy = pickle.loads(pickle.dumps(refusal.value))
    assert type(copy) is MemoryLimitError
    assert f"needs {copy.bytes_needed} bytes" in str(copy)


def test_an_unknown_instruction_set_is_refused(monkeypatch):
    monkeypatch.setenv("TCAKIT_ISA", "sse9")
    with pytest.raises(ValueError, match="TCAKIT_ISA=sse9"):
        TCA().fit(X, sample_domain=DOMAINS)
