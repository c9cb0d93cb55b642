"""What the pictures show: the place, colour and order of each dot, and every text."""

from dataclasses import replace
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.colors import to_hex, to_rgb
from matplotlib.text import Text
from reference import shifted_clusters
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from tcakit import (
    JDA,
    MMDE,
    TCA,
    AdaptedClassifier,
    AdaptedRegressor,
    CandidateScore,
    Comparison,
    DomainScaler,
    TransferClassifier,
    TransferRegressor,
    diagnose,
    plot,
)
from tcakit.plot._style import BACKDROP, CLASS_COLOURS, SOURCE, TARGET

UNCHANGED = FunctionTransformer().fit([[0]])


@pytest.fixture(autouse=True)
def figures():
    yield
    plt.close("all")


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def places(ax):
    return np.asarray(ax.collections[-1].get_offsets())


def colours(ax):
    """Of the dots that are not grey, from the bottom to the top."""
    return np.array([to_hex(colour) for colour in ax.collections[-1].get_facecolors()])


def colour_of(ax, name):
    return next(to_hex(line.get_color()) for line in ax.lines if line.get_label().startswith(name))


def same_values(first, second):
    np.testing.assert_allclose(np.sort(first), np.sort(second), atol=1e-7)


@pytest.mark.parametrize("columns", [4, 150])
@pytest.mark.parametrize("form", [np.asarray, sparse.coo_array])
def test_each_label_is_drawn_at_its_rows_principal_components(form, columns):
    X = normal(240, columns) * np.r_[9, 5, np.ones(columns - 2)]
    X[:, :2] = np.random.default_rng(1).uniform(size=(240, 2)) * [40, 25]
    ys, predicted = np.arange(130) % 3, np.arange(110) % 2 + 1
    yt = np.where(np.arange(110) < 7, 2, np.nan)
    model = TCA(3, kernel="linear")
    Z = np.vstack(model.adapt(X[:130], X[130:]))
    given = {"yt": yt, "predictions": predicted, "zoom": False}
    axes = plot.before_after(model, form(X[:130]), form(X[130:]), ys, **given)
    assert axes.shape == (4, 2)
    assert legend(axes[2, 1]) == ["0 (0)", "1 (0)", "2 (7)", "source,\nunlabelled target"]
    twos = [np.flatnonzero(ys == 2), 130 + np.arange(7), 130 + np.flatnonzero(predicted == 2)]
    for column, rows in zip(axes.T, (X, Z), strict=True):
        U, s, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
        assert f"{s[1] ** 2 / np.sum(s**2):.0%} of variance" in column[0].get_ylabel()
        for ax, members in zip(column[1:], twos, strict=True):
            drawn = places(ax)[colours(ax) == colour_of(axes[1, 1], "2")]
            for axis in range(2):
                same_values(abs(drawn[:, axis]), abs(U[members, axis] * s[axis]))
            assert (ax.get_xlim(), ax.get_ylim()) == (column[0].get_xlim(), column[0].get_ylim())
            assert sum(len(layer.get_offsets()) for layer in ax.collections) == 240


def test_the_given_axes_are_drawn_on(pair):
    Xs, Xt, ys, _ = pair
    figure, axes = plt.subplots(2, 2, figsize=(5, 4))
    assert plot.before_after(TCA(4), Xs, Xt, ys, axes=axes) is axes
    assert [np.sum(colours(axes[0, 1]) == colour) for colour in (SOURCE, TARGET)] == [70, 50]
    assert len(legend(axes[1, 1])) == len(set(ys)) + 1
    assert figure.get_figwidth() == 5
    assert all(ax.get_xlabel() and ax.get_ylabel() for ax in axes.flat)
    assert plot.before_after(TCA(1), sparse.csr_array(Xs), Xt, max_rows=np.inf).shape == (2,)
    assert len(plot.before_after(TCA(4), Xs, Xt, Xs[:, :2])[0, 0].figure.axes) == 5


