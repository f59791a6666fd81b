"""GINI, figure 6: the network of a few chosen genes, drawn with their patterns."""

from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from embryomap.network.glasso import solve_path
from embryomap.network.kernel import kernel_matrix
from embryomap.plotting.canvas import GREY, ORANGE, shorten
from embryomap.plotting.embryo import ORIENTATION, draw_pattern
from embryomap.reproduce.evidence import Evidence

FEWEST_GENES = 3


def measure(evidence: Evidence) -> pd.DataFrame:
    """Every pair of the genes. Those of the largest modules stand in where too few are present."""
    genes, wanted = evidence.network.genes, evidence.settings["genes"]
    chosen, chosen_by = genes[genes.isin(wanted).any(axis=1)], "reproduce.genes"
    if len(chosen) < FEWEST_GENES:
        modules = evidence.table("modules")
        leading = modules[modules["cluster"] <= 3].groupby("cluster").head(2)["gene"]
        chosen = (
            genes[genes["gene"].isin(leading)]
            if len(leading)
            else genes.iloc[evidence.network.edges.connected[:6]]
        )
        chosen_by = "the largest modules, because too few of reproduce.genes are in the dataset"
    kernel = kernel_matrix(evidence.network.kernel.factor[chosen.index])
    (solution,) = solve_path(kernel, [evidence.settings["small_network_lambda"]])
    precision = solution.precision.toarray()
    partial = -precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal())) + 0.0
    names = chosen.to_numpy()
    rows = [
        (*names[a], *names[b], kernel[a, b], partial[a, b])
        for a, b in combinations(range(len(names)), 2)
    ]
    columns = ["gene_a", "symbol_a", "gene_b", "symbol_b", "correlation", "partial_correlation"]
    return pd.DataFrame(rows, columns=columns).round(4).assign(chosen_by=chosen_by)


def draw(table: pd.DataFrame, evidence: Evidence, title: str) -> Figure:
    genes = list(dict.fromkeys([*table["gene_a"], *table["gene_b"]]))
    angles = 2 * np.pi * np.arange(len(genes)) / len(genes)
    place = dict(
        zip(
            genes,
            np.column_stack([0.5 + 0.37 * np.sin(angles), 0.45 + 0.34 * np.cos(angles)]),
            strict=True,
        )
    )
    figure = Figure((8, 5.5))
    figure.suptitle(f"{title}\nGenes from {table['chosen_by'].iloc[0]}; {ORIENTATION}", size=9)
    lines = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(0, 1))
    lines.set_axis_off()
    linked = table[table["partial_correlation"] != 0]
    for a, b, strength in linked[["gene_a", "gene_b", "partial_correlation"]].to_numpy():
        colour, dashes = (GREY, "-") if strength > 0 else (ORANGE, "--")
        lines.plot(
            *np.transpose([place[a], place[b]]), dashes, color=colour, lw=1 + 12 * abs(strength)
        )
    width = min(0.22, 1.7 / len(genes))
    means = pd.DataFrame(evidence.patterns.gene_means(), evidence.patterns.genes)
    for gene, (x, y) in place.items():
        panel = figure.add_axes((x - width / 2, y - width / 3, width, width / 1.5))
        draw_pattern(panel, evidence.cells, means.loc[gene].to_numpy())
        panel.set_title(
            shorten(evidence.patterns.symbols[gene], 24), pad=3, backgroundcolor="white"
        )
    return figure
