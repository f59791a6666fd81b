"""The network with a penalty for each gene, beside the paper's single lambda and beside chance."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import embryomap as em
from benchmarks.domains import grey_datasets
from embryomap.annotations import Annotations
from embryomap.io.annotations.anatomy import read_anatomy
from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.network.graph import Edges
from embryomap.network.selected import StoredKernel
from embryomap.network.support import agreement_table
from embryomap.network.tables import Network, along_the_egg
from embryomap.patterns import Patterns

PATTERNING_GENES = ["hb", "Kr", "kni", "gt", "eve", "h", "sog", "rho"]
NOISE_GENES = 100


def run(data: Path) -> Iterator[str]:
    ids = data / "annotations/fbgn_annotation_ID.tsv.gz"
    wu = em.read_matrix(data / "wu2016/values.tsv.gz", data / "wu2016/locations.tsv", gene_ids=ids)
    stages = read_anatomy(str(data / "annotations/insitu_annot.csv.gz"), read_gene_ids(str(ids)))
    datasets = [("wu2016", "4-6", wu), *(("grey", *pair) for pair in grey_datasets(data.resolve()))]
    for name, stage, patterns in datasets:
        for line in compare(patterns, [each for each in stages if each.stage == stage]):
            yield f"{name} {stage}, {line}"


def compare(patterns: Patterns, anatomy: list[Annotations]) -> Iterator[str]:
    for penalty in ("scaled", "single"):
        network = em.fit_network(patterns, penalty=penalty)
        linked = network.genes.query("degree > 0")["symbol"]
        edges, genes = along_the_egg(network.places, 5).iloc[-1]
        yield (
            f"{penalty}: {_scores(network, anatomy)}; {linked.isin(PATTERNING_GENES).sum()} of "
            f"{network.genes['symbol'].isin(PATTERNING_GENES).sum()} patterning genes; "
            f"posterior fifth {edges:.0%} of edges, {genes:.0%} of patterns; "
            f"{(network.edges['support'] >= 0.5).mean():.0%} of edges with support 0.5; "
            f"{_linked_noise(patterns, penalty)} of {NOISE_GENES} scrambled genes linked"
        )
    for features in ("raw", "above_median"):
        network = em.fit_network(patterns, features=features, resamples=0)
        yield f"scaled, {features}: {_scores(network, anatomy)}"


def _scores(network: Network, anatomy: list[Annotations]) -> str:
    summary, genes = network.summary.iloc[0], pd.Index(network.genes["gene"])
    first, second = (genes.get_indexer(pd.Index(network.edges[f"gene_{end}"])) for end in "ab")
    edges = Edges(first, second, network.edges["partial_correlation"].to_numpy())
    kernel = StoredKernel(list(genes), np.zeros((0, 0)), dict(network.origin.symbols), "")
    agreement = agreement_table(kernel, {0: edges}, anatomy)["agreement"].iloc[0]
    terms = em.enrich(network, anatomy).null.set_index("rule").loc["gini"]
    return (
        f"lambda {summary['lambda']:g}, {len(edges)} edges link {summary['connected_genes']} genes "
        f"({summary['share_connected']:.0%}) at an agreement of {agreement:.2f}; "
        f"{terms['enriched_clusters']} of {terms['clusters']} modules enriched "
        f"(shuffled {terms['null_enriched_clusters']:.1f}), {terms['enrichments']} enrichments"
    )


def _linked_noise(patterns: Patterns, penalty: str) -> int:
    """Add genes whose locations are shuffled, and return how many of them get an edge."""
    rng, names = np.random.default_rng(0), [f"scrambled{n}" for n in range(NOISE_GENES)]
    drawn = rng.choice(len(patterns.rows), NOISE_GENES, replace=False)
    rows = patterns.rows.iloc[drawn].assign(gene=names, symbol=names)
    mixed = patterns.with_rows(
        pd.concat([patterns.rows, rows], ignore_index=True),
        values=np.vstack([patterns.values, rng.permuted(patterns.values[drawn], axis=1)]),
    )
    genes = em.fit_network(mixed, penalty=penalty, resamples=0).genes
    return int(np.count_nonzero(genes["degree"][genes["gene"].isin(names)]))
