"""Draw the map of domains, its stability, and how the maps for each k compare with tiles."""

import math
import textwrap
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from embryomap.arrays import Integers
from embryomap.cocluster.positions import EXTENT, SIDE_VIEWS, spans
from embryomap.cocluster.tables import Domains
from embryomap.mesh.cells import Cells
from embryomap.plotting.canvas import new_figure, notice
from embryomap.plotting.embryo import (
    ORIENTATION,
    domain_colours,
    draw_borders,
    draw_cells,
    draw_domains,
    orientation_note,
)
from embryomap.plotting.style import BLUE, CONTROL, GREY, ORANGE, shorten

# The map is laid out in inches, at the width of a journal's page.
PAGE_WIDTH = 7.2
MAP_WIDTH = 6.4
TITLE_HEIGHT = 0.5
AXIS_HEIGHT = 0.6
LINE_HEIGHT = 0.125
ENTRY_GAP = 0.07
TEXT_INDENT = 0.15

KEY_COLUMNS = 3
KEY_FONT_SIZE = 7
KEY_MARKERS = 3
# A line of the key holds this many bold letters, or this many italic ones.
NAME_LETTERS = 33
MARKER_LETTERS = 40

KeyLine = tuple[str, dict[str, Any]]  # The text, and matplotlib's keywords for its style.


class _Curve(NamedTuple):
    """A column that is drawn against k."""

    column: str
    label: str
    style: str
    colour: str


EXPLAINED_CURVES = [
    _Curve("explained", "map", "o-", BLUE),
    _Curve("tiles_explained", "tiles", "s--", ORANGE),
]
AGREEMENT_CURVES = [
    _Curve("half_agreement", "between halves of the genes", "o-", BLUE),
    _Curve("adjusted_rand", "of restarts with the map", "^-", GREY),
]
TERM_CURVES = [
    _Curve("enriched_clusters", "map", "o-", BLUE),
    _Curve("enriched_tiles", "tiles", "s--", ORANGE),
    _Curve("null_enriched_clusters", "map, gene names shuffled", "^-", GREY),
]


def plot(found: Domains, *, stability: bool = False) -> Figure:
    """Draw the map with its names and markers, or how often restarts agree on each location."""
    origin, fit = found.origin, found.fit.iloc[0]
    title = f"{origin.title}: domains at k = {fit['k']}"
    if fit["reason"] or origin.cells is None:
        return notice(title, fit["reason"])
    if origin.cells.placed:
        note = orientation_note(origin.unsure_of)
        if origin.view not in SIDE_VIEWS:
            note = note.replace(ORIENTATION, "anterior left")
        title += f" ({note})"
    if stability:
        return _stability_figure(origin.cells, found.domains, title)
    labels = labels_on(origin.cells, found.domains)
    return _map_figure(origin.cells, labels, found.names, title, origin.view)


def choice_figure(summary: pd.DataFrame, enriched: pd.DataFrame, title: str) -> Figure:
    """Draw the scores of summary.tsv and the counts of enriched.tsv against k."""
    fitted = summary.dropna(subset="divergence")
    if fitted.empty:
        return notice(title, summary["reason"].iloc[0])
    beaten = fitted["k"][fitted["beats_tiles"].eq(False)]
    if len(beaten):
        title += f". No better than tiles on unseen genes: k = {', '.join(map(str, beaten))}"
    # Each panel has its table, its curves, its label, and the most that a curve can reach.
    panels = [
        (fitted, EXPLAINED_CURVES, "Variance explained in unseen genes", 1),
        (fitted, AGREEMENT_CURVES, "Agreement (adjusted Rand index)", 1),
    ]
    if len(enriched):  # Only the source that marks the most domains is drawn.
        source = enriched.groupby("source")["enriched_clusters"].sum().idxmax()
        rows = enriched[enriched["source"] == source]
        panels.append((rows, TERM_CURVES, f"With a significant term ({source})", rows["k"].max()))
    figure = new_figure(3.8 * len(panels), 3.5, title)
    all_axes = figure.subplots(1, len(panels))
    for axes, (table, curves, label, most) in zip(all_axes, panels, strict=True):
        _draw_against_k(axes, table, curves, fitted["k"][fitted["suggested"]])
        axes.set(xlabel="Domains (k)", xticks=fitted["k"], ylabel=label, ylim=(0, 1.05 * most))
    return figure


