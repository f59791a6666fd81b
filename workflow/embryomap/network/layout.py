"""Lay a network's modules out for drawing, and export it for other programs that draw graphs."""

import networkx as nx
import numpy as np
import pandas as pd

from embryomap.arrays import Floats, Integers, Points
from embryomap.network.graph import (
    Edges,
)
from embryomap.network.modules import NO_MODULE

# A disc of n genes has this radius times sqrt(n), which sets its genes about one unit apart.
DISC_RADIUS = 0.62
DISC_GAP = 0.9


def lay_out(edges: Edges, modules: Integers, seed: int) -> Points:
    """Return (genes, 2) positions for drawing. Genes without an edge get NaN.

    Each module fills a disc of its own, and so does each connected group of the remaining genes.
    """
    graph = nx.Graph(zip(edges.first.tolist(), edges.second.tolist(), strict=True))
    numbers = range(1, modules.max(initial=0) + 1)
    groups = [np.flatnonzero(modules == number).tolist() for number in numbers]
    remaining = graph.subgraph(gene for gene in graph if modules[gene] == NO_MODULE)
    pieces = [sorted(piece) for piece in nx.connected_components(remaining)]
    groups += sorted(pieces, key=lambda genes: (-len(genes), genes))

    group_of = {gene: index for index, genes in enumerate(groups) for gene in genes}
    links = np.zeros((len(groups), len(groups)))
    for first, second in graph.edges:
        links[group_of[first], group_of[second]] += 1
    radii = DISC_RADIUS * np.sqrt([len(genes) for genes in groups])
    centres = _pack_discs(radii, links + links.T)
    positions = np.full((len(modules), 2), np.nan)
    for genes, radius, centre in zip(groups, radii, centres, strict=True):
        positions[genes] = centre + radius * _fill_unit_disc(graph, genes, seed)
    return positions


def _fill_unit_disc(graph: nx.Graph, genes: list[int], seed: int) -> Points:
    """Make a spring layout, and even it out along the radius so that a dense core can be read."""
    piece = nx.from_numpy_array(nx.to_numpy_array(graph, genes))
    points = np.array(list(nx.spring_layout(piece, seed=seed, method="force").values()))
    points -= np.median(points, axis=0)
    rank = np.argsort(np.argsort(np.hypot(*points.T)))
    radius = np.sqrt((rank + 0.5) / len(genes))
    angle = np.arctan2(points[:, 1], points[:, 0])
    return radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])


def _pack_discs(radii: Floats, links: Floats) -> Points:
    """Return the discs' centres. Each is set beside an earlier one, near those it has edges to."""
    centres = np.zeros((len(radii), 2))
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    with_room = np.zeros(0, int)  # The discs that still have a free spot beside them.
    for index in range(1, len(radii)):
        placed, reach = centres[:index], radii[:index] + radii[index] + DISC_GAP
        with_room = np.append(with_room, index - 1)
        spots = (placed[with_room, None] + reach[with_room, None, None] * directions).reshape(-1, 2)
        distance = np.linalg.norm(spots[:, None] - placed, axis=2)
        is_free = (distance >= reach - 1e-9).all(axis=1)
        if is_free.any():
            # The second term draws discs to the middle, less so sideways, as figures are wide.
            cost = distance @ links[index, :index] + np.hypot(spots[:, 0] * 0.7, spots[:, 1])
            centres[index] = spots[np.where(is_free, cost, np.inf).argmin()]
        else:
            centres[index] = (placed[:, 0] + reach).max(), 0
        with_room = with_room[is_free.reshape(len(with_room), -1).any(axis=1)]
    return centres


def write_graphml(genes: pd.DataFrame, edges: pd.DataFrame, path: str) -> None:
    """Write the connected genes, and the edges with their numbers, for Cytoscape and Gephi."""
    graph = nx.Graph()
    for row in genes[genes["degree"] > 0].to_dict("records"):
        gene = row.pop("gene")
        graph.add_node(gene, **{str(key): value for key, value in row.items() if pd.notna(value)})
    numbers = edges.select_dtypes("number").dropna(axis=1).to_dict("records")
    graph.add_edges_from(zip(edges["gene_a"], edges["gene_b"], numbers, strict=False))
    nx.write_graphml_xml(graph, path)
