"""The domains' section of the atlas: each map, what marks its domains, and how far to trust it."""

from collections.abc import Iterator
from pathlib import Path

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
from embryomap.cocluster.choosing import STABLE, usual_k
from embryomap.cocluster.naming import LISTED, UNNAMED, short_term
from embryomap.cocluster.tables import SUMMARY, DomainNames, Domains
from embryomap.cocluster.territories import FALSE_NAME_RATE, TERRITORY_LEVEL
from embryomap.enrichment.atlas import pack_terms, term_findings
from embryomap.enrichment.tables import DomainTerms
from embryomap.tissue import FEWEST_GENES_FOR_TISSUE

# The findings give this many domains as examples, each with this many markers.
EXAMPLE_DOMAINS = 3
EXAMPLE_MARKERS = 3
FIRM_AGREEMENT = 0.8  # Below this adjusted Rand index, two maps differ plainly to the eye.
MARKER_COLUMNS = ["cluster", "gene", "rank", "score", "transcription_factor", "unnamed", "n_images"]


def content(atlas: DatasetAtlas) -> Json:
    """Pack each k's map or, where that k was not fitted, the reason."""
    fits = []
    for _, fit in atlas.required(SUMMARY).iterrows():
        packed = {"k": fit["k"], "suggested": fit["suggested"], "reason": fit["reason"]}
        if not fit["reason"]:
            packed["verdict"] = map_verdict(fit)
            for score in ("explained", "tiles_explained"):
                if pd.notna(fit[score]):
                    packed[score] = fit[score]
            packed |= _pack_map(atlas, fit["k"])
        fits.append(packed)
    return {"fits": fits, "markersListed": LISTED, "territoryLevel": TERRITORY_LEVEL}


def _pack_map(atlas: DatasetAtlas, k: int) -> Json:
    """Pack one map and its tables. A location that is in no domain has the label 0."""
    locations = atlas.patterns.locations
    domains = atlas.required(Domains.domains, k=k).set_index("location").reindex(locations)
    tiles = atlas.required(Domains.tiles, k=k).set_index("location").reindex(locations)
    names = atlas.required(DomainNames.names, k=k)
    clusters = atlas.required(Domains.clusters, k=k).merge(names, how="left", on="cluster")

    stains = atlas.required(Domains.genes, k=k)
    stains = stains.assign(gene=atlas.gene_numbers(stains["gene"]))
    members = stains.groupby(["cluster", "gene"])["weight"].agg(weight="max", stains="size")

    markers = atlas.required(DomainNames.markers, k=k)
    markers = markers.assign(
        gene=atlas.gene_numbers(markers["gene"]),
        unnamed=[bool(UNNAMED.fullmatch(symbol)) for symbol in markers["symbol"]],
    )
    return {
        "territories": pack_table(atlas.table(DomainNames.territories, k=k)),
        "labels": domains["cluster"].fillna(0).astype(int).tolist(),
        "tiles": tiles["cluster"].fillna(0).astype(int).tolist(),
        "stability": domains["stability"].fillna(0).round(2).tolist(),
        "clusters": pack_table(clusters),
        "markers": pack_table(markers, MARKER_COLUMNS),
        "members": pack_table(members.round(2).reset_index()),
        "terms": pack_terms(atlas, DomainTerms, k=k),
        "chance": pack_table(atlas.table(DomainTerms.null, k=k)),
    }


def findings(atlas: DatasetAtlas) -> Iterator[str]:
    summary = atlas.required(SUMMARY)
    if (k := usual_k(summary)) is None:
        yield Detail(summary["reason"].iloc[0])
        return
    fit: pd.Series = summary[summary["k"] == k].iloc[0]
    yield choice_verdict(summary, fit)
    if fit["suggested"] and pd.isna(fit["half_agreement"]):
        yield Detail(
            "Stability is how far a domain keeps its place when the fit starts afresh: "
            "1 is the same place every time, and 0 is no overlap."
        )
    names = atlas.required(DomainNames.names, k=k)
    yield from _name_findings(names, k)
    yield Detail(map_verdict(fit))
    yield from term_findings(atlas, DomainTerms, "domain", k=k)
    if atlas.has(DomainTerms.null, k=k) and any(names["term"]):
        yield Detail(
            "A name weighs the patterns of all genes, while enrichment counts only the genes that "
            "were assigned to the domain. So a domain can have one without the other."
        )


