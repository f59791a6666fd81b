"""Markers and names for the domains of one map.

markers.tsv: the genes that mark each domain best.

How specifically each gene marks each domain, and which anatomy term's territory a domain is.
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
from embryomap.network.kernel import tissue_level
from embryomap.patterns import Patterns

LISTED = 100
"""Genes of each domain in markers.tsv."""
FIRST = 5
"""Genes of each kind in names.tsv."""
UNNAMED = re.compile(r"CG\d+")
COLUMNS = ["cluster", "gene", "symbol", "rank", "score", "transcription_factor", "n_images"]


def factor_flags(genes: Sequence[str], sources: Sequence[Annotations]) -> list[bool | None]:
    """By the user's list, or else by GO. Unknown where that source knows none of the genes."""
    by_name = {source.source: source for source in sources}
    source = by_name.get(FACTOR_LIST) or by_name.get("GO:MF")
    if source is None or FACTOR not in source.terms or not (known := restrict(source, genes)).terms:
        return [None] * len(genes)
    carried = known.incidence @ (np.array(known.terms) == FACTOR).astype(int)
    return [bool(count) for count in carried]


def marker_table(genes: pd.DataFrame, scores: Floats, clusters: Sequence[int]) -> pd.DataFrame:
    """`scores` is (genes, clusters). A gene that is no stronger inside than outside is left out."""
    scores = scores.round(4)
    order = np.argsort(-scores, axis=0, kind="stable")[:LISTED].T
    column, rank = np.indices(order.shape).reshape(2, -1)
    table = genes.iloc[order.ravel()].assign(
        cluster=np.array(clusters, int)[column], rank=rank + 1, score=scores[order.ravel(), column]
    )
    return table[table["score"] > 0][COLUMNS].reset_index(drop=True)


def first_markers(markers: pd.DataFrame, clusters: Sequence[int]) -> pd.DataFrame:
    """Each domain's first symbols of each kind, of those with half its best score or more."""
    good = markers[markers["score"] >= markers.groupby("cluster")["score"].transform("max") / 2]
    kinds = {
        "markers": good,
        "transcription_factors": good.loc[good["transcription_factor"].eq(True)],
        "unnamed_genes": good.loc[[bool(UNNAMED.fullmatch(name)) for name in good["symbol"]]],
    }
    return pd.DataFrame({
        kind: [", ".join(rows["symbol"][rows["cluster"] == n].head(FIRST)) for n in clusters]
        for kind, rows in kinds.items()
    })  # fmt: skip


MOST = 0.5
"""A match needs this share of the domain inside the territory, and this Dice overlap."""
CHANCE = 0.05
"""That a map has any match where terms have nothing to do with patterns."""


@dataclass(frozen=True)
class Match:
    domain: int
    term: int
    overlap: float
    territory: Booleans


def shapes(patterns: Floats) -> Floats:
    """Rows of mean 0 and length 1, whose products are correlations. A flat row is all 0."""
    centred = patterns - patterns.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    varies = np.ptp(patterns, axis=1, keepdims=True) > 0
    return np.asarray(centred / np.where(varies, lengths, np.inf))


def marker_scores(patterns: Floats, masks: Booleans) -> Floats:
    """(genes, domains) correlations of (genes, locations) patterns with the domains' masks."""
    return shapes(patterns) @ shapes(masks.astype(float)).T


def territories(patterns: Floats, incidence: sparse.csr_array) -> Booleans:
    """(terms, locations): where a term's genes exceed the rest by over half their most."""
    unit = shapes(patterns)
    # Up to a positive factor, this is the mean of the term's genes less that of the rest.
    excess = incidence.T @ (unit - unit.mean(axis=0))
    return np.asarray(excess > excess.max(axis=1, keepdims=True) / 2)


def rank_sums(scores: Floats, incidence: sparse.csr_array) -> Floats:
    """(terms, domains) z of Wilcoxon's test that a term's genes mark a domain better than others.

    Ranks keep one outstanding gene from speaking for its whole term.
    """
    ranks = pd.DataFrame(scores).rank().to_numpy()
    genes, sizes = len(ranks), incidence.sum(axis=0)[:, None]
    spread = np.sqrt(sizes * (genes - sizes) / (genes - 1) * ranks.var(axis=0))
    sums = incidence.T @ (ranks - ranks.mean(axis=0))
    return np.asarray(sums / np.where(spread > 0, spread, np.inf))


