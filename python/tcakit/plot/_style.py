"""The colours, shapes and text that the plots share."""

from collections.abc import Iterable
from textwrap import fill
from typing import Any

import numpy as np

from tcakit._base.checks import import_extra

pyplot = import_extra("matplotlib.pyplot", "plot")
_ramp = import_extra("matplotlib.colors", "plot").LinearSegmentedColormap.from_list

# Blue is a source, orange a target, and grey a row with no label. A class has none of these.
SOURCE, TARGET, BACKDROP, INK = "#1f6fbf", "#f5920a", "#d9d9d9", "#333333"
SOURCE_SHADES = _ramp("sources", ["#0a2463", SOURCE, "#8fd0ff"])
TARGET_SHADES = _ramp("targets", ["#9c4f00", TARGET, "#ffd08a"])
SOURCE_SHAPES, TARGET_SHAPE = "osDvph", "^"
# The first five also differ in lightness, for readers who confuse red with green.
CLASS_COLOURS = (
    *("#3fb59b", "#8c1050", "#c9c21e", "#111111", "#b06ef0"),
    *("#e8322e", "#14701f", "#ff8fc0", "#8a5a2b", "#6fdc3c"),
)
CLASS_SHAPES = "oXsPDv*<p>"
ACCENT = CLASS_COLOURS[1]
MOST_CLASSES = 2 * len(CLASS_COLOURS)
VALUE_SHADES = _ramp("values", ["#24041f", "#0b6155", "#35ad6b", "#d4df1a"])

LINE_LENGTH, LONGEST_NAME = 26, 44
PANEL_WIDTH = 7.5
# A chart with a line for each class or candidate is this high in inches, before its lines.
FRAME_HEIGHT = 1.5


def class_style(position: int) -> tuple[str, str]:
    """A colour and a shape. When the colours come round again, they get other shapes."""
    lap, place = divmod(position, len(CLASS_COLOURS))
    return CLASS_COLOURS[place], CLASS_SHAPES[(place + 2 * lap) % len(CLASS_SHAPES)]


def source_style(position: int, count: int) -> tuple[Any, str]:
    shade = SOURCE if count == 1 else SOURCE_SHADES(position / (count - 1))
    return shade, SOURCE_SHAPES[position]


def target_shade(position: int, count: int) -> Any:
    return TARGET if count == 1 else TARGET_SHADES(position / (count - 1))


def as_texts(names: Iterable[Any]) -> list[str]:
    """Users' names as Matplotlib must get them to show them as they are.

    A very long name loses its middle, unless two names would then look the same.
    """
    whole, half = [str(name) for name in names], LONGEST_NAME // 2
    short = [f"{t[:half]}…{t[-half:]}" if len(t) > LONGEST_NAME + 1 else t for t in whole]
    texts = short if len(set(short)) == len(set(whole)) else whole
    # Matplotlib would read $…$ as mathematics, and leave a name that starts with _ off a legend.
    texts = [fill(text, LINE_LENGTH).replace("$", r"\$") for text in texts]
    return [f" {text}" if text.startswith("_") else text for text in texts]


def new_axes(height: float) -> Any:
    return pyplot.subplots(figsize=(PANEL_WIDTH, height), layout="constrained")[1]


def name_lines(ax: Any, texts: list[str]) -> None:
    """Name the lines of a horizontal chart, from the top down."""
    ax.set_yticks(np.arange(len(texts)), texts)
    ax.set_ylim(len(texts) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right"]].set_visible(False)


def figures_beside(ax: Any, figures: list[str], title: str) -> None:
    """Write a text at the right of each line of a horizontal chart."""
    beside = ax.secondary_yaxis("right")
    beside.set_ticks(range(len(figures)), figures, fontsize=9)
    beside.tick_params(length=0)
    beside.spines["right"].set_visible(False)
    ax.annotate(title, (1, 1), (4, 2), "axes fraction", "offset points", size=9)


def legend_above(ax: Any, handles: list[Any], **options: Any) -> None:
    place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1.08), "ncols": len(handles)}
    ax.legend(handles=handles, frameon=False, fontsize=9, columnspacing=1, **place, **options)


def legend_beside(ax: Any, **options: Any) -> None:
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=9, **options)
