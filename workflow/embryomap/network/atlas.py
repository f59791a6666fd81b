"""The network's section of the atlas: the graph at each lambda, its modules and its hubs."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from embryomap.atlas.section import (
    DatasetAtlas,
    Detail,
    Json,
    Section,
    Sentence,
    link,
    pack_table,
)
from embryomap.embryos import counted
from embryomap.enrichment.atlas import pack_terms, term_findings
from embryomap.enrichment.tables import HubTerms, ModuleTerms
from embryomap.network.selected import read_kernel, read_sweep
from embryomap.network.tables import KERNEL, NETWORKS, Network, along_the_egg
from embryomap.plotting.style import EDGE_COLOURS, module_colour
from embryomap.settings import penalty_for, with_penalty
from embryomap.tissue import FEWEST_GENES_FOR_TISSUE

CROWDED = 0.1  # A fifth of the egg is named if its share of edges exceeds its stain's by this much.


def content(atlas: DatasetAtlas) -> Json:
    """Pack the selected network and the sweep or, if no network was found, the reason."""
    summary = atlas.required(Network.summary).iloc[0]
    if summary["reason"]:
        return {"network": {"reason": summary["reason"]}}
    genes = atlas.required(Network.genes)
    genes = genes[genes["degree"] > 0].drop(columns=["symbol", "penalty"])
    genes = genes.assign(
        hub=genes["gene"].isin(atlas.required(Network.hubs)["gene"]),
        gene=atlas.gene_numbers(genes["gene"]),
        y=-genes["y"],  # On a page y runs down, which would mirror the figure in network.pdf.
    )
    edges = atlas.required(Network.edges)
    edges = edges.assign(
        a=atlas.gene_numbers(edges["gene_a"]), b=atlas.gene_numbers(edges["gene_b"])
    )
    modules = range(genes["module"].to_numpy(int).max(initial=0) + 1)
    network = {
        "colours": EDGE_COLOURS | {"modules": [module_colour(module) for module in modules]},
        "lambda": float(summary["lambda"]),
        "genes": pack_table(genes),
        "edges": pack_table(edges, ["a", "b", "partial_correlation", "support"]),
        "places": _pack_places(atlas),
        "terms": pack_terms(atlas, ModuleTerms),
        "chance": pack_table(atlas.table(ModuleTerms.null)),
        "hubTerms": pack_terms(atlas, HubTerms),
    }
    return {"network": network | _pack_sweep(atlas, summary["lambda"])}


def _pack_places(atlas: DatasetAtlas) -> Json | None:
    """Pack each location's share of the edges, unless the locations have no positions."""
    places = atlas.required(Network.places).set_index("location")
    if places["x"].isna().all():
        return None
    places = places.reindex(atlas.patterns.locations).fillna(0)
    return pack_table(places, ["share_of_edges", "share_of_genes"])


def _pack_sweep(atlas: DatasetAtlas, selected: float) -> Json:
    """Pack the network at each lambda. Past the budget, the densest networks are left out.

    An edge joins the genes `a` and `b`. To save space, a negative edge stores -1 - b for its `b`.
    """
    kernel_genes = pd.Series(read_kernel(atlas.work_file(KERNEL)).genes)
    numbers = np.array(atlas.gene_numbers(kernel_genes), int)
    networks = read_sweep(atlas.work_file(NETWORKS)).networks
    sweep, too_dense = [], []
    edge_count = 0
    for penalty, edges in sorted(networks.items(), reverse=True):
        edge_count += len(edges)
        if edge_count > atlas.budget.edges and penalty != selected:
            too_dense.append(penalty)
        elif len(edges) or penalty == selected:
            first, second = numbers[edges.first], numbers[edges.second]
            signed = np.where(edges.partial_correlation > 0, second, -1 - second)
            sweep.append({"lambda": penalty, "a": first.tolist(), "b": signed.tolist()})
    if too_dense:
        atlas.omitted.append(f"the dense networks at lambda {max(too_dense):g} and below")
    return {"sweep": sweep[::-1], "tooDense": max(too_dense, default=None)}


def findings(atlas: DatasetAtlas) -> Iterator[str]:
    summary = atlas.required(Network.summary).iloc[0]
    if summary["reason"]:
        yield Detail(summary["reason"])
        return
    linked, total = summary["connected_genes"], summary["dataset_genes"]
    modules = "They form no module."
    if count := summary["modules"]:
        modules = f"Of these genes, {summary['genes_in_modules']:,} are in "
        modules += f"{counted(count, 'module')}."
    yield Sentence(
        link("The network", "network"),
        f" links {linked:,} of {total:,} genes ({linked / total:.0%}) by ",
        f"{counted(summary['edges'], 'edge')}. {modules} ",
        "An edge joins genes with like patterns, and a module is a group of them. ",
        "That means co-expression, not regulation.",
    )
    yield from map(Detail, _edge_findings(atlas))
    yield from term_findings(atlas, ModuleTerms, "module")
    yield Detail(
        f"This is the network at lambda {summary['lambda']:g}. "
        "Lambda is the penalty on edges: the higher it is, the fewer are kept."
    )


def _edge_findings(atlas: DatasetAtlas) -> Iterator[str]:
    """Say how often the edges return in resamples, where they lie, and if anatomy supports them."""
    support = atlas.required(Network.edges)["support"]
    if support.notna().all():
        yield (
            f"{(support >= 0.5).mean():.0%} of the edges are firm: they return in at least half of "
            "the networks that were fitted to resampled data."
        )
    places = atlas.required(Network.places)
    if places["x"].notna().any():
        fifths = along_the_egg(places, 5)
        fifth = (fifths["share_of_edges"] - fifths["share_of_genes"]).to_numpy().argmax()
        edges, genes = fifths[["share_of_edges", "share_of_genes"]].iloc[fifth]
        if edges - genes >= CROWDED:
            yield (
                f"The network is uneven: the stretch from {20 * fifth} to {20 * fifth + 20}% of "
                f"egg length holds {edges:.0%} of the positive edges, but {genes:.0%} of the stain."
            )
    if (agreement := atlas.table(Network.agreement)) is not None:
        for row in agreement[agreement["selected"]].dropna().to_dict("records"):
            yield (
                f"Linked genes share anatomy terms {row['agreement']:.1f} times as much as any "
                f"two genes do, and {row['agreement_connected']:.1f} times as much as any two "
                "genes of the network."
            )


def methods(atlas: DatasetAtlas) -> Json | None:
    summary = atlas.required(Network.summary).iloc[0]
    if summary["reason"]:
        return None
    settings = atlas.run.provenance["config"]["network"]
    genes, sweep = atlas.required(Network.genes), atlas.required(Network.sweep)
    return {
        "settings": with_penalty(settings, penalty_for(len(genes), settings["penalty"])),
        "selected": summary["lambda"],
        "lambdas": sweep["lambda"][sweep["converged"]].tolist(),
        "modules": int(summary["modules"]),
        "resampled": atlas.required(Network.edges)["support"].notna().any(),
        "tissue": len(atlas.patterns.of_control().genes) >= FEWEST_GENES_FOR_TISSUE,
    }


NETWORK = Section(
    heading="Network",
    assets=Path(__file__).with_name("atlas_data"),
    has_run=lambda atlas: atlas.has(Network.summary),
    findings=findings,
    methods=methods,
    content=content,
)
