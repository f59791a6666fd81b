"""Test groups of genes for enriched terms, beside chance.

enrichment.tsv: clusters of genes against every source of terms.

Each headline count of enrichment, beside the same count with gene names permuted.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from embryomap.annotations import Annotations, indicator, restrict
from embryomap.cocluster.tables import Domains
from embryomap.enrichment.statistics import (
    Overlaps,
    benjamini_hochberg,
    bonferroni,
    enrichment_rules,
    headline,
)
from embryomap.enrichment.tables import DomainTerms, Enrichment, HubTerms, ModuleTerms
from embryomap.errors import InputError
from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.io.annotations.sources import File, read_sources
from embryomap.io.sheets.labels import bdgp_stage, parse_stage
from embryomap.network.tables import Network

COLUMNS = [
    *("cluster", "source", "term", "name", "count", "size", "background_count"),
    *("background_size", "fold", "p", "p_bonferroni", "fdr", "significant", "genes", "symbols"),
]


@dataclass(frozen=True)
class EnrichmentSettings:
    min_term_size: int = 5
    fdr: float = 0.05
    list_up_to_p: float = 0.05
    permutations: int = 200


@dataclass(frozen=True)
class GeneClusters:
    """A gene counts once in each cluster that holds it, however many images it has."""

    labels: list[object]
    members: sparse.csr_array
    genes: list[str]
    symbols: list[str]

    @classmethod
    def of(cls, table: pd.DataFrame, background: Mapping[str, str]) -> "GeneClusters":
        """From the columns `gene` and `cluster`, and the dataset's genes with their symbols."""
        table = table.dropna(subset="cluster")
        genes = sorted(background)
        cluster, labels = pd.factorize(table["cluster"], sort=True)
        pairs = list(
            zip(cluster, pd.Index(genes).get_indexer(pd.Index(table["gene"])), strict=True)
        )
        members = indicator(pairs, len(labels), len(genes))
        return cls(labels.tolist(), members, genes, [background[gene] for gene in genes])

    def against(self, source: Annotations, min_term_size: int) -> Overlaps:
        return Overlaps.between(self.members, restrict(source, self.genes, min_term_size))


def enrichment_table(
    clusters: GeneClusters, sources: Sequence[Annotations], settings: EnrichmentSettings
) -> pd.DataFrame:
    """Corrections cover every cluster and term of a source, listed or not."""
    rows = [
        row
        for source in sources
        for row in _rows(clusters, clusters.against(source, settings.min_term_size), settings)
    ]
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.sort_values(["cluster", "source", "p", "term"], ignore_index=True)


def _rows(
    clusters: GeneClusters, overlaps: Overlaps, settings: EnrichmentSettings
) -> list[tuple[object, ...]]:
    terms, counts, p = overlaps.terms, overlaps.counts, overlaps.p_values
    fdr, corrected = benjamini_hochberg(p), bonferroni(p)
    significant = fdr <= settings.fdr
    is_member, carriers = clusters.members.toarray() > 0, terms.incidence.tocsc()
    sizes, total = is_member.sum(axis=1), len(clusters.genes)
    rows: list[tuple[object, ...]] = []
    for cluster, term in np.argwhere(significant | ((p <= settings.list_up_to_p) & (counts > 0))):
        at = cluster, term
        carrying = carriers.indices[carriers.indptr[term] : carriers.indptr[term + 1]]
        shared = np.sort(carrying[is_member[cluster, carrying]])
        fold = round(counts[at] / sizes[cluster] / (len(carrying) / total), 3)
        rows.append((
            clusters.labels[cluster], terms.source, terms.terms[term], terms.term_names[term],
            counts[at], sizes[cluster], len(carrying), total, fold,
            p[at], corrected[at], fdr[at], significant[at],
            ",".join(clusters.genes[gene] for gene in shared),
            ",".join(clusters.symbols[gene] for gene in shared),
        ))  # fmt: skip
    return rows


NULL_COLUMNS = [
    *("source", "rule", "clusters", "terms_tested"),
    *("enriched_clusters", "null_enriched_clusters", "p_enriched_clusters"),
    *("enrichments", "null_enrichments", "p_enrichments", "permutations_with_any", "permutations"),
]


