"""Terms against clusters."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from embryomap.enrichment.tables import Enrichment
from embryomap.plotting.canvas import new_figure, notice, shorten

TERMS_PER_CLUSTER = 3
MOST_TERMS = 45


def plot(found: Enrichment) -> Figure:
    title = f"{found.origin.title}: enriched terms"
    return term_figure(found.terms, found.null, found.group_name, title)


def term_figure(
    enrichment: pd.DataFrame, null: pd.DataFrame, cluster_name: str, title: str
) -> Figure:
    """A dot for each significant pair, among the strongest few terms of each cluster and source."""
    hits = enrichment[enrichment["significant"].astype(bool)].sort_values(["p", "term"])
    if hits.empty:
        return notice(title, "No term is significant at the chosen false discovery rate.")
    rank = hits.groupby(["cluster", "source"]).cumcount()
    strongest = hits.assign(rank=rank)[rank < TERMS_PER_CLUSTER].sort_values(["rank", "p"])
    terms = strongest.drop_duplicates(["source", "term"]).head(MOST_TERMS)
    terms = terms.sort_values(["source", "cluster", "p"])[["source", "term", "name"]]
    dots = hits.merge(terms.assign(row=range(len(terms))))
    column, clusters = pd.factorize(dots["cluster"], sort=True)
    total = len(hits.drop_duplicates(["source", "term"]))
    title = f"{title} ({len(terms)} of {total} significant terms)"
    figure = new_figure(6.5 + 0.22 * len(clusters), max(3.2, 1.8 + 0.18 * len(terms)), title)
    axes = figure.add_subplot()
    strength = -np.log10(dots["fdr"].clip(lower=1e-300))
    sizes = 15 + 90 * dots["count"] / dots["size"]
    drawn = axes.scatter(column, dots["row"], sizes, strength, cmap="viridis_r", vmin=1, zorder=2)
    names = [f"{shorten(n, 52)} [{s}]" for n, s in zip(terms["name"], terms["source"], strict=True)]
    axes.set_yticks(range(len(terms)), names, size=8)
    axes.set_xticks(range(len(clusters)), [str(cluster) for cluster in clusters], size=8)
    axes.set(xlim=(-0.7, len(clusters) - 0.3), ylim=(len(terms) - 0.3, -0.7), xlabel=cluster_name)
    axes.set_title(_against_chance(null), loc="left", size=7.5, color="#555555")
    axes.grid(color="#EEEEEE")
    label = "−log10 FDR (larger dots: more of the cluster's genes)"
    figure.colorbar(drawn, label=label if len(terms) > 14 else "−log10 FDR", aspect=35)
    return figure


def _against_chance(null: pd.DataFrame) -> str:
    return "\n".join(
        f"{row['source']}: {row['enriched_clusters']:.0f} of {row['clusters']} enriched; "
        + (f"{row['enriched_tiles']} tiles; " if "enriched_tiles" in row else "")
        + f"{row['null_enriched_clusters']:.2f} when shuffled "
        + f"(p = {row['p_enriched_clusters']:.2g})"
        for row in null[null["rule"] == "fdr"].to_dict("records")
    )
