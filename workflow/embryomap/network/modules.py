"""Divide a network into modules by spectral clustering.

A sparse network falls into many pieces, and plain spectral clustering would spend its clusters on
isolated pairs of genes. So each connected piece is clustered by itself, and the modules are shared
out among the pieces so that modularity is highest.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from scipy.sparse.csgraph import connected_components

from embryomap.arrays import Floats, Integers
from embryomap.kmeans import most_distinct_rows, spherical_k_means, unit_rows

NO_MODULE = 0
MIN_MODULE_GENES = 3
# At the usual resolution of 1, modularity keeps large modules merged and prefers stray triples.
RESOLUTION = 2


class _Split(NamedTuple):
    """One way to divide a piece: its part of the modularity, and its genes' labels from 0."""

    modularity: float
    labels: Integers


def find_modules(adjacency: sparse.csr_array, count: int, cohesion: float = 0.5) -> Integers:
    """Label each gene with its module, from 1 for the largest, or with NO_MODULE.

    More than the share `cohesion` of a module's edge ends must stay within it. So there are fewer
    than `count` modules if more would mean cutting up a tight group.
    """
    _, piece_of = connected_components(adjacency, directed=False)
    large_enough = np.flatnonzero(np.bincount(piece_of) >= MIN_MODULE_GENES)
    pieces = [np.flatnonzero(piece_of == piece) for piece in large_enough]
    edge_ends = adjacency.sum()
    splits = [_splits(adjacency[genes][:, genes], count, edge_ends, cohesion) for genes in pieces]
    labels = np.full(adjacency.shape[0], NO_MODULE)
    for genes, options, modules in zip(pieces, splits, _share_out(splits, count), strict=True):
        if modules > 0:
            labels[genes] = labels.max() + 1 + options[modules].labels
    by_size = np.argsort(-np.bincount(labels)[1:], kind="stable")
    new_numbers = np.concatenate([[NO_MODULE], np.argsort(by_size) + 1])
    return new_numbers[labels]


def _splits(
    piece: sparse.csr_array, max_modules: int, edge_ends: float, cohesion: float
) -> dict[int, _Split]:
    """Divide a piece into 1, 2, ... modules (Ng, Jordan & Weiss 2002).

    A split is kept only if all its modules are large and cohesive enough. `edge_ends` is the number
    in the whole network.
    """
    max_modules = min(max_modules, piece.shape[0] // MIN_MODULE_GENES)
    vectors = _leading_eigenvectors(piece, max_modules)
    degrees, links = piece.sum(axis=1), piece.tocoo()
    splits = {}
    for count in range(1, max_modules + 1):
        embedding = vectors[:, :count]
        labels = spherical_k_means(embedding, most_distinct_rows(unit_rows(embedding), count))
        is_within = labels[links.row] == labels[links.col]
        ends_within = np.bincount(labels[links.row], links.data * is_within, count)
        ends = np.bincount(labels, degrees, count)
        is_large = np.bincount(labels, minlength=count) >= MIN_MODULE_GENES
        if np.all(is_large & (ends_within > cohesion * ends)):
            modularity = np.sum(ends_within / edge_ends - RESOLUTION * (ends / edge_ends) ** 2)
            splits[count] = _Split(float(modularity), labels)
    return splits


def _leading_eigenvectors(piece: sparse.csr_array, count: int) -> Floats:
    """Return the (genes, count) leading eigenvectors of the normalised adjacency matrix.

    Adding the mean degree keeps them from picking out dangling chains of genes (Qin & Rohe 2013).
    """
    degrees = piece.sum(axis=1)
    scale = sparse.diags_array((degrees + degrees.mean()) ** -0.5)
    size = len(degrees)
    _, vectors = eigh((scale @ piece @ scale).toarray(), subset_by_index=(size - count, size - 1))
    return np.asarray(vectors[:, ::-1])


def _share_out(splits: list[dict[int, _Split]], count: int) -> list[int]:
    """Decide how many modules each piece gets, by dynamic programming over the pieces.

    The total is as near to `count` as it can be. Among such choices, the highest modularity wins.
    """
    # For each total so far: the highest modularity, and the modules of each piece that give it.
    best: dict[int, tuple[float, list[int]]] = {0: (0.0, [])}
    for options in splits:
        earlier = best
        best = {used: (score, [*shares, 0]) for used, (score, shares) in earlier.items()}
        for used, (score, shares) in earlier.items():
            for modules, split in options.items():
                total, reached = used + modules, score + split.modularity
                if total <= count and (total not in best or reached > best[total][0]):
                    best[total] = reached, [*shares, modules]
    return best[max(best)][1]