@pytest.mark.parametrize("sources", [1, 3, 6])
def test_neither_domain_hides_the_other(sources):
    X = normal(4000, 2)
    ax = plot.before_after(UNCHANGED, np.array_split(X[:2000], sources), X[2000:])[0]
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1].astype(int)
    (left, bottom), (right, top) = ax.transData.transform([(-0.7, -0.7), (0.7, 0.7)]).astype(int)
    warmth = (pixels[..., 0] - pixels[..., 2])[bottom:top, left:right]
    assert 0.7 < np.sum(warmth > 30) / np.sum(warmth < -30) < 1.4


@pytest.mark.parametrize("rare", ["a", "z"])
def test_a_rare_class_is_on_top_larger_and_stronger(rare):
    ys = np.where(np.arange(500) % 50 == 0, rare, "m")
    axes = plot.before_after(UNCHANGED, normal(500, 3), normal(50, 3), ys)
    grey, dots = axes[1, 0].collections
    assert to_hex(grey.get_facecolors()[0]) == BACKDROP
    assert set(colours(axes[1, 0])[-10:]) == {colour_of(axes[1, 1], rare)} == {CLASS_COLOURS[1]}
    assert dots.get_sizes()[-10:].min() > dots.get_sizes()[:-10].max()


def test_a_sample_keeps_small_groups_and_only_it_is_mapped():
    X, mapped = normal(300_000, 2), []
    model = FunctionTransformer(lambda rows: mapped.append(len(rows)) or rows).fit(X)
    ys = [np.arange(200_000) % 50_000 == 0, np.zeros(6, bool)]
    yt = np.where(np.arange(99_994) % 10_000 == 0, 0.0, np.nan)
    Xs = [X[:200_000], X[200_000:200_006]]
    axes = plot.before_after(model, Xs, X[200_006:], ys, yt=yt, max_rows=300)
    assert mapped == [300, 300]
    assert legend(axes[0, 1]) == [
        "source 1 (294 of 200,000)",
        "source 2 (6)",
        "target (300 of 99,994)",
    ]
    assert np.sum(colours(axes[1, 0]) == colour_of(axes[1, 1], "True")) == 4
    assert len(places(axes[2, 0])) == 10


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_outliers_neither_turn_nor_squash_the_picture_and_are_counted(form):
    X = np.random.default_rng(0).uniform(-(3**0.5), 3**0.5, (600, 3)) * [3, 2, 0.1]
    X[:3] = [[1e7, 0, 1e9], [-1e5, 0, 0], [0, 1e4, 0]]
    ax = plot.before_after(UNCHANGED, form(X[:300]), form(X[300:]))[0]
    assert "3 of 600" in ax.get_xlabel()
    assert len(places(ax)) == 600
    for drawn, (low, high), spread in zip(
        places(ax).T, (ax.get_xlim(), ax.get_ylim()), (3, 2), strict=True
    ):
        assert low < drawn.min() < drawn.max() < high < low + 10 * spread
        assert drawn.std() == pytest.approx(spread, rel=0.15)
    whole = plot.before_after(UNCHANGED, X[:300], X[300:], zoom=False)[0]
    assert np.ptp(whole.get_xlim()) > 1e6 and "outliers" not in whole.get_xlabel()


def test_a_small_domain_or_class_that_lies_apart_is_no_outlier():
    X, ys = normal(1000, 2), np.arange(1000) < 20
    far_target = plot.before_after(UNCHANGED, X, X[:8] + 100)[0]
    far_class = plot.before_after(UNCHANGED, X + [12, 0] * ys[:, None], X, ys)[0, 0]
    assert np.ptp(far_target.get_xlim()) > 140 and np.ptp(far_class.get_xlim()) > 15


@pytest.mark.parametrize("rows", [1, 2, 3, 30])
@pytest.mark.parametrize("varying", [0, 1])
def test_few_or_equal_rows_are_drawn(rows, varying):
    X = np.ones((rows, 3))
    X[0] += varying
    axes = plot.before_after(UNCHANGED, X, np.ones((rows, 3)), X[:, 0] / 3)
    assert np.isfinite(places(axes[0, 0])).all() and len(places(axes[0, 0])) == 2 * rows
    assert "outliers" not in axes[0, 0].get_xlabel()