def choice_verdict(summary: pd.DataFrame, fit: pd.Series) -> Sentence:
    """Say why `fit`, a row of summary.tsv, is the map that is shown."""
    domains = link(f"{fit['k']} domains", "domains", k=fit["k"])
    if pd.notna(fit["half_agreement"]):
        why = (
            ", which are regions that express the same genes. It is the most detailed of the maps "
            "that change least when the genes are split into two halves, and each is mapped alone."
        )
        if summary["beats_tiles"].eq(True).any():
            return Sentence("We suggest ", domains, why)
        if summary["beats_tiles"].notna().any():
            doubt = "No map is better than tiles, which are patches drawn from positions alone. "
            return Sentence(doubt, "We show ", domains, why)
        return Sentence("We show ", domains, why)
    if not fit["suggested"]:
        unknown = ". With one restart, its stability is unknown."
        return Sentence("The most detailed map has ", domains, unknown)
    stability = f"stability {fit['stability']:.2f}"
    if fit["stability"] >= STABLE:
        return Sentence("The most detailed stable map has ", domains, f" ({stability}).")
    return Sentence(
        "No map is stable: restarts redraw much of each. The best has ",
        domains,
        f" ({stability}, where {STABLE} would be stable).",
    )


def map_verdict(fit: pd.Series) -> str:
    """Say how well a map, given as its row of summary.tsv, holds for genes that it has not seen."""
    if pd.isna(fit["half_agreement"]):
        return (
            "This map was not tested on unseen genes. That takes "
            f"{2 * fit['k']} genes with a pattern, and coclustering.splits above 0."
        )
    borders = "The borders are firm"
    if fit["half_agreement"] < FIRM_AGREEMENT:
        borders = "Many borders are uncertain"
    agreement = (
        f"{borders}: maps from two random halves of the genes agree at "
        f"{fit['half_agreement']:.2f} (1 is the same map, and 0 is chance)."
    )
    explained = f"explains {fit['explained']:.1%} of the variance in genes that it has not seen"
    if pd.isna(fit["beats_tiles"]):
        return f"{agreement} Each {explained}. Without positions, no baseline can be drawn."
    verdict = "beats" if fit["beats_tiles"] else "is no better than"
    return (
        f"{agreement} The map {verdict} tiles, which are plain patches drawn from positions alone: "
        f"it {explained}, and tiles explain {fit['tiles_explained']:.1%}."
    )


def _name_findings(names: pd.DataFrame, k: int) -> Iterator[str]:
    """Give the anatomy terms with the best evidence or, if there are none, the first domains."""
    named = names[names["term"] != ""]
    with_markers = names[names["markers"] != ""]
    if len(named):
        evidence = "term_z" if "term_z" in named else "term_overlap"  # Version 0.2 had no z.
        surest = named.sort_values(evidence, ascending=False, kind="stable").drop_duplicates("term")
        verb = "is" if len(named) == 1 else "are"
        count = f"{len(named)} of {len(names)} domains {verb} named for an anatomy term. "
        yield Sentence(count, "The surest, with their first markers: ", _examples(surest, k), ".")
    elif len(with_markers):
        yield Sentence("The first domains, with their markers: ", _examples(with_markers, k), ".")


def _examples(names: pd.DataFrame, k: int) -> Sentence:
    examples = []
    for row in names.head(EXAMPLE_DOMAINS).to_dict("records"):
        domain = link(f"domain {row['cluster']}", "domains", k=k, domain=row["cluster"])
        symbols = row["markers"].split(", ")[:EXAMPLE_MARKERS]
        markers = joined(", ", (link(symbol, "genes", gene=symbol) for symbol in symbols))
        name = short_term(row["term"]) or row["name"]
        examples.append(Sentence(name, " (", domain, ": ", markers, ")"))
    return joined("; ", examples)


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
        "tissue": len(atlas.patterns.of_control().genes) >= FEWEST_GENES_FOR_TISSUE,
        "named": any(any(table["term"]) for table in names),
        "false_name_rate": FALSE_NAME_RATE,
    }


DOMAINS = Section(
    heading="Domains",
    assets=Path(__file__).with_name("atlas_data"),
    has_run=lambda atlas: atlas.has(SUMMARY),
    findings=findings,
    methods=methods,
    content=content,
)
