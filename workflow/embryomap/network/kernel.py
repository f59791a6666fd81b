"""The statistic kernel between bags of images.

Feature processing, whose description is lost from the GINI paper's text.

The aim is to keep only what is a gene's own. What all embryos share would link every gene.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.kmeans import sums_by_label

FLAT = 1e-9
"""Variation below this share of the largest value is rounding."""
ALL = slice(None)
BLOCK_GENES = 256


@dataclass(frozen=True)
class Kernel:
    """K = factor factor', over the genes that have a pattern and the locations that vary."""

    factor: Floats
    has_pattern: Booleans
    varies: Booleans


def bag_statistics(features: Floats, gene_of_image: Integers, statistics: Sequence[str]) -> Floats:
    """(genes, statistics, locations), where each gene is the bag of its images."""
    return np.stack([_of_bags(features, gene_of_image, name) for name in statistics], axis=1)


def _of_bags(features: Floats, gene_of_image: Integers, statistic: str) -> Floats:
    if statistic != "mean":
        return pd.DataFrame(features).groupby(gene_of_image).agg(statistic).to_numpy()
    _, bag, sizes = np.unique(gene_of_image, return_inverse=True, return_counts=True)
    return sums_by_label(features, bag, len(sizes)) / sizes[:, None]


def bag_kernel(
    features: Floats,
    gene_of_image: Integers,
    statistics: Sequence[str],
    locations: Integers | slice = ALL,
) -> Kernel:
    """The covariance over locations of the bags' statistics, scaled to a correlation."""
    lowest, highest = features.min(axis=0), features.max(axis=0)
    floor = FLAT * max(highest.max(), -lowest.min())
    varies = (highest - lowest)[locations] > floor
    used = np.arange(features.shape[1])[locations][varies]
    bags = bag_statistics(features, gene_of_image, statistics)[..., used]
    centred = bags - bags.sum(axis=2, keepdims=True) / max(varies.sum(), 1)
    vectors = centred.reshape(len(bags), -1)
    lengths = np.linalg.norm(vectors, axis=1)
    has_pattern = lengths > floor
    return Kernel(vectors[has_pattern] / lengths[has_pattern, None], has_pattern, varies)


def kernel_matrix(factor: Floats) -> Floats:
    kernel = np.clip(factor @ factor.T, -1, 1)
    np.fill_diagonal(kernel, 1)
    return kernel


def linked_genes(factor: Floats, level: float) -> Integers:
    """Every gene whose kernel with another passes `level`, and any within rounding of it."""
    rough, strongest = factor.astype(np.float32), np.zeros(len(factor), np.float32)
    for first in range(0, len(factor), BLOCK_GENES):
        rows = slice(first, first + BLOCK_GENES)
        block = rough[rows] @ rough[first:].T
        np.fill_diagonal(np.abs(block, out=block), 0)
        strongest[rows] = np.maximum(strongest[rows], block.max(axis=1))
        strongest[first:] = np.maximum(strongest[first:], block.max(axis=0))
    return np.flatnonzero(strongest > level - 1e-3)


METHODS = ("raw", "above_median", "above_tissue")
TISSUE_QUANTILE = 0.25
FEWEST_GENES_FOR_TISSUE = 20
"""Among fewer genes, what most of them share may well be a real pattern."""
ROUNDING = 1e-9


def process(values: Floats, gene_of_image: Integers, method: str) -> Floats:
    """(images, locations) features.

    `above_tissue` takes away the level that three quarters of the genes reach at each location,
    which is tissue, and then keeps what lies above the image's own mean. Unlike the median, the
    mean spares a pattern that covers most of the embryo.
    """
    if method == "raw":
        return values
    if method == "above_median":
        return _above(values, np.median(values, axis=1, keepdims=True))
    tissue = tissue_level(values, gene_of_image)
    return _above(values, tissue + (values - tissue).mean(axis=1, keepdims=True))


def tissue_level(values: Floats, gene_of_image: Integers) -> Floats:
    if len(np.unique(gene_of_image)) < FEWEST_GENES_FOR_TISSUE:
        return np.zeros(values.shape[1])
    genes = bag_statistics(values, gene_of_image, ["mean"])[:, 0]
    return np.asarray(np.quantile(genes, TISSUE_QUANTILE, axis=0))


def _above(values: Floats, level: Floats) -> Floats:
    excess = values - level
    return np.where(excess > ROUNDING * values.max(), excess, 0)
