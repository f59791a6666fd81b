"""Terms in the atlas. Domains and the network show their own, with these functions."""

import re
from collections.abc import Iterator, Sequence

from embryomap.atlas.section import DatasetAtlas, Json, Sentence, joined, link, pack_table
from embryomap.cocluster.tables import SUMMARY
from embryomap.enrichment.coverage import coverage_warnings
from embryomap.enrichment.tables import COVERAGE, DomainTerms, Enrichment, ModuleTerms

HEADING = "Annotations"
VIEW_OF = {"domain": "domains", "module": "network"}
TERM_COLUMNS = [
    *("cluster", "source", "term", "name", "count", "size", "fold", "p", "fdr", "significant"),
    "genes",
]
TERMS_WITHOUT_A_HIT, STRONGEST_TERMS = 5, 3


def content(atlas: DatasetAtlas) -> Json:
    """Terms travel with the domains and the network that they describe."""
    return {}


def findings(atlas: DatasetAtlas) -> Iterator[str]:
    if (coverage := atlas.run.read(COVERAGE)) is None:
        yield "No annotations were given, so enrichment was skipped."
        return
    own = coverage[coverage["dataset"] == atlas.name]
    shares = zip(own["source"], own["n_annotated"] / own["n_genes"], strict=True)
    yield f"Genes with terms: {', '.join(f'{source} {share:.0%}' for source, share in shares)}."
    yield from coverage_warnings(own)


def pack_terms(atlas: DatasetAtlas, kind: type[Enrichment], **wildcards: int) -> Json | None:
    """Every significant term, and the next ones where a cluster has few."""
    if (terms := atlas.table(kind.terms, **wildcards)) is None:
        return None
    terms = terms.sort_values(["significant", "p", "term"], ascending=[False, True, True])
    terms = terms[
        terms["significant"] | (terms.groupby("cluster").cumcount() < TERMS_WITHOUT_A_HIT)
    ]
    carriers = numbered_lists(list(terms["genes"]), atlas.patterns.genes)
    return pack_table(terms.assign(genes=carriers), TERM_COLUMNS)


def numbered_lists(lists: Sequence[str], genes: Sequence[str]) -> list[str]:
    """Genes between commas, as their places in `genes`. A name may itself hold a comma."""
    number = {gene: str(n) for n, gene in enumerate(genes)}
    with_comma = sorted((gene for gene in genes if "," in gene), key=len, reverse=True)
    name = re.compile("|".join([*(f"{re.escape(gene)}(?=,|$)" for gene in with_comma), "[^,]+"]))
    return [",".join(number[gene] for gene in name.findall(text)) for text in lists]


def term_findings(
    atlas: DatasetAtlas, kind: type[Enrichment], cluster: str, **wildcards: int
) -> Iterator[str]:
    terms, null = (atlas.table(table, **wildcards) for table in (kind.terms, kind.null))
    if terms is None or null is None:
        return
    null = null[null["rule"] == "fdr"]
    hits = terms[terms["significant"]].sort_values(["p", "term"])
    for row in null[null["enriched_clusters"] > 0].to_dict("records"):
        strongest = hits[hits["source"] == row["source"]].drop_duplicates("cluster")[
            :STRONGEST_TERMS
        ]
        named = joined(
            "; ",
            (
                Sentence(name, " (", _cluster_link(cluster, n, wildcards), ")")
                for name, n in strongest[["name", "cluster"]].to_numpy()
            ),
        )
        count = row.get("enriched_tiles")
        tiles = "" if count is None else f"{count} tile{'s' * (count != 1)}, and "
        verdict = ""
        if row.get("enriched_tiles", 0) >= row["enriched_clusters"]:
            verdict = " By this count the map is no better than tiles."
        yield Sentence(
            f"{row['source']}: {row['enriched_clusters']} of {row['clusters']} {cluster}s with "
            f"genes have a significant term, against {tiles}the "
            f"{row['null_enriched_clusters']:.2f} {cluster}s that chance gives on average, with "
            f"the gene names shuffled (p = {row['p_enriched_clusters']:.2g}).{verdict} "
            "The strongest: ",
            named,
            ".",
        )
    without = null[null["enriched_clusters"] == 0]
    if tested := ", ".join(without["source"][without["terms_tested"] > 0]):
        yield f"No {cluster} has a significant term in {tested}."
    if untested := ", ".join(without["source"][without["terms_tested"] == 0]):
        yield f"No term of {untested} has enough of these genes to be tested."


def _cluster_link(cluster: str, number: int, keys: dict[str, int]) -> Sentence:
    return link(f"{cluster} {number}", VIEW_OF[cluster], **{cluster: number}, **keys)


def methods(atlas: DatasetAtlas) -> Json | None:
    nulls = [atlas.table(DomainTerms.null, k=k) for k in atlas.required(SUMMARY)["k"]]
    tested = {
        source
        for null in [*nulls, atlas.table(ModuleTerms.null)]
        if null is not None
        for source in null["source"][null["terms_tested"] > 0]
    }
    return {"sources": sorted(tested)} if tested else None
