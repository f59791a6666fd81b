"""GINI, table 1 and figure 9: the functions of the hubs, and of the largest hubs' neighbours."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from embryomap.enrichment.enriching import GeneClusters, enrichment_table
from embryomap.enrichment.statistics import GINI_BONFERRONI
from embryomap.network.figures import HALO, draw_edges
from embryomap.plotting.canvas import BLUE, ORANGE, panels, shorten
from embryomap.reproduce.evidence import Evidence, NotPossibleError

HUBS_SHOWN = 4
ALL_HUBS = "all hubs"


def measure(evidence: Evidence) -> pd.DataFrame:
    """Terms that pass GINI's rule. `cluster` is the hubs together, or one hub's neighbourhood."""
    groups = [evidence.table("hubs").assign(cluster=ALL_HUBS)]
    groups += [genes.assign(cluster=hub) for hub, genes in _neighbourhoods(evidence).items()]
    clusters = GeneClusters.of(pd.concat(groups), evidence.network.kernel.background)
    table = enrichment_table(clusters, evidence.sources, evidence.rules)
    return table[table["p_bonferroni"] < GINI_BONFERRONI].drop(columns=["fdr", "significant"])


def _neighbourhoods(evidence: Evidence) -> dict[str, pd.DataFrame]:
    genes, edges = evidence.network.genes, evidence.network.edge_table()
    hubs = evidence.table("hubs")["gene"][:HUBS_SHOWN]
    if hubs.empty:
        raise NotPossibleError("No gene has more edges than the rest.")
    ends = edges[["gene_a", "gene_b"]]
    return {
        hub: genes[genes["gene"].isin(ends[(ends == hub).any(axis=1)].to_numpy().ravel())]
        for hub in hubs
    }


def draw(table: pd.DataFrame, evidence: Evidence, title: str) -> Figure:
    around, edges = _neighbourhoods(evidence), evidence.network.edge_table()
    count = np.count_nonzero(table["cluster"] == ALL_HUBS)
    figure, axes = panels(
        len(around), 2, (4.8, 4.4), f"{title}. Terms enriched in all hubs together: {count}"
    )
    for panel, (hub, genes) in zip(axes, around.items(), strict=True):
        is_rim = (genes["gene"] != hub).to_numpy()
        angles = 2 * np.pi * is_rim.cumsum() / is_rim.sum()
        genes = genes.assign(x=is_rim * np.cos(angles), y=is_rim * np.sin(angles))
        draw_edges(
            panel,
            genes,
            edges[edges["gene_a"].isin(genes["gene"]) & edges["gene_b"].isin(genes["gene"])],
        )
        best = table[table["cluster"] == hub].sort_values("p")[:1]
        carriers = {gene for listed in best["genes"] for gene in listed.split(",")}
        panel.scatter(
            genes["x"],
            genes["y"],
            40,
            np.where(genes["gene"].isin(carriers), ORANGE, BLUE),
            zorder=2,
        )
        for symbol, x, y in genes[["symbol", "x", "y"]].to_numpy():
            panel.text(
                1.16 * x,
                1.1 * y,
                shorten(symbol, 14),
                size=6.5,
                ha="center",
                va="center",
                path_effects=HALO,
            )
        term = f"orange: {best['name'].iloc[0]}" if len(best) else "no enriched term"
        panel.set(
            title=textwrap.fill(f"{evidence.network.kernel.background[hub]} ({term})", 55), aspect=1
        )
        panel.set(xlim=(-1.4, 1.4), ylim=(-1.2, 1.2))
        panel.set_axis_off()
    return figure
