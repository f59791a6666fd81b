"""Draw each gene's profiles: as a mean with its spread, and as a heat map of its embryos."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from embryomap.arrays import Floats
from embryomap.patterns import CORTEX, MIDLINE, Traces
from embryomap.phenotypes.groups import one_stain_per_embryo
from embryomap.phenotypes.profile_charts import (
    MOST_CONDITIONS,
    Colours,
    axis_title,
    profile_panels,
    profiles_by_condition,
)
from embryomap.plotting.canvas import notice
from embryomap.plotting.chart_drawing import draw_panel
from embryomap.plotting.style import STAIN, condition_colours, shorten

GENES_PER_PAGE = 12
GENES_PER_ROW = 3
MIN_HEAT_MAP_EMBRYOS = 3
BAND_NAMES = {MIDLINE: "along the midline", CORTEX: "in the cortex of both sides"}

Genes = list[tuple[str, Traces]]  # The symbol and the traces of each gene that is drawn.


def profile_pages(traces: Traces, control: str | None, most: int, title: str) -> Iterator[Figure]:
    """Yield pages of mean profiles, for up to `most` genes: those with the most embryos."""
    if traces.rows.empty or not traces.profiles:
        yield notice(title, "There are no accepted images, or the locations have no positions.")
        return
    colours, view = _colours(traces, control), next(iter(traces.rows.get("view", ())), "")
    genes, axis_count = _choose_genes(traces, most), len(traces.profiles)
    heading = f"{title}\nMean and standard deviation of n embryos; {_scope(traces, genes)}"
    for shown, columns, rows in _in_pages(genes):
        figure = _page(columns, 1.5 + 1.8 * rows, heading)
        widths = [2, 1.2][:axis_count] * columns
        grid = figure.add_gridspec(rows, len(widths), width_ratios=widths, wspace=0.35, hspace=0.45)
        for index, (symbol, gene) in enumerate(shown):
            panels = [figure.add_subplot(grid[axis_count * index + n]) for n in range(axis_count)]
            _draw_gene(panels, symbol, gene, colours)
            if index >= len(shown) - columns:
                for axes, axis in zip(panels, gene.profiles, strict=True):
                    axes.set_xlabel(axis_title(axis, view))
            if index % columns == 0:
                panels[0].set_ylabel("Expression")
        if any(colours):
            # The space keeps matplotlib from hiding a name that begins with an underscore.
            lines = [Line2D([], [], color=ink, label=f" {name}") for name, ink in colours.items()]
            below_title = (0.5, 1 - 0.42 / figure.get_figheight())
            figure.legend(handles=lines, loc="upper center", bbox_to_anchor=below_title, ncols=6)
        yield figure


def heat_map_pages(traces: Traces, control: str | None, most: int, title: str) -> Iterator[Figure]:
    """Yield pages with a line for each embryo's AP profile, for the genes that have several."""
    genes = _choose_genes(traces, most, MIN_HEAT_MAP_EMBRYOS) if "AP" in traces.profiles else []
    if not genes:
        yield notice(title, f"No gene has AP profiles of {MIN_HEAT_MAP_EMBRYOS} embryos or more.")
        return
    colours = _colours(traces, control)
    heading = (
        f"{title}\nA line for each embryo, from its least (white) to its most, sorted by its "
        f"stain's centre\nIn brackets: embryos; {_scope(traces, genes)}"
    )
    for shown, columns, rows in _in_pages(genes):
        figure = _page(columns, 1.5 + 2.2 * rows, heading, left=1.2)
        grid = figure.add_gridspec(rows, columns, wspace=0.4, hspace=0.35)
        for index, (symbol, gene) in enumerate(shown):
            axes = figure.add_subplot(grid[index], xticks=[0, 50, 100])
            _draw_heat_map(axes, gene, colours)
            axes.set_title(shorten(symbol, 28), loc="left", y=1)
            if index >= len(shown) - columns:
                axes.set_xlabel(axis_title("AP"))
        yield figure


def _colours(traces: Traces, control: str | None) -> Colours:
    """Return the colours of the conditions that are drawn, which in a screen are only the first."""
    colours = condition_colours(traces.rows["condition"], control)
    return dict(list(colours.items())[:MOST_CONDITIONS])


