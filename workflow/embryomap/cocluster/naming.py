"""Find the genes that mark each domain, and give each domain a name.

A domain is named for the anatomy term that best explains which genes mark it, if it lies in that
term's territory. Any other domain is named for its position. Throughout, `patterns` is
(genes, locations), `masks` is (domains, locations), and `scores` is (genes, domains).
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from embryomap.annotations import Annotations, TermSet, collect, restrict
from embryomap.arrays import Booleans, Floats
from embryomap.cocluster.positions import EXTENT, position_table, spans
from embryomap.cocluster.tables import DomainNames, Domains
from embryomap.cocluster.territories import TermRegression, lies_in, territory_of, z_needed
from embryomap.errors import InputError
from embryomap.io.annotations.anatomy import is_structure
from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.io.annotations.gene_sets import FACTOR, FACTOR_LIST, read_transcription_factors
from embryomap.io.annotations.sources import File, read_sources
from embryomap.io.results.matrix import gene_means
from embryomap.io.sheets.labels import bdgp_stage, parse_stage, parse_view
from embryomap.patterns import Patterns
from embryomap.tissue import tissue_level

LISTED = 100  # markers.tsv lists this many genes for each domain.
FIRST_MARKERS = 5  # names.tsv lists this many genes of each kind.
UNNAMED = re.compile(r"CG\d+")  # A gene that nobody has named goes by its annotation number.
MARKER_COLUMNS = ["cluster", "gene", "symbol", "rank", "score", "transcription_factor", "n_images"]

MIN_TERM_GENES = 5  # A term with fewer genes has no territory.
# The columns of names.tsv that hold the evidence for a term, with their values where there is none.
NO_TERM = {
    "term": "", "term_overlap": np.nan, "term_inside": np.nan, "term_z": np.nan,
    "z_needed": np.nan, "term_genes": np.nan, "term_markers": "", "next_term": "", "next_z": np.nan,
}  # fmt: skip


def name_domains(
    found: Domains,
    *,
    anatomy: File = None,
    transcription_factors: File = None,
    ontology: File = None,
    gaf: File = None,
    gene_ids: File = None,
    stage: str = "",
    view: str = "",
) -> Domains:
    """Name the domains by anatomy terms, and flag the transcription factors among their markers.

    Parameters
    ----------
    found
        The result of `fit_domains`.
    anatomy
        BDGP's insitu_annot.csv. Without it, domains are named for their positions.
    transcription_factors
        A list of genes. Without it, they are taken from `ontology` and `gaf`, if those are given.
    ontology, gaf
        The Gene Ontology as an OBO file, and FlyBase's GO annotations. Give both or neither.
    gene_ids
        FlyBase's fbgn_annotation_ID table, by which symbols, CG numbers and FBgn ids are matched.
    stage, view
        Such as "4-6" and "lateral". They are needed only if the patterns did not state them.

    Returns
    -------
    Domains
        The same domains, with `names` and `markers` that draw on these files.

    Examples
    --------
    >>> named = em.name_domains(em.fit_domains(patterns, k=10), anatomy="insitu_annot.csv")
    >>> named.names[["cluster", "name", "markers"]]
    """
    means = gene_means(found.sources["patterns"])
    means = replace(means, view=parse_view(view) or means.view)
    ids = read_gene_ids(str(gene_ids) if gene_ids else None)
    stage_range = bdgp_stage(parse_stage(str(stage)) or found.origin.stage)
    sources = read_sources(ids, stage_range, ontology, gaf, anatomy, None)
    if transcription_factors:
        sources += read_transcription_factors(str(transcription_factors), ids)
    known_as = [ids.resolve([gene]) or gene for gene in means.genes]
    if sources and not any(restrict(source, known_as).terms for source in sources):
        raise InputError("These files annotate none of the genes. Give gene_ids to match names.")
    named = describe_domains(found, means, sources, known_as)
    return Domains(found.sources | named.sources, replace(found.origin, view=means.view))


def describe_domains(
    found: Domains,
    means: Patterns,
    sources: Sequence[Annotations],
    known_as: Sequence[str] = (),
) -> DomainNames:
    """Make the tables of markers, names and territories from a map and each gene's mean pattern.

    `known_as` has the sources' id for each gene, if they use other ids than the patterns do.
    """
    domains = found.domains
    cluster_of = domains.set_index("location")["cluster"]
    labels = cluster_of.reindex(means.locations, fill_value=0).to_numpy(int)
    clusters = sorted(set(domains["cluster"]))
    masks = labels == np.array(clusters, int)[:, None]
    patterns = means.values - tissue_level(means.values, means.gene_of_row)
    ids = list(known_as) if known_as else list(means.rows["gene"])

    genes = means.rows.assign(transcription_factor=pd.Series(factor_flags(ids, sources)))
    # The map has left out the genes without stain, whose noise would otherwise get a rank.
    is_stained = genes["gene"].isin(found.genes["gene"]).to_numpy()
    markers = _marker_table(genes[is_stained], marker_scores(patterns[is_stained], masks), clusters)
    anatomy = next((each for each in sources if each.source == "anatomy"), collect("anatomy", {}))
    annotated = restrict(anatomy, ids).incidence.sum(axis=1) > 0
    known = restrict(anatomy, ids, MIN_TERM_GENES)
    terms, effects = _anatomy_terms(means, patterns, masks, known, annotated)
    names = pd.DataFrame(terms, columns=list(NO_TERM))
    names = names.join(position_table(means.cells, labels, means.view))
    names.insert(0, "cluster", clusters)
    names.insert(1, "name", _distinct_names(names, means.view))
    tables = {
        "markers": markers,
        "names": names.join(_first_markers(markers, clusters)),
        "territories": pd.DataFrame({"location": means.locations} | effects),
    }
    return DomainNames(tables)


def short_term(term: str) -> str:
    """Return an anatomy term as a domain's name has it."""
    return term.replace(" in statu nascendi", "")


