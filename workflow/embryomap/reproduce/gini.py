"""GINI's experiments on the structure of the network (Puniyani & Xing 2013, figures 5 to 9).

The experiments that compare several networks are in scoring.py.
"""

import textwrap
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from embryomap.arrays import Floats
from embryomap.network.figures import HALO, draw_degrees, draw_edges
from embryomap.network.glasso import solve_path
from embryomap.network.graph import Edges, degree_distribution, power_law_fit, share_within_modules
from embryomap.network.kernel import extract_features, kernel_matrix
from embryomap.network.modules import find_modules
from embryomap.plotting.canvas import new_figure, panels
from embryomap.plotting.embryo import ORIENTATION, draw_cells, draw_pattern
from embryomap.plotting.style import BLUE, GREY, ORANGE, shorten
from embryomap.reproduce.evidence import Evidence, NotPossibleError, Outcome
from embryomap.tissue import mean_by_gene

PAPER_ERROR = 0.02  # The paper compares each gene's error of regression with this.
MIN_SMALL_NETWORK_GENES = 3
REWIRINGS = 10
HUBS_SHOWN = 4
ALL_HUBS = "all hubs"


def regression(evidence: Evidence, title: str) -> Outcome:
    """Figure 5: how well each connected gene's pattern is predicted from its neighbours'.

    Errors are mean absolute ones, on a scale where the dataset's largest value is 1. On that scale
    any guess is nearly right, so the error of a constant is given too.
    """
    network = evidence.network
    patterns, residuals = _regress_on_neighbours(evidence)
    table = network.genes.assign(degree=network.degrees).iloc[network.edges.connected]
    table = table.assign(
        error=np.abs(residuals).mean(axis=1),
        error_of_constant=np.abs(patterns - patterns.mean(axis=1, keepdims=True)).mean(axis=1),
        r2=1 - residuals.var(axis=1) / patterns.var(axis=1),
    ).round(5)

    figure = new_figure(10.5, 3.2, title)
    errors, embryo = figure.subplots(1, 2, width_ratios=(2, 3))
    errors.ecdf(table["error"], color=BLUE, label="from neighbours")
    errors.ecdf(table["error_of_constant"], color=ORANGE, label="from a constant")
    errors.axvline(PAPER_ERROR, color=GREY, linestyle=":", label=f"the paper's {PAPER_ERROR}")
    errors.set(xlabel="Mean absolute error", ylabel="Share of connected genes")
    errors.legend(loc="lower right")
    mean = residuals.mean(axis=0)
    limit = max(np.abs(mean).max(), 1e-9)
    drawn = draw_cells(
        embryo, evidence.cells, labelled=True, array=mean, cmap="RdBu_r", clim=(-limit, limit)
    )
    figure.colorbar(drawn, shrink=0.8, label="Mean residual")
    return Outcome(table, figure)


def small_network(evidence: Evidence, title: str) -> Outcome:
    """Figure 6: the network of a few chosen genes alone. The table has every pair of them."""
    genes, chosen_by = _small_network_genes(evidence)
    kernel = kernel_matrix(evidence.network.kernel.factor[genes.index])
    (solution,) = solve_path(kernel, [evidence.settings["small_network_lambda"]])
    precision = solution.precision.toarray()
    scale = np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    partial = np.where(precision == 0, 0, -precision / scale)  # Or zeros would be written as -0.
    names = genes.to_numpy()
    rows = [
        (*names[a], *names[b], kernel[a, b], partial[a, b])
        for a, b in combinations(range(len(names)), 2)
    ]
    columns = ["gene_a", "symbol_a", "gene_b", "symbol_b", "correlation", "partial_correlation"]
    table = pd.DataFrame(rows, columns=columns).round(4).assign(chosen_by=chosen_by)
    title = f"{title}\nGenes from {chosen_by}; {ORIENTATION}"
    return Outcome(table, _draw_small_network(table, list(genes["gene"]), evidence, title))


