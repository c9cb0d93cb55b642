"""Rows and columns that are in another order than the user thinks."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from reference import shifted_clusters
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tcakit
from tcakit import MIDA, TCA, AdaptedClassifier, DomainScaler, TransferClassifier, plot
from tcakit._input.frames import stack_frames

X, Y, DOMAINS = shifted_clusters([60, 60], features=3)
ROWS = pd.DataFrame(X, columns=list("abc"))
S, T, YS = ROWS[:60], ROWS[60:], pd.Series(Y[:60])
SORTED = ROWS.sort_values("a")
SITES = pd.Series(DOMAINS)


def fitted(model):
    return model.fit(ROWS, Y, DOMAINS)


@pytest.mark.parametrize(
    "call",
    [
        lambda: TransferClassifier().adapt(S.sort_values("a"), T, YS),
        lambda: AdaptedClassifier().adapt(S, T[::-1], YS, pd.Series(Y)[60:]),
        lambda: TCA().adapt(S.sort_values("a"), T, sample_weight=SITES**2),
        lambda: TCA().fit(SORTED, sample_domain=SITES),
        lambda: MIDA().fit(SORTED, covariates=ROWS[["b"]]),
        lambda: TransferClassifier().fit(X, pd.Series(Y)[::-1], SITES),
        lambda: fitted(TransferClassifier()).predict(SORTED, SITES),
        lambda: fitted(TransferClassifier()).score(SORTED, pd.Series(Y)),
        lambda: fitted(AdaptedClassifier()).score(SORTED, pd.Series(Y)),
        lambda: fitted(DomainScaler()).transform(SORTED, SITES),
        lambda: tcakit.compare({"a": TCA()}, S.sort_values("a"), T, YS, Y[60:]),
        lambda: tcakit.diagnose(TCA(), S.sort_values("a"), T, YS),
        lambda: tcakit.hsic(SORTED, ROWS),
        lambda: next(tcakit.LabeledKFold().split(SORTED, pd.Series(Y), SITES)),
        lambda: plot.before_after(TCA(), S.sort_values("a"), T, YS),
    ],
)
def test_an_index_in_another_order_is_refused(call):
    with pytest.raises(ValueError, match=r"by index, give .*\.loc.* by position, give .*to_numpy"):
        call()


def test_any_other_index_is_matched_by_position():
    expected = TransferClassifier().adapt(S, T, Y[:60])
    for source, labels in (S.set_axis(range(500, 560)), YS), (S[::-1], YS[::-1]):
        np.testing.assert_array_equal(TransferClassifier().adapt(source, T, labels), expected)


@pytest.mark.parametrize(
    "model",
    [
        TransferClassifier(),
        TCA(2),
        DomainScaler(),
        AdaptedClassifier(make_pipeline(StandardScaler(), TCA(2))),
    ],
    ids=repr,
)
@pytest.mark.parametrize(
    "labels",
    [[400, 402, 404, 406], [0.5, 1.5, 2.5, 3.5], list(pd.date_range("2026", periods=4))],
    ids=["whole", "real", "dates"],
)
def test_column_labels_of_any_type_are_stored_and_checked(model, labels, tmp_path):
    rows = ROWS.set_axis(labels[:3], axis=1)
    model = clone(model).fit(rows, Y, DOMAINS)
    copies = [model, pickle.loads(pickle.dumps(model))]
    if hasattr(model, "save"):
        model.save(tmp_path / "model")
        copies.append(tcakit.load(tmp_path / "model"))
    for copy in copies:
        apply = getattr(copy, "predict", None) or copy.transform
        np.testing.assert_array_equal(apply(rows), apply(X))
        with pytest.raises(ValueError, match="same order"):
            apply(rows.iloc[:, ::-1])
        with pytest.raises(ValueError, match="only one has"):
            apply(rows.set_axis(labels[1:], axis=1))


def test_one_domain_stands_for_all_rows():
    model = fitted(TransferClassifier())
    np.testing.assert_array_equal(model.predict_proba(S, 1), model.predict_proba(S, [1] * 60))


@pytest.mark.parametrize(
    ("first", "second", "values"),
    [
        (
            pl.Series(["a"], dtype=pl.Enum(["a"])),
            pl.Series(["b"], dtype=pl.Enum(["b"])),
            ["a", "b"],
        ),
        (pl.Series([True]), pl.Series([7]), [1, 7]),
        (pl.Series([None]), pl.Series(["007"]), [None, "007"]),
        (pd.Series([np.nan]), pd.Series(["007"]), [None, "007"]),
        (pd.Series(["a"], dtype="category"), pd.Series(["b"], dtype="category"), ["a", "b"]),
    ],
)
def test_unlike_frames_are_stacked_without_changing_a_value(first, second, values):
    stacked = stack_frames([first.to_frame("code"), second.to_frame("code")])["code"].to_list()
    assert [None if pd.isna(value) else value for value in stacked] == values
