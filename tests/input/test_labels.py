"""Labels in any form, and the rule that a target's labels are never read."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from reference import shifted_clusters

from tcakit import JDA, SSTCA

X, Y, DOMAINS = shifted_clusters([50, 40], classes=2)
SOURCE = DOMAINS > 0
WORDS = np.array(["cat", "nan"], dtype=object)[Y]

FORMS = {
    "scrambled targets": np.where(SOURCE, Y, np.arange(90)),
    "strings": WORDS.astype(str),
    "±1": 2 * Y - 1,
    "floats": Y + 1.0,
    "booleans": Y > 0,
    "column": Y[:, None],
    "NaN on targets": np.where(SOURCE, Y, np.nan),
    "fractions on targets": np.where(SOURCE, Y, 0.37),
    "None on targets": np.where(SOURCE, Y, None),
    "strings and None": np.where(SOURCE, WORDS, None),
    "list of strings and NaN": np.where(SOURCE, WORDS, np.nan).tolist(),
    "pandas strings": pd.Series(np.where(SOURCE, WORDS, None), dtype="string"),
    "pandas integers": pd.Series(np.where(SOURCE, Y, None), dtype="Int64"),
    "categories": pd.Series(np.where(SOURCE, WORDS, None), dtype="category"),
    "polars": pl.Series(np.where(SOURCE, WORDS, None).tolist()),
}
both_methods = pytest.mark.parametrize("method", [SSTCA, JDA])


@both_methods
@pytest.mark.parametrize("form", FORMS)
def test_any_form_gives_the_identical_model(method, form):
    expected = method(4).fit_transform(X, Y, DOMAINS)
    np.testing.assert_array_equal(method(4).fit_transform(X, FORMS[form], DOMAINS), expected)


@both_methods
def test_each_way_to_give_the_roles(method):
    expected = np.vstack(method(4).adapt(X[SOURCE], X[~SOURCE], WORDS[SOURCE]))
    names = np.where(SOURCE, "lab", "field")
    for Z in (
        method(4).fit_transform(X, Y, DOMAINS),
        method(4).fit_transform(X, Y, names, labeled=SOURCE),
        method(4).fit_transform(X, FORMS["NaN on targets"], names),
    ):
        np.testing.assert_allclose(Z, expected, atol=1e-9)


@both_methods
@pytest.mark.parametrize(
    ("y", "params", "message"),
    [
        (np.where(np.arange(90) == 3, np.nan, Y), {"labeled": SOURCE}, "missing .* row 3"),
        (["a", np.nan] * 45, {"labeled": SOURCE}, "missing .* row 1"),
        (np.where(SOURCE, 1, Y), {}, "only one class"),
        (None, {}, "requires y"),
        (Y[:50], {}, r"y has shape \(50,\)"),
        (np.array(["a", 1] * 45, dtype=object), {}, "mixes types"),
        (Y, {"sample_domain": SOURCE.astype(int)}, "negative integer"),
        (Y, {"sample_domain": DOMAINS - 5}, "sample_domain.* target"),
        (Y, {"labeled": np.arange(90)}, "labeled must be a mask"),
    ],
)
def test_bad_labels_are_refused(method, y, params, message):
    with pytest.raises(ValueError, match=message):
        method().fit(X, y, **{"sample_domain": DOMAINS, **params})


def test_many_whole_numbers_are_taken_as_a_real_target():
    prices = np.round(1000 * X[:, 0])
    expected = SSTCA(4, label_kernel="linear").fit_transform(X, prices, DOMAINS)
    with pytest.warns(UserWarning, match="label_kernel"):
        np.testing.assert_array_equal(SSTCA(4).fit_transform(X, prices, DOMAINS), expected)


def test_a_constant_real_target_is_refused():
    with pytest.raises(ValueError, match="column 1 of y is constant"):
        SSTCA().fit(X, np.c_[X[:, 0], np.full(90, 0.1)], DOMAINS)
