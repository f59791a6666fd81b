"""Test groups of genes for enriched terms, and count how many chance would give."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from embryomap.annotations import Annotations, indicator, restrict
from embryomap.arrays import Booleans, Integers
from embryomap.cocluster.tables import Domains
from embryomap.enrichment.statistics import (
    Overlaps,
    benjamini_hochberg,
    bonferroni,
    enrichment_rules,
    stratify,
)
from embryomap.enrichment.tables import DomainTerms, Enrichment, HubTerms, ModuleTerms, TermsOfMaps
from embryomap.errors import InputError
from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.io.annotations.sources import File, read_sources
from embryomap.io.sheets.labels import bdgp_stage, parse_stage
from embryomap.network.tables import Network
from embryomap.settings import EnrichmentSettings, Settings

TERM_COLUMNS = [
    "source", "term", "name", "count", "size", "background_count", "background_size", "expected",
    "fold", "p", "p_bonferroni", "fdr", "significant", "genes", "symbols",
]  # fmt: skip
NULL_COLUMNS = [
    "source", "rule", "clusters", "terms_tested",
    "enriched_clusters", "null_enriched_clusters", "p_enriched_clusters",
    "enrichments", "null_enrichments", "p_enrichments", "permutations_with_any", "permutations",
]  # fmt: skip


def enrich(
    found: Domains | Sequence[Domains] | Network,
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
        The result of `fit_domains` or `fit_network`. If you try several k on the same patterns,
        give a list of all the maps, as the workflow does. Each is a further chance of a false term.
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
        The false discovery rate at which a term is `significant`, over all groups, maps and
        sources.
    list_up_to_p
        Other terms are listed up to this uncorrected p-value.
    permutations, seed
        How often the genes' names are shuffled to show what chance gives, and with which seed.

    Returns
    -------
    Enrichment
        `terms` has a row for each group and listed term. `null` compares the number of enriched
        groups and terms with the number after shuffling. For a list of maps both have a column `k`,
        and `of_k` gives one map's part.

    Examples
    --------
    >>> terms = em.enrich(em.fit_domains(patterns, k=10), anatomy="insitu_annot.csv").terms
    >>> terms.query("significant")[["cluster", "name", "fold", "fdr"]]
    """
    origin = found[0].origin if isinstance(found, Sequence) else found.origin
    background = dict(origin.symbols)
    known_as = {gene: gene for gene in background}
    if ontology or gaf or anatomy or gene_sets:
        ids = read_gene_ids(str(gene_ids) if gene_ids else None)
        known_as = {gene: ids.resolve([gene]) or gene for gene in background}
        background = {new: ids.symbols.get(new, background[old]) for old, new in known_as.items()}
        stage_range = bdgp_stage(parse_stage(str(stage)) or origin.stage)
        from_files = read_sources(ids, stage_range, ontology, gaf, anatomy, gene_sets)
        if not any(restrict(source, list(background)).terms for source in from_files):
            raise InputError(
                "These files annotate none of the genes. Give gene_ids to match names."
            )
        sources = [*sources, *from_files]

    stain_counts: Counter[str] = Counter()
    if stratified:
        for gene, count in origin.stain_counts.items():
            stain_counts[known_as[gene]] += count

    def as_clusters(table: pd.DataFrame) -> GeneClusters:
        renamed = table.assign(gene=table["gene"].map(known_as))
        return GeneClusters.of(renamed, background, stain_counts)

    result_type, members, tile_members = _groups_to_test(found, hubs)
    settings = EnrichmentSettings(
        min_term_size=min_term_size, fdr=fdr, list_up_to_p=list_up_to_p, permutations=permutations
    )
    clusters = as_clusters(members)
    terms = enrichment_table(clusters, sources, settings)
    null = null_table(clusters, sources, settings, seed)
    if len(tile_members):
        unshuffled = replace(settings, permutations=0)
        of_tiles = null_table(as_clusters(tile_members), sources, unshuffled, seed)
        null["enriched_tiles"] = of_tiles["enriched_clusters"]
    return result_type({"terms": terms, "null": null}, replace(origin, symbols=background))


@dataclass(frozen=True)
class GeneClusters:
    """Groups of genes, among all the genes of a dataset, that share one false discovery rate.

    `members` is (clusters, genes) of 0 and 1. So a gene counts once in each cluster that holds it,
    however many of its stains are there.
    """

    labels: pd.DataFrame
    """Each group's `cluster`, after its `k` if the groups come from several maps."""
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
        """Group a table's `gene` by its `cluster` and any `k`. `background` has each gene's symbol.

        Without the genes' `stain_counts`, they form one stratum, as in the papers.
        """
        table = table.dropna(subset="cluster")
        genes = sorted(background)
        groups = table.groupby([key for key in ("k", "cluster") if key in table])
        labels = groups.size().index.to_frame(index=False)
        columns = pd.Index(genes).get_indexer(pd.Index(table["gene"]))
        pairs = list(zip(groups.ngroup(), columns, strict=True))
        strata = stratify(np.array([stain_counts[gene] if stain_counts else 1 for gene in genes]))
        symbols = [background[gene] for gene in genes]
        return cls(labels, indicator(pairs, len(labels), len(genes)), genes, symbols, strata)

    def against(self, sources: Sequence[Annotations], min_term_size: int) -> list[Overlaps]:
        """Set up a test for each source, against those of its terms that have enough genes."""
        term_sets = [restrict(source, self.genes, min_term_size) for source in sources]
        return [Overlaps.between(self.members, terms, self.strata) for terms in term_sets]

    def maps(self) -> list[tuple[dict[str, int], Booleans]]:
        """Return each map's `k`, if there are several maps, and which clusters belong to it."""
        if "k" not in self.labels:
            return [({}, np.ones(len(self.labels), bool))]
        ks = self.labels["k"].to_numpy()
        return [({"k": k}, ks == k) for k in np.unique(ks)]