def scale_free(evidence: Evidence, title: str) -> Outcome:
    """Figure 7: whether the degrees follow a power law, at every lambda.

    Any falling curve fits a line fairly well, so an exponential is fitted for comparison.
    """
    selected, rows = evidence.network, []
    for penalty, network in evidence.networks.items():
        exponent, r2 = power_law_fit(network.degrees)
        if not np.isnan(exponent):
            levels, share = degree_distribution(network.degrees)
            r2_exponential = np.corrcoef(levels, np.log(share))[0, 1] ** 2
            is_selected = penalty == selected.penalty
            rows.append((penalty, len(network.edges), exponent, r2, r2_exponential, is_selected))
    if not rows:
        raise NotPossibleError("No network has three different degrees to fit.")
    columns = ["lambda", "edges", "exponent", "r2", "r2_exponential", "selected"]
    table = pd.DataFrame(rows, columns=columns).round(3)

    figure, (degrees, exponents, fits) = panels(3, 3, (3.7, 3.2), title)
    draw_degrees(degrees, selected.degree_table(), *power_law_fit(selected.degrees))
    lambdas = table["lambda"]
    exponents.plot(lambdas, table["exponent"], "o-", color=BLUE, ms=3)
    exponents.set(xlabel="Lambda", ylabel="Exponent of the power law")
    fits.plot(lambdas, table["r2"], "o-", color=BLUE, ms=3, label="power law")
    fits.plot(lambdas, table["r2_exponential"], "s-", color=ORANGE, ms=3, label="exponential")
    fits.set(xlabel="Lambda", ylabel="R² of the fit")
    fits.legend()
    return Outcome(table, figure)


def modularity(evidence: Evidence, title: str) -> Outcome:
    """Figure 8: the share of edges that lie within modules.

    Clustering finds modules in any sparse network, so rewired networks with the same degrees are
    clustered for comparison.
    """
    network, settings = evidence.network, evidence.settings
    networks = [("observed", network.edges, network.module_labels(evidence.table("modules")))]
    for seed in np.random.default_rng(settings["seed"]).integers(2**31, size=REWIRINGS).tolist():
        graph = nx.Graph(nx.configuration_model(network.degrees.tolist(), seed=seed))
        pairs = np.array([(a, b) for a, b in graph.edges if a != b], int)
        if len(pairs):
            edges = Edges(pairs[:, 0], pairs[:, 1], np.ones(len(pairs)))
            adjacency = edges.positive_adjacency(len(network.kernel.genes))
            modules = find_modules(adjacency, settings["modules"], cohesion=0)
            networks.append(("rewired", edges, modules))
    rows = [
        (name, len(edges), modules.max(), round(share_within_modules(edges, modules), 3))
        for name, edges, modules in networks
    ]
    table = pd.DataFrame(rows, columns=["network", "edges", "modules", "share_within_modules"])

    figure = new_figure(6.5, 2.2, title)
    axes = figure.add_subplot(xlim=(0, 102), ylim=(1.5, -0.5), xlabel="Edges within modules (%)")
    colours = np.where(table["network"] == "observed", BLUE, GREY)
    axes.scatter(100 * table["share_within_modules"], table["network"], c=colours, alpha=0.8)
    return Outcome(table, figure)


def hubs(evidence: Evidence, title: str) -> Outcome:
    """Table 1 and figure 9: the terms of all hubs together, and of each large hub's neighbourhood.

    In the table, `cluster` is ALL_HUBS or the gene at the centre of a neighbourhood.
    """
    all_hubs = evidence.table("hubs")
    genes, edges = evidence.network.genes, evidence.network.edge_table()
    if all_hubs.empty:
        raise NotPossibleError("No gene has more edges than the rest.")
    neighbourhoods = {}
    for hub in all_hubs["gene"].head(HUBS_SHOWN):
        own = edges[(edges["gene_a"] == hub) | (edges["gene_b"] == hub)]
        neighbourhoods[hub] = genes[genes["gene"].isin([*own["gene_a"], *own["gene_b"]])]
    groups = [all_hubs.assign(cluster=ALL_HUBS)]
    groups += [members.assign(cluster=hub) for hub, members in neighbourhoods.items()]
    table = evidence.gini_terms(pd.concat(groups), evidence.sources)

    title += f". Terms enriched in all hubs together: {np.sum(table['cluster'] == ALL_HUBS)}"
    figure, all_axes = panels(len(neighbourhoods), 2, (4.8, 4.4), title)
    for axes, (hub, members) in zip(all_axes, neighbourhoods.items(), strict=True):
        _draw_neighbourhood(axes, hub, members, edges, table[table["cluster"] == hub])
    return Outcome(table, figure)


