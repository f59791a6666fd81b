"""Find the genes that mark each domain, and give each domain a name.

A domain is named for an anatomy term if it matches the term's territory, which is where the term's
genes are expressed. Any other domain is named for its position. Throughout, `patterns` is
(genes, locations), `masks` is (domains, locations), and `incidence` is (genes, terms) of 0 and 1.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri

from embryomap.annotations import Annotations, restrict
from embryomap.arrays import Booleans, Floats
from embryomap.cocluster.positions import EXTENT, position_table, spans
from embryomap.cocluster.tables import DomainNames, Domains
from embryomap.errors import InputError
from embryomap.io.annotations.anatomy import is_structure
from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.io.annotations.gene_sets import FACTOR, FACTOR_LIST, read_transcription_factors
from embryomap.io.annotations.sources import File, read_sources
from embryomap.io.results.matrix import gene_means
from embryomap.io.sheets.labels import bdgp_stage, parse_stage, parse_view
from embryomap.mesh.cells import Cells
from embryomap.patterns import Patterns
from embryomap.tissue import tissue_level

LISTED = 100  # markers.tsv lists this many genes for each domain.
FIRST_MARKERS = 5  # names.tsv lists this many genes of each kind.
UNNAMED = re.compile(r"CG\d+")  # A gene that nobody has named goes by its annotation number.
MARKER_COLUMNS = ["cluster", "gene", "symbol", "rank", "score", "transcription_factor", "n_images"]

MIN_TERM_GENES = 5  # A term with fewer genes has no territory.
MIN_SHARE_INSIDE = 0.5  # This much of a domain must lie in the territory that it is named for.
MIN_DICE_OVERLAP = 0.5
MIN_SHARE_CONNECTED = 0.75  # This much of the territory must be in pieces that reach the domain.
FALSE_NAME_RATE = 0.05  # The chance of any name in a map, if terms are unrelated to patterns.


@dataclass(frozen=True)
class _Match:
    """A term whose territory fits a domain. `domain` and `term` are indices."""

    domain: int
    term: int
    overlap: float
    territory: Booleans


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
    named = describe_domains(found.domains, means, sources, known_as)
    return Domains(found.sources | named.sources, replace(found.origin, view=means.view))


def describe_domains(
    domains: pd.DataFrame,
    means: Patterns,
    sources: Sequence[Annotations],
    known_as: Sequence[str] = (),
) -> DomainNames:
    """Make markers.tsv and names.tsv from domains.tsv and each gene's mean pattern.

    `known_as` has the sources' id for each gene, if they use other ids than the patterns do.
    """
    cluster_of = domains.set_index("location")["cluster"]
    labels = cluster_of.reindex(means.locations, fill_value=0).to_numpy(int)
    clusters = sorted(set(domains["cluster"]))
    masks = labels == np.array(clusters, int)[:, None]
    patterns = means.values - tissue_level(means.values, means.gene_of_row)
    ids = list(known_as) if known_as else list(means.rows["gene"])

    genes = means.rows.assign(transcription_factor=pd.Series(factor_flags(ids, sources)))
    markers = _marker_table(genes, marker_scores(patterns, masks), clusters)
    names = _term_table(patterns, masks, means.cells, ids, sources)
    names = names.join(position_table(means.cells, labels, means.view))
    names.insert(0, "cluster", clusters)
    names.insert(1, "name", _distinct_names(names, means.view))
    return DomainNames({"markers": markers, "names": names.join(_first_markers(markers, clusters))})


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


def rank_sums(scores: Floats, incidence: sparse.csr_array) -> Floats:
    """Return the (terms, domains) z of Wilcoxon's test that a term's genes have higher scores.

    Ranks keep one outstanding gene from deciding for its whole term.
    """
    ranks = pd.DataFrame(scores).rank().to_numpy()
    genes, sizes = len(ranks), incidence.sum(axis=0)[:, None]
    spread = np.sqrt(sizes * (genes - sizes) / (genes - 1) * ranks.var(axis=0))
    sums = incidence.T @ (ranks - ranks.mean(axis=0))
    return np.asarray(sums / np.where(spread > 0, spread, np.inf))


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


def _term_table(
    patterns: Floats,
    masks: Booleans,
    cells: Cells,
    genes: Sequence[str],
    sources: Sequence[Annotations],
) -> pd.DataFrame:
    """Return each domain's anatomy term, if it has one, and its overlap with the territory."""
    terms, overlaps = [""] * len(masks), np.full(len(masks), np.nan)
    for source in sources:
        if source.source != "anatomy":
            continue
        known = restrict(source, genes, MIN_TERM_GENES)
        structures = np.flatnonzero([is_structure(term) for term in known.terms])
        for match in _find_matches(patterns, masks, known.incidence[:, structures]):
            domain = match.domain
            if not terms[domain] and _is_one_place(cells, match.territory, masks[domain]):
                terms[domain] = known.terms[structures[match.term]]
                overlaps[domain] = round(match.overlap, 2)
    return pd.DataFrame({"term": terms, "term_overlap": overlaps})


def _find_matches(patterns: Floats, masks: Booleans, incidence: sparse.csr_array) -> list[_Match]:
    """Pair each term that fits a domain with the one that it overlaps most, the surest first."""
    if incidence.nnz == 0 or len(masks) == 0:
        return []
    territories, sizes = _territories(patterns, incidence), masks.sum(axis=1)
    shared = territories.astype(float) @ masks.T
    dice = 2 * shared / (territories.sum(axis=1, keepdims=True) + sizes)
    z = rank_sums(marker_scores(patterns, masks), incidence)
    bonferroni_z = -ndtri(FALSE_NAME_RATE / z.size)
    fits = (shared >= MIN_SHARE_INSIDE * sizes) & (dice >= MIN_DICE_OVERLAP) & (z > bonferroni_z)
    best = np.where(fits, dice, 0).argmax(axis=1)
    matches = [
        _Match(int(best[term]), int(term), float(dice[term, best[term]]), territories[term])
        for term in np.flatnonzero(fits.any(axis=1))
    ]
    return sorted(matches, key=lambda match: -z[match.term, match.domain])


def _territories(patterns: Floats, incidence: sparse.csr_array) -> Booleans:
    """Return a (terms, locations) mask of where each term's genes stand out from the others.

    That is where they exceed the others by more than half of their greatest excess.
    """
    shapes = _centred_unit_rows(patterns)
    # Up to a positive factor, this is the mean of the term's genes minus the mean of the others.
    excess = incidence.T @ (shapes - shapes.mean(axis=0))
    return np.asarray(excess > excess.max(axis=1, keepdims=True) / 2)


def _is_one_place(cells: Cells, territory: Booleans, domain: Booleans) -> bool:
    """Check that most of a territory is connected to the domain.

    Foregut genes are in the hindgut too, and patterns alone cannot tell which of the two is meant.
    """
    if not cells.placed:
        return True
    pieces = cells.pieces(territory.astype(int))
    connected = sum(len(piece) for piece in pieces if domain[piece].any())
    return bool(connected >= MIN_SHARE_CONNECTED * territory.sum())


def _distinct_names(table: pd.DataFrame, view: str) -> list[str]:
    """Name each domain by its term or position.

    Domains that would share a name add their AP extent, then both extents, and at last a number.
    """
    choices = []
    for row in table.to_dict("records"):
        number = f"domain {row['cluster']}"
        name = row["term"].replace(" in statu nascendi", "") or row["position"] or number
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
