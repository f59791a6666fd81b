"""Our own comparison: the ways of processing features, which the GINI paper's text has lost."""

import pandas as pd
from matplotlib.figure import Figure

from embryomap.network.kernel import METHODS, process
from embryomap.plotting.canvas import BLUE, panels
from embryomap.reproduce.evidence import Evidence
from embryomap.reproduce.scoring import network_of, score_modules

SCORES = {
    "agreement": "Edge agreement",
    "connected_genes": "Connected genes",
    "enriched_modules": "Enriched modules",
    "enrichments": "Enrichments",
}


def measure(evidence: Evidence) -> pd.DataFrame:
    patterns, lambdas, rows = evidence.patterns, list(evidence.networks), []
    for method in METHODS:
        features = process(patterns.values, patterns.gene_of_row, method)
        network = network_of(evidence, features, list(patterns.rows["gene"]), lambdas)
        rows.append(
            {"features": method} | score_modules(evidence, network, evidence.settings["modules"])
        )
    return pd.DataFrame(rows)


def draw(table: pd.DataFrame, evidence: Evidence, title: str) -> Figure:
    figure, axes = panels(len(SCORES), 2, (4, 1.5), title)
    for panel, (column, label) in zip(axes, SCORES.items(), strict=True):
        panel.bar_label(
            panel.barh(table["features"], table[column].fillna(0), color=BLUE), padding=2
        )
        panel.set_xlabel(label)
    return figure