def _regress_on_neighbours(evidence: Evidence) -> tuple[Floats, Floats]:
    """Return the (connected genes, locations) mean features, and their residuals."""
    stains, network, edges = evidence.patterns, evidence.network, evidence.network.edges
    features = extract_features(stains.values, stains.gene_of_row, evidence.settings["features"])
    means = pd.DataFrame(mean_by_gene(features, stains.gene_of_row), stains.genes)
    patterns = means.loc[network.kernel.genes].to_numpy()
    patterns = patterns / patterns.max()
    residuals = []
    for gene in edges.connected:
        neighbours = [*edges.second[edges.first == gene], *edges.first[edges.second == gene]]
        design = np.column_stack([np.ones(patterns.shape[1]), patterns[neighbours].T])
        coefficients = np.linalg.lstsq(design, patterns[gene])[0]
        residuals.append(patterns[gene] - design @ coefficients)
    return patterns[edges.connected], np.array(residuals)


def _small_network_genes(evidence: Evidence) -> tuple[pd.DataFrame, str]:
    """Return the rows of the network's genes that the small network uses, and how they were chosen.

    If the dataset lacks the configured genes, the two best connected genes of each of the three
    largest modules stand in.
    """
    genes = evidence.network.genes
    configured = genes[genes.isin(evidence.settings["genes"]).any(axis=1)]
    if len(configured) >= MIN_SMALL_NETWORK_GENES:
        return configured, "reproduce.genes"
    chosen_by = "the largest modules, because too few of reproduce.genes are in the dataset"
    modules = evidence.table("modules")
    if modules.empty:
        return genes.iloc[evidence.network.edges.connected[:6]], chosen_by
    leading = modules[modules["cluster"] <= 3].groupby("cluster").head(2)["gene"]
    return genes[genes["gene"].isin(leading)], chosen_by


def _draw_small_network(
    table: pd.DataFrame, genes: list[str], evidence: Evidence, title: str
) -> Figure:
    """Draw the genes' mean patterns in a ring, joined by their edges."""
    angles = 2 * np.pi * np.arange(len(genes)) / len(genes)
    ring = np.column_stack([0.5 + 0.37 * np.sin(angles), 0.45 + 0.34 * np.cos(angles)])
    place = dict(zip(genes, ring, strict=True))
    figure = Figure((8, 5.5))
    figure.suptitle(title, size=9)
    background = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(0, 1))
    background.set_axis_off()
    linked = table[table["partial_correlation"] != 0]
    for a, b, strength in linked[["gene_a", "gene_b", "partial_correlation"]].to_numpy():
        colour, dashes = (GREY, "-") if strength > 0 else (ORANGE, "--")
        x, y = np.transpose([place[a], place[b]])
        background.plot(x, y, dashes, color=colour, linewidth=1 + 12 * abs(strength))
    width = min(0.22, 1.7 / len(genes))
    patterns = evidence.patterns
    means = dict(zip(patterns.genes, patterns.gene_means(), strict=True))
    for gene, (x, y) in place.items():
        axes = figure.add_axes((x - width / 2, y - width / 3, width, width / 1.5))
        draw_pattern(axes, evidence.cells, means[gene])
        axes.set_title(shorten(patterns.symbols[gene], 24), pad=3, backgroundcolor="white")
    return figure


def _draw_neighbourhood(
    axes: Axes, hub: str, genes: pd.DataFrame, edges: pd.DataFrame, terms: pd.DataFrame
) -> None:
    """Draw a hub in a ring of its neighbours. The genes that carry the best term are orange."""
    is_hub = (genes["gene"] == hub).to_numpy()
    radius = np.where(is_hub, 0, 1)
    angles = 2 * np.pi * radius.cumsum() / radius.sum()
    genes = genes.assign(x=radius * np.cos(angles), y=radius * np.sin(angles))
    is_within = edges["gene_a"].isin(genes["gene"]) & edges["gene_b"].isin(genes["gene"])
    draw_edges(axes, genes, edges[is_within])
    carriers, key = [], "no enriched term"
    if len(terms):
        best = terms.sort_values("p").iloc[0]
        carriers, key = best["genes"].split(","), f"orange: {best['name']}"
    colours = np.where(genes["gene"].isin(carriers), ORANGE, BLUE)
    axes.scatter(genes["x"], genes["y"], 40, colours, zorder=2)
    for symbol, x, y in genes[["symbol", "x", "y"]].to_numpy():
        name = shorten(symbol, 14)
        axes.text(1.16 * x, 1.1 * y, name, size=6.5, ha="center", va="center", path_effects=HALO)
    title = textwrap.fill(f"{genes['symbol'][is_hub].item()} ({key})", 55)
    axes.set(title=title, aspect=1, xlim=(-1.4, 1.4), ylim=(-1.2, 1.2))
    axes.set_axis_off()