def enrichment_table(
    clusters: GeneClusters, sources: Sequence[Annotations], settings: EnrichmentSettings
) -> pd.DataFrame:
    """Make enrichment.tsv. The corrections cover all tests, listed or not."""
    tests = clusters.against(sources, settings.min_term_size)
    shares = _count_tested(tests)
    rows = [row for overlaps in tests for row in _term_rows(clusters, overlaps, shares, settings)]
    table = pd.DataFrame(rows, columns=[*clusters.labels, *TERM_COLUMNS])
    return table.sort_values([*clusters.labels, "source", "p", "term"], ignore_index=True)


def null_table(
    clusters: GeneClusters, sources: Sequence[Annotations], settings: EnrichmentSettings, seed: int
) -> pd.DataFrame:
    """Make enrichment_null.tsv, with a row for each map, source and rule.

    The `null_` columns are means over shuffles of the genes' names within strata. The p-values
    count the observed names as one more shuffle, so they are never 0.
    """
    tests = clusters.against(sources, settings.min_term_size)
    rules = enrichment_rules(settings.fdr / _count_tested(tests))
    rows = []
    for overlaps in tests:
        rng = np.random.default_rng(seed)
        shuffles = (overlaps.shuffled(rng) for _ in range(settings.permutations))
        all_p = (each.p_values for each in chain([overlaps], shuffles))
        # The enriched terms, counted as (1 + shuffles, rules, clusters).
        hits = np.array([[rule(p).sum(axis=1) for rule in rules.values()] for p in all_p])
        source = {"source": overlaps.terms.source, "terms_tested": len(overlaps.terms.terms)}
        for (label, is_in_map), (index, name) in product(clusters.maps(), enumerate(rules)):
            rows.append(label | source | {"rule": name} | _beside_chance(hits[:, index, is_in_map]))
    return pd.DataFrame(rows, columns=[*clusters.labels.columns.drop("cluster"), *NULL_COLUMNS])


def _beside_chance(hits: Integers) -> dict[str, object]:
    """Summarise (1 + shuffles, clusters) counts of enriched terms, whose first row is observed."""
    row: dict[str, object] = {
        "clusters": hits.shape[1],
        "permutations": len(hits) - 1,
        "permutations_with_any": hits[1:].any(axis=1).sum(),
    }
    totals = {"enriched_clusters": (hits > 0).sum(axis=1), "enrichments": hits.sum(axis=1)}
    for column, counts in totals.items():
        row[column] = counts[0]
        row[f"null_{column}"] = round(pd.Series(counts[1:]).mean(), 3)
        row[f"p_{column}"] = round(np.mean(counts >= counts[0]), 5)
    return row


def _groups_to_test(
    found: Domains | Sequence[Domains] | Network, hubs: bool
) -> tuple[type[Enrichment], pd.DataFrame, pd.DataFrame]:
    """Return the result's type, a table of each `gene` and its `cluster`, and that of tiles."""
    no_tiles = pd.DataFrame()
    if isinstance(found, Sequence):
        genes = pd.concat([each.genes.assign(k=each.fit["k"][0]) for each in found])
        tiles = pd.concat([each.tile_genes.assign(k=each.fit["k"][0]) for each in found])
        return TermsOfMaps, genes, tiles
    if isinstance(found, Domains):
        return DomainTerms, found.genes, getattr(found, "tile_genes", no_tiles)
    if hubs:
        return HubTerms, found.hubs.assign(cluster="hubs"), no_tiles
    return ModuleTerms, found.modules, no_tiles


def _count_tested(tests: Sequence[Overlaps]) -> int:
    """Count the sources that have terms to test, each of which gets an equal share of the FDR.

    Correcting all terms as one list would let GO's thousands drown a few dozen anatomy terms.
    """
    return max(1, sum(bool(overlaps.terms.terms) for overlaps in tests))


def _term_rows(
    clusters: GeneClusters, overlaps: Overlaps, shares: int, settings: EnrichmentSettings
) -> Iterator[dict[Any, object]]:
    terms, counts, p = overlaps.terms, overlaps.counts, overlaps.p_values
    fdr, corrected = np.minimum(shares * benjamini_hochberg(p), 1), bonferroni(p)
    is_significant = fdr <= settings.fdr
    is_listed = is_significant | ((p <= settings.list_up_to_p) & (counts > 0))
    is_member, by_term = clusters.members.toarray() > 0, terms.incidence.tocsc()
    sizes, total = is_member.sum(axis=1), len(clusters.genes)
    labels = clusters.labels.to_dict("records")
    for cluster, term in np.argwhere(is_listed).tolist():
        carriers = by_term.indices[by_term.indptr[term] : by_term.indptr[term + 1]]
        shared = sorted(carriers[is_member[cluster, carriers]].tolist())
        yield {
            **labels[cluster],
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
