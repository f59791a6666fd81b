"""Edges, the choice of lambda, hubs, and the degree distribution."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from embryomap.arrays import Floats, Integers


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
