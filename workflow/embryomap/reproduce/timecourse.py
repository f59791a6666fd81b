"""GINI, figure 14 and table 2: a network of the same genes from a time course, against ours."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from embryomap.enrichment.enriching import GeneClusters, enrichment_table
from embryomap.enrichment.statistics import GINI_BONFERRONI
from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.io.annotations.timecourse import read_timecourse
from embryomap.network.selected import SelectedNetwork
from embryomap.reproduce.evidence import Evidence, NotPossibleError
from embryomap.reproduce.scoring import against_module_count, enrichment_curves, network_of

FEWEST_GENES = 10


def measure(evidence: Evidence) -> pd.DataFrame:
    files, ours = evidence.settings["files"], evidence.network
    course = read_timecourse(files["timecourse"], read_gene_ids(files["gene_ids"]))
    course = course[course.index.isin(list(ours.kernel.background))]
    if len(course) < FEWEST_GENES:
        raise NotPossibleError(
            f"The time course has only {len(course)} of the genes. Is annotations.gene_ids set?"
        )
    networks = {
        "in situ": ours,
        "time course": network_of(evidence, course.to_numpy(), list(course.index)),
    }
    table = against_module_count(evidence, networks)
    shared = len(
        networks["time course"].edge_table().merge(ours.edge_table(), on=["gene_a", "gene_b"])
    )
    hub_terms = {name: _hub_go_terms(evidence, network) for name, network in networks.items()}
    return table.assign(
        shared_edges=shared,
        share_of_edges_shared=(shared / table["edges"]).round(4),
        hub_go_terms=table["network"].map(hub_terms),
    )


def _hub_go_terms(evidence: Evidence, network: SelectedNetwork) -> int | None:
    sources = [source for source in evidence.sources if source.source.startswith("GO:")]
    hubs = network.hub_table(evidence.settings["hub_fraction"]).assign(cluster=1)
    table = enrichment_table(
        GeneClusters.of(hubs, network.kernel.background), sources, evidence.rules
    )
    return int(np.sum(table["p_bonferroni"] < GINI_BONFERRONI)) if sources else None


def draw(table: pd.DataFrame, evidence: Evidence, title: str) -> Figure:
    shared = f"{table['shared_edges'].iloc[0]} of our {table['edges'].iloc[0]} edges are in both"
    return enrichment_curves(table, "modules_asked", "Modules", f"{title} ({shared})")
