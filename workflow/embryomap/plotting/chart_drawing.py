"""Draw a `Chart` with matplotlib."""

import math
import textwrap

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from embryomap.plotting.canvas import new_figure
from embryomap.plotting.chart import Band, Chart, Dots, Line, Mark, Panel, Rows, Texts

POINTS_PER_INCH = 72
PANEL_HEIGHT = 150  # In points, unless the panel has rows.
LETTER_WIDTH = 5.2  # In points, on average.
LINE_HEIGHT = 14


def draw_chart(chart: Chart) -> Figure:
    """Return the chart as a figure that is as large as its panels, key and note need."""
    columns = min(chart.columns, len(chart.panels))
    lines = [
        chart.panels[start : start + columns] for start in range(0, len(chart.panels), columns)
    ]
    heights = [max(map(_height, line)) for line in lines]
    widths = [panel.width for panel in lines[0]]
    names = [name for panel in chart.panels if isinstance(panel.y, Rows) for name in panel.y.names]
    width = max(sum(widths) + 55 * columns + LETTER_WIDTH * max(map(len, names), default=0), 430)

    letters = int(width / LETTER_WIDTH)
    note = textwrap.wrap(chart.note, letters)
    widest_label = max((len(mark.label) for mark in chart.key), default=0)
    key_columns = max(letters // (widest_label + 10), 1)
    below = LINE_HEIGHT * (math.ceil(len(chart.key) / key_columns) + len(note) + 1)
    height = sum(heights) + 55 * len(lines) + below + 30
    figure = new_figure(width / POINTS_PER_INCH, height / POINTS_PER_INCH, chart.title)

    grid = figure.add_gridspec(len(lines), columns, width_ratios=widths, height_ratios=heights)
    key: dict[str, Artist] = {}
    for row, line in enumerate(lines):
        for column, panel in enumerate(line):
            axes = figure.add_subplot(grid[row, column])
            key = draw_panel(axes, panel) | key
            if column and isinstance(panel.y, Rows) and panel.y == line[column - 1].y:
                axes.set_yticks([])
    labels = [mark.label for mark in chart.key]
    if labels or note:
        figure.legend(
            [key[label] for label in labels],
            labels,
            loc="outside lower center",
            ncols=key_columns,
            title="\n".join(note),
            title_fontsize=8,
        )
    return figure


def _height(panel: Panel) -> float:
    return len(panel.y.names) * panel.y.height if isinstance(panel.y, Rows) else PANEL_HEIGHT


def draw_panel(axes: Axes, panel: Panel) -> dict[str, Artist]:
    """Draw one panel, and return the first artist with each label, for a key."""
    x, y = panel.x, panel.y
    axes.set(title=panel.title, xlabel=x.title, xscale="log" if x.is_log else "linear")
    axes.set_xlim(x.low, x.high)
    if isinstance(y, Rows):
        axes.set_yticks(range(len(y.names)), y.names, size=min(9, 0.8 * y.height))
        axes.set_ylim(len(y.names) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        axes.hlines(np.arange(len(y.names)) - 0.5, x.low, x.high, "#EEEEEE", linewidth=0.6)
    else:
        axes.set(ylabel=y.title, yscale="log" if y.is_log else "linear", ylim=(y.low, y.high))
        if y.is_log:
            axes.yaxis.set_major_formatter("{x:g}")
    if x.is_log:
        axes.xaxis.set_major_formatter("{x:g}")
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
