"""GINI, figure 5: each gene regressed on its neighbours."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from embryomap.arrays import Floats
from embryomap.plotting.canvas import BLUE, GREY, ORANGE, new_figure
from embryomap.plotting.embryo import draw_cells
from embryomap.reproduce.evidence import Evidence


def measure(evidence: Evidence) -> pd.DataFrame:
    """Mean absolute errors, with the dataset's largest value as 1.

    Beside each stands the error of a constant, since on that scale any guess is nearly right.
    """
    patterns, residuals = _regress(evidence)
    network = evidence.network
    constant = np.abs(patterns - patterns.mean(axis=1, keepdims=True)).mean(axis=1)
    table = network.genes.assign(degree=network.degrees).iloc[network.edges.connected]
    explained = 1 - residuals.var(axis=1) / patterns.var(axis=1)
    return table.assign(
        error=np.abs(residuals).mean(axis=1), error_of_constant=constant, r2=explained
    ).round(5)


def _regress(evidence: Evidence) -> tuple[Floats, Floats]:
    """The connected genes' patterns and residuals."""
    edges = evidence.network.edges
    patterns = evidence.gene_features.loc[evidence.network.kernel.genes].to_numpy()
    patterns = patterns / patterns.max()
    residuals = []
    for gene in edges.connected:
        neighbours = np.concatenate(
            [edges.second[edges.first == gene], edges.first[edges.second == gene]]
        )
        design = np.column_stack([np.ones(patterns.shape[1]), patterns[neighbours].T])
        residuals.append(patterns[gene] - design @ np.linalg.lstsq(design, patterns[gene])[0])
    return patterns[edges.connected], np.array(residuals)


def draw(table: pd.DataFrame, evidence: Evidence, title: str) -> Figure:
    figure = new_figure(10.5, 3.2, title)
    errors, places = figure.subplots(1, 2, width_ratios=(2, 3))
    errors.ecdf(table["error"], color=BLUE, label="from neighbours")
    errors.ecdf(table["error_of_constant"], color=ORANGE, label="from a constant")
    errors.axvline(0.02, color=GREY, linestyle=":", label="the paper's 0.02")
    errors.set(xlabel="Mean absolute error", ylabel="Share of connected genes")
    errors.legend(loc="lower right")
    mean = _regress(evidence)[1].mean(axis=0)
    limit = max(np.abs(mean).max(), 1e-9)
    drawn = draw_cells(
        places, evidence.cells, labelled=True, array=mean, cmap="RdBu_r", clim=(-limit, limit)
    )
    figure.colorbar(drawn, shrink=0.8, label="Mean residual")
    return figure