def test_classes_look_unlike_each_other_the_domains_and_the_grey():
    X = normal(400, 3)
    axes = plot.before_after(UNCHANGED, np.split(X, 4), X, np.split(np.arange(400) % 20, 4))
    looks = {(line.get_color(), line.get_marker()) for line in axes[1, 1].lines[-21:-1]}
    assert len(looks) == 20
    assert len({path.vertices.tobytes() for path in axes[1, 0].collections[-1].get_paths()}) == 10
    others = np.array([to_rgb(colour) for colour in {*colours(axes[0, 0]), BACKDROP}])
    for colour in set(colours(axes[1, 0])):
        assert np.linalg.norm(others - to_rgb(colour), axis=1).min() > 0.2


@pytest.mark.parametrize("mix", [(0.11, 0.89), (0.29, 0.71)], ids=["protan", "deutan"])
def test_colours_differ_where_red_and_green_are_one(mix):
    def seen(colour):
        red, green, blue = np.array(to_rgb(colour)) ** 2.2
        return np.array([np.dot(mix, [red, green]), blue]) ** (1 / 2.2)

    for palette in ([*CLASS_COLOURS[:5], BACKDROP], [SOURCE, TARGET]):
        assert min(np.linalg.norm(seen(a) - seen(b)) for a, b in combinations(palette, 2)) > 0.2


def test_many_classes_and_sources():
    X, y = normal(465, 3), np.repeat(np.arange(30), np.arange(1, 31))
    Xs, ys = np.split(X, 15), np.split(y, 15)
    axes = plot.before_after(AdaptedClassifier(TCA(2)), Xs, X + 1, ys)
    assert legend(axes[0, 1]) == ["15 sources (465)", "target (465)"]
    named = [f"{c} ({c + 1})" for c in range(10, 30)]
    assert legend(axes[1, 1]) == [*named, "target,\n10 other classes"]
    chosen = plot.before_after(UNCHANGED, Xs, X, ys, classes=[4, 0])
    assert legend(chosen[1, 1])[:2] == ["4 (5)", "0 (1)"] and len(places(chosen[1, 0])) == 6


def test_real_values_share_one_scale_that_an_outlier_does_not_stretch(pair):
    Xs, Xt = pair[:2]
    ys, predicted = np.r_[np.arange(69) % 10, 10**6], np.full(50, 9)
    axes = plot.before_after(AdaptedRegressor(TCA(2)), Xs, Xt, ys, predictions=predicted)
    assert [bar.get_ylim() for bar in axes[0, 0].figure.axes[6:]] == [(0, 9), (0, 9)]
    assert len(set(colours(axes[1, 0]))) == 10
    assert np.sum(colours(axes[1, 0]) == colours(axes[2, 0])[0]) == np.sum(ys >= 9)


@pytest.mark.parametrize("kind", ["two classes", "three classes", "values"])
def test_a_predictors_answers_are_drawn(pair, kind):
    Xs, Xt, ys, _ = pair
    y = {"two classes": ys > 0, "three classes": ys, "values": Xs[:, 0]}[kind]
    model = TransferRegressor() if kind == "values" else TransferClassifier()
    expected = model.adapt([Xs[:40], Xs[40:]], Xt, [y[:40], y[40:]])
    if kind != "values":
        pulls = [0, 1] if kind == "two classes" else [0, 3**0.5 / 2, -(3**0.5) / 2]
        expected = model.predict_proba(Xt) @ pulls
    ax = plot.before_after(model, [Xs[:40], Xs[40:]], Xt, zoom=False)[1]
    same_values(places(ax)[colours(ax) == TARGET, 0], expected)
    assert len(places(plot.before_after(model, [Xs[:40], Xs[40:]], Xt, max_rows=1)[1])) == 2


