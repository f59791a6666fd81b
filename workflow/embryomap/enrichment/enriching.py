"""Test groups of genes for enriched terms, and count how many chance would give."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from embryomap.annotations import Annotations, indicator, restrict
from embryomap.arrays import Integers
from embryomap.cocluster.tables import Domains
from embryomap.enrichment.statistics import (
    Overlaps,
    benjamini_hochberg,
    bonferroni,
    count_hits,
    enrichment_rules,
    stratify,
)
from embryomap.enrichment.tables import DomainTerms, Enrichment, HubTerms, ModuleTerms
from embryomap.errors import InputError
from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.io.annotations.sources import File, read_sources
from embryomap.io.sheets.labels import bdgp_stage, parse_stage
from embryomap.network.tables import Network
from embryomap.settings import EnrichmentSettings, Settings

TERM_COLUMNS = [
    "cluster", "source", "term", "name", "count", "size", "background_count", "background_size",
    "expected", "fold", "p", "p_bonferroni", "fdr", "significant", "genes", "symbols",
]  # fmt: skip
NULL_COLUMNS = [
    "source", "rule", "clusters", "terms_tested",
    "enriched_clusters", "null_enriched_clusters", "p_enriched_clusters",
    "enrichments", "null_enrichments", "p_enrichments", "permutations_with_any", "permutations",
]  # fmt: skip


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
    stratified: bool = True,
    min_term_size: int = EnrichmentSettings.min_term_size,
    fdr: float = EnrichmentSettings.fdr,
    list_up_to_p: float = EnrichmentSettings.list_up_to_p,
    permutations: int = EnrichmentSettings.permutations,
    seed: int = Settings.seed,
) -> Enrichment:
    """Find the terms that are enriched in each co-cluster or module, against the dataset's genes.

    Parameters
    ----------
    found
        The result of `fit_domains` or `fit_network`.
    sources
        Annotations that are already read. They are tested together with the files below.
    hubs
        Test a network's hubs as one group, in place of its modules.
    ontology, gaf
        The Gene Ontology as an OBO file, and FlyBase's GO annotations. Give both or neither.
    anatomy, gene_sets
        BDGP's insitu_annot.csv, and your own sets of genes as a GMT file.
    gene_ids
        FlyBase's fbgn_annotation_ID table, by which symbols, CG numbers and FBgn ids are matched.
    stage
        Such as "4-6". Anatomy terms need it, if the patterns did not state one.
    stratified
        Compare each gene only with genes that have about as many stains. Without this, the test is
        the papers' own, which finds terms even in patterns that were dealt to genes at random.
    min_term_size
        A term is tested if at least this many of the dataset's genes carry it.
    fdr
        The false discovery rate at which a term is `significant`, over all groups and sources.
    list_up_to_p
        Other terms are listed up to this uncorrected p-value.
    permutations, seed
        How often the genes' names are shuffled to show what chance gives, and with which seed.

    Returns
    -------
    Enrichment
        `terms` has a row for each group and listed term. `null` compares the number of enriched
        groups and terms with the number after shuffling.

    Examples
    --------
    >>> terms = em.enrich(em.fit_domains(patterns, k=10), anatomy="insitu_annot.csv").terms
    >>> terms.query("significant")[["cluster", "name", "fold", "fdr"]]
    """
    background = dict(found.origin.symbols)
    known_as = {gene: gene for gene in background}
    if ontology or gaf or anatomy or gene_sets:
        ids = read_gene_ids(str(gene_ids) if gene_ids else None)
        known_as = {gene: ids.resolve([gene]) or gene for gene in background}
        background = {new: ids.symbols.get(new, background[old]) for old, new in known_as.items()}
        stage_range = bdgp_stage(parse_stage(str(stage)) or found.origin.stage)
        from_files = read_sources(ids, stage_range, ontology, gaf, anatomy, gene_sets)
        if not any(restrict(source, list(background)).terms for source in from_files):
            raise InputError(
                "These files annotate none of the genes. Give gene_ids to match names."
            )
        sources = [*sources, *from_files]

    stain_counts: Counter[str] = Counter()
    if stratified:
        for gene, count in found.origin.stain_counts.items():
            stain_counts[known_as[gene]] += count

    def as_clusters(table: pd.DataFrame) -> GeneClusters:
        renamed = table.assign(gene=table["gene"].map(known_as))
        return GeneClusters.of(renamed, background, stain_counts)

    result_type, members = _groups_to_test(found, hubs)
    clusters = as_clusters(members)
    settings = EnrichmentSettings(
        min_term_size=min_term_size, fdr=fdr, list_up_to_p=list_up_to_p, permutations=permutations
    )
    terms = enrichment_table(clusters, sources, settings)
    null = null_table(clusters, sources, settings, seed)
    if isinstance(found, Domains) and "tile_genes" in found.sources and len(found.tile_genes):
        null["enriched_tiles"] = _enriched_counts(as_clusters(found.tile_genes), sources, settings)
    return result_type({"terms": terms, "null": null}, replace(found.origin, symbols=background))


@dataclass(frozen=True)
class GeneClusters:
    """Groups of genes, among all the genes of a dataset.

    `members` is (clusters, genes) of 0 and 1. So a gene counts once in each cluster that holds it,
    however many of its stains are there.
    """

    labels: list[object]
    members: sparse.csr_array
    genes: list[str]
    symbols: list[str]
    strata: Integers

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        background: Mapping[str, str],
        stain_counts: Mapping[str, int] | None = None,
    ) -> "GeneClusters":
        """Group a table's `gene` by its `cluster`. `background` maps every gene to its symbol.

        Without the genes' `stain_counts`, they form one stratum, as in the papers.
        """
        table = table.dropna(subset="cluster")
        genes = sorted(background)
        rows, labels = pd.factorize(table["cluster"], sort=True)
        columns = pd.Index(genes).get_indexer(pd.Index(table["gene"]))
        members = indicator(list(zip(rows, columns, strict=True)), len(labels), len(genes))
        strata = stratify(np.array([stain_counts[gene] if stain_counts else 1 for gene in genes]))
        return cls(labels.tolist(), members, genes, [background[gene] for gene in genes], strata)

    def against(self, sources: Sequence[Annotations], min_term_size: int) -> list[Overlaps]:
        """Set up a test for each source, against those of its terms that have enough genes."""
        term_sets = [restrict(source, self.genes, min_term_size) for source in sources]
        return [Overlaps.between(self.members, terms, self.strata) for terms in term_sets]


def enrichment_table(
    clusters: GeneClusters, sources: Sequence[Annotations], settings: EnrichmentSettings
) -> pd.DataFrame:
    """Make enrichment.tsv. The corrections cover all tests, listed or not."""
    tests = clusters.against(sources, settings.min_term_size)
    shares = _count_tested(tests)
    rows = [row for overlaps in tests for row in _term_rows(clusters, overlaps, shares, settings)]
    table = pd.DataFrame(rows, columns=TERM_COLUMNS)
    return table.sort_values(["cluster", "source", "p", "term"], ignore_index=True)


def null_table(
    clusters: GeneClusters, sources: Sequence[Annotations], settings: EnrichmentSettings, seed: int
) -> pd.DataFrame:
    """Make enrichment_null.tsv, with a row for each source and rule.

    The `null_` columns are means over shuffles of the genes' names within strata. The p-values
    count the observed names as one more shuffle, so they are never 0.
    """
    tests = clusters.against(sources, settings.min_term_size)
    rules, shuffles = enrichment_rules(settings.fdr / _count_tested(tests)), settings.permutations
    rows = []
    for overlaps in tests:
        rng = np.random.default_rng(seed)
        hits_by_chance: dict[str, list[tuple[int, int]]] = {name: [] for name in rules}
        for _ in range(shuffles):
            p_values = overlaps.shuffled(rng).p_values
            for name, rule in rules.items():
                hits_by_chance[name].append(count_hits(rule, p_values))
        for name, rule in rules.items():
            row = {
                "source": overlaps.terms.source,
                "rule": name,
                "clusters": len(clusters.labels),
                "terms_tested": len(overlaps.terms.terms),
                "permutations": shuffles,
            }
            observed, null = count_hits(rule, overlaps.p_values), np.array(hits_by_chance[name])
            for index, column in enumerate(["enriched_clusters", "enrichments"]):
                as_many = np.sum(null[:, index] >= observed[index])
                row[column] = observed[index]
                row[f"null_{column}"] = null[:, index].mean().round(3)
                row[f"p_{column}"] = np.round((1 + as_many) / (1 + shuffles), 5)
            rows.append(row | {"permutations_with_any": np.count_nonzero(null[:, 0])})
    return pd.DataFrame(rows, columns=NULL_COLUMNS)


def _groups_to_test(found: Domains | Network, hubs: bool) -> tuple[type[Enrichment], pd.DataFrame]:
    """Return the type of the result, and a table with each `gene` and its `cluster`."""
    if isinstance(found, Domains):
        return DomainTerms, found.genes
    if hubs:
        return HubTerms, found.hubs.assign(cluster="hubs")
    return ModuleTerms, found.modules


def _count_tested(tests: Sequence[Overlaps]) -> int:
    """Count the sources that have terms to test, each of which gets an equal share of the FDR.

    Correcting all terms as one list would let GO's thousands drown a few dozen anatomy terms.
    """
    return max(1, sum(bool(overlaps.terms.terms) for overlaps in tests))


def _term_rows(
    clusters: GeneClusters, overlaps: Overlaps, shares: int, settings: EnrichmentSettings
) -> Iterator[dict[str, object]]:
    terms, counts, p = overlaps.terms, overlaps.counts, overlaps.p_values
    fdr, corrected = np.minimum(shares * benjamini_hochberg(p), 1), bonferroni(p)
    is_significant = fdr <= settings.fdr
    is_listed = is_significant | ((p <= settings.list_up_to_p) & (counts > 0))
    is_member, by_term = clusters.members.toarray() > 0, terms.incidence.tocsc()
    sizes, total = is_member.sum(axis=1), len(clusters.genes)
    for cluster, term in np.argwhere(is_listed):
        carriers = by_term.indices[by_term.indptr[term] : by_term.indptr[term + 1]]
        shared = np.sort(carriers[is_member[cluster, carriers]])
        yield {
            "cluster": clusters.labels[cluster],
            "source": terms.source,
            "term": terms.terms[term],
            "name": terms.term_names[term],
            "count": counts[cluster, term],
            "size": sizes[cluster],
            "background_count": len(carriers),
            "background_size": total,
            "expected": round(overlaps.expected[cluster, term], 3),
            "fold": round(counts[cluster, term] / overlaps.expected[cluster, term], 3),
            "p": p[cluster, term],
            "p_bonferroni": corrected[cluster, term],
            "fdr": fdr[cluster, term],
            "significant": is_significant[cluster, term],
            "genes": ",".join(clusters.genes[gene] for gene in shared),
            "symbols": ",".join(clusters.symbols[gene] for gene in shared),
        }


def _enriched_counts(
    clusters: GeneClusters, sources: Sequence[Annotations], settings: EnrichmentSettings
) -> list[int]:
    """Count the clusters that have an enriched term, for each row of the null table."""
    tests = clusters.against(sources, settings.min_term_size)
    rules = enrichment_rules(settings.fdr / _count_tested(tests)).values()
    return [count_hits(rule, overlaps.p_values)[0] for overlaps in tests for rule in rules]
