"""Enriched terms in the atlas.

This section says how far the annotations cover the genes. The terms themselves are shown with the
domains and modules that they describe, whose sections call `pack_terms` and `term_findings`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from embryomap.atlas.section import (
    DatasetAtlas,
    Detail,
    Json,
    Section,
    Sentence,
    joined,
    link,
    pack_table,
)
from embryomap.cocluster.tables import SUMMARY
from embryomap.enrichment.coverage import coverage_warnings
from embryomap.enrichment.tables import COVERAGE, DomainTerms, Enrichment, ModuleTerms

VIEW_OF_GROUP = {"domain": "domains", "module": "network"}
TERM_COLUMNS = [
    "cluster", "source", "term", "name", "count", "size", "expected", "fold", "p", "fdr",
    "significant", "genes",
]  # fmt: skip
MIN_LISTED_TERMS = 5  # A group with fewer significant terms also lists those that came closest.
EXAMPLE_TERMS = 3  # A finding names this many of the strongest terms.


def findings(atlas: DatasetAtlas) -> Iterator[str]:
    if (coverage := atlas.run.read(COVERAGE)) is None:
        return
    own = coverage[coverage["dataset"] == atlas.name]
    shares = [
        f"{row['source']} {row['n_annotated'] / row['n_genes']:.0%}"
        for row in own.to_dict("records")
    ]
    yield Detail(f"Genes with terms: {', '.join(shares)}.")
    yield from map(Detail, coverage_warnings(own))


def methods(atlas: DatasetAtlas) -> Json | None:
    tested: set[str] = set()
    for null in _null_tables(atlas):
        tested.update(null["source"][null["terms_tested"] > 0])
    return {"sources": sorted(tested)} if tested else None


def _null_tables(atlas: DatasetAtlas) -> list[pd.DataFrame]:
    """Return the comparison with chance of the modules and of each map, where terms were tested."""
    tables = [atlas.table(ModuleTerms.null)]
    if (summary := atlas.table(SUMMARY)) is not None:
        tables += [atlas.table(DomainTerms.null, k=k) for k in summary["k"]]
    return [table for table in tables if table is not None]


def pack_terms(atlas: DatasetAtlas, kind: type[Enrichment], **wildcards: int) -> Json | None:
    """Pack each group's terms with their genes, or return None if no terms were tested."""
    if (terms := atlas.table(kind.terms, **wildcards)) is None:
        return None
    terms = terms.sort_values(["significant", "p", "term"], ascending=[False, True, True])
    rank_in_group = terms.groupby("cluster").cumcount()
    terms = terms[terms["significant"] | (rank_in_group < MIN_LISTED_TERMS)]
    genes = numbered_lists(list(terms["genes"]), atlas.patterns.genes)
    return pack_table(terms.assign(genes=genes), TERM_COLUMNS)


def numbered_lists(lists: Sequence[str], genes: Sequence[str]) -> list[str]:
    """Replace each name in comma-separated lists by its index in `genes`.

    A gene's name may itself hold a comma, so such names are matched first, the longest first.
    """
    number = {gene: str(index) for index, gene in enumerate(genes)}
    with_comma = sorted((gene for gene in genes if "," in gene), key=len, reverse=True)
    whole_names = [f"{re.escape(gene)}(?=,|$)" for gene in with_comma]
    name = re.compile("|".join([*whole_names, "[^,]+"]))
    return [",".join(number[gene] for gene in name.findall(text)) for text in lists]


def term_findings(
    atlas: DatasetAtlas, kind: type[Enrichment], group: str, **wildcards: int
) -> Iterator[str]:
    """Say for each source of terms how many groups have one. `group` is "domain" or "module"."""
    terms, null = atlas.table(kind.terms, **wildcards), atlas.table(kind.null, **wildcards)
    if terms is None or null is None:
        return
    null = null[null["rule"] == "fdr"]
    significant = terms[terms["significant"]].sort_values(["p", "term"])
    for row in null[null["enriched_clusters"] > 0].to_dict("records"):
        best = significant[significant["source"] == row["source"]].drop_duplicates("cluster")
        examples = []
        for name, number in best[["name", "cluster"]].head(EXAMPLE_TERMS).to_numpy():
            place = link(f"{group} {number}", VIEW_OF_GROUP[group], **{group: number}, **wildcards)
            examples.append(Sentence(name, " (", place, ")"))
        term = "an anatomy term" if row["source"] == "anatomy" else f"a term of {row['source']}"
        count = f"The genes of {row['enriched_clusters']} of {row['clusters']} {group}s"
        strongest = joined("; ", examples)
        yield Sentence(
            f"{count} are enriched for {term}, above all ", strongest, _beside_chance(row)
        )
    without = null[null["enriched_clusters"] == 0]
    if tested := " or ".join(without["source"][without["terms_tested"] > 0]):
        yield f"No {group} is enriched for a term of {tested}."
    if untested := " or ".join(without["source"][without["terms_tested"] == 0]):
        yield Detail(f"No term of {untested} has enough of these genes to be tested.")


def _beside_chance(row: Mapping[Any, Any]) -> str:
    """Set one source's count of enriched groups beside chance and, for a map, beside tiles."""
    tries = f"{row['permutations_with_any']} of {row['permutations']} tries"
    text = f". With the gene names shuffled, {tries} gave any."
    if tiles := row.get("enriched_tiles"):
        text += (
            f" Tiles, which are drawn from positions alone, give {tiles}, so the terms do not "
            "vouch for the borders."
        )
    return text


ANNOTATIONS = Section(
    heading="Annotations",
    assets=Path(__file__).with_name("atlas_data"),
    has_run=lambda atlas: bool(_null_tables(atlas)),
    findings=findings,
    methods=methods,
)
