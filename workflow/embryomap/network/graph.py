"""Edges, the choice of lambda, hubs, and the degree distribution.

Positions for drawing a network, with each module in a disc of its own.

Spectral modules of a network that falls into many pieces.

Plain spectral clustering spends its clusters on isolated pairs. Here each connected piece is
clustered by itself, and the modules are shared among the pieces so that modularity is highest.

Edge agreement: do linked genes share more anatomy terms than other pairs do?
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from scipy.sparse.csgraph import connected_components

from embryomap.annotations import TermSet
from embryomap.arrays import Floats, Integers, Points
from embryomap.kmeans import assign_directions, most_distinct_rows, unit_rows


@dataclass(frozen=True)
class Edges:
    """Pairs of gene indices, the smaller first, with their signed partial correlations."""

    first: Integers
    second: Integers
    partial_correlation: Floats

    def __len__(self) -> int:
        return len(self.first)

    @property
    def connected(self) -> Integers:
        return np.union1d(self.first, self.second)

    def degrees(self, gene_count: int) -> Integers:
        return np.bincount(np.concatenate([self.first, self.second]), minlength=gene_count)

    def positive_adjacency(self, gene_count: int) -> sparse.csr_array:
        """Genes that exclude each other are linked in the network, but are no module."""
        alike = self.partial_correlation > 0
        pairs = self.first[alike], self.second[alike]
        upper = sparse.csr_array((np.ones(alike.sum()), pairs), (gene_count, gene_count))
        return upper + upper.T


def edges_of(precision: sparse.csr_array) -> Edges:
    upper = sparse.triu(precision, 1, format="csr")
    upper.eliminate_zeros()
    upper.sort_indices()
    links, scale = upper.tocoo(), np.sqrt(precision.diagonal())
    return Edges(links.row, links.col, -links.data / (scale[links.row] * scale[links.col]))


def select_lambda(networks: Mapping[float, Edges], edges_per_gene: float) -> float | None:
    """The lambda whose edges per connected gene are closest to the target; the larger on a tie."""
    distance = {
        penalty: abs(len(edges) / len(edges.connected) - edges_per_gene)
        for penalty, edges in networks.items()
        if len(edges)
    }
    return min(distance, key=lambda penalty: (distance[penalty], -penalty), default=None)


def find_hubs(degrees: Integers, fraction: float) -> Integers:
    """The top `fraction` of connected genes by degree.

    Genes of one degree are in or out together: in, unless that would double the number of hubs.
    """
    ranked = np.argsort(-degrees, kind="stable")[: np.count_nonzero(degrees)]
    if not len(ranked):
        return ranked
    quota = int(np.ceil(round(fraction * len(ranked), 9)))
    lowest = degrees[ranked[quota - 1]]
    return ranked[degrees[ranked] >= lowest + (np.sum(degrees >= lowest) >= 2 * quota)]


def degree_distribution(degrees: Integers) -> tuple[Integers, Floats]:
    """Each degree that occurs, and the share of connected genes that have at least that degree."""
    levels, counts = np.unique(degrees[degrees > 0], return_counts=True)
    return levels, counts[::-1].cumsum()[::-1] / max(counts.sum(), 1)


def power_law_fit(degrees: Integers) -> tuple[float, float] | None:
    """The paper's gamma in P(degree >= k) = c k^-gamma, and R^2, by least squares on log scales."""
    levels, share = degree_distribution(degrees)
    if len(levels) < 3:
        return None
    x, y = np.log(levels), np.log(share)
    return float(-np.polyfit(x, y, 1)[0]), float(np.corrcoef(x, y)[0, 1] ** 2)


def share_within_modules(edges: Edges, modules: Integers) -> float:
    first, second = modules[edges.first], modules[edges.second]
    return float(np.mean((first == second) & (first > 0)))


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


SMALLEST_MODULE = 3
NO_MODULE = 0
RESOLUTION = 2
"""At 1, modularity keeps large modules merged, and spends the count on stray triples."""

Split = tuple[float, Integers]
"""A piece's share of the modularity, and its genes' labels from 0."""


