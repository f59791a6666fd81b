"""Zhang et al., figure 4: co-clustering against affinity propagation, at about the same count."""

import warnings

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.cluster import affinity_propagation
from sklearn.exceptions import ConvergenceWarning

from embryomap.arrays import Floats, Integers
from embryomap.enrichment.enriching import GeneClusters, null_table
from embryomap.kmeans import unit_rows
from embryomap.plotting.canvas import BLUE, ORANGE, panels
from embryomap.reproduce.evidence import Evidence, NotPossibleError

MOST_IMAGES = 8000
"""The method keeps several matrices of all pairs of images."""
RULES = {"zhang": "p < 0.001", "fdr": "false discovery rate"}


def measure(evidence: Evidence) -> pd.DataFrame:
    coclusters, patterns = evidence.tables("genes"), evidence.patterns
    if len(patterns.values) > MOST_IMAGES:
        raise NotPossibleError(
            f"Affinity propagation is not run on more than {MOST_IMAGES:,} images."
        )
    varied = patterns.where(np.ptp(patterns.values, axis=1) > 0)
    labels = _propagate(varied.values, coclusters["k"].iloc[0], evidence.settings["seed"])
    methods = {
        "co-clustering": coclusters,
        "affinity propagation": varied.rows.assign(cluster=labels),
    }
    tables = {}
    for method, members in methods.items():
        clusters, seed = GeneClusters.of(members, patterns.symbols), evidence.settings["seed"]
        tables[method] = null_table(clusters, evidence.sources, evidence.rules, seed)
    return pd.concat(tables, names=["method"]).reset_index("method")


def _propagate(values: Floats, wanted: int, seed: int) -> Integers:
    """On correlation distance, with the preference moved until the count is near `wanted`."""
    directions = unit_rows(values - values.mean(axis=1, keepdims=True)).astype(np.float32)
    similarity = directions @ directions.T - 1
    preference, found = float(np.median(similarity)), []
    for _ in range(6):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            _, labels, steps = affinity_propagation(
                similarity,
                preference=preference,
                damping=0.8,
                max_iter=400,
                random_state=seed,
                return_n_iter=True,
            )
        if steps < 400:
            found.append(labels)
            if abs(labels.max() + 1 - wanted) <= 0.1 * wanted:
                break
        preference *= (max(labels.max() + 1, 1) / wanted) ** 1.5
    if not found:
        raise NotPossibleError("Affinity propagation did not converge.")
    return np.asarray(min(found, key=lambda labels: abs(labels.max() + 1 - wanted)))


def draw(table: pd.DataFrame, evidence: Evidence, title: str) -> Figure:
    figure, axes = panels(len(RULES), 2, (4.4, 3), title)
    for panel, (rule, name) in zip(axes, RULES.items(), strict=True):
        methods = table[table["rule"] == rule].groupby("method", sort=False)
        for (method, rows), shift, colour in zip(methods, (-0.2, 0.2), (BLUE, ORANGE), strict=True):
            at = np.arange(len(rows))
            panel.bar(
                at + shift,
                rows["enrichments"],
                0.38,
                color=colour,
                label=f"{method} ({rows['clusters'].iloc[0]})",
            )
            null = panel.hlines(
                rows["null_enrichments"], at + shift - 0.19, at + shift + 0.19, "black"
            )
            panel.set_xticks(at, rows["source"])
        null.set_label("names shuffled")
        panel.set_ylabel(f"Enrichments, by {name}")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