def test_one_component_gives_each_domain_a_lane(pair):
    ax = plot.before_after(TCA(1), *pair[:2])[1]
    assert [text.get_text() for text in ax.get_yticklabels()] == ["source", "target"]
    np.testing.assert_array_equal(places(ax)[:, 1].round(), colours(ax) == TARGET)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_and_their_columns_give_the_arrays_picture(pair, frame):
    Xs, Xt, ys, yt = pair
    names = np.array(["a", "b", "c"], object)
    ys, yt = names[ys], np.where(np.arange(50) < 9, names[yt], None)
    expected = plot.before_after(TCA(2), Xs, Xt, ys, yt=yt, max_rows=40)
    tables = [frame(dict(zip("vwxyz", X.T, strict=True))) for X in (Xs, Xt)]
    ys, yt = (frame({"y": y.tolist()})["y"] for y in (ys, yt))
    found = plot.before_after(TCA(2), *tables, ys, yt=yt, max_rows=40)
    for first, second in zip(found.flat, expected.flat, strict=True):
        np.testing.assert_allclose(places(first), places(second), atol=1e-8)
        np.testing.assert_array_equal(colours(first), colours(second))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"yt": [1, 2]}, "yt has shape"),
        ({"predictions": [1, 2]}, "predictions has shape"),
        ({"yt": [None] * 50}, "yt holds no label"),
        ({"yt": ["a"] * 50}, "ys with yt mixes types"),
        ({"yt": [0.5] * 50, "classes": [0]}, "holds classes"),
        ({"classes": [7]}, "classes holds 7"),
        ({"classes": "abc"}, "must be a list"),
        ({"domain_names": ["one"]}, "must hold 2 names"),
        ({"max_rows": 0}, "max_rows=0"),
        ({"axes": [None] * 2}, "4 are needed"),
    ],
)
def test_bad_arguments_are_named_before_any_fit(pair, given, message):
    with pytest.raises(ValueError, match=message):
        plot.before_after(TCA(mu=-1), *pair[:3], **given)
    assert not plt.get_fignums()


def compared(scores, tied=()):
    rows = {
        name: CandidateScore(score, 0.02, score - scores["no adaptation"], 0.01, 0.25)
        for name, score in scores.items()
    }
    return Comparison(rows, next(iter(rows)), list(tied), "r2", np.arange(20), {})


def test_users_text_stays_text_and_inside_the_figure(pair):
    names = ["$^$ and $", "_hidden", "start " + "long " * 40 + "end"]
    model, ys = TransferClassifier(), np.array(names)[pair[2]]
    model.adapt(*pair[:2], ys)
    for ax in (
        plot.before_after(model, *pair[:2], ys, domain_names=names[:2])[0, 0],
        plot.class_shares(model, ys),
        plot.comparison(compared(dict.fromkeys([*names, "no adaptation"], 0.5))),
    ):
        ax.figure.canvas.draw()
        texts = [text.get_text().strip() for text in ax.figure.findobj(Text)]
        for start in (r"\$^\$ and \$", "_hidden", "start long"):
            assert any(text.startswith(start) for text in texts)
        assert ax.figure.get_tightbbox().width <= ax.figure.get_figwidth()
        assert ax.get_position().width > 0.25


@pytest.mark.parametrize("fitted", [False, True])
def test_the_spectrum_goes_on_past_the_cut(pair, fitted):
    Xs, Xt, ys, _ = pair
    model = AdaptedClassifier(make_pipeline(StandardScaler(), TCA(2, kernel="primal", mu=0.5)))
    if fitted:
        model.adapt(Xs, Xt, ys)
    ax = plot.spectrum(model, Xs=Xs, Xt=Xt)
    X = StandardScaler().fit_transform(np.vstack([Xs, Xt]))
    gap = X[:70].mean(axis=0) - X[70:].mean(axis=0)
    pencil = np.linalg.solve(np.outer(gap, gap) + 0.5 * np.eye(5), X.T @ X)
    expected = np.sort(np.linalg.eigvals(pencil).real)[::-1]
    np.testing.assert_allclose(ax.lines[0].get_ydata(), expected[:2])
    np.testing.assert_allclose(ax.lines[1].get_ydata(), expected)
    assert ax.lines[2].get_xdata()[0] == 2.5 and "found 5" in legend(ax)[1]
    assert model.adapter[-1].n_components == 2 and hasattr(model, "adapter_") == fitted


