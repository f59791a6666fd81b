"""Build and score networks as the GINI paper does, for the experiments that compare several."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from embryomap.arrays import Floats
from embryomap.enrichment.enriching import GeneClusters, null_table
from embryomap.network.fitting import agreement_table, module_table
from embryomap.network.glasso import solve_path
from embryomap.network.graph import edges_of, select_lambda
from embryomap.network.kernel import bag_kernel, kernel_matrix
from embryomap.network.selected import SelectedNetwork, StoredKernel
from embryomap.plotting.canvas import STRONG, new_figure
from embryomap.reproduce.evidence import Evidence, NotPossibleError

MODULE_COUNTS = (4, 8, 12, 16, 20)
WIDE_SWEEP = np.unique(
    np.round([*np.arange(0.1, 0.96, 0.025), 0.96, 0.97, 0.98, 0.99, 0.995], 3)
).tolist()
"""Other features have other correlations, and may need a lambda outside the paper's range."""


def network_of(
    evidence: Evidence,
    features: Floats,
    genes: Sequence[str],
    lambdas: Sequence[float] = WIDE_SWEEP,
) -> SelectedNetwork:
    """The network that is as dense as ours is meant to be, from a row of features for each gene."""
    bag, names = pd.factorize(pd.Index(genes), sort=True)
    kernel = bag_kernel(features, bag, evidence.settings["statistics"])
    target, networks = evidence.settings["edges_per_gene"], {}
    for solution in (
        solve_path(kernel_matrix(kernel.factor), lambdas) if len(kernel.factor) > 1 else ()
    ):
        if solution.converged and len(edges := edges_of(solution.precision)):
            networks[solution.penalty] = edges
            if len(edges) > 1.2 * target * len(edges.connected):
                break
    if (penalty := select_lambda(networks, target)) is None:
        raise NotPossibleError("The comparison network has no edges.")
    stored = StoredKernel(
        list(names[kernel.has_pattern]), kernel.factor, evidence.network.kernel.background, ""
    )
    return SelectedNetwork(stored, penalty, networks[penalty])


def score_modules(evidence: Evidence, network: SelectedNetwork, count: int) -> dict[str, Any]:
    """Anatomy enrichment by GINI's rule, with its null, and edge agreement."""
    modules = module_table(network, count)
    clusters = GeneClusters.of(modules, network.kernel.background)
    null = null_table(clusters, [evidence.anatomy], evidence.rules, evidence.settings["seed"])
    counts = null[null["rule"] == "gini"].iloc[0]
    (agreement,) = agreement_table(
        network.kernel, {network.penalty or 0: network.edges}, [evidence.anatomy]
    ).to_dict("records")
    return {
        **{str(name): value for name, value in agreement.items()},
        "modules_asked": count,
        "modules": counts["clusters"],
        "enriched_modules": counts["enriched_clusters"],
        "null_enriched_modules": counts["null_enriched_clusters"],
        "enrichments": counts["enrichments"],
        "null_enrichments": counts["null_enrichments"],
    }


def against_module_count(
    evidence: Evidence, networks: Mapping[str, SelectedNetwork]
) -> pd.DataFrame:
    counts = sorted({*MODULE_COUNTS, evidence.settings["modules"]})
    return pd.DataFrame([
        {"network": name} | score_modules(evidence, network, count)
        for name, network in networks.items()
        for count in counts
    ])  # fmt: skip


def enrichment_curves(table: pd.DataFrame, x: str, label: str, title: str) -> Figure:
    figure = new_figure(8.5, 3.4, title)
    share, total = figure.subplots(1, 2, sharex=True)
    for (name, rows), colour in zip(table.groupby("network", sort=False), STRONG, strict=False):
        modules = rows["modules"].clip(lower=1)
        share.plot(
            rows[x], 100 * rows["enriched_modules"] / modules, "o-", color=colour, markersize=4
        )
        share.plot(rows[x], 100 * rows["null_enriched_modules"] / modules, ":", color=colour)
        total.plot(rows[x], rows["enrichments"], "o-", color=colour, markersize=4, label=str(name))
        total.plot(
            rows[x], rows["null_enrichments"], ":", color=colour, label="with names shuffled"
        )
    share.set(xlabel=label, ylabel="Modules enriched for anatomy (%)", ylim=(-2, 105))
    total.set(xlabel=label, ylabel="Enrichments (Bonferroni 0.05)")
    if x == "modules_asked":
        total.set_xticks(table[x].unique())
    figure.legend(loc="outside right center")
    return figure
