"""The network's part of the atlas."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from embryomap.atlas.section import DatasetAtlas, Json, Sentence, link, pack_table
from embryomap.enrichment.atlas import pack_terms, term_findings
from embryomap.enrichment.tables import HubTerms, ModuleTerms
from embryomap.network.selected import read_kernel, read_sweep
from embryomap.network.tables import KERNEL, NETWORKS, Network, along_the_egg
from embryomap.settings import penalty_for, with_penalty

HEADING = "Network"


def content(atlas: DatasetAtlas) -> Json:
    return {"network": _network(atlas)}


def _network(atlas: DatasetAtlas) -> Json:
    summary, genes = (
        atlas.required(Network.summary).iloc[0],
        atlas.required(Network.genes),
    )
    genes = genes[genes["degree"] > 0].assign(
        hub=genes["gene"].isin(atlas.required(Network.hubs)["gene"])
    )
    edges = atlas.required(Network.edges)
    edges = edges.assign(a=atlas.numbered(edges["gene_a"]), b=atlas.numbered(edges["gene_b"]))
    return {
        "reason": summary["reason"],
        "lambda": None if summary["reason"] else float(summary["lambda"]),
        "genes": pack_table(
            genes.assign(gene=atlas.numbered(genes["gene"])).drop(columns=["symbol", "penalty"])
        ),
        "edges": pack_table(edges, ["a", "b", "partial_correlation", "support"]),
        **_sweep(atlas, summary["lambda"]),
        "places": _places(atlas),
        "terms": pack_terms(atlas, ModuleTerms),
        "chance": pack_table(atlas.table(ModuleTerms.null)),
        "hubTerms": pack_terms(atlas, HubTerms),
    }


def _places(atlas: DatasetAtlas) -> Json | None:
    places = atlas.required(Network.places).set_index("location")
    if places["x"].isna().all():
        return None
    places = places.reindex(atlas.patterns.locations).fillna(0)
    return pack_table(places, ["share_of_edges", "share_of_genes"])


def _sweep(atlas: DatasetAtlas, selected: float) -> Json:
    """From the sparsest network on. A negative edge has its second gene as -1 - index."""
    position = np.array(atlas.numbered(pd.Series(read_kernel(atlas.work_file(KERNEL)).genes)), int)
    sweep, used, skipped = [], 0, []
    for penalty, edges in sorted(
        read_sweep(atlas.work_file(NETWORKS)).networks.items(), reverse=True
    ):
        used += len(edges)
        if used > atlas.budget.edges and penalty != selected:
            skipped.append(penalty)
        elif len(edges) or penalty == selected:
            second = np.where(
                edges.partial_correlation > 0,
                position[edges.second],
                -1 - position[edges.second],
            )
            sweep.append(
                {"lambda": penalty, "a": position[edges.first].tolist(), "b": second.tolist()}
            )
    if skipped:
        atlas.omitted.append(f"the dense networks at lambda {max(skipped):g} and below")
    return {"sweep": sweep[::-1], "tooDense": max(skipped, default=None)}


def findings(atlas: DatasetAtlas) -> Iterator[str]:
    summary = atlas.required(Network.summary).iloc[0]
    if summary["reason"]:
        yield summary["reason"]
        return
    modules = f"{summary['modules']} module{'s' * int(summary['modules'] != 1)}"
    yield Sentence(
        f"At lambda {summary['lambda']:g} (the penalty on edges: the higher, the fewer), "
        f"{summary['edges']:,} edges link "
        f"{summary['connected_genes']:,} of {summary['dataset_genes']:,} genes "
        f"({summary['connected_genes'] / summary['dataset_genes']:.0%}), and "
        f"{summary['genes_in_modules']:,} of those are in ",
        link(modules, "network"),
        ". An edge means co-expression, not regulation.",
    )
    if (places := atlas.required(Network.places))["x"].notna().any():
        edges, genes = (
            ", ".join(f"{share:.0%}" for share in shares)
            for _, shares in along_the_egg(places, 5).items()
        )
        yield (
            f"From anterior to posterior, the fifths of the egg hold {edges} of the positive "
            f"edges, against {genes} of the genes' patterns."
        )
    if (support := atlas.required(Network.edges)["support"]).notna().all():
        yield f"{(support >= 0.5).mean():.0%} of edges return in half of the resamples or more."
    if (agreement := atlas.table(Network.agreement)) is not None:
        for row in agreement[agreement["selected"]].dropna().to_dict("records"):
            yield (
                f"Linked genes share anatomy terms {row['agreement']:.1f} times as much as any "
                f"two genes do, and {row['agreement_connected']:.1f} times as much as any two "
                "connected ones."
            )
    yield from term_findings(atlas, ModuleTerms, "module")


def methods(atlas: DatasetAtlas) -> Json | None:
    summary, sweep = atlas.required(Network.summary).iloc[0], atlas.required(Network.sweep)
    if summary["reason"]:
        return None
    settings, genes = atlas.run.provenance["config"]["network"], atlas.required(Network.genes)
    return {
        "settings": with_penalty(settings, penalty_for(len(genes), settings["penalty"])),
        "selected": summary["lambda"],
        "lambdas": sweep["lambda"][sweep["converged"]].tolist(),
        "modules": int(summary["modules"]),
        "resampled": atlas.required(Network.edges)["support"].notna().any(),
        "tissue": atlas.has_tissue,
    }
