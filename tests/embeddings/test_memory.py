"""max_memory holds with many domains, classes, components or columns."""

import numpy as np
import pytest
from conftest import least_memory
from processes import run
from reference import signed_error
from scipy import sparse

from tcakit import TCA, MemoryLimitError, load

SETUP = """
from scipy import sparse
def many(rows, features, domains, classes):
    rng = np.random.default_rng(0)
    numbers = np.arange(rows) % domains
    X = rng.normal(size=(rows, features))
    return X, rng.integers(classes, size=rows), np.where(numbers % 2, -numbers, numbers)
def wide():
    rng = np.random.default_rng(0)
    parts = rng.random(50_000), rng.integers(10**7, size=50_000), np.arange(1001) * 50
    return sparse.csr_array(parts, shape=(1000, 10**7)), *data(1000)[1:]
TCA().fit(*data(400))
"""


@pytest.mark.parametrize(
    ("model", "inputs"),
    [
        ("JDA(10, max_iter=2, max_passes=8)", "many(4000, 10, 400, 400)"),
        ("JDA(10, max_iter=2, kernel='primal')", "many(4000, 10, 1000, 1000)"),
        ("SSTCA(kernel='primal', label_kernel='delta')", "many(8000, 200, 2, 1000)"),
        ("LocalTCA(10, max_passes=4)", "many(3000, 10, 10, 2)"),
        ("LocalTCA(n_landmarks=300)", "many(30_000, 10, 100, 2)"),
        ("MIDA(10, max_passes=4)", "many(2000, 10, 400, 2)"),
        ("TCA(n_landmarks=300, class_shares='estimate')", "many(4000, 10, 100, 300)"),
        ("TCA(200, max_passes=4)", "data(2000)"),
        ("TCA(300, n_landmarks=400)", "data(20_000)"),
        ("SSTCA(n_landmarks=600)", "data(5000, 2)"),
        ("TCA(5, max_passes=4)", "data(600, 10_000)"),
        ("TCA(5, max_passes=4, kernel=lambda A, B: A @ B.T)", "data(3000, 40)"),
        ("TCA(5, kernel='linear', max_passes=8)", "wide()"),
        ("TCA(5, kernel='primal', max_passes=8)", "wide()"),
        ("SSTCA(5, max_passes=8)", "wide()"),
    ],
)
@pytest.mark.slow
def test_the_least_budget_that_is_accepted_holds(model, inputs):
    budget, peak = run(f"""{SETUP}
inputs = {inputs}
try:
    {model}.set_params(max_memory=1).fit(*inputs)
except MemoryLimitError as refusal:
    budget = refusal.bytes_needed
print(budget, peak_of(lambda: {model}.set_params(max_memory=budget).fit(*inputs)))
""")
    assert int(peak) <= int(budget) < 250e6


@pytest.mark.parametrize("kernel", ["linear", "cosine", "primal"])
def test_empty_columns_change_nothing(kernel, tmp_path):
    rng = np.random.default_rng(0)
    X, domains = rng.normal(size=(60, 9)), np.arange(60) % 2
    columns = np.sort(rng.choice(10**5, 10, replace=False))
    spread = sparse.csr_array((np.ones(10), columns, np.arange(11)), shape=(10, 10**5))
    # New rows also have a value in a column that the fit never saw.
    new, X = rng.normal(size=(5, 10)), np.c_[X, np.zeros(60)]
    expected = TCA(4, kernel=kernel).fit(X, sample_domain=domains)
    TCA(4, kernel=kernel).fit(sparse.csr_array(X) @ spread, sample_domain=domains).save(
        tmp_path / "m"
    )
    model = load(tmp_path / "m")
    assert (
        signed_error(model.transform(sparse.csr_array(new) @ spread), expected.transform(new))
        < 1e-9
    )
    W = model.eigenvectors_
    assert signed_error(spread @ W if kernel == "primal" else W, expected.eigenvectors_) < 1e-9
    assert (tmp_path / "m").stat().st_size < 10**4


@pytest.mark.parametrize("params", [{}, {"kernel": "primal"}, {"kernel": "poly", "coef0": -1}])
def test_a_refusals_advice_can_be_followed(params):
    X, domains = np.random.default_rng(0).normal(size=(900, 1100)), np.arange(900) % 2
    needed = least_memory(TCA(60, **params), X, sample_domain=domains)
    with pytest.raises(MemoryLimitError) as refusal:
        TCA(60, max_memory=needed - 1, **params).fit(X, sample_domain=domains)
    advice = {"n_landmarks": 100} if "n_landmarks" in str(refusal.value) else {"n_components": 3}
    assert (
        TCA(60, max_memory=needed - 1, **params).set_params(**advice).fit(X, sample_domain=domains)
    )
