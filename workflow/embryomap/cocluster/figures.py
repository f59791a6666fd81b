"""Domain maps, and how they compare with tiles at each k.

The map with each domain's name, extent and first markers, at the width of a journal's page.
"""

import textwrap
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from embryomap.arrays import Integers
from embryomap.cocluster.positions import EXTENT, SIDE_VIEWS, spans
from embryomap.cocluster.tables import Domains
from embryomap.mesh.cells import Cells
from embryomap.plotting.canvas import BLUE, CONTROL, GREY, ORANGE, new_figure, notice, shorten
from embryomap.plotting.embryo import (
    ORIENTATION,
    domain_colours,
    draw_borders,
    draw_cells,
    draw_domains,
    orientation_note,
)

# In inches.
WIDTH, MAP_WIDTH, TITLE, AXIS, LINE, GAP, INDENT = 7.2, 6.4, 0.5, 0.6, 0.125, 0.07, 0.3
COLUMNS, FONT_SIZE, MARKERS = 3, 7, 3
LETTERS = 36
"""That fit on a line of the key."""
Line = tuple[str, dict[str, Any]]


def map_figure(
    cells: Cells, labels: Integers, names: pd.DataFrame, title: str, view: str
) -> Figure:
    entries = [_entry(row, view) for row in names.to_dict("records")]
    each = -(-len(entries) // COLUMNS)
    heights = [GAP + LINE * max(map(len, entries[row::each])) for row in range(each)]
    key_height, map_height = sum(heights) + GAP, MAP_WIDTH / cells.aspect
    height = TITLE + map_height + AXIS + key_height
    figure = Figure((WIDTH, height))
    figure.suptitle(textwrap.fill(title, 100), y=1 - TITLE / 2 / height, va="center", size=9)
    axes = figure.add_axes(
        (0.09, (key_height + AXIS) / height, MAP_WIDTH / WIDTH, map_height / height)
    )
    draw_domains(axes, cells, labels, labelled=True)
    if cells.placed and view not in SIDE_VIEWS:
        axes.set_ylabel("Width (%)")
    key = figure.add_axes((0, 0, 1, key_height / height), xlim=(0, WIDTH), ylim=(key_height, 0))
    key.set_axis_off()
    colours = domain_colours(cells, labels)
    for index, (cluster, lines) in enumerate(zip(names["cluster"], entries, strict=True)):
        column, row = divmod(index, each)
        x, y = 0.2 + column * (WIDTH - 0.1) / COLUMNS, LINE + sum(heights[:row])
        _draw_entry(key, x, y, cluster, colours[cluster], lines)
    return figure


def _entry(row: dict[Any, Any], view: str) -> list[Line]:
    """The extent has a line of its own, so a name does not repeat it."""
    extent = ", ".join(spans([row[column] for column in EXTENT], view))
    name = row["name"].partition(" (AP ")[0]
    markers = ", ".join(row["markers"].split(", ")[:MARKERS])
    return [
        *((line, {"weight": "bold"}) for line in textwrap.wrap(name, LETTERS - 3)),
        *[(shorten(markers, LETTERS + 4), {"style": "italic"})] * bool(markers),
        *[(extent, {"color": CONTROL})] * bool(extent),
    ]


def _draw_entry(
    key: Axes, x: float, y: float, cluster: int, colour: str, lines: list[Line]
) -> None:
    key.plot(x, y - 0.035, "s", color=colour, markersize=11, clip_on=False)
    key.text(x, y, str(cluster), ha="center", size=FONT_SIZE)
    for index, (text, style) in enumerate(lines):
        key.text(x + INDENT / 2, y + index * LINE, text, size=FONT_SIZE, **style)


Lines = dict[str, tuple[str, str, str]]
"""For each column that is drawn against k: its label, style and colour."""
MAP, TILES = ("map", "o-", BLUE), ("tiles", "s--", ORANGE)
EXPLAINED: Lines = {"explained": MAP, "tiles_explained": TILES}
AGREEMENT: Lines = {
    "half_agreement": ("between halves of the genes", "o-", BLUE),
    "adjusted_rand": ("of restarts with the map", "^-", GREY),
}
TERMS: Lines = {
    "enriched_clusters": MAP,
    "enriched_tiles": TILES,
    "null_enriched_clusters": ("map, gene names shuffled", "^-", GREY),
}


def plot(found: Domains, *, stability: bool = False) -> Figure:
    """The map with names and first markers, or else how often restarts agree on each location."""
    origin, fit = found.origin, found.fit.iloc[0]
    note = orientation_note(origin.unsure_of)
    if origin.view not in SIDE_VIEWS:
        note = note.replace(ORIENTATION, "anterior left")
    title = f"{origin.title}: domains at k = {fit['k']}"
    if fit["reason"] or origin.cells is None:
        return notice(title, fit["reason"])
    title += f" ({note})" * origin.cells.placed
    if stability:
        return _stability_figure(origin.cells, found.domains, title)
    labels = labels_on(origin.cells, found.domains)
    return map_figure(origin.cells, labels, found.names, title, origin.view)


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


def choice_figure(summary: pd.DataFrame, enriched: pd.DataFrame, title: str) -> Figure:
    fitted = summary.dropna(subset="divergence")
    if fitted.empty:
        return notice(title, summary["reason"].iloc[0])
    if beaten := [str(k) for k in fitted["k"][fitted["beats_tiles"].eq(False)]]:
        title += f"\nNo better than tiles on unseen genes: k = {', '.join(beaten)}"
    panels = [
        (fitted, "Variance explained in unseen genes", EXPLAINED),
        (fitted, "Agreement (adjusted Rand index)", AGREEMENT),
        *_term_panel(enriched),
    ]
    figure = new_figure(3.8 * len(panels), 3.5, title)
    for axes, (table, label, lines) in zip(figure.subplots(1, len(panels)), panels, strict=True):
        _against_k(axes, table, lines, fitted["k"][fitted["suggested"]])
        top = 1.05 * (1 if table is fitted else table["k"].max())
        axes.set(xlabel="Domains (k)", xticks=fitted["k"], ylabel=label, ylim=(0, top))
    return figure


def _term_panel(enriched: pd.DataFrame) -> list[tuple[pd.DataFrame, str, Lines]]:
    """Of the source that marks the most domains. enriched.tsv has them all."""
    if enriched.empty:
        return []
    source = enriched.groupby("source")["enriched_clusters"].sum().idxmax()
    return [(enriched[enriched["source"] == source], f"With a significant term ({source})", TERMS)]


def _against_k(axes: Axes, table: pd.DataFrame, lines: Lines, suggested: pd.Series) -> None:
    known = [column for column in lines if table[column].notna().any()]
    if not known:
        axes.text(0.5, 0.5, "Not measured", ha="center", transform=axes.transAxes)
        return
    for column in known:
        label, style, colour = lines[column]
        axes.plot(table["k"], table[column].astype(float), style, color=colour, label=label)
    for k in suggested:
        axes.axvline(k, color=GREY, linestyle=":", label=f"suggested: k = {k}")
    axes.legend(frameon=True, framealpha=1, edgecolor="none")


def labels_on(cells: Cells, domains: pd.DataFrame) -> Integers:
    """Each cell's domain, or 0."""
    return domains.set_index("location")["cluster"].reindex(cells.names, fill_value=0).to_numpy(int)
