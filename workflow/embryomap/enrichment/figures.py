"""Draw the enriched terms of each cluster as a grid of dots."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from embryomap.enrichment.tables import Enrichment
from embryomap.plotting.canvas import new_figure, notice
from embryomap.plotting.style import shorten

TERMS_PER_CLUSTER = 3
MAX_TERMS = 45
MIN_TERMS_FOR_LONG_LABEL = 15  # With fewer rows, the colour bar is too short for its full label.


def plot(found: Enrichment) -> Figure:
    """Draw a dot wherever one of the strongest terms is significant in a cluster."""
    title = f"{found.origin.title}: enriched terms"
    hits = found.terms[found.terms["significant"].astype(bool)].sort_values(["p", "term"])
    if hits.empty:
        return notice(title, "No term is significant at the chosen false discovery rate.")
    terms = _strongest_terms(hits)
    dots = hits.merge(terms.assign(row=range(len(terms))))
    columns, clusters = pd.factorize(dots["cluster"], sort=True)
    title += f" ({len(terms)} of {len(hits.drop_duplicates(['source', 'term']))} significant terms)"

    figure = new_figure(6.5 + 0.22 * len(clusters), max(3.2, 1.8 + 0.18 * len(terms)), title)
    axes = figure.add_subplot(xlabel=found.group_name)
    strength = -np.log10(dots["fdr"].clip(lower=1e-300))
    sizes = 15 + 90 * dots["count"] / dots["size"]
    drawn = axes.scatter(columns, dots["row"], sizes, strength, cmap="viridis_r", vmin=1, zorder=2)
    names = [f"{shorten(name, 52)} [{source}]" for source, _, name in terms.to_numpy()]
    axes.set_yticks(range(len(terms)), names, size=8)
    axes.set_xticks(range(len(clusters)), [str(cluster) for cluster in clusters], size=8)
    axes.set(xlim=(-0.7, len(clusters) - 0.3), ylim=(len(terms) - 0.3, -0.7))
    axes.set_title(_comparison_with_chance(found.null), loc="left", size=7.5, color="#555555")
    axes.grid(color="#EEEEEE")
    label = "−log10 FDR"
    if len(terms) >= MIN_TERMS_FOR_LONG_LABEL:
        label += " (larger dots: more of the cluster's genes)"
    figure.colorbar(drawn, label=label, aspect=35)
    return figure


def _strongest_terms(hits: pd.DataFrame) -> pd.DataFrame:
    """Pick the figure's rows: the best term of each cluster and source, then their next best."""
    rank = hits.groupby(["cluster", "source"]).cumcount()
    strongest = hits.assign(rank=rank)[rank < TERMS_PER_CLUSTER].sort_values(["rank", "p"])
    terms = strongest.drop_duplicates(["source", "term"]).head(MAX_TERMS)
    return terms.sort_values(["source", "cluster", "p"])[["source", "term", "name"]]


def _comparison_with_chance(null: pd.DataFrame) -> str:
    """Write a line for each source, with the enriched clusters, tiles and shuffled clusters."""
    lines = []
    for row in null[null["rule"] == "fdr"].to_dict("records"):
        line = f"{row['source']}: {row['enriched_clusters']:.0f} of {row['clusters']} enriched; "
        if "enriched_tiles" in row:
            line += f"{row['enriched_tiles']} tiles; "
        shuffled, p = row["null_enriched_clusters"], row["p_enriched_clusters"]
        lines.append(f"{line}{shuffled:.2f} when shuffled (p = {p:.2g})")
    return "\n".join(lines)
