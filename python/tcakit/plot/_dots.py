"""One panel of dots, and its legend."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tcakit._base.checks import import_extra
from tcakit._base.types import Floats
from tcakit.plot import _style as style
from tcakit.plot._colouring import UNLABELLED, Colouring
from tcakit.plot._plane import Plane
from tcakit.plot._sampling import drawing_order, is_rare

MarkerStyle = import_extra("matplotlib.markers", "plot").MarkerStyle
to_rgba = import_extra("matplotlib.colors", "plot").to_rgba

# The dots of a panel share this area, in square points, so few dots are large and many small.
TOTAL_AREA, SMALLEST_AREA, LARGEST_AREA = 12_000, 7, 36
RARE_ENLARGEMENT = 1.7
OPACITY = 0.8
# The room around the limits, as a share of their width. Outliers are drawn in the middle of it.
MARGIN = 0.06
# Dots on a line are spread over this much of the height of their group's lane.
LANE_FILL = 0.7
# More lanes than this are named by the legend alone.
MOST_NAMED_LANES = 8
LEGEND_LINES = 14


def _pinned(ax: Any, axis: str, values: Floats, limits: tuple[float, float]) -> Floats:
    """Set one axis's limits, and move the values beyond them to just past a dotted line."""
    low, high = limits
    margin = MARGIN * (high - low) or 1
    getattr(ax, f"set_{axis}lim")(low - margin, high + margin)
    rule = ax.axvline if axis == "x" else ax.axhline
    for end, beyond in ((low - margin / 4, values < low), (high + margin / 4, values > high)):
        if beyond.any():
            rule(end, color="0.5", linestyle=":", linewidth=0.8)
    pins = [low - 0.6 * margin, high + 0.6 * margin]
    return np.select([values < low, values > high], pins, values)


def _lanes(ax: Any, colouring: Colouring, codes: NDArray[Any], rng: np.random.Generator) -> Floats:
    """Heights for rows that lie on a line, which give each group a lane."""
    drawn = [code for code in colouring.groups if code in codes]
    named = drawn if len(drawn) <= MOST_NAMED_LANES else []
    ax.set_yticks(range(len(named)), [colouring.groups[code].text for code in named])
    ax.set_ylabel("a lane for each group", fontsize=9)
    ax.set_ylim(len(drawn) - 0.5, -0.5)
    lanes = np.argmax(codes[:, None] == drawn, axis=1)
    return lanes + LANE_FILL * (rng.random(len(codes)) - 0.5)


def _area(dots: int) -> float:
    return float(np.clip(TOTAL_AREA / max(dots, 1), SMALLEST_AREA, LARGEST_AREA))


def _outline(shape: str) -> Any:
    """A marker's path, with as much ink as a circle's, so that no group looks fainter."""
    marker = MarkerStyle(shape)
    path = marker.get_path().transformed(marker.get_transform())
    if shape == "o":
        return path
    x, y = path.vertices[:-1].T
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2  # The shoelace formula.
    return type(path)(path.vertices * np.sqrt(np.pi / 4 / area), path.codes)


def draw_dots(
    ax: Any,
    plane: Plane,
    limits: list[tuple[float, float]],
    colouring: Colouring,
    rows: NDArray[np.intp],
    shading: Any,
) -> None:
    """Draw the plane, whose points are these ``rows``. ``shading`` gives a value its colour."""
    rng, codes = np.random.default_rng(0), colouring.codes[rows]
    columns = [
        _pinned(ax, axis, values, ends)
        for axis, values, ends in zip("xy", plane.points.T, limits, strict=False)
    ]
    beyond = (np.column_stack(columns) != plane.points).any(axis=1).sum()
    note = f"\noutliers, drawn at the edge: {beyond:,} of {len(rows):,}" if beyond else ""
    ax.set_xlabel(plane.names[0] + note, fontsize=9)
    if len(columns) == 1:
        columns.append(_lanes(ax, colouring, codes, rng))
    else:
        ax.set_ylabel(plane.names[1], fontsize=9)
    ax.tick_params(labelsize=8)
    for text, place in plane.corners.items():
        ax.text(*place, text, ha="center", va="center", fontsize=8, clip_on=True)
    points = np.column_stack(columns)

    grey = codes == UNLABELLED
    if grey.any():
        ax.scatter(*points[grey].T, s=_area(len(rows)), color=style.BACKDROP, linewidths=0)
    rare = np.zeros(len(rows), bool)
    rare[~grey] = is_rare(codes[~grey], colouring.rare_share)
    sides = codes if colouring.sides is None else colouring.sides[rows]
    order = np.flatnonzero(~grey)[drawing_order(sides[~grey], rare[~grey], rng)]
    groups = [colouring.groups[code] for code in codes[order]]
    if colouring.values is None:
        colours = [to_rgba(group.colour) for group in groups]
    else:
        colours = shading.to_rgba(colouring.values[rows[order]])
    areas = _area(len(order)) * np.where(rare[order], RARE_ENLARGEMENT, 1)
    dots = ax.scatter(*points[order].T, s=areas, color=colours, alpha=OPACITY, linewidths=0)
    # One collection lets the groups take turns, but scatter gives all its dots one shape.
    paths = {group.shape: _outline(group.shape) for group in colouring.groups.values()}
    dots.set_paths([paths[group.shape] for group in groups])


def add_legend(ax: Any, colouring: Colouring, rows: NDArray[np.intp]) -> None:
    """Name each group, with the number of its rows and, for a sample, how many are drawn."""
    lines = 0
    for code, group in colouring.groups.items():
        members = colouring.codes == code
        total, drawn = members.sum(), members[rows].sum()
        count = f"{total:,}" if drawn == total else f"{drawn:,} of {total:,}"
        label = group.text if code == UNLABELLED else f"{group.text} ({count})"
        ax.plot([], [], linestyle="", marker=group.shape, color=group.colour, mew=0, label=label)
        lines += 1 + label.count("\n")
    columns = 1 if lines <= LEGEND_LINES else 2
    style.legend_beside(ax, ncols=columns, markerscale=1.3, handletextpad=0.1, columnspacing=0.5)


def add_colour_bar(ax: Any, colouring: Colouring, shading: Any) -> None:
    """Its ends are pointed where there are values beyond them."""
    values = np.asarray(colouring.values)[colouring.codes != UNLABELLED]
    below, above = values.min() < shading.norm.vmin, values.max() > shading.norm.vmax
    extend = "both" if below and above else "min" if below else "max" if above else "neither"
    grey = colouring.groups[UNLABELLED].text.replace("\n", " ")
    label = f"{colouring.title}\n(grey: {grey})"
    bar = ax.figure.colorbar(shading, ax=ax, extend=extend, label=label)
    bar.ax.tick_params(labelsize=8)
