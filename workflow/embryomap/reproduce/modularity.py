"""GINI, figure 8: the share of edges within modules, beside rewired networks of equal degrees."""

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from embryomap.network.graph import Edges, find_modules, share_within_modules
from embryomap.plotting.canvas import BLUE, GREY, new_figure
from embryomap.reproduce.evidence import Evidence

REWIRINGS = 10


def measure(evidence: Evidence) -> pd.DataFrame:
    """Clustering finds modules in any sparse network, so the rewired ones are clustered too."""
    network, settings = evidence.network, evidence.settings
    candidates = [("observed", network.edges, evidence.modules)]
    for seed in np.random.default_rng(settings["seed"]).integers(2**31, size=REWIRINGS).tolist():
        graph = nx.Graph(nx.configuration_model(network.degrees.tolist(), seed=seed))
        first, second = (
            np.array([pair for pair in graph.edges if pair[0] != pair[1]], int).reshape(-1, 2).T
        )
        if len(edges := Edges(first, second, np.ones(len(first)))):
            adjacency = edges.positive_adjacency(len(network.kernel.genes))
            candidates.append(
                ("rewired", edges, find_modules(adjacency, settings["modules"], cohesion=0))
            )
    rows = [
        (name, len(edges), modules.max(), round(share_within_modules(edges, modules), 3))
        for name, edges, modules in candidates
    ]
    return pd.DataFrame(rows, columns=["network", "edges", "modules", "share_within_modules"])


def draw(table: pd.DataFrame, evidence: Evidence, title: str) -> Figure:
    figure = new_figure(6.5, 2.2, title)
    axes = figure.add_subplot(xlim=(0, 102), ylim=(1.5, -0.5), xlabel="Edges within modules (%)")
    colours = np.where(table["network"] == "observed", BLUE, GREY)
    axes.scatter(100 * table["share_within_modules"], table["network"], c=colours, alpha=0.8)
    return figure
