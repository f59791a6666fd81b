"""The experiments of Zhang et al. (2013), on domains that are fitted in the paper's way."""

import warnings

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.spatial import KDTree

from embryomap.arrays import Floats, Integers
from embryomap.cocluster.consensus import adjusted_rand_index
from embryomap.cocluster.figures import labels_on
from embryomap.enrichment.enriching import GeneClusters, null_table
from embryomap.enrichment.statistics import ZHANG_P
from embryomap.kmeans import unit_rows
from embryomap.plotting.canvas import panels
from embryomap.plotting.embryo import ORIENTATION, draw_borders, draw_cells, draw_domains
from embryomap.plotting.style import BLUE, LIGHT, ORANGE, shorten
from embryomap.reproduce.evidence import NO_MAPS, Evidence, NotPossibleError, Outcome

MAX_PROPAGATION_STAINS = 8000  # Affinity propagation keeps several matrices of all pairs of stains.
MAX_PROPAGATION_STEPS = 400
PROPAGATION_TRIES = 6  # The number of clusters cannot be set, so it is approached in several runs.
RULE_LABELS = {"zhang": "p < 0.001", "fdr": "false discovery rate"}
TERMS_PER_SOURCE = 6


def domain_maps(evidence: Evidence, title: str) -> Outcome:
    """Figures 2 and 3: the domains for several values of k, or on several meshes.

    The table has each map's contiguity and stability, and its agreement with the map before it.
    """
    maps = evidence.stacked("domains").groupby(["grid", "k"], sort=False)
    figure, all_axes = panels(len(maps), 2, (4.6, 2.1), f"{title} ({ORIENTATION})")
    agreements: list[float] = []
    previous = None
    for axes, ((grid, k), domains) in zip(all_axes, maps, strict=True):
        cells = evidence.cells_of[str(grid)]
        labels = labels_on(cells, domains)
        draw_domains(axes, cells, labels, font_size=6)
        axes.set_title(f"k = {k}, {len(cells.names)} locations")
        # Maps on different meshes are compared at the locations of the first mesh.
        _, nearest = KDTree(cells.isotropic_centres).query(evidence.cells.isotropic_centres)
        current = labels[nearest]
        agreements.append(np.nan if previous is None else adjusted_rand_index(previous, current))
        previous = current

    clusters = evidence.stacked("clusters").groupby(["grid", "k"], sort=False)
    scores = {
        "contiguity": clusters["largest_piece"].sum(min_count=1) / clusters["n_locations"].sum(),
        "stability": clusters["stability"].mean(),
        "adjusted_rand_with_previous": agreements,
    }
    return Outcome(pd.DataFrame(scores).reset_index().round(3), figure)


def shuffled_order(evidence: Evidence, title: str) -> Outcome:
    """The paper's control: rows and columns in another order should give the same domains."""
    both = evidence.stacked("domains").merge(
        evidence.stacked("shuffled"), on=["grid", "k", "location"], suffixes=("", "_shuffled")
    )
    maps = both.groupby(["grid", "k"], sort=False)
    figure, axes = panels(2 * len(maps), 2, (4.4, 2), f"{title} ({ORIENTATION})")
    rows = []
    for left, right, ((grid, k), usual) in zip(axes[::2], axes[1::2], maps, strict=True):
        shuffled = usual.assign(cluster=usual["cluster_shuffled"])
        agreement = adjusted_rand_index(usual["cluster"].to_numpy(), shuffled["cluster"].to_numpy())
        rows.append((grid, k, round(agreement, 3)))
        cells = evidence.cells_of[str(grid)]
        draw_domains(left, cells, labels_on(cells, usual), font_size=6)
        left.set_title(f"k = {k}, {len(cells.names)} locations")
        draw_domains(right, cells, labels_on(cells, shuffled), font_size=6)
        right.set_title(f"shuffled: adjusted Rand index {agreement:.2f}")
    return Outcome(pd.DataFrame(rows, columns=["grid", "k", "adjusted_rand"]), figure)


def go_terms(evidence: Evidence, title: str) -> Outcome:
    """Table 1: the number of enriched GO terms against k, on their mesh and on Frise et al.'s."""
    nulls = evidence.stacked("nulls")
    table = nulls[nulls["source"].str.startswith("GO:") & (nulls["clusters"] > 0)]
    if table.empty:
        raise NotPossibleError(NO_MAPS)
    by_source = table[table["rule"] == "zhang"].groupby("source")
    figure, all_axes = panels(len(by_source), 3, (3.2, 2.9), title)
    for axes, (source, rows) in zip(all_axes, by_source, strict=True):
        by_grid = rows.groupby("grid", sort=False)
        for (grid, line), colour in zip(by_grid, (BLUE, ORANGE), strict=False):
            axes.plot(line["k"], line["enrichments"], "o-", color=colour, label=str(grid))
            axes.plot(line["k"], line["null_enrichments"], ":", c=colour, label="names shuffled")
        axes.set(title=source, xlabel="Co-clusters (k)")
        axes.set(ylabel=f"Terms with p < {ZHANG_P}", ylim=(0, None))
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return Outcome(table, figure)


def affinity_propagation(evidence: Evidence, title: str) -> Outcome:
    """Figure 4: the terms of co-clusters, and of about as many clusters by affinity propagation."""
    coclusters, patterns = evidence.stacked("genes"), evidence.patterns
    if len(patterns.values) > MAX_PROPAGATION_STAINS:
        raise NotPossibleError(
            f"Affinity propagation is not run on more than {MAX_PROPAGATION_STAINS:,} stains."
        )
    seed = evidence.settings["seed"]
    varied = patterns.where(np.ptp(patterns.values, axis=1) > 0)
    labels = _propagate(varied.values, coclusters["k"].iloc[0], seed)
    groups = {
        "co-clustering": coclusters[["gene", "cluster"]],
        "affinity propagation": varied.rows.assign(cluster=labels),
    }
    tables = {}
    for method, members in groups.items():
        clusters = GeneClusters.of(members, patterns.symbols)
        tables[method] = null_table(clusters, evidence.sources, evidence.enrichment_settings, seed)
    table = pd.concat(tables, names=["method"]).reset_index("method")
    return Outcome(table, _draw_methods(table, title))


def terms_on_domains(evidence: Evidence, title: str) -> Outcome:
    """Figures 5 and 6: where the terms lie that pass the paper's rule or ours."""
    centres = evidence.stacked("clusters")[["cluster", "x", "y"]]
    terms = evidence.table("enrichment")
    terms = terms[(terms["p"] < ZHANG_P) | terms["significant"].astype(bool)]
    if terms.empty:
        raise NotPossibleError("No term is enriched in any co-cluster.")
    columns = ["source", "term", "name", "cluster", "x", "y", "p", "fdr", "significant"]
    table = terms.merge(centres)[columns].sort_values(["source", "p", "term", "cluster"])
    return Outcome(table, _draw_terms(table, evidence, title))


def _propagate(values: Floats, wanted: int, seed: int) -> Integers:
    """Cluster the rows by correlation, adjusting the preference to get about `wanted` clusters."""
    from sklearn import cluster, exceptions  # It is slow to import, and only needed here.

    directions = unit_rows(values - values.mean(axis=1, keepdims=True)).astype(np.float32)
    similarity = directions @ directions.T - 1
    preference, converged = float(np.median(similarity)), []
    for _ in range(PROPAGATION_TRIES):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", exceptions.ConvergenceWarning)
            _, labels, steps = cluster.affinity_propagation(
                similarity,
                preference=preference,
                damping=0.8,
                max_iter=MAX_PROPAGATION_STEPS,
                random_state=seed,
                return_n_iter=True,
            )
        count = labels.max() + 1
        if steps < MAX_PROPAGATION_STEPS:
            converged.append(labels)
            if abs(count - wanted) <= 0.1 * wanted:
                break
        # The preference is negative, and a more negative one gives fewer clusters.
        preference *= (max(count, 1) / wanted) ** 1.5
    if not converged:
        raise NotPossibleError("Affinity propagation did not converge.")
    return np.asarray(min(converged, key=lambda labels: abs(labels.max() + 1 - wanted)))


def _draw_methods(table: pd.DataFrame, title: str) -> Figure:
    """Draw a bar for each source and method, with a line at what shuffled names give."""
    figure, all_axes = panels(len(RULE_LABELS), 2, (4.4, 3), title)
    for axes, (rule, rule_label) in zip(all_axes, RULE_LABELS.items(), strict=True):
        methods = table[table["rule"] == rule].groupby("method", sort=False)
        for (method, rows), shift, colour in zip(methods, (-0.2, 0.2), (BLUE, ORANGE), strict=True):
            x = np.arange(len(rows)) + shift
            label = f"{method} ({rows['clusters'].iloc[0]})"
            axes.bar(x, rows["enrichments"], 0.38, color=colour, label=label)
            null_lines = axes.hlines(rows["null_enrichments"], x - 0.19, x + 0.19, "black")
        null_lines.set_label("names shuffled")
        axes.set_xticks(range(len(rows)), rows["source"])
        axes.set_ylabel(f"Enrichments, by {rule_label}")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _draw_terms(table: pd.DataFrame, evidence: Evidence, title: str) -> Figure:
    """Shade each term's domains. Of terms that mark the same domains, only the best is drawn."""
    by_term = table.groupby(["source", "term", "name"], sort=False)
    terms = by_term["cluster"].agg(frozenset).reset_index().drop_duplicates(["source", "cluster"])
    terms = terms.groupby("source").head(TERMS_PER_SOURCE)
    key = f"dark: significant; light: only p < {ZHANG_P}; {ORIENTATION}"
    figure, all_axes = panels(len(terms), 3, (3.4, 1.6), f"{title} ({key})")
    labels = labels_on(evidence.cells, evidence.stacked("domains"))
    for axes, (source, term, name, _) in zip(all_axes, terms.to_numpy(), strict=True):
        rows = by_term.get_group((source, term, name))
        is_marked = np.isin(labels, rows["cluster"])
        is_significant = np.isin(labels, rows["cluster"][rows["significant"]])
        colours = np.select([is_significant, is_marked], [BLUE, LIGHT[4]], "white")
        draw_cells(axes, evidence.cells, facecolors=colours)
        draw_borders(axes, evidence.cells, np.where(is_marked, labels, 0), font_size=7)
        axes.set_title(f"{shorten(name, 42)} [{source}]", size=8)
    return figure