def null_table(
    clusters: GeneClusters, sources: Sequence[Annotations], settings: EnrichmentSettings, seed: int
) -> pd.DataFrame:
    """A row for each source and rule. The null columns are means; p is never 0."""
    rules, draws = enrichment_rules(settings.fdr), settings.permutations
    rows = []
    for source in sources:
        overlaps, rng = (
            clusters.against(source, settings.min_term_size),
            np.random.default_rng(seed),
        )
        shuffles = (overlaps.shuffled_p_values(rng) for _ in range(draws))
        nulls = np.array([[headline(rule, p) for rule in rules.values()] for p in shuffles])
        for (name, rule), null in zip(rules.items(), nulls.swapaxes(0, 1), strict=True):
            observed = headline(rule, overlaps.p_values)
            p = (1 + np.sum(null >= observed, axis=0)) / (1 + draws)
            counts = np.column_stack([observed, null.mean(axis=0).round(3), p.round(5)]).ravel()
            sizes = len(clusters.labels), len(overlaps.terms.terms)
            rows.append((source.source, name, *sizes, *counts, np.count_nonzero(null[:, 0]), draws))
    return pd.DataFrame(rows, columns=NULL_COLUMNS)


def enriched_counts(
    clusters: GeneClusters, sources: Sequence[Annotations], settings: EnrichmentSettings
) -> list[int]:
    """How many of these clusters have a term, for each row of the null table."""
    p_values = [clusters.against(source, settings.min_term_size).p_values for source in sources]
    return [
        headline(rule, p)[0] for p in p_values for rule in enrichment_rules(settings.fdr).values()
    ]


def enrich(
    found: Domains | Network,
    sources: Sequence[Annotations] = (),
    *,
    hubs: bool = False,
    ontology: File = None,
    gaf: File = None,
    anatomy: File = None,
    gene_sets: File = None,
    gene_ids: File = None,
    stage: str = "",
    min_term_size: int = 5,
    fdr: float = 0.05,
    list_up_to_p: float = 0.05,
    permutations: int = 200,
    seed: int = 0,
) -> Enrichment:
    """Test the co-clusters, the modules or the hubs against the genes that they came from.

    Give the files that the config has under `annotations`, or `sources` that are read already.
    Anatomy terms need the `stage`, if the patterns had none.
    """
    kind, members = _groups(found, hubs)
    background = dict(found.origin.symbols)
    named = {gene: gene for gene in background}
    if ontology or gaf or anatomy or gene_sets:
        ids = read_gene_ids(str(gene_ids) if gene_ids else None)
        named = {gene: ids.resolve([gene]) or gene for gene in background}
        background = {new: ids.symbols.get(new, background[old]) for old, new in named.items()}
        within = bdgp_stage(parse_stage(str(stage)) or found.origin.stage)
        read = read_sources(ids, within, ontology, gaf, anatomy, gene_sets)
        if not any(restrict(source, list(background)).incidence.nnz for source in read):
            raise InputError(
                "These files annotate none of the genes. Give gene_ids to match names."
            )
        sources = [*sources, *read]
    clusters = GeneClusters.of(_renamed(members, named), background)
    settings = EnrichmentSettings(min_term_size, fdr, list_up_to_p, permutations)
    tables = {
        "terms": enrichment_table(clusters, sources, settings),
        "null": null_table(clusters, sources, settings, seed),
    }
    if isinstance(found, Domains) and "tile_genes" in found.sources and len(found.tile_genes):
        tiles = GeneClusters.of(_renamed(found.tile_genes, named), background)
        tables["null"]["enriched_tiles"] = enriched_counts(tiles, sources, settings)
    return kind(tables, replace(found.origin, symbols=background))


def _renamed(members: pd.DataFrame, names: dict[str, str]) -> pd.DataFrame:
    return members.assign(gene=members["gene"].map(names))


def _groups(found: Domains | Network, hubs: bool) -> tuple[type[Enrichment], pd.DataFrame]:
    if isinstance(found, Domains):
        return DomainTerms, found.genes
    return (HubTerms, found.hubs.assign(cluster="hubs")) if hubs else (ModuleTerms, found.modules)
