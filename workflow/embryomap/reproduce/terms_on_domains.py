"""Zhang et al., figures 5 and 6: where in the embryo each enriched term lies."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from embryomap.cocluster.figures import labels_on
from embryomap.enrichment.statistics import ZHANG_P
from embryomap.plotting.canvas import BLUE, LIGHT, panels, shorten
from embryomap.plotting.embryo import ORIENTATION, draw_borders, draw_cells
from embryomap.reproduce.evidence import Evidence, NotPossibleError

TERMS_PER_SOURCE = 6


def measure(evidence: Evidence) -> pd.DataFrame:
    """The terms that pass the paper's rule or ours, with the centres of their domains."""
    places = evidence.tables("clusters")[["cluster", "x", "y"]]
    terms = evidence.table("enrichment")
    terms = terms[(terms["p"] < ZHANG_P) | terms["significant"].astype(bool)]
    if terms.empty:
        raise NotPossibleError("No term is enriched in any co-cluster.")
    columns = ["source", "term", "name", "cluster", "x", "y", "p", "fdr", "significant"]
    return terms.merge(places)[columns].sort_values(["source", "p", "term", "cluster"])


def draw(table: pd.DataFrame, evidence: Evidence, title: str) -> Figure:
    # Related terms often mark the very same domains; one of them is enough.
    terms = (
        table.groupby(["source", "term", "name"], sort=False)["cluster"]
        .agg(frozenset)
        .reset_index()
    )
    terms = terms.drop_duplicates(["source", "cluster"]).groupby("source").head(TERMS_PER_SOURCE)
    key = f"dark: significant; light: only p < {ZHANG_P}; {ORIENTATION}"
    figure, axes = panels(len(terms), 3, (3.4, 1.6), f"{title} ({key})")
    labels = labels_on(evidence.cells, evidence.tables("domains"))
    for panel, (source, term, name, _) in zip(axes, terms.to_numpy(), strict=True):
        rows = table[(table["source"] == source) & (table["term"] == term)]
        marked, sure = (np.isin(labels, r["cluster"]) for r in (rows, rows[rows["significant"]]))
        draw_cells(
            panel, evidence.cells, facecolors=np.select([sure, marked], [BLUE, LIGHT[4]], "white")
        )
        draw_borders(panel, evidence.cells, labels * marked, font_size=7)
        panel.set_title(f"{shorten(name, 42)} [{source}]", size=8)
    return figure
