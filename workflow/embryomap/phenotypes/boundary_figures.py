"""Choose and draw the pages that chart the boundaries, by condition and against age."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from embryomap.phenotypes.age_charts import age_chart
from embryomap.phenotypes.boundary_charts import boundary_chart, shown_stripes
from embryomap.phenotypes.tables import Boundaries, Comparison
from embryomap.plotting.canvas import notice
from embryomap.plotting.chart_drawing import draw_chart
from embryomap.settings import BoundarySettings

MAX_AGE_PAGES = 48


def boundary_pages(
    result: Boundaries, genes_drawn: int = BoundarySettings.genes_drawn
) -> Iterator[Figure]:
    """Yield a page for each gene and axis, beginning with the clearest shifts."""
    title, shifts = f"{result.origin.title}: boundaries", result.shifts
    pages = shown_stripes(result.stripes)[["gene", "axis"]].drop_duplicates()
    if pages.empty:
        yield notice(title, "No stripe was found.")
    elif shifts.empty and pages["gene"].nunique() > genes_drawn:
        text = f"Without conditions, up to {genes_drawn} genes are drawn. boundaries.tsv has all."
        yield notice(title, text)
    else:
        by_p = shifts.sort_values("p", kind="stable")[["gene", "axis"]]
        pages = pd.concat([by_p, pages]).drop_duplicates().merge(pages)
        pages = pages[pages["gene"].isin(pages["gene"].unique()[:genes_drawn])]
        for gene, axis in pages.to_numpy():
            if chart := boundary_chart(result, gene, axis, traces=result.sources.get("traces")):
                yield draw_chart(chart)


def age_pages(boundaries: Boundaries | None, comparison: Comparison) -> Iterator[Figure]:
    """Yield a page for each gene and comparison, beginning with the clearest shifts."""
    pages = 0
    if boundaries and comparison.embryos["age"].notna().any():
        shifts = boundaries.shifts.dropna(subset="p").sort_values("p", kind="stable")
        for pair in shifts[["gene", "condition", "versus"]].drop_duplicates().to_numpy():
            if pages < MAX_AGE_PAGES and (chart := age_chart(boundaries, comparison, *pair)):
                pages += 1
                yield draw_chart(chart)
    if not pages:
        title = f"{comparison.origin.title}: boundaries against age"
        yield notice(title, "No boundary was compared at equal age. That needs a column of ages.")
