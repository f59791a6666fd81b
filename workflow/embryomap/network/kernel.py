"""The kernel, which says how alike any two genes' patterns are, and each gene's penalty.

GINI treats a gene as the bag of its stains. A statistic such as the mean sums up each bag, and the
kernel K is the correlation of those statistics over the locations. `gene_of_row` numbers the gene
of each stain.

With one penalty for all genes, a large group of similar genes would take all the edges. So the
penalty on a pair of genes is lambda s_i s_j, where s is smaller for a gene with few similar genes.
That equals the plain graphical lasso on K_ij / (s_i s_j), whose solution has the same zeros and the
same partial correlations.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.errors import InputError
from embryomap.tissue import ROUNDING, mean_by_gene, tissue_level

FEATURE_METHODS = ("raw", "above_median", "above_tissue")
BLOCK_GENES = 256  # The kernel is worked through in blocks of rows, which saves memory.

NEAREST_GENES = 10
# Genes above this quantile of crowding pay lambda and no more, or the tightest groups would be left
# without edges.
CROWDED_QUANTILE = 0.75
MIN_CROWDED_CORRELATION = 0.75  # Below this, a gene is not crowded, however it ranks in its study.
# Noise has nearest genes too, so no gene pays less than this share of lambda, and scaling stops at
# the weakest penalty that the paper tries.
MIN_PENALTY_SHARE = 2 / 3
MIN_SCALED_PENALTY = 0.5


@dataclass(frozen=True)
class Kernel:
    """K = factor factor', over the genes that have a pattern and the locations that vary."""

    factor: Floats
    has_pattern: Booleans
    varies: Booleans


def extract_features(values: Floats, gene_of_row: Integers, method: str) -> Floats:
    """Return (stains, locations) features, which keep only what is particular to each gene.

    The paper's description of this step is missing from its text, so the methods are ours.
    "above_tissue" subtracts the tissue, and then keeps what lies above the stain's own mean. Unlike
    the median, the mean spares a pattern that covers most of the embryo.
    """
    if method not in FEATURE_METHODS:
        choices = ", ".join(FEATURE_METHODS)
        raise InputError(f'features is "{method}", but must be one of {choices}.')
    if method == "raw":
        return values
    if method == "above_median":
        level = np.median(values, axis=1, keepdims=True)
    else:
        tissue = tissue_level(values, gene_of_row)
        level = tissue + (values - tissue).mean(axis=1, keepdims=True)
    excess = values - level
    return np.where(excess > ROUNDING * values.max(), excess, 0)


def bag_kernel(
    features: Floats,
    gene_of_row: Integers,
    statistics: Sequence[str],
    locations: Integers | None = None,
) -> Kernel:
    """Compute the covariance of the bags' statistics over locations, scaled to a correlation.

    `locations` picks columns of `features`, and may repeat them. By default, all are used.
    """
    if locations is None:
        locations = np.arange(features.shape[1])
    lowest, highest = features.min(axis=0), features.max(axis=0)
    rounding = ROUNDING * max(highest.max(), -lowest.min())
    varies = (highest - lowest)[locations] > rounding
    summaries = [_bag_statistic(features, gene_of_row, name) for name in statistics]
    bags = np.stack(summaries, axis=1)[..., locations[varies]]  # (genes, statistics, locations)
    centred = bags - bags.sum(axis=2, keepdims=True) / max(varies.sum(), 1)
    vectors = centred.reshape(len(bags), -1)
    lengths = np.linalg.norm(vectors, axis=1)
    has_pattern = lengths > rounding
    return Kernel(vectors[has_pattern] / lengths[has_pattern, None], has_pattern, varies)


def kernel_matrix(factor: Floats) -> Floats:
    """Multiply a kernel's factor out to the (genes, genes) correlations."""
    kernel = np.clip(factor @ factor.T, -1, 1)
    np.fill_diagonal(kernel, 1)
    return kernel


def linked_genes(factor: Floats, level: float) -> Integers:
    """Return the genes whose absolute correlation with another gene is above `level`.

    At that penalty, no other gene can have an edge. The search is in single precision, so genes
    just below the level are included too.
    """
    rough, strongest = factor.astype(np.float32), np.zeros(len(factor), np.float32)
    for first in range(0, len(factor), BLOCK_GENES):
        rows = slice(first, first + BLOCK_GENES)
        block = rough[rows] @ rough[first:].T
        np.abs(block, out=block)
        np.fill_diagonal(block, 0)
        strongest[rows] = np.maximum(strongest[rows], block.max(axis=1))
        strongest[first:] = np.maximum(strongest[first:], block.max(axis=0))
    return np.flatnonzero(strongest > level - 1e-3)


def crowding(kernel: Floats) -> Floats:
    """Return how crowded each gene is by similar genes, from 0 to 1.

    That is its mean absolute correlation with its nearest genes, relative to a crowded gene's.
    """
    count = min(NEAREST_GENES, len(kernel) - 1)
    means = np.empty(len(kernel))
    for first in range(0, len(kernel), BLOCK_GENES):
        rows = slice(first, first + BLOCK_GENES)
        nearest_and_itself = np.partition(np.abs(kernel[rows]), -count - 1)[:, -count - 1 :]
        means[rows] = (nearest_and_itself.sum(axis=1) - 1) / count
    crowded = max(np.quantile(means, CROWDED_QUANTILE), MIN_CROWDED_CORRELATION)
    return np.minimum(means / crowded, 1)


def gene_scales(crowded: Floats, penalty: float) -> Floats:
    """Return each gene's scale s at this lambda, given its `crowding`."""
    min_share = min(max(MIN_PENALTY_SHARE, MIN_SCALED_PENALTY / penalty), 1)
    return np.sqrt(np.maximum(crowded, min_share))


def rescale(kernel: Floats, scales: Floats) -> Floats:
    """Return K_ij / (s_i s_j)."""
    products = np.outer(scales, scales)
    return np.divide(kernel, products, out=products)


def _bag_statistic(features: Floats, gene_of_row: Integers, statistic: str) -> Floats:
    if statistic == "mean":  # Resampling asks for it often, and this is quicker than pandas.
        return mean_by_gene(features, gene_of_row)
    return pd.DataFrame(features).groupby(gene_of_row).agg(statistic).to_numpy()
