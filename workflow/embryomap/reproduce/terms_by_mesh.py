"""Zhang et al., table 1: enriched GO terms against k, on our mesh and on that of Frise et al."""

import pandas as pd
from matplotlib.figure import Figure

from embryomap.plotting.canvas import BLUE, ORANGE, panels
from embryomap.reproduce.evidence import Evidence, NotPossibleError


def measure(evidence: Evidence) -> pd.DataFrame:
    nulls = evidence.tables("nulls")
    table = nulls[nulls["source"].str.startswith("GO:") & (nulls["clusters"] > 0)]
    if table.empty:
        raise NotPossibleError("The dataset has too few images for these values of k.")
    return table


def draw(table: pd.DataFrame, evidence: Evidence, title: str) -> Figure:
    by_source = table[table["rule"] == "zhang"].groupby("source")
    figure, axes = panels(len(by_source), 3, (3.2, 2.9), title)
    for panel, (source, rows) in zip(axes, by_source, strict=True):
        for (grid, line), colour in zip(
            rows.groupby("grid", sort=False), (BLUE, ORANGE), strict=False
        ):
            panel.plot(line["k"], line["enrichments"], "o-", color=colour, label=str(grid))
            panel.plot(
                line["k"], line["null_enrichments"], ":", color=colour, label="names shuffled"
            )
        panel.set(
            title=source, xlabel="Co-clusters (k)", ylabel="Terms with p < 0.001", ylim=(0, None)
        )
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure
