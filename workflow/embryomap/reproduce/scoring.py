"""GINI's comparisons of networks (Puniyani & Xing 2013, figures 11 to 14).

Every network is scored in the same way: by the anatomy terms that are enriched in its modules, and
by how far linked genes share their terms.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from embryomap.arrays import Floats
from embryomap.enrichment.enriching import GeneClusters, null_table
from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.io.annotations.timecourse import read_timecourse
from embryomap.network.glasso import solve_path
from embryomap.network.graph import edges_of, select_lambda
from embryomap.network.kernel import FEATURE_METHODS, bag_kernel, extract_features, kernel_matrix
from embryomap.network.selected import SelectedNetwork, StoredKernel
from embryomap.network.support import agreement_table
from embryomap.plotting.canvas import new_figure, panels
from embryomap.plotting.style import BLUE, STRONG
from embryomap.reproduce.evidence import Evidence, NotPossibleError, Outcome

MODULE_COUNTS = (4, 8, 12, 16, 20)
# Other features have other correlations, and may need a lambda outside the paper's range.
WIDE_SWEEP = [*np.arange(0.1, 0.96, 0.025).round(3).tolist(), 0.96, 0.97, 0.98, 0.99, 0.995]
TOO_DENSE = 1.2  # A sweep stops at this multiple of the wanted edges per gene.
MIN_TIMECOURSE_GENES = 10
SCORE_LABELS = {
    "agreement": "Edge agreement",
    "connected_genes": "Connected genes",
    "enriched_modules": "Enriched modules",
    "enrichments": "Enrichments",
}


def enrichment_by_lambda(evidence: Evidence, title: str) -> Outcome:
    """Figure 13: the enrichment of the modules against lambda."""
    count = evidence.settings["modules"]
    rows = [_score(evidence, network, count) for network in evidence.networks.values()]
    table = pd.DataFrame(rows).assign(network="triangles")
    return Outcome(table, _draw_curves(table, "lambda", "Lambda", title))


def enrichment_by_modules(evidence: Evidence, title: str) -> Outcome:
    """Figure 12: enrichment against the number of modules."""
    table = _score_by_module_count(evidence, {"triangles": evidence.network})
    return Outcome(table, _draw_curves(table, "modules_asked", "Modules", title))


def feature_processing(evidence: Evidence, title: str) -> Outcome:
    """Our own comparison of the ways to extract features, which the paper's text leaves out."""
    patterns, rows = evidence.patterns, []
    for method in FEATURE_METHODS:
        features = extract_features(patterns.values, patterns.gene_of_row, method)
        network = _fit(evidence, features, list(patterns.rows["gene"]), list(evidence.networks))
        rows.append({"features": method} | _score(evidence, network, evidence.settings["modules"]))
    table = pd.DataFrame(rows)
    figure, all_axes = panels(len(SCORE_LABELS), 2, (4, 1.5), title)
    for axes, (column, label) in zip(all_axes, SCORE_LABELS.items(), strict=True):
        bars = axes.barh(table["features"], table[column].fillna(0), color=BLUE)
        axes.bar_label(bars, padding=2)
        axes.set_xlabel(label)
    return Outcome(table, figure)


def sift_codebook(evidence: Evidence, title: str) -> Outcome:
    """Figures 11 and 12: the network from triangles, against one from dense SIFT features."""
    from embryomap.reproduce.sift_codebook import word_counts  # OpenCV may not be installed.

    ours, _ = evidence.network, evidence.anatomy  # If either is missing, stop before the slow part.
    sift = _fit(evidence, word_counts(evidence), list(evidence.patterns.rows["gene"]))
    table = _score_by_module_count(evidence, {"triangles": ours, "SIFT codebook": sift})
    return Outcome(table, _draw_curves(table, "modules_asked", "Modules", title))


def timecourse(evidence: Evidence, title: str) -> Outcome:
    """Figure 14 and table 2: our network, against one of the same genes from a time course."""
    files, ours = evidence.settings["files"], evidence.network
    course = read_timecourse(files["timecourse"], read_gene_ids(files["gene_ids"]))
    course = course[course.index.isin(list(ours.kernel.background))]
    if len(course) < MIN_TIMECOURSE_GENES:
        raise NotPossibleError(
            f"The time course has only {len(course)} of the genes. Is annotations.gene_ids set?"
        )
    theirs = _fit(evidence, course.to_numpy(), list(course.index))
    networks = {"in situ": ours, "time course": theirs}
    table = _score_by_module_count(evidence, networks)
    shared = len(theirs.edge_table().merge(ours.edge_table(), on=["gene_a", "gene_b"]))
    hub_terms = {name: _count_hub_go_terms(evidence, network) for name, network in networks.items()}
    table = table.assign(
        shared_edges=shared,
        share_of_edges_shared=(shared / table["edges"]).round(4),
        hub_go_terms=table["network"].map(hub_terms),
    )
    title += f" ({shared} of our {len(ours.edges)} edges are in both)"
    return Outcome(table, _draw_curves(table, "modules_asked", "Modules", title))


def _fit(
    evidence: Evidence,
    features: Floats,
    genes: Sequence[str],
    lambdas: Sequence[float] = WIDE_SWEEP,
) -> SelectedNetwork:
    """Fit a network to other features, as dense as ours aims to be. `genes` names each row."""
    gene_of_row, names = pd.factorize(pd.Index(genes), sort=True)
    kernel = bag_kernel(features, gene_of_row, evidence.settings["statistics"])
    target, networks = evidence.settings["edges_per_gene"], {}
    if len(kernel.factor) > 1:
        for solution in solve_path(kernel_matrix(kernel.factor), lambdas):
            edges = edges_of(solution.precision)
            if solution.converged:
                networks[solution.penalty] = edges
                if len(edges) > TOO_DENSE * target * len(edges.connected):
                    break
    penalty = select_lambda(networks, target)
    if penalty is None:
        raise NotPossibleError("The comparison network has no edges.")
    background = evidence.network.kernel.background
    stored = StoredKernel(list(names[kernel.has_pattern]), kernel.factor, background, reason="")
    return SelectedNetwork(stored, penalty, networks[penalty])


def _score(evidence: Evidence, network: SelectedNetwork, module_count: int) -> dict[Any, Any]:
    """Return a network's edge agreement, and its modules' anatomy terms by GINI's rule."""
    assert network.penalty is not None  # Only networks with edges are scored.
    anatomy = [evidence.anatomy]
    clusters = GeneClusters.of(network.module_table(module_count), network.kernel.background)
    null = null_table(clusters, anatomy, evidence.enrichment_settings, evidence.settings["seed"])
    counts = null.set_index("rule").loc["gini"]
    agreement = agreement_table(network.kernel, {network.penalty: network.edges}, anatomy)
    return agreement.to_dict("records")[0] | {
        "modules_asked": module_count,
        "modules": counts["clusters"],
        "enriched_modules": counts["enriched_clusters"],
        "null_enriched_modules": counts["null_enriched_clusters"],
        "enrichments": counts["enrichments"],
        "null_enrichments": counts["null_enrichments"],
    }


def _score_by_module_count(
    evidence: Evidence, networks: Mapping[str, SelectedNetwork]
) -> pd.DataFrame:
    counts = sorted({*MODULE_COUNTS, evidence.settings["modules"]})
    rows = [
        {"network": name} | _score(evidence, network, count)
        for name, network in networks.items()
        for count in counts
    ]
    return pd.DataFrame(rows)


def _count_hub_go_terms(evidence: Evidence, network: SelectedNetwork) -> int | None:
    """Count the GO terms that are enriched in a network's hubs. Without GO, return None."""
    sources = [source for source in evidence.sources if source.source.startswith("GO:")]
    if not sources:
        return None
    hubs = network.hub_table(evidence.settings["hub_fraction"])
    return len(evidence.gini_terms(hubs.assign(cluster=1), sources))


def _draw_curves(table: pd.DataFrame, column: str, label: str, title: str) -> Figure:
    """Draw each network's enrichment against a column, and dotted, what shuffled names give."""
    figure = new_figure(8.5, 3.4, title)
    share, total = figure.subplots(1, 2, sharex=True)
    for (name, rows), colour in zip(table.groupby("network", sort=False), STRONG, strict=False):
        x, modules = rows[column], rows["modules"].clip(lower=1)
        share.plot(x, 100 * rows["enriched_modules"] / modules, "o-", color=colour, markersize=4)
        share.plot(x, 100 * rows["null_enriched_modules"] / modules, ":", color=colour)
        total.plot(x, rows["enrichments"], "o-", color=colour, markersize=4, label=str(name))
        total.plot(x, rows["null_enrichments"], ":", color=colour, label="with names shuffled")
    share.set(xlabel=label, ylabel="Modules enriched for anatomy (%)", ylim=(-2, 105))
    total.set(xlabel=label, ylabel="Enrichments (Bonferroni 0.05)")
    if column == "modules_asked":
        total.set_xticks(table[column].unique())
    figure.legend(loc="outside right center")
    return figure
