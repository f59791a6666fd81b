"""Draw a screen: a row for each condition, ranked, with its difference at each position."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from embryomap.arrays import Floats
from embryomap.phenotypes.comparison_charts import (
    screened_genes,
)
from embryomap.phenotypes.tables import FDR, Comparison
from embryomap.plotting.canvas import new_figure
from embryomap.plotting.style import GREY, shorten

ROWS_PER_COLUMN = 50
MAX_COLUMNS = 4  # Further conditions go on further pages.
ROW_HEIGHT = 0.135  # In inches.
COLUMN_WIDTH = 3.7


def screen_pages(comparison: Comparison) -> Iterator[Figure]:
    """Yield the ranked figure of each gene, beginning with the gene of the smallest p."""
    is_placed = comparison.origin.cells is not None and comparison.origin.cells.placed
    for rows, edges, along, limit in screened_genes(comparison):
        for first in range(0, len(rows), ROWS_PER_COLUMN * MAX_COLUMNS):
            shown = slice(first, first + ROWS_PER_COLUMN * MAX_COLUMNS)
            yield _page(comparison, rows[shown], edges, along[shown], limit, is_placed)


def _page(
    comparison: Comparison,
    rows: pd.DataFrame,
    edges: Floats,
    along: Floats,
    limit: float,
    is_placed: bool,
) -> Figure:
    control, columns = comparison.origin.control, math.ceil(len(rows) / ROWS_PER_COLUMN)
    per_column = math.ceil(len(rows) / columns)
    fewest, most = rows["n_control"].min(), rows["n_control"].max()
    controls = f"{most}" if fewest == most else f"{fewest} to {most}"
    title = (
        f"{comparison.origin.title}: {rows['symbol'].iloc[0]} in each condition against {control} "
        f"({controls} embryos), the surest difference first"
    )
    figure = new_figure(max(COLUMN_WIDTH * columns, 6.5), ROW_HEIGHT * per_column + 2.4, title)
    panels = figure.subplots(1, columns, squeeze=False)[0]
    for column, axes in enumerate(panels):
        part = slice(column * per_column, (column + 1) * per_column)
        own = rows[part]
        heights = np.arange(len(own) + 1) - 0.5
        drawn = axes.pcolormesh(edges, heights, along[part], cmap="RdBu_r", clim=(-limit, limit))
        labels = [
            f"{'* ' if row['hit'] else ''}{shorten(row['condition'], 22)} "
            f"({row['n_embryos']}{'' if row['tested'] else ', not tested'})"
            for row in own.to_dict("records")
        ]
        axes.set_yticks(range(len(own)), labels, size=7)
        for label, is_hit in zip(axes.get_yticklabels(), own["hit"], strict=True):
            label.set(weight="bold" if is_hit else "normal", color="black" if is_hit else GREY)
        axes.tick_params(axis="y", length=0)
        axes.set_ylim(per_column - 0.5, -0.5)
        axes.set_xlabel("% of egg length, from anterior" if is_placed else "% of the locations")
    bar = figure.colorbar(
        drawn, ax=list(panels), location="bottom", fraction=0.05, shrink=0.6, aspect=50
    )
    bar.set_label(
        f"Stain minus {control}'s, as a share of the pattern's height, with brightness matched.\n"
        f"* A hit, over all genes, at a false discovery rate of {FDR:.0%}. In brackets: embryos.",
        size=8,
    )
    return figure
