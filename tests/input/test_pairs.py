"""adapt with several sources, and with a few labels on the target."""

import numpy as np
import pandas as pd
import pytest
from reference import shifted_clusters
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

from tcakit import (
    JDA,
    MIDA,
    MMDE,
    SSTCA,
    TCA,
    AdaptedClassifier,
    AdaptedRegressor,
    TransferClassifier,
)

X, Y, _ = shifted_clusters([40, 30, 50])
DOMAINS = np.repeat([1, 2, -1], [40, 30, 50])
SOURCES, TARGET, LABELS = [X[:40], X[40:70]], X[70:], [Y[:40], Y[40:70]]
KNOWN = (DOMAINS > 0) | (np.arange(120) % 7 == 0)
FEW = np.where(KNOWN, Y, np.nan)[70:]
WORDS = np.array(["a", "b", "nan"], object)


@pytest.mark.parametrize("model", [TCA(4), SSTCA(4), JDA(4), MIDA(4, label_weight=1)], ids=repr)
def test_adapt_is_fit_on_the_stacked_rows(model):
    expected = model.fit_transform(X, Y, DOMAINS, labeled=KNOWN)
    for ys, yt in [
        (LABELS, FEW),
        (LABELS, np.ma.masked_array(Y, ~KNOWN)[70:]),
        ([WORDS[y].astype(str) for y in LABELS], np.where(KNOWN, WORDS[Y], None)[70:].tolist()),
    ]:
        Zs, Zt = model.adapt(SOURCES, TARGET, ys, yt=yt)
        assert [len(Z) for Z in Zs] == [40, 30]
        np.testing.assert_array_equal(np.vstack([*Zs, Zt]), expected)


@pytest.mark.parametrize(
    "adapter", [JDA(4), make_pipeline(StandardScaler(), JDA(4))], ids=["bare", "piped"]
)
def test_a_predictor_trains_on_the_few_labels_too(adapter):
    model = AdaptedClassifier(adapter)
    expected = clone(model).fit(X, Y, DOMAINS, labeled=KNOWN).predict(TARGET)
    found = model.adapt(list(map(pd.DataFrame, SOURCES)), pd.DataFrame(TARGET), LABELS, yt=FEW)
    np.testing.assert_array_equal(found, expected)
    assert (found.dtype, model.estimator_.n_samples_fit_) == (Y.dtype, KNOWN.sum())


def test_a_class_that_only_the_target_has_and_labels_only_on_the_target():
    model = AdaptedClassifier(JDA(4))
    model.adapt(SOURCES, TARGET, LABELS, yt=np.where(FEW == 2, 3, FEW))
    assert model.classes_.tolist() == [0, 1, 2, 3]
    model.adapt(SOURCES, TARGET, None, yt=FEW)
    assert model.estimator_.n_samples_fit_ == KNOWN[70:].sum()


def test_mmde_and_set_output_take_several_sources():
    assert [Z.shape for Z in MMDE().adapt([X[:8], X[8:14]], X[70:78])[0]] == [(8, 2), (6, 2)]
    Zs, Zt = TCA(2).set_output(transform="pandas").adapt(SOURCES, TARGET)
    assert all(isinstance(Z, pd.DataFrame) for Z in [*Zs, Zt])


@pytest.mark.parametrize(
    ("Xs", "ys", "yt", "message"),
    [
        (SOURCES, Y[:70], None, "ys must be a list of as many"),
        ([X[:40], X[40:70, :5]], LABELS, None, r"Xs\[0\] has 8 features but Xs\[1\] has 5"),
        (SOURCES, LABELS, FEW[1:], r"yt has shape \(49,\)"),
        (SOURCES, LABELS, ["1"] * 50, "mixes types"),
    ],
)
def test_arguments_that_do_not_go_together(Xs, ys, yt, message):
    with pytest.raises(ValueError, match=message):
        JDA().adapt(Xs, TARGET, ys, yt)


@pytest.mark.parametrize("model", [TCA(2), AdaptedClassifier(), TransferClassifier()], ids=repr)
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X[:70], Y[:70], TARGET), "the order is Xs, Xt, ys"),
        ((X[:70], pd.DataFrame(Y[:70]), pd.DataFrame(TARGET)), "the order is Xs, Xt, ys"),
        (({"a": X[:40], "b": X[40:70]}, TARGET, LABELS), "for several sources a list"),
        ((pd.DataFrame(X[:70]), TARGET, "class"), r"Xs.pop\('class'\)"),
        ((X[:70], TARGET, Y[:70], Y[70:75]), "Xt has 50 rows; give an entry for each"),
    ],
)
def test_a_common_mistake_is_named(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        model.adapt(*arguments)


def test_what_only_looks_like_a_mistake_is_taken():
    assert TCA(2).adapt(sparse.dok_array(X[:70]), TARGET)[1].shape == (50, 2)
    assert AdaptedRegressor(TCA(2)).adapt(X[:50], TARGET, X[:50]).shape == TARGET.shape


@pytest.mark.parametrize(
    "join",
    [make_pipeline, make_union, lambda step: make_column_transformer((step, [0, 1])), clone],
    ids=["pipeline", "union", "columns", "bare"],
)
def test_an_adapter_needs_a_step_that_adapts(join):
    assert AdaptedClassifier(join(TCA(2))).adapt(SOURCES, TARGET, LABELS).shape == (50,)
    with pytest.raises(ValueError, match="adapts nothing"):
        AdaptedClassifier(join(StandardScaler())).adapt(SOURCES, TARGET, LABELS)
