"""column_drift names each kind of change, and keeps its level."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse, stats

from tcakit import DomainScaler, TransferClassifier, column_drift, diagnose, plot
from tcakit._judging.changes import holm, rank_pvalue, share_pvalue


def table(seed, rows=400):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "volts": 5 + rng.normal(size=rows),
            "income": rng.lognormal(10, 1, rows),
            "visits": rng.poisson(0.5, rows),
            "smokes": rng.random(rows) < 0.3,
            "city": rng.choice(["Oslo", "Rome", "Lima"], rows),
            "noise": np.where(rng.random(rows) < 0.05, np.nan, rng.normal(size=rows)),
        }
    )


SOURCE, TARGET = table(0), table(1, 300)
SOME = np.arange(300) % 3 == 0


@pytest.mark.parametrize(
    ("column", "cells", "kind"),
    [
        ("volts", TARGET["volts"] + 1, "level"),
        ("volts", TARGET["volts"] * 3, "spread"),
        ("volts", (TARGET["volts"] - 5) / 3 + 5, "spread"),
        ("volts", 5.0, "dead"),
        ("volts", 1e-4 * TARGET["volts"].sample(frac=1, random_state=0).to_numpy() - 5e-4, "dead"),
        ("volts", np.nan, "dead"),
        ("volts", TARGET["volts"].mask(SOME), "gaps"),
        ("income", TARGET["income"] * 100, "spread"),
        ("visits", TARGET["visits"] + 1, "level"),
        ("smokes", ~TARGET["smokes"], "level"),
        ("city", TARGET["city"].mask(SOME, "Pune"), "new levels"),
        ("city", TARGET["city"].mask(SOME, [f"town {k // 6}" for k in range(300)]), "new levels"),
        ("city", TARGET["city"].mask(SOME, "Oslo"), "level"),
        ("city", "Rome", "dead"),
        ("city", TARGET["city"].mask(SOME), "gaps"),
    ],
)
def test_each_kind_of_change_is_named(column, cells, kind):
    found = column_drift(SOURCE, TARGET.assign(**{column: cells}))
    assert (found.changed, found.kinds[0]) == ([column], kind)
    assert str(found).splitlines()[1].startswith(column)


def test_a_size_is_in_standard_deviations_and_no_outlier_sets_it():
    source, target = np.random.default_rng(0).normal(size=(2, 20_000, 3)) * [1e-6, 1, 1e6]
    target += [5e-7, 0, 2e6]
    source[0], target[0] = 1e12, -1e12
    found = column_drift(source, target)
    assert found.columns == [2, 0, 1]
    np.testing.assert_allclose(found.sizes, [2, 0.5, 0], atol=0.08)


@pytest.mark.parametrize("target_rows", [15, 300])
def test_false_alarms_are_rare(target_rows):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(150):
        X = rng.lognormal(size=(300 + target_rows, 8)).round(1)
        X *= rng.random(X.shape) < [1, 1, 0.5, 0.1, 0.03, 0.01, 0.01, 0.005]
        X[rng.random(X.shape) < 0.01] = np.nan
        alarms += bool(column_drift(X[:300], X[300:]).changed)
    assert alarms <= 10


@pytest.mark.parametrize(
    ("marked", "totals"), [([30, 60], [300, 300]), ([2, 4], [1000, 30]), ([0, 9], [500, 500])]
)
def test_a_share_has_about_the_exact_tail(marked, totals):
    exact = 2 * stats.hypergeom.sf(marked[1] - 1, sum(totals), sum(marked), totals[1])
    assert 0.3 < share_pvalue(np.array(marked, float), np.array(totals, float)) / exact < 3


def test_ranks_give_the_test_of_mann_and_whitney():
    first, second = np.random.default_rng(0).normal(size=(2, 400))
    in_second = (np.argsort(np.r_[first, second + 0.2]) >= 400).astype(float)
    expected = stats.mannwhitneyu(first, second + 0.2).pvalue
    assert rank_pvalue(np.arange(800.0), 1 - in_second, in_second) == pytest.approx(
        expected, rel=0.1
    )
    np.testing.assert_allclose(holm(np.array([0.04, 0.01, 0.03, 0.9])), [0.09, 0.04, 0.09, 0.9])


def test_importance_is_the_share_of_variance_explained():
    source = table(2, 5000)
    values = source["volts"] + np.sqrt(4.5) * (source["city"] == "Rome")
    for labels, expected in [
        (values.mask(source.index % 2 == 0), {"volts": 0.48, "city": 0.5}),
        (np.where(source["smokes"], "ill", "well"), {"smokes": 1}),
        ((100 * (source["volts"] - 5) ** 2).round().astype(int), {"volts": 0.72}),
    ]:
        found = column_drift(source, TARGET, labels)
        shares = [expected.get(column, 0) for column in found.columns]
        np.testing.assert_allclose(found.importances, shares, atol=0.04)


def test_every_container_gives_the_same_table():
    target = TARGET.assign(visits=2 * TARGET["visits"], city=TARGET["city"].mask(SOME))
    y = SOURCE["visits"] > 0
    expected = str(column_drift(SOURCE, target, y))
    for convert in pl.from_pandas, pa.table:
        assert str(column_drift(convert(SOURCE), convert(target.iloc[:, ::-1]), y)) == expected
    assert str(column_drift([SOURCE[:99], SOURCE[99:]], target, [y[:99], y[99:]])) == expected
    arrays = [frame.drop(columns="city").to_numpy(float) for frame in (SOURCE, target)]
    assert str(column_drift(*map(sparse.csr_array, arrays), y)) == str(column_drift(*arrays, y))


def test_small_and_constant_input_shows_no_change():
    for source, target in (SOURCE[:3], TARGET[:1]), (np.ones((9, 2)), np.ones((9, 2))):
        found = column_drift(source, target, np.zeros(len(source)))
        assert (found.changed, set(found.kinds), found.importances.max()) == ([], {"none"}, 0)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (TARGET.drop(columns="city"), "only one has .'city'"),
        (TARGET.assign(volts=pd.Timestamp("2020")), "column 'volts' holds"),
        (TARGET.assign(volts=np.inf), "Xt contains infinity"),
        (TARGET[:0], "Xt has 0 samples"),
    ],
)
def test_bad_input_is_named(target, message):
    with pytest.raises(ValueError, match=message):
        column_drift(SOURCE, target)


def test_the_plot_shows_the_table():
    found = column_drift(SOURCE, TARGET.assign(volts=0.0, noise=np.nan), SOURCE["smokes"])
    ax = plot.column_drift(found, max_columns=4)
    assert [name.get_text() for name in ax.get_yticklabels()] == found.columns[:4]
    assert [bar.get_width() for bar in ax.patches] == list(found.sizes[:4])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["dead", "within chance"]


@pytest.mark.parametrize("model", [TransferClassifier(), DomainScaler()])
def test_diagnose_names_a_dead_column(model):
    source, target = SOURCE[["volts", "income"]], TARGET[["volts", "income"]]
    found = diagnose(model, source, target.assign(volts=0.0), source["volts"] > 5)
    assert "['volts']" in found.warnings["dead_columns"]
    assert "changed most: 'volts' (dead)." in str(found)
    assert found.drift.importances[0] > 0.9
