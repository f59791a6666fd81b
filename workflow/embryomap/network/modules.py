"""Spectral modules of a network that falls into many pieces.

Plain spectral clustering spends its clusters on isolated pairs. Here each connected piece is
clustered by itself, and the modules are shared among the pieces so that modularity is highest.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from scipy.sparse.csgraph import connected_components

from embryomap.arrays import Floats, Integers
from embryomap.kmeans import assign_directions, most_distinct_rows, unit_rows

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