def labels_on(cells: Cells, domains: pd.DataFrame) -> Integers:
    """Return each cell's domain according to domains.tsv, or 0 if it has none."""
    return domains.set_index("location")["cluster"].reindex(cells.names, fill_value=0).to_numpy(int)


def _map_figure(
    cells: Cells, labels: Integers, names: pd.DataFrame, title: str, view: str
) -> Figure:
    """Draw the map above a key, whose entries run down each column in turn."""
    entries = [_key_entry(row, view) for row in names.to_dict("records")]
    rows = math.ceil(len(entries) / KEY_COLUMNS)
    longest = [max(len(entry) for entry in entries[row::rows]) for row in range(rows)]
    row_heights = [ENTRY_GAP + LINE_HEIGHT * lines for lines in longest]
    key_height, map_height = sum(row_heights) + ENTRY_GAP, MAP_WIDTH / cells.aspect
    height = TITLE_HEIGHT + map_height + AXIS_HEIGHT + key_height

    figure = Figure((PAGE_WIDTH, height))
    figure.suptitle(textwrap.fill(title, 100), y=1 - TITLE_HEIGHT / 2 / height, va="center", size=9)
    bottom = (key_height + AXIS_HEIGHT) / height
    axes = figure.add_axes((0.09, bottom, MAP_WIDTH / PAGE_WIDTH, map_height / height))
    draw_domains(axes, cells, labels, labelled=True)
    if cells.placed and view not in SIDE_VIEWS:
        axes.set_ylabel("Width (%)")

    key = figure.add_axes((0, 0, 1, key_height / height))
    key.set(xlim=(0, PAGE_WIDTH), ylim=(key_height, 0))
    key.set_axis_off()
    colours = domain_colours(cells, labels)
    for index, (cluster, lines) in enumerate(zip(names["cluster"], entries, strict=True)):
        column, row = divmod(index, rows)
        x = 0.2 + column * (PAGE_WIDTH - 0.1) / KEY_COLUMNS
        y = LINE_HEIGHT + sum(row_heights[:row])
        key.plot(x, y - 0.035, "s", color=colours[cluster], markersize=11, clip_on=False)
        key.text(x, y, str(cluster), ha="center", size=KEY_FONT_SIZE)
        for number, (text, style) in enumerate(lines):
            key.text(x + TEXT_INDENT, y + number * LINE_HEIGHT, text, size=KEY_FONT_SIZE, **style)
    return figure


def _key_entry(row: dict[Any, Any], view: str) -> list[KeyLine]:
    """Return a domain's lines in the key: its name, its first markers and its extent."""
    name = row["name"].partition(" (AP ")[0]  # The extent has a line of its own.
    markers = ", ".join(row["markers"].split(", ")[:KEY_MARKERS])
    extent = ", ".join(spans([row[column] for column in EXTENT], view))
    lines = [(line, {"weight": "bold"}) for line in textwrap.wrap(name, NAME_LETTERS)]
    if markers:
        lines.append((shorten(markers, MARKER_LETTERS), {"style": "italic"}))
    if extent:
        lines.append((extent, {"color": CONTROL}))
    return lines


def _stability_figure(cells: Cells, domains: pd.DataFrame, title: str) -> Figure:
    if domains["stability"].hasnans:
        return notice(title, "With one restart, stability is unknown.")
    stability = domains.set_index("location")["stability"].reindex(cells.names).to_numpy()
    figure = new_figure(8.5, 3.6, title)
    axes = figure.add_subplot()
    drawn = draw_cells(axes, cells, labelled=True, array=stability, cmap="Oranges_r", clim=(0, 1))
    draw_borders(axes, cells, labels_on(cells, domains), font_size=8)
    figure.colorbar(drawn, shrink=0.8, label="Share of restarts that agree")
    return figure


def _draw_against_k(
    axes: Axes, table: pd.DataFrame, curves: list[_Curve], suggested: pd.Series
) -> None:
    measured = [curve for curve in curves if table[curve.column].notna().any()]
    if not measured:
        axes.text(0.5, 0.5, "Not measured", ha="center", transform=axes.transAxes)
        return
    for column, label, style, colour in measured:
        axes.plot(table["k"], table[column].astype(float), style, color=colour, label=label)
    for k in suggested:
        axes.axvline(k, color=GREY, linestyle=":", label=f"suggested: k = {k}")
    axes.legend(frameon=True, framealpha=1, edgecolor="none")