def matches(patterns: Floats, masks: Booleans, incidence: sparse.csr_array) -> list[Match]:
    """Each term that matches a domain, with the one that it overlaps most. The surest first.

    `incidence` is (genes, terms), of 0 and 1.
    """
    if not incidence.nnz:
        return []
    territory, sizes = territories(patterns, incidence), masks.sum(axis=1)
    shared = territory.astype(float) @ masks.T
    overlap = 2 * shared / (territory.sum(axis=1, keepdims=True) + sizes)
    z = rank_sums(marker_scores(patterns, masks), incidence)
    fits = (shared >= MOST * sizes) & (overlap >= MOST) & (z > -ndtri(CHANCE / z.size))
    best = (overlap * fits).argmax(axis=1)
    found = [
        Match(int(best[term]), int(term), float(overlap[term, best[term]]), territory[term])
        for term in np.flatnonzero(fits.any(axis=1))
    ]
    return sorted(found, key=lambda match: -z[match.term, match.domain])


FEWEST_GENES = 5
"""That a term needs to have a territory."""
JOINED = 0.75
"""The share of a territory that must be in pieces which reach into the domain."""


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
    """The same domains, with `markers` and `names` that draw on these annotations.

    Give the files that the config has under `annotations`, and the `stage` and `view` if the
    patterns had none.
    """
    means = gene_means(found.sources["patterns"])
    means = replace(means, view=parse_view(view) or means.view)
    ids = read_gene_ids(str(gene_ids) if gene_ids else None)
    within = bdgp_stage(parse_stage(str(stage)) or found.origin.stage)
    sources = read_sources(ids, within, ontology, gaf, anatomy, None)
    if transcription_factors:
        sources += read_transcription_factors(str(transcription_factors), ids)
    known_as = [ids.resolve([gene]) or gene for gene in means.rows["gene"]]
    if sources and not any(restrict(source, known_as).terms for source in sources):
        raise InputError("These files annotate none of the genes. Give gene_ids to match names.")
    named = describe(found.domains, means, sources, known_as)
    return Domains(found.sources | named.sources, replace(found.origin, view=means.view))


def describe(
    domains: pd.DataFrame,
    means: Patterns,
    sources: Sequence[Annotations],
    known_as: Sequence[str] = (),
) -> DomainNames:
    """`means` has a row for each gene, and `known_as` their ids if the sources use others."""
    labels = domains.set_index("location")["cluster"].reindex(means.locations, fill_value=0)
    clusters = sorted(set(domains["cluster"]))
    masks = labels.to_numpy(int) == np.array(clusters, int)[:, None]
    # Thick tissue is dark in every image, and would make an unstained gene a marker of the middle.
    own = means.values - tissue_level(means.values, means.gene_of_row) if clusters else means.values
    ids = list(known_as or means.rows["gene"])
    genes = means.rows.assign(transcription_factor=pd.Series(factor_flags(ids, sources)))
    markers = marker_table(genes, marker_scores(own, masks), clusters)
    names = _terms(own, masks, means.cells, ids, sources).join(
        position_table(means.cells, labels.to_numpy(int), means.view)
    )
    names.insert(0, "cluster", clusters)
    names.insert(1, "name", _distinct_names(names, means.view))
    return DomainNames({"markers": markers, "names": names.join(first_markers(markers, clusters))})


def _terms(
    patterns: Floats,
    masks: Booleans,
    cells: Cells,
    genes: Sequence[str],
    sources: Sequence[Annotations],
) -> pd.DataFrame:
    """Each domain's anatomy term, if it has one, and its overlap with that term's territory."""
    terms, overlaps = [""] * len(masks), np.full(len(masks), np.nan)
    for source in (source for source in sources if source.source == "anatomy" and len(masks)):
        known = restrict(source, genes, FEWEST_GENES)
        kept = np.flatnonzero([is_structure(term) for term in known.terms])
        for match in matches(patterns, masks, known.incidence[:, kept]):
            if not terms[match.domain] and _is_one_place(
                cells, match.territory, masks[match.domain]
            ):
                terms[match.domain] = known.terms[kept[match.term]]
                overlaps[match.domain] = round(match.overlap, 2)
    return pd.DataFrame({"term": terms, "term_overlap": overlaps})


def _is_one_place(cells: Cells, territory: Booleans, domain: Booleans) -> bool:
    """Foregut genes are in the hindgut too, and nothing here tells which of the two is meant."""
    joined = sum(len(piece) for piece in cells.pieces(territory.astype(int)) if domain[piece].any())
    return not cells.placed or bool(joined >= JOINED * territory.sum())


def _distinct_names(table: pd.DataFrame, view: str) -> list[str]:
    """Domains that would share a name add their extents, an axis at a time, then their number."""
    choices = []
    for row in table.to_dict("records"):
        number = f"domain {row['cluster']}"
        name = row["term"].replace(" in statu nascendi", "") or row["position"] or number
        extent = spans([row[column] for column in EXTENT], view)
        details = [", ".join(extent[:1]) or number, ", ".join(extent) or number, number]
        choices.append([name, *(f"{name} ({detail})" for detail in details)])
    names = [own[0] for own in choices]
    for step in (1, 2, 3):
        counts = Counter(names)
        names = [own[step] if counts[n] > 1 else n for n, own in zip(names, choices, strict=True)]
    return names