def _choose_genes(traces: Traces, most: int, min_embryos: int = 1) -> Genes:
    """Return the genes that have the most embryos, in the order of their symbols."""
    traces = one_stain_per_embryo(traces)
    counts = traces.rows.groupby(["symbol", "gene"]).size()
    chosen = counts[counts >= min_embryos].sort_values(ascending=False, kind="stable").iloc[:most]
    genes = traces.rows["gene"]
    return [(symbol, traces.where(genes == gene)) for symbol, gene in sorted(chosen.index)]


def _scope(traces: Traces, genes: Genes) -> str:
    """Say where the AP profile was read, and how many genes are drawn if some are not."""
    scope = "AP " + BAND_NAMES.get(traces.band, f"in the {traces.band} cortex")
    if "DV" not in traces.profiles:
        scope = "as the table gives them"
    total = traces.rows["gene"].nunique()
    if (conditions := traces.rows["condition"].nunique()) > MOST_CONDITIONS:
        scope += f"; the first {MOST_CONDITIONS} of {conditions} conditions"
    return f"{scope}; {len(genes)} of {total} genes" if len(genes) < total else scope


def _in_pages(genes: Genes) -> Iterator[tuple[Genes, int, int]]:
    """Yield the genes of each page, with its numbers of columns and rows."""
    for first in range(0, len(genes), GENES_PER_PAGE):
        shown = genes[first : first + GENES_PER_PAGE]
        yield shown, min(len(shown), GENES_PER_ROW), math.ceil(len(shown) / GENES_PER_ROW)


def _page(columns: int, height: float, title: str, left: float = 0.8) -> Figure:
    """Make a page with fixed margins, since laying out so many axes would take most of the time."""
    width = max(4.4 * columns, 7)
    figure = Figure((width, height))
    figure.suptitle(title, y=1 - 0.1 / height, size=10)
    figure.subplots_adjust(left / width, 0.5 / height, 1 - 0.3 / width, 1 - 1 / height)
    return figure


def _draw_gene(panels: list[Axes], symbol: str, gene: Traces, colours: Colours) -> None:
    """Draw a gene's mean profiles small, with few ticks and without the axes' titles."""
    for axes, panel in zip(
        panels, profile_panels(gene, colours, "", with_embryos=False), strict=True
    ):
        draw_panel(axes, panel)
        round_tick = float(f"{axes.get_ylim()[1] / 1.5:.1g}")
        axes.set(xticks=[0, 50, 100], yticks=[0, round_tick], xlabel="", ylabel="")
    counts = gene.rows["condition"].value_counts().reindex(list(colours), fill_value=0)
    title = f"{shorten(symbol, 28)} (n = {', '.join(map(str, counts))})"
    panels[0].set_title(title, loc="left", y=1)


def _draw_heat_map(axes: Axes, gene: Traces, colours: Colours) -> None:
    """Draw the conditions one below the other, each beside a bar of its colour."""
    percent = gene.profiles["AP"].percent
    half_step = np.ptp(percent) / max(len(percent) - 1, 1) / 2
    first, labels = 0, {}
    for condition, values in profiles_by_condition(gene, "AP", colours):
        last = first + len(values)
        extent = (percent[0] - half_step, percent[-1] + half_step, last, first)
        lines = _sorted_lines(values.to_numpy())
        axes.imshow(lines, STAIN, vmin=0, vmax=1, extent=extent, interpolation="none")
        axes.plot([-2, -2], [first, last], color=colours[condition], lw=4, solid_capstyle="butt")
        if first:
            axes.axhline(first, color="black", linewidth=0.6)
        labels[(first + last) / 2] = f"{shorten(condition, 12)} ({len(values)})".strip()
        first = last
    axes.set_yticks(list(labels), list(labels.values()), size=8)
    axes.set(xlim=(-3, 100), ylim=(max(first, 1), 0), aspect="auto")


def _sorted_lines(values: Floats) -> Floats:
    """Scale each row from 0 to 1, and put the one with the most anterior centre of mass first."""
    lifted = values - np.nanmin(values, axis=1, keepdims=True)
    scaled = lifted / np.maximum(np.nanmax(lifted, axis=1, keepdims=True), 1e-30)
    mass = np.nan_to_num(scaled)
    centres = mass @ np.arange(values.shape[1]) / np.maximum(mass.sum(axis=1), 1e-30)
    return np.asarray(scaled[np.argsort(centres, kind="stable")])
