"""A dot for each embryo's boundary, beside the boundary's shift."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from embryomap.phenotypes.findings import FDR
from embryomap.phenotypes.shifts import MEASURES
from embryomap.phenotypes.tables import Boundaries
from embryomap.plotting.canvas import condition_colours, notice, shorten

POSITION = {"AP": "% of egg length, from anterior", "DV": "% of height, from dorsal"}
GOLDEN = (5**0.5 - 1) / 2
"""Its multiples spread dots evenly, with no random numbers."""
WIDTH, LEFT, ABOVE, BELOW, LEGEND_LINE = 7.2, 1.5, 0.45, 0.65, 0.2
LEGEND_COLUMNS = 3

Lines = list[tuple[str, str]]
"""The stripe and measure of each line of the plot."""


def boundary_pages(result: Boundaries, genes_drawn: int = 8) -> Iterator[Figure]:
    """A page for each gene and axis, the clearest shifts first."""
    title, shifts = result.origin.title, result.shifts
    stripes = result.stripes[result.stripes["expected"]]
    if stripes.empty or (shifts.empty and stripes["gene"].nunique() > genes_drawn):
        many = f"Without conditions, up to {genes_drawn} genes are drawn. boundaries.tsv has all."
        yield notice(f"{title}: boundaries", "No stripe was found." if stripes.empty else many)
        return
    colours = condition_colours(sorted(set(result.stripes["condition"])), result.origin.control)
    ranked = pd.concat(
        [t[["gene", "axis"]] for t in (shifts.sort_values("p", kind="stable"), stripes)]
    )
    pages = ranked.drop_duplicates().merge(stripes[["gene", "axis"]].drop_duplicates())
    for gene, axis in pages[pages["gene"].isin(pages["gene"].unique()[:genes_drawn])].to_numpy():
        dots, counts, moves = (
            table[(table["gene"] == gene) & (table["axis"] == axis)]
            for table in (result.boundaries, stripes, shifts)
        )
        order = sorted(set(counts["condition"]), key=lambda c: (c != result.origin.control, c))
        name = f"{title}: {counts['symbol'].iloc[0]}"
        yield _page(name, dots, counts, moves, {c: colours[c] for c in order})


def _page(
    title: str,
    dots: pd.DataFrame,
    counts: pd.DataFrame,
    shifts: pd.DataFrame,
    colours: Mapping[str, str],
) -> Figure:
    lines = [
        (stripe, measure)
        for stripe in counts["stripe"].unique()
        for measure in MEASURES
        if measure == "peak" or dots[measure][dots["stripe"] == stripe].notna().any()
    ]
    # Margins are set by hand, since a layout engine would double the time.
    above = ABOVE + LEGEND_LINE * -(-len(colours) // LEGEND_COLUMNS)
    height = above + BELOW + max(len(lines) * max(0.11 * len(colours), 0.22), 1.3)
    figure = Figure((WIDTH, height))
    figure.suptitle(shorten(title, 80), y=1 - 0.1 / height)
    margins = {"left": LEFT / WIDTH, "right": 0.97, "top": 1 - above / height, "wspace": 0.14}
    ratios = [2] if shifts.empty else [2, 1]
    grid = figure.add_gridspec(
        1, len(ratios), width_ratios=ratios, bottom=BELOW / height, **margins
    )
    panels = [figure.add_subplot(grid[index]) for index in range(len(ratios))]
    for index, (condition, colour) in enumerate(colours.items()):
        offset = 0.8 * ((index + 0.5) / len(colours) - 0.5)
        n = counts["n_embryos"][counts["condition"] == condition].max()
        label = f"{shorten(condition, 26)} (n = {n})".lstrip()
        own = dots[dots["condition"] == condition]
        _draw_dots(panels[0], own, lines, offset, 0.6 / len(colours), colour, label)
        if not shifts.empty:
            _draw_shifts(panels[1], shifts[shifts["condition"] == condition], lines, offset, colour)
    for axes in panels:
        axes.set(ylim=(len(lines) - 0.5, -0.5), yticks=[])
        rules = np.arange(1, len(lines)) - 0.5
        axes.hlines(rules, 0, 1, "#E4E4E4", lw=0.5, transform=axes.get_yaxis_transform(), zorder=0)
    labels = [f"{shorten(stripe, 11)} {measure.replace('_', ' ')}" for stripe, measure in lines]
    panels[0].set_yticks(range(len(lines)), labels)
    panels[0].set(xlim=(0, 100), xlabel=POSITION[counts["axis"].iloc[0]], ylabel="Stripe")
    if not shifts.empty:
        panels[1].axvline(0, color="black", lw=0.6)
        panels[1].spines["left"].set_visible(False)
        panels[1].set_xlabel(f"Shift in points, 95% CI\n(filled: FDR at most {FDR:.0%})")
    corner = (0.5, 1 - 0.28 / height)
    figure.legend(
        loc="upper center", bbox_to_anchor=corner, ncols=LEGEND_COLUMNS, markerscale=2, fontsize=8
    )
    return figure


def _draw_dots(
    axes: Axes,
    dots: pd.DataFrame,
    lines: Lines,
    offset: float,
    room: float,
    colour: str,
    label: str,
) -> None:
    values = [dots[m][dots["stripe"] == stripe].dropna().to_numpy() for stripe, m in lines]
    heights = [
        line + offset + room * ((np.arange(len(some)) * GOLDEN + 0.5) % 1 - 0.5)
        for line, some in enumerate(values)
    ]
    x, y = np.concatenate(values), np.concatenate(heights)
    axes.plot(x, y, "o", color=colour, ms=2.6, mew=0, alpha=0.8, label=label)
    middles = np.array([line + offset for line, some in enumerate(values) if len(some)])
    means = [some.mean() for some in values if len(some)]
    axes.vlines(means, middles - 0.6 * room, middles + 0.6 * room, "black", lw=0.8, zorder=3)


def _draw_shifts(
    axes: Axes, shifts: pd.DataFrame, lines: Lines, offset: float, colour: str
) -> None:
    shifts = shifts[shifts["p"].notna()]
    keys = zip(shifts["stripe"], shifts["measure"], strict=True)
    heights = np.array([lines.index(key) + offset for key in keys])
    axes.hlines(heights, shifts["low"], shifts["high"], colour, lw=1.2)
    is_found = (shifts["fdr"] <= FDR).to_numpy()
    for these, face in ((is_found, colour), (~is_found, "white")):
        axes.plot(shifts["shift"][these], heights[these], "o", color=colour, mfc=face, ms=4)
