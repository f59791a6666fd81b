"""Draw a `Chart` with matplotlib."""

import math
import textwrap
from dataclasses import replace

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextToPath

from embryomap.plotting.canvas import POINTS_PER_INCH
from embryomap.plotting.chart import Band, Chart, Dots, Line, Mark, Panel, Rows, Texts

# Lengths are in points.
MIN_WIDTH = 430
PANEL_HEIGHT = 150  # Unless the panel has rows.
LETTER_WIDTH = 5.2  # On average.
LINE_HEIGHT = 14
X_AXIS_HEIGHT = 42  # With its numbers and its title.
Y_AXIS_WIDTH = 62
GAP = 18


def draw_chart(chart: Chart) -> Figure:
    """Return the chart as a figure that is as large as its panels, key and note need.

    The margins are worked out here, since matplotlib's own layout would double the time.
    """
    columns = min(chart.columns, len(chart.panels))
    panels = list(chart.panels)
    for index, panel in enumerate(panels):
        if index % columns and isinstance(panel.y, Rows) and panel.y == chart.panels[index - 1].y:
            panels[index] = replace(panel, y=replace(panel.y, names=[""] * len(panel.y.names)))
    lines = [panels[start : start + columns] for start in range(0, len(panels), columns)]
    margins = [max(map(_left_margin, panels[column::columns])) for column in range(columns)]
    widths = np.array([panel.width for panel in lines[0]], float)
    width = max(widths.sum() + sum(margins) + GAP, MIN_WIDTH)
    widths *= (width - sum(margins) - GAP) / widths.sum()
    lefts = np.cumsum(margins + widths) - widths

    letters = int(width / LETTER_WIDTH)
    title, note = textwrap.wrap(chart.title, int(0.8 * letters)), textwrap.wrap(chart.note, letters)
    labels = [mark.label for mark in chart.key]
    key_columns = max(letters // (max(map(len, labels), default=0) + 10), 1)
    heights = [max(map(_height, line)) for line in lines]
    headings = [LINE_HEIGHT * max(len(one.title.splitlines()) for one in line) for line in lines]
    bottoms = LINE_HEIGHT * len(title) + GAP + np.cumsum(np.add(headings, heights) + X_AXIS_HEIGHT)
    height = bottoms[-1] + LINE_HEIGHT * (math.ceil(len(labels) / key_columns) + len(note) + 1)

    figure = Figure((width / POINTS_PER_INCH, height / POINTS_PER_INCH))
    figure.suptitle("\n".join(title), y=1 - 5 / height)
    key: dict[str, Artist] = {}
    for index, panel in enumerate(panels):
        row, column = divmod(index, columns)
        box = lefts[column], height - bottoms[row] + X_AXIS_HEIGHT, widths[column], heights[row]
        axes = figure.add_axes(tuple(np.divide(box, (width, height, width, height))))
        key = draw_panel(axes, panel) | key
    if labels or note:
        figure.legend(
            [key[label] for label in labels],
            labels,
            loc="lower center",
            ncols=key_columns,
            title="\n".join(note),
            title_fontsize=8,
        )
    return figure


def _left_margin(panel: Panel) -> float:
    if not isinstance(panel.y, Rows):
        return Y_AXIS_WIDTH
    font, measure = FontProperties(size=_name_size(panel.y)), TextToPath()
    sizes = (
        measure.get_text_width_height_descent(name, font, False)
        for name in {*panel.y.names}
        if name
    )
    return GAP + max((size[0] for size in sizes), default=0)


def _name_size(rows: Rows) -> float:
    return min(9, 0.8 * rows.height)


def _height(panel: Panel) -> float:
    return len(panel.y.names) * panel.y.height if isinstance(panel.y, Rows) else PANEL_HEIGHT


def draw_panel(axes: Axes, panel: Panel) -> dict[str, Artist]:
    """Draw one panel, and return the first artist with each label, for a key."""
    x, y = panel.x, panel.y
    axes.set_title(panel.title, y=1)  # Without a `y`, matplotlib measures every tick to place it.
    axes.set_xlabel(x.title)
    if x.is_log:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlim(x.low, x.high)
    if isinstance(y, Rows):
        named = {row: name for row, name in enumerate(y.names) if name}
        axes.set_yticks(list(named), list(named.values()), size=_name_size(y))
        axes.set_ylim(len(y.names) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        axes.hlines(np.arange(len(y.names)) - 0.5, x.low, x.high, "#EEEEEE", linewidth=0.6)
    else:
        if y.is_log:
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
        axes.set_ylabel(y.title)
        axes.set_ylim(y.low, y.high)
    key: dict[str, Artist] = {}
    for mark in panel.marks:
        if artist := _draw_mark(axes, mark):
            key.setdefault(mark.label, artist)
    return key


def _draw_mark(axes: Axes, mark: Mark) -> Artist | None:
    x, y = np.broadcast_arrays(np.atleast_1d(mark.x), mark.y)
    match mark:
        case Dots():
            face = "white" if mark.is_hollow else mark.colour
            return axes.plot(x, y, "o", color=mark.colour, markerfacecolor=face, ms=mark.size)[0]
        case Line():
            width, alpha = (0.6, 0.45) if mark.embryo else (mark.width, 1)
            dashes = "--" if mark.is_dashed else "-"
            return axes.plot(x, y, dashes, color=mark.colour, linewidth=width, alpha=alpha)[0]
        case Band():
            return axes.fill_between(x, y, mark.top, color=mark.colour, alpha=0.2, linewidth=0)
        case Texts():
            for left, top, text in zip(x, y, mark.texts, strict=True):
                axes.text(left, top, text, color=mark.colour, size=7.5, ha=mark.align, va="center")
    return None
