"""Labels that a file has spoilt are refused, and ordinary ones are not."""

import dask.array as da
import numpy as np
import pytest

from tcakit import (
    JDA,
    SSTCA,
    AdaptedClassifier,
    AdaptedRegressor,
    TransferClassifier,
    TransferRegressor,
)

CODES = np.arange(120) % 2
XS, XT = np.random.default_rng(0).normal(size=(2, 120, 3)) + 5 * CODES[:, None]
each_classifier = pytest.mark.parametrize(
    "model", [TransferClassifier(), AdaptedClassifier(), JDA(2), SSTCA(2)]
)


def few(labels, count=12):
    return [label if row < count else None for row, label in enumerate(labels)]


def named(*classes):
    return np.array(classes)[CODES]


def ways(model, ys, yt):
    yield lambda: model.adapt(XS, XT, ys, yt)
    yield lambda: model.fit(
        np.r_[XS, XT],
        [*ys, *yt],
        np.repeat([1, -1], 120),
        [True] * 120 + [label is not None for label in yt],
    )
    if hasattr(model, "for_domain"):
        yield lambda: model.adapt(da.from_array(XS, 50), da.from_array(XT, 50), ys, yt)
        yield lambda: model.fit(XS, ys).for_domain(XT, yt)


@each_classifier
@pytest.mark.parametrize(
    ("known", "given"),
    [
        (["<=50K", ">50K"], ["<=50K.", ">50K."]),
        (["no", "yes"], ["YES", "YES"]),
        (["no", "yes"], ["no", "yes "]),
        (["no", "yes"], ["N", "Y"]),
        ([0, 1], [1, 2]),
    ],
)
def test_foreign_labels_are_refused_with_both_sets(model, known, given):
    ys, yt = named(*known), named(*given)
    calls = list(ways(model, ys, few(yt)))
    if hasattr(model, "score"):
        calls.append(
            lambda: model.fit(np.r_[XS, XT], np.r_[ys, ys], np.repeat([1, -1], 120)).score(XT, yt)
        )
    for call in calls:
        with pytest.raises(ValueError, match="as the source does") as refusal:
            call()
        assert f"{sorted(set(given))}, but the source has {known}" in str(refusal.value)


@pytest.mark.parametrize("given", [["no", "maybe"], ["maybe", "maybe"], ["yes", "Unknown"]])
def test_one_new_class_is_ordinary(given):
    model = TransferClassifier()
    model.adapt(XS, XT, named("no", "yes"), few(named(*given)))
    assert list(model.classes_) == sorted({"no", "yes", *given})


@each_classifier
@pytest.mark.parametrize("stray", ["ckd\t", "CKD", "ckd."])
def test_a_stray_spelling_is_no_class(model, stray):
    ys = named("ckd", "notckd").astype(object)
    ys[[0, 2]] = stray
    with pytest.raises(ValueError, match=r"classes 'ckd' and .* seem to be one"):
        model.adapt(XS, XT, ys)


@pytest.mark.parametrize("classes", [["a", "A"], ["Aa", "AA"], [" <=50K", " >50K"], ["?", "."]])
def test_classes_come_back_as_they_were_spelled(classes):
    ys = named(*classes)
    assert (TransferClassifier().adapt(XS, XT, ys) == ys).all()


def test_bytes_are_text():
    assert (
        TransferClassifier().adapt(XS, XT, named(b"no", b"yes"), few(named("no", "yes")))
        == named("no", "yes")
    ).all()


@each_classifier
@pytest.mark.parametrize(
    "yt",
    [["Unknown"] * 120, few(["?"] * 120), [*named("no", "yes")[:20], *["to do"] * 100]],
)
def test_a_placeholder_is_no_class(model, yt):
    for call in ways(model, named("no", "yes"), yt):
        with pytest.raises(ValueError, match="most of the target's labels are"):
            call()


@pytest.mark.parametrize(
    "model", [TransferRegressor(), AdaptedRegressor(), SSTCA(2, label_kernel="linear")]
)
@pytest.mark.parametrize(("code", "count"), [(-9999, 6), (999, 1), (-1, 3), (-999.25, 12)])
def test_a_code_among_real_labels_is_refused(model, code, count):
    clean = 100 + 2 * XS[:, 0]
    coded = np.r_[[code] * count, clean[count:]]
    calls = [lambda: model.adapt(XS, XT, coded), *ways(model, clean, few(coded))]
    if hasattr(model, "score"):
        calls.append(
            lambda: model.fit(np.r_[XS, XT], np.r_[clean, clean], np.repeat([1, -1], 120)).score(
                XT, coded
            )
        )
    for call in calls:
        with pytest.raises(ValueError, match=f"y holds {code}, far from"):
            call()


@pytest.mark.parametrize(
    "y",
    [
        np.exp(XS[:, 0]),
        np.arange(120) % 100,
        np.where(CODES, 999 - XS[:, 1] ** 2, 0),
        2 * CODES - 1,
    ],
)
def test_tails_and_ends_of_real_labels_are_ordinary(y):
    assert np.isfinite(TransferRegressor().fit(XS, y).score(XS, y))
