"""A network's edges, and what can be counted from them: degrees, hubs, and shared terms."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from embryomap.annotations import TermSet
from embryomap.arrays import Floats, Integers

UNINFORMATIVE = re.compile("no staining|ubiquitous|maternal")  # These terms name no place.
BLOCK_GENES = 500  # All pairs of genes are compared in blocks of rows, which saves memory.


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
        """The genes that have at least one edge."""
        return np.union1d(self.first, self.second)

    def degrees(self, gene_count: int) -> Integers:
        """Count each gene's edges."""
        return np.bincount(np.concatenate([self.first, self.second]), minlength=gene_count)

    def positive_adjacency(self, gene_count: int) -> sparse.csr_array:
        """Return the symmetric (genes, genes) matrix that is 1 at each positive edge.

        Genes that exclude each other have a negative edge, which should not put them in one module.
        """
        is_positive = self.partial_correlation > 0
        pairs = self.first[is_positive], self.second[is_positive]
        upper = sparse.csr_array((np.ones(is_positive.sum()), pairs), (gene_count, gene_count))
        return upper + upper.T


def edges_of(precision: sparse.csr_array) -> Edges:
    """Read the edges and their partial correlations from a precision matrix."""
    upper = sparse.triu(precision, 1, format="csr")
    upper.eliminate_zeros()
    upper.sort_indices()
    links, scale = upper.tocoo(), np.sqrt(precision.diagonal())
    return Edges(links.row, links.col, -links.data / (scale[links.row] * scale[links.col]))


def select_lambda(networks: Mapping[float, Edges], edges_per_gene: float) -> float | None:
    """Return the lambda whose number of edges per connected gene is closest to the target.

    A tie goes to the larger lambda. If no network has an edge, the result is None.
    """
    distance = {
        penalty: abs(len(edges) / len(edges.connected) - edges_per_gene)
        for penalty, edges in networks.items()
        if len(edges)
    }
    return min(distance, key=lambda penalty: (distance[penalty], -penalty), default=None)


def find_hubs(degrees: Integers, fraction: float) -> Integers:
    """Return the top `fraction` of the connected genes, by falling degree.

    Genes that tie for the last place are all included, unless that would double the number of hubs.
    Then they are all left out.
    """
    ranked = np.argsort(-degrees, kind="stable")[: np.count_nonzero(degrees)]
    if len(ranked) == 0:
        return ranked
    quota = int(np.ceil(round(fraction * len(ranked), 9)))
    lowest_degree = degrees[ranked[quota - 1]]
    if np.sum(degrees >= lowest_degree) >= 2 * quota:
        lowest_degree += 1
    return ranked[degrees[ranked] >= lowest_degree]


def degree_distribution(degrees: Integers) -> tuple[Integers, Floats]:
    """Return each degree that occurs, and the share of connected genes with at least that many."""
    levels, counts = np.unique(degrees[degrees > 0], return_counts=True)
    at_least = counts[::-1].cumsum()[::-1]
    return levels, at_least / max(counts.sum(), 1)


def power_law_fit(degrees: Integers) -> tuple[float, float]:
    """Fit the paper's P(degree >= k) = c k^-gamma by least squares on log scales.

    Return gamma and R^2. Both are NaN if fewer than three different degrees occur.
    """
    levels, share = degree_distribution(degrees)
    if len(levels) < 3:
        return np.nan, np.nan
    x, y = np.log(levels), np.log(share)
    return float(-np.polyfit(x, y, 1)[0]), float(np.corrcoef(x, y)[0, 1] ** 2)


def share_within_modules(edges: Edges, modules: Integers) -> float:
    """Return the share of edges whose two genes are in one module. Module 0 stands for none."""
    first, second = modules[edges.first], modules[edges.second]
    return float(np.mean((first == second) & (first > 0)))


def informative(terms: TermSet) -> sparse.csr_array:
    """Return the (genes, terms) incidence of only those terms that name a place."""
    kept = [index for index, term in enumerate(terms.terms) if not UNINFORMATIVE.search(term)]
    return terms.incidence[:, kept]


def jaccard_of_pairs(incidence: sparse.csr_array, first: Integers, second: Integers) -> Floats:
    """Return the Jaccard index of the terms of each pair of genes. A pair with none scores 0."""
    sizes = incidence.sum(axis=1)
    shared = incidence[first].multiply(incidence[second]).sum(axis=1)
    return np.asarray(shared / np.maximum(sizes[first] + sizes[second] - shared, 1))


def mean_jaccard(incidence: sparse.csr_array) -> float:
    """Return the mean of `jaccard_of_pairs` over all pairs of different genes."""
    count, sizes, total = incidence.shape[0], incidence.sum(axis=1), 0.0
    for start in range(0, count, BLOCK_GENES):
        shared = (incidence[start : start + BLOCK_GENES] @ incidence.T).tocoo()
        total += np.sum(shared.data / (sizes[start + shared.row] + sizes[shared.col] - shared.data))
    total -= np.count_nonzero(sizes)  # Each gene with a term has scored 1 with itself.
    return float(total / max(count * (count - 1), 1))
