"""A penalty for each gene, so that one large group of look-alikes cannot take all the edges.

The penalty on a pair is lambda s_i s_j. That is the plain graphical lasso on K_ij / (s_i s_j),
whose solution has the same zeros and the same partial correlations.

How often each edge returns when the data is resampled.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from embryomap.arrays import Booleans, Floats, Integers, Points
from embryomap.network.glasso import Solution, solve_path
from embryomap.network.graph import Edges, edges_of
from embryomap.network.kernel import BLOCK_GENES, bag_kernel, kernel_matrix, linked_genes

NEAREST = 10
CROWDED_QUANTILE = 0.75
"""Genes above it pay lambda and no more, or the tightest groups would be left without edges."""
LEAST_CROWDED = 0.75
"""No gene counts as crowded below this mean correlation, however it ranks in its study."""
LEAST_SHARE, LEAST_PENALTY = 2 / 3, 0.5
"""Noise has nearest genes too, so scaling stops at the weakest penalty that the paper tries."""


def crowding(kernel: Floats) -> Floats:
    """Each gene's mean absolute correlation with its nearest, as a share of a crowded gene's."""
    count = min(NEAREST, len(kernel) - 1)
    means = np.empty(len(kernel))
    for first in range(0, len(kernel), BLOCK_GENES):
        rows = slice(first, first + BLOCK_GENES)
        with_itself = np.partition(np.abs(kernel[rows]), -count - 1)[:, -count - 1 :]
        means[rows] = (with_itself.sum(axis=1) - 1) / count
    return np.minimum(means / max(np.quantile(means, CROWDED_QUANTILE), LEAST_CROWDED), 1)


def gene_scales(crowded: Floats, penalty: float) -> Floats:
    """Each gene's s at this lambda, from its crowding."""
    return np.sqrt(np.maximum(crowded, _least_share(penalty)))


def _least_share(penalty: float) -> float:
    return min(max(LEAST_SHARE, LEAST_PENALTY / penalty), 1)


def rescale(kernel: Floats, scales: Floats) -> Floats:
    rescaled = np.outer(scales, scales)
    return np.divide(kernel, rescaled, out=rescaled)


def solve_scaled_path(
    kernel: Floats, crowded: Floats, penalties: Sequence[float], tolerance: float, max_sweeps: int
) -> Iterator[Solution]:
    """Solutions for the rescaled kernel. Lambdas with the same scales start from each other."""
    least = float(crowded.min())
    for _, run in groupby(sorted(penalties, reverse=True), lambda p: max(_least_share(p), least)):
        alike = list(run)
        rescaled = rescale(kernel, gene_scales(crowded, alike[0]))
        yield from solve_path(rescaled, alike, tolerance=tolerance, max_sweeps=max_sweeps)


REGIONS_ALONG, REGIONS_ACROSS = 10, 4


def regions(centres: Points) -> list[Integers]:
    """Neighbouring locations are not independent, so patches of them are resampled together."""
    slices = np.array_split(np.argsort(centres[:, 0], kind="stable"), REGIONS_ALONG)
    ordered = (cells[np.argsort(centres[cells, 1], kind="stable")] for cells in slices)
    return [
        patch for cells in ordered for patch in np.array_split(cells, REGIONS_ACROSS) if len(patch)
    ]


def returns_once(
    edges: Edges,
    features: Floats,
    gene_of_image: Integers,
    patches: Sequence[Integers],
    statistics: Sequence[str],
    penalty: float,
    rng: np.random.Generator,
    scales: Floats | float = 1.0,
) -> Booleans:
    """Which edges come back, with their sign, after drawing patches and each gene's images anew."""
    locations = np.concatenate(
        [patches[index] for index in rng.integers(len(patches), size=len(patches))]
    )
    by_gene, sizes = np.argsort(gene_of_image, kind="stable"), np.bincount(gene_of_image)
    gene = gene_of_image[by_gene]
    images = by_gene[(sizes.cumsum() - sizes)[gene] + rng.integers(sizes[gene])]
    kernel = bag_kernel(features[images], gene, statistics, locations)
    kept = np.full(len(sizes), scales)[kernel.has_pattern]
    linked = linked_genes(kernel.factor / kept[:, None], penalty)
    if len(linked) < 2:
        return np.zeros(len(edges), bool)
    (solution,) = solve_path(rescale(kernel_matrix(kernel.factor[linked]), kept[linked]), [penalty])
    if not solution.converged:
        raise ArithmeticError(f"A resampled network did not converge at lambda {penalty}.")
    again = _signed_pairs(
        edges_of(solution.precision), np.flatnonzero(kernel.has_pattern)[linked], len(sizes)
    )
    return np.isin(_signed_pairs(edges, np.arange(len(sizes)), len(sizes)), again)


def _signed_pairs(edges: Edges, genes: Integers, count: int) -> Integers:
    pairs = genes[edges.first] * count + genes[edges.second]
    return np.where(edges.partial_correlation > 0, pairs, -pairs)