@pytest.mark.parametrize("model", [JDA(2), MMDE(1, tol=1e-3)])
def test_the_spectrum_of_other_methods(pair, model):
    Xs, Xt, ys = pair[0][:20], pair[1][:15], pair[2][:20]
    model.adapt(Xs, Xt, ys)
    ax = plot.spectrum(model, Xs=Xs, Xt=Xt, ys=ys, n_components=3)
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), model.eigenvalues_)
    assert len(ax.lines[1].get_ydata()) == 3


def test_the_spectrum_says_what_it_lacks(pair):
    for model in (TCA(), DomainScaler()):
        with pytest.raises(NotFittedError, match="eigenvalues"):
            plot.spectrum(model)
    with pytest.raises(ValueError, match="both Xs and Xt"):
        plot.spectrum(TCA(), n_components=5)
    with pytest.raises(ValueError, match="must exceed the model's 3"):
        plot.spectrum(TCA(3), Xs=pair[0], Xt=pair[1], n_components=3)


def widths(ax):
    return [[bar.get_width() for bar in bars] for bars in ax.containers]


def test_the_shares_are_the_models_and_the_labels(pair):
    Xs, Xt, ys, yt = pair
    model = AdaptedClassifier(TCA(2, class_shares="estimate"))
    model.adapt(Xs, Xt, ys)
    ax = plot.class_shares(model, [ys[:9], ys[9:]], yt=np.where(np.arange(50) < 20, yt, np.nan))
    expected = [np.bincount(ys) / 70, model.adapter_.class_shares_, np.bincount(yt[:20]) / 20]
    np.testing.assert_allclose(widths(ax), expected)
    assert legend(ax) == ["source", "target, estimated", "target, 20 known"]
    with pytest.raises(ValueError, match="none of the model's classes"):
        plot.class_shares(model, ys.astype(str))
    with pytest.raises(ValueError, match="no class shares"):
        plot.class_shares(TransferClassifier())


def test_each_target_has_its_bars():
    X, y, _ = shifted_clusters([150])
    domains = np.repeat(["lab", "north", "south"], 50)
    model = TransferClassifier().fit(X, y, domains, labeled=domains == "lab")
    ax = plot.class_shares(model)
    np.testing.assert_allclose(widths(ax), model.class_shares_)
    assert legend(ax) == [f"target {name}, estimated" for name in model.domains_[:2]]


def test_of_many_classes_the_most_changed_are_shown(pair):
    found = diagnose(TCA(2), *pair[:2])
    with pytest.raises(ValueError, match="no class shares"):
        plot.class_shares(found)
    source = dict.fromkeys(range(40), 0.025)
    target = {**source, 38: 0.0002, 39: 0.0498}
    ax = plot.class_shares(replace(found, source_shares=source, class_shares=target))
    assert widths(ax)[1][-2:] == [0.0002, 0.0498] and "of 40, the 20" in ax.get_title()
    assert ax.texts[-2].get_text() == "0.02%"


def test_a_comparison_shows_scores_errors_and_the_verdict():
    scores = {"best": 0.9, "close": 0.88, "no adaptation": 0.6, "failed": -300}
    ax = plot.comparison(compared(scores, ["close"]))
    assert [text.get_text() for text in ax.get_yticklabels()] == list(scores)
    bars = [bars[2][0].get_segments()[0] for bars in ax.containers]
    expected = [[(s - 0.02, i), (s + 0.02, i)] for i, s in enumerate([0.9, 0.88, 0.6])]
    np.testing.assert_allclose(bars, expected)
    assert len({(c[0].get_marker(), c[0].get_markerfacecolor()) for c in ax.containers}) == 3
    assert ax.lines[-1].get_xdata()[0] == 0.6 and ax.yaxis_inverted()
    assert ax.get_xlim()[0] > 0.5 and ax.texts[0].get_text() == "off the axis"
    assert ax.child_axes[0].get_yticklabels()[-1].get_text() == "-300.000  (-300.600, p = 0.250)"
    with pytest.raises(ValueError, match="what compare returns"):
        plot.comparison(scores)