def marker_scores(patterns: Floats, masks: Booleans) -> Floats:
    """Return the (genes, domains) correlations of the patterns with the domains' masks."""
    return _centred_unit_rows(patterns) @ _centred_unit_rows(masks.astype(float)).T


def factor_flags(genes: Sequence[str], sources: Sequence[Annotations]) -> list[bool | None]:
    """Say which genes are transcription factors, by the user's list or else by GO.

    All flags are None if that source is missing, or knows none of the genes.
    """
    by_name = {source.source: source for source in sources}
    source = by_name.get(FACTOR_LIST, by_name.get("GO:MF"))
    if source is None or FACTOR not in source.terms:
        return [None] * len(genes)
    known = restrict(source, genes)
    if not known.terms:
        return [None] * len(genes)
    is_factor_term = (np.array(known.terms) == FACTOR).astype(int)
    return [bool(count) for count in known.incidence @ is_factor_term]


def _marker_table(genes: pd.DataFrame, scores: Floats, clusters: Sequence[int]) -> pd.DataFrame:
    """Make markers.tsv. A gene that is no stronger inside a domain than outside is left out."""
    scores = scores.round(4)
    best_genes = np.argsort(-scores, axis=0, kind="stable")[:LISTED].T
    domain, rank = np.indices(best_genes.shape).reshape(2, -1)
    gene = best_genes.ravel()
    table = genes.iloc[gene].assign(
        cluster=np.array(clusters, int)[domain], rank=rank + 1, score=scores[gene, domain]
    )
    return table[table["score"] > 0][MARKER_COLUMNS].reset_index(drop=True)


def _first_markers(markers: pd.DataFrame, clusters: Sequence[int]) -> pd.DataFrame:
    """List each domain's first markers of each kind, among those with half its best score."""
    best_scores = markers.groupby("cluster")["score"].transform("max")
    good = markers[markers["score"] >= best_scores / 2]
    kinds = {
        "markers": good,
        "transcription_factors": good.loc[good["transcription_factor"].eq(True)],
        "unnamed_genes": good.loc[[bool(UNNAMED.fullmatch(name)) for name in good["symbol"]]],
    }
    columns = {}
    for kind, rows in kinds.items():
        symbols = [rows["symbol"][rows["cluster"] == cluster] for cluster in clusters]
        columns[kind] = [", ".join(of_domain.head(FIRST_MARKERS)) for of_domain in symbols]
    return pd.DataFrame(columns)


def _anatomy_terms(
    means: Patterns, patterns: Floats, masks: Booleans, known: TermSet, annotated: Booleans
) -> tuple[list[dict[str, object]], dict[str, Floats]]:
    """Return each domain's term with its evidence, and the effect of each such term by location.

    A gene that is not `annotated` has unknown terms, and so takes no part.
    """
    rows: list[dict[str, object]] = [NO_TERM] * len(masks)
    structures = np.flatnonzero([is_structure(term) for term in known.terms])
    if len(structures) == 0 or len(masks) == 0:
        return rows, {}
    carries, scores = known.incidence.toarray() > 0, marker_scores(patterns, masks)
    regression = TermRegression.on(carries[annotated])
    effects = regression.effects(_centred_unit_rows(patterns[annotated]))
    z, needed = regression.z(scores[annotated]), z_needed(len(structures) * len(masks))
    named = {}
    for domain, mask in enumerate(masks):
        best, *others = structures[np.argsort(-z[structures, domain], kind="stable")]
        if z[best, domain] < needed or not lies_in(means.cells, mask, effects[best]):
            continue
        territory = territory_of(effects[best])
        carriers = means.rows.assign(score=scores[:, domain])[carries[:, best]]
        shared = np.sum(territory & mask)
        rows[domain] = NO_TERM | {
            "term": known.terms[best],
            "term_overlap": round(2 * shared / (territory.sum() + mask.sum()), 2),
            "term_inside": round(shared / mask.sum(), 2),
            "term_z": round(z[best, domain], 2),
            "z_needed": round(needed, 2),
            "term_genes": len(carriers),
            "term_markers": ", ".join(carriers.nlargest(FIRST_MARKERS, "score")["symbol"]),
        }
        if others:
            rows[domain]["next_term"] = known.terms[others[0]]
            rows[domain]["next_z"] = round(z[others[0], domain], 2)
        named[known.terms[best]] = (effects[best] / effects[best].max()).round(2)
    return rows, named


def _distinct_names(table: pd.DataFrame, view: str) -> list[str]:
    """Name each domain by its term or position.

    Domains that would share a name add their AP extent, then both extents, and at last a number.
    """
    choices = []
    for row in table.to_dict("records"):
        number = f"domain {row['cluster']}"
        name = short_term(row["term"]) or row["position"] or number
        extent = spans([row[column] for column in EXTENT], view)
        details = [extent[0], ", ".join(extent), number] if extent else [number, number, number]
        choices.append([name, *(f"{name} ({detail})" for detail in details)])
    names = [options[0] for options in choices]
    for step in (1, 2, 3):
        counts = Counter(names)
        for domain, name in enumerate(names):
            if counts[name] > 1:
                names[domain] = choices[domain][step]
    return names


def _centred_unit_rows(rows: Floats) -> Floats:
    """Give rows a mean of 0 and a length of 1, so that their products are correlations.

    A flat row becomes zero.
    """
    centred = rows - rows.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    varies = np.ptp(rows, axis=1, keepdims=True) > 0
    return np.asarray(centred / np.where(varies, lengths, np.inf))
