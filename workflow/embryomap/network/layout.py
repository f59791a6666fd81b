"""Positions for drawing a network, with each module in a disc of its own."""

import networkx as nx
import numpy as np

from embryomap.arrays import Floats, Integers, Points
from embryomap.network.graph import Edges

GAP = 0.9


def lay_out(edges: Edges, modules: Integers, seed: int) -> Points:
    """(genes, 2) positions, about one unit apart. Genes without an edge get NaN."""
    graph = nx.Graph(zip(edges.first.tolist(), edges.second.tolist(), strict=True))
    groups = [np.flatnonzero(modules == m).tolist() for m in range(1, modules.max(initial=0) + 1)]
    loose = graph.subgraph(gene for gene in graph if not modules[gene])
    groups += sorted(map(sorted, nx.connected_components(loose)), key=lambda g: (-len(g), g))
    group_of = {gene: index for index, genes in enumerate(groups) for gene in genes}
    links = np.zeros((len(groups), len(groups)))
    for a, b in graph.edges:
        links[group_of[a], group_of[b]] += 1
    radii = 0.62 * np.sqrt([len(genes) for genes in groups])
    positions = np.full((len(modules), 2), np.nan)
    for genes, radius, centre in zip(groups, radii, _pack(radii, links + links.T), strict=True):
        positions[genes] = centre + radius * _fill_disc(graph, genes, seed)
    return positions


def _fill_disc(graph: nx.Graph, genes: list[int], seed: int) -> Points:
    """A spring layout, evened out along the radius so that a dense core can be read."""
    piece = nx.from_numpy_array(nx.to_numpy_array(graph, genes))
    points = np.array(list(nx.spring_layout(piece, seed=seed, method="force").values()))
    points -= np.median(points, axis=0)
    rank = np.argsort(np.argsort(np.hypot(*points.T)))
    angle = np.arctan2(points[:, 1], points[:, 0])
    return np.sqrt((rank + 0.5) / len(genes))[:, None] * np.column_stack(
        [np.cos(angle), np.sin(angle)]
    )


def _pack(radii: Floats, links: Floats) -> Points:
    """Set each disc against one already placed, near those that it is linked to."""
    centres = np.zeros((len(radii), 2))
    turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    around = np.column_stack([np.cos(turn), np.sin(turn)])
    free = np.zeros(0, int)
    for index in range(1, len(radii)):
        placed, reach = centres[:index], radii[:index] + radii[index] + GAP
        free = np.append(free, index - 1)
        spots = (placed[free, None] + reach[free, None, None] * around).reshape(-1, 2)
        distance = np.linalg.norm(spots[:, None] - placed, axis=2)
        fits = (distance >= reach - 1e-9).all(axis=1)
        if fits.any():
            cost = distance @ links[index, :index] + np.hypot(spots[:, 0] * 0.7, spots[:, 1])
            centres[index] = spots[np.where(fits, cost, np.inf).argmin()]
        else:
            centres[index] = (placed[:, 0] + reach).max(), 0
        free = free[fits.reshape(len(free), -1).any(axis=1)]
    return centres
