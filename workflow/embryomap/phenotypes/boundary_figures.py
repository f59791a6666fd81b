"""Draw a dot for each embryo's boundaries, beside each boundary's shift from the control."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from embryomap.arrays import Floats
from embryomap.embryos import counted
from embryomap.phenotypes.findings import FDR
from embryomap.phenotypes.shifts import MEASURES
from embryomap.phenotypes.tables import Boundaries
from embryomap.plotting.canvas import condition_colours, notice, shorten
from embryomap.settings import BoundarySettings

AXIS_LABELS = {"AP": "% of egg length, from anterior", "DV": "% of height, from dorsal"}
GOLDEN_RATIO = (5**0.5 - 1) / 2  # Its multiples spread the dots evenly, without random numbers.
LEGEND_COLUMNS = 3

# The page, in inches. Its margins are fixed, since a layout engine would double the time.
PAGE_WIDTH = 7.2
LEFT_MARGIN = 1.5
TOP_MARGIN = 0.45
BOTTOM_MARGIN = 0.65
LEGEND_LINE_HEIGHT = 0.2

Lines = list[tuple[str, str]]  # The stripe and the measure on each line of the plot.


def boundary_pages(
    result: Boundaries, genes_drawn: int = BoundarySettings.genes_drawn
) -> Iterator[Figure]:
    """Yield a page for each gene and axis, beginning with the clearest shifts."""
    title, control, shifts = result.origin.title, result.origin.control, result.shifts
    stripes = result.stripes[result.stripes["expected"]]
    if stripes.empty:
        yield notice(f"{title}: boundaries", "No stripe was found.")
        return
    if shifts.empty and stripes["gene"].nunique() > genes_drawn:
        text = f"Without conditions, up to {genes_drawn} genes are drawn. boundaries.tsv has all."
        yield notice(f"{title}: boundaries", text)
        return
    colours = condition_colours(result.stripes["condition"], control)
    with_stripes = stripes[["gene", "axis"]].drop_duplicates()
    by_p = shifts.sort_values("p", kind="stable")[["gene", "axis"]]
    pages = pd.concat([by_p, with_stripes]).drop_duplicates().merge(with_stripes)
    pages = pages[pages["gene"].isin(pages["gene"].unique()[:genes_drawn])]
    for gene, axis in pages.to_numpy():
        dots, counts, own_shifts = (
            table[(table["gene"] == gene) & (table["axis"] == axis)]
            for table in (result.boundaries, stripes, shifts)
        )
        conditions = set(counts["condition"])
        own_colours = {name: colour for name, colour in colours.items() if name in conditions}
        yield _page(f"{title}: {counts['symbol'].iloc[0]}", dots, counts, own_shifts, own_colours)


def _page(
    title: str,
    dots: pd.DataFrame,
    counts: pd.DataFrame,
    shifts: pd.DataFrame,
    colours: Mapping[str, str],
) -> Figure:
    """Draw one gene and axis, from its rows of boundaries.tsv, stripes.tsv and shifts.tsv."""
    lines = [
        (stripe, measure)
        for stripe in counts["stripe"].unique()
        for measure in MEASURES
        if measure == "peak" or dots[measure][dots["stripe"] == stripe].notna().any()
    ]
    above = TOP_MARGIN + LEGEND_LINE_HEIGHT * math.ceil(len(colours) / LEGEND_COLUMNS)
    line_height = max(0.11 * len(colours), 0.22)
    height = above + BOTTOM_MARGIN + max(len(lines) * line_height, 1.3)
    figure = Figure((PAGE_WIDTH, height))
    figure.suptitle(shorten(title, 80), y=1 - 0.1 / height)
    widths = [2] if shifts.empty else [2, 1]
    grid = figure.add_gridspec(1, len(widths), width_ratios=widths, wspace=0.14)
    figure.subplots_adjust(
        LEFT_MARGIN / PAGE_WIDTH, BOTTOM_MARGIN / height, 0.97, 1 - above / height
    )
    panels = [figure.add_subplot(grid[index]) for index in range(len(widths))]

    for index, (condition, colour) in enumerate(colours.items()):
        # The conditions share each line, one below the other.
        heights = np.arange(len(lines)) + 0.8 * ((index + 0.5) / len(colours) - 0.5)
        embryos = counted(counts["n_embryos"][counts["condition"] == condition].max(), "embryo")
        label = f"{shorten(condition, 22)} ({embryos})" if condition else embryos
        own = dots[dots["condition"] == condition]
        values = [own[measure][own["stripe"] == stripe].dropna() for stripe, measure in lines]
        _draw_dots(panels[0], values, heights, 0.6 / len(colours), colour, label)
        if not shifts.empty:
            tested = shifts[(shifts["condition"] == condition) & shifts["p"].notna()]
            keys = zip(tested["stripe"], tested["measure"], strict=True)
            _draw_shifts(panels[1], tested, heights[[lines.index(key) for key in keys]], colour)

    for axes in panels:
        axes.set(ylim=(len(lines) - 0.5, -0.5), yticks=[])
        rules = np.arange(1, len(lines)) - 0.5
        axes.hlines(rules, 0, 1, "#E4E4E4", lw=0.5, transform=axes.get_yaxis_transform(), zorder=0)
    labels = [f"{shorten(stripe, 11)} {measure.replace('_', ' ')}" for stripe, measure in lines]
    panels[0].set_yticks(range(len(lines)), labels)
    panels[0].set(xlim=(0, 100), xlabel=AXIS_LABELS[counts["axis"].iloc[0]], ylabel="Stripe")
    if not shifts.empty:
        panels[1].axvline(0, color="black", lw=0.6)
        panels[1].spines["left"].set_visible(False)
        panels[1].set_xlabel(f"Shift in points, 95% CI\n(filled: FDR at most {FDR:.0%})")
    anchor = (0.5, 1 - 0.28 / height)
    figure.legend(
        loc="upper center", bbox_to_anchor=anchor, ncols=LEGEND_COLUMNS, markerscale=2, fontsize=8
    )
    return figure


def _draw_dots(
    axes: Axes, values: list[pd.Series], heights: Floats, spread: float, colour: str, label: str
) -> None:
    """Draw each line's values in a band of this `spread` around its height, and mark their mean."""
    offsets = [(np.arange(len(line)) * GOLDEN_RATIO + 0.5) % 1 - 0.5 for line in values]
    y = [height + spread * offset for height, offset in zip(heights, offsets, strict=True)]
    x = np.concatenate(values)
    axes.plot(x, np.concatenate(y), "o", color=colour, ms=2.6, mew=0, alpha=0.8, label=label)
    middles = heights[[len(line) > 0 for line in values]]
    means = [line.mean() for line in values if len(line)]
    axes.vlines(means, middles - 0.6 * spread, middles + 0.6 * spread, "black", lw=0.8, zorder=3)


def _draw_shifts(axes: Axes, shifts: pd.DataFrame, heights: Floats, colour: str) -> None:
    axes.hlines(heights, shifts["low"], shifts["high"], colour, lw=1.2)
    is_finding = (shifts["fdr"] <= FDR).to_numpy()
    for these, face in ((is_finding, colour), (~is_finding, "white")):
        axes.plot(shifts["shift"][these], heights[these], "o", color=colour, mfc=face, ms=4)