def find_modules(adjacency: sparse.csr_array, count: int, cohesion: float = 0.5) -> Integers:
    """Label genes from 1, the largest module first. Genes in left-over pieces get NO_MODULE.

    More than the share `cohesion` of a module's edge ends must stay within it. So there are
    fewer than `count` modules where more would mean cutting up a tight group.
    """
    _, piece_of = connected_components(adjacency, directed=False)
    sizes = np.bincount(piece_of)
    pieces = [np.flatnonzero(piece_of == p) for p in np.flatnonzero(sizes >= SMALLEST_MODULE)]
    total = adjacency.sum()
    splits = [_splits(adjacency[genes][:, genes], count, total, cohesion) for genes in pieces]
    labels = np.full(adjacency.shape[0], NO_MODULE)
    for genes, options, share in zip(pieces, splits, _share_out(splits, count), strict=True):
        if share:
            labels[genes] = labels.max() + 1 + options[share][1]
    by_size = np.argsort(-np.bincount(labels)[1:], kind="stable")
    return np.concatenate([[NO_MODULE], np.argsort(by_size) + 1])[labels]


def _splits(piece: sparse.csr_array, most: int, total: float, cohesion: float) -> dict[int, Split]:
    """The piece in 1, 2, ... modules (Ng, Jordan & Weiss 2002), where all of them are sound."""
    most = min(most, piece.shape[0] // SMALLEST_MODULE)
    vectors = _leading_vectors(piece, most)
    degrees = piece.sum(axis=1)
    links = piece.tocoo()
    splits = {}
    for count in range(1, most + 1):
        embedding = vectors[:, :count]
        labels = assign_directions(embedding, most_distinct_rows(unit_rows(embedding), count))
        same = labels[links.row] == labels[links.col]
        inside = np.bincount(labels[links.row], links.data * same, count)
        volume = np.bincount(labels, degrees, count)
        is_large = np.bincount(labels, minlength=count) >= SMALLEST_MODULE
        if np.all(is_large & (inside > cohesion * volume)):
            splits[count] = (
                float(np.sum(inside / total - RESOLUTION * (volume / total) ** 2)),
                labels,
            )
    return splits


def _leading_vectors(piece: sparse.csr_array, count: int) -> Floats:
    """Adding the mean degree keeps them off dangling chains of genes (Qin & Rohe 2013)."""
    degrees = piece.sum(axis=1)
    scale = sparse.diags_array((degrees + degrees.mean()) ** -0.5)
    size = len(degrees)
    _, vectors = eigh((scale @ piece @ scale).toarray(), subset_by_index=(size - count, size - 1))
    return np.asarray(vectors[:, ::-1])


def _share_out(splits: list[dict[int, Split]], count: int) -> list[int]:
    """Modules for each piece: as many as can be up to `count`, then the most modularity."""
    best: dict[int, tuple[float, list[int]]] = {0: (0.0, [])}
    for options in splits:
        earlier, best = best, {used: (q, [*shares, 0]) for used, (q, shares) in best.items()}
        for used, (modularity, shares) in earlier.items():
            for share, (gain, _) in options.items():
                reached = used + share
                if reached <= count and modularity + gain > best.get(reached, (-np.inf,))[0]:
                    best[reached] = modularity + gain, [*shares, share]
    return best[max(best)][1]


UNINFORMATIVE = re.compile("no staining|ubiquitous|maternal")


def informative(terms: TermSet) -> sparse.csr_array:
    """The incidence of the terms that name a place."""
    return terms.incidence[:, [i for i, t in enumerate(terms.terms) if not UNINFORMATIVE.search(t)]]


def jaccard_of_pairs(incidence: sparse.csr_array, first: Integers, second: Integers) -> Floats:
    """A pair with no terms scores 0."""
    sizes = incidence.sum(axis=1)
    shared = incidence[first].multiply(incidence[second]).sum(axis=1)
    return np.asarray(shared / np.maximum(sizes[first] + sizes[second] - shared, 1))


def mean_jaccard(incidence: sparse.csr_array) -> float:
    """Over all pairs of different genes."""
    count, sizes, total = incidence.shape[0], incidence.sum(axis=1), 0.0
    for start in range(0, count, 500):
        shared = (incidence[start : start + 500] @ incidence.T).tocoo()
        total += np.sum(shared.data / (sizes[start + shared.row] + sizes[shared.col] - shared.data))
    return float((total - np.count_nonzero(sizes)) / max(count * (count - 1), 1))
