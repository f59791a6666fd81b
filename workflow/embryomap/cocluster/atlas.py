"""The domains' part of the atlas.

How far a map can be trusted, in sentences, from the rows of summary.tsv.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from embryomap.atlas.section import DatasetAtlas, Json, Sentence, joined, link, pack_table
from embryomap.cocluster.choosing import STABLE, usual_k
from embryomap.cocluster.naming import LISTED, UNNAMED
from embryomap.cocluster.tables import SUMMARY, DomainNames, Domains
from embryomap.enrichment.atlas import pack_terms, term_findings
from embryomap.enrichment.tables import DomainTerms


def choice_verdict(summary: pd.DataFrame, fit: pd.Series) -> str:
    """Why `fit` is the one that is shown."""
    k, stability = fit["k"], fit["stability"]
    if pd.notna(fit["half_agreement"]):
        why = "the finest on which halves of the genes agree about as well as on any"
        if summary["beats_tiles"].eq(True).any():
            return f"The suggested map has {k} domains: of those that beat tiles, {why}."
        none = "No map is better than tiles. " * bool(summary["beats_tiles"].notna().any())
        return f"{none}The map that is shown has {k} domains: {why}."
    if not fit["suggested"]:
        return f"The finest map has {k} domains. With one restart, its stability is unknown."
    if stability >= STABLE:
        return f"The finest stable map has {k} domains (stability {stability:.2f})."
    return (
        f"No map is stable: restarts redraw much of each. The best has {k} domains "
        f"(stability {stability:.2f}, where {STABLE} would be stable)."
    )


def map_verdict(fit: pd.Series) -> str:
    if pd.isna(fit["half_agreement"]):
        return (
            "This map was not tested on unseen genes, which takes "
            f"{2 * fit['k']} genes with a pattern, and coclustering.splits above 0."
        )
    explains = f"explains {fit['explained']:.1%} of the variance in genes that it has not seen"
    agrees = (
        f"Maps from two halves of the genes agree at {fit['half_agreement']:.2f} "
        "(1 is the same map, and 0 is chance)."
    )
    if pd.isna(fit["beats_tiles"]):
        return f"This map {explains}. Without positions there are no tiles to beat. {agrees}"
    verdict = "beats" if fit["beats_tiles"] else "is no better than"
    return (
        f"This map {verdict} tiles, which are drawn from positions alone: it {explains}, "
        f"and they explain {fit['tiles_explained']:.1%}. {agrees}"
    )


HEADING = "Domains"
NAMES_IN_FINDINGS = 3
MARKER_COLUMNS = ["cluster", "gene", "rank", "score", "transcription_factor", "unnamed", "n_images"]


def content(atlas: DatasetAtlas) -> Json:
    fits = [_fit(atlas, fit) for _, fit in atlas.required(SUMMARY).iterrows()]
    return {"fits": fits, "markersListed": LISTED}


def _fit(atlas: DatasetAtlas, fit: pd.Series) -> dict[Any, Any]:
    head = {"k": fit["k"], "suggested": fit["suggested"], "reason": fit["reason"]}
    if fit["reason"]:
        return head
    scores = {name: fit[name] for name in ("explained", "tiles_explained") if pd.notna(fit[name])}
    return head | scores | {"verdict": map_verdict(fit)} | _map(atlas, fit["k"])


def _map(atlas: DatasetAtlas, k: int) -> dict[Any, Any]:
    domains = atlas.required(Domains.domains, k=k).set_index("location")
    domains = domains.reindex(atlas.patterns.locations)
    members = atlas.required(Domains.genes, k=k)
    members = members.assign(gene=atlas.numbered(members["gene"])).groupby(["cluster", "gene"])
    markers = atlas.required(DomainNames.markers, k=k)
    markers = markers.assign(
        gene=atlas.numbered(markers["gene"]),
        unnamed=[bool(UNNAMED.fullmatch(symbol)) for symbol in markers["symbol"]],
    )
    tiles = atlas.required(Domains.tiles, k=k).set_index("location")["cluster"]
    names = atlas.required(DomainNames.names, k=k)
    return {
        "labels": domains["cluster"].fillna(0).astype(int).tolist(),
        "tiles": tiles.reindex(domains.index).fillna(0).astype(int).tolist(),
        "stability": domains["stability"].fillna(0).round(2).tolist(),
        "clusters": pack_table(
            atlas.required(Domains.clusters, k=k).merge(names, "left", "cluster")
        ),
        "markers": pack_table(markers, MARKER_COLUMNS),
        "members": pack_table(
            members["weight"].agg(weight="max", images="size").round(2).reset_index()
        ),
        "terms": pack_terms(atlas, DomainTerms, k=k),
        "chance": pack_table(atlas.table(DomainTerms.null, k=k)),
    }


def findings(atlas: DatasetAtlas) -> Iterator[str]:
    summary = atlas.required(SUMMARY)
    if (k := usual_k(summary)) is None:
        yield summary["reason"].iloc[0]
        return
    fit: pd.Series = summary[summary["k"] == k].iloc[0]
    yield Sentence(choice_verdict(summary, fit), " ", link("See the map.", "domains", k=k))
    if fit["suggested"] and pd.isna(fit["half_agreement"]):
        yield (
            "Stability is how far a domain keeps its place when the fit starts afresh: "
            "1 is the same place every time, and 0 is no overlap."
        )
    yield map_verdict(fit)
    yield from _name_findings(atlas.required(DomainNames.names, k=k), k)
    yield from term_findings(atlas, DomainTerms, "domain", k=k)


def _name_findings(names: pd.DataFrame, k: int) -> Iterator[str]:
    matched = names[names["term"] != ""].sort_values("term_overlap", ascending=False, kind="stable")
    shown = (matched if len(matched) else names[names["markers"] != ""])[:NAMES_IN_FINDINGS]
    rows = shown[["cluster", "name", "markers"]].to_numpy()
    examples = joined("; ", (_example(k, *row) for row in rows))
    if len(matched):
        count = f"{len(matched)} of {len(names)} domains match the territory of an anatomy term. "
        yield Sentence(count, "The closest, with their first markers: ", examples, ".")
    elif examples:
        unnamed = "No domain is named for an anatomy term. "
        yield Sentence(unnamed, "The first, with their markers: ", examples, ".")


def _example(k: int, cluster: int, name: str, markers: str) -> Sentence:
    domain = link(f"domain {cluster}", "domains", k=k, domain=cluster)
    genes = joined(", ", (link(gene, "genes", gene=gene) for gene in markers.split(", ")[:3]))
    return Sentence(name, " (", domain, ": ", genes, ")")


def methods(atlas: DatasetAtlas) -> Json | None:
    summary = atlas.required(SUMMARY)
    if (shown := usual_k(summary)) is None:
        return None
    fitted = summary[summary["reason"] == ""]
    names = [atlas.required(DomainNames.names, k=k) for k in fitted["k"]]
    return {
        "fitted": fitted["k"].tolist(),
        "shown": shown,
        "halved": fitted["k"][fitted["half_agreement"].notna()].tolist(),
        "tiles": fitted["beats_tiles"].notna().any(),
        "tissue": atlas.has_tissue,
        "named": any(any(table["term"]) for table in names),
    }
