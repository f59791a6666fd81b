"""The statistic kernel between bags of images."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from embryomap.arrays import Booleans, Floats, Integers

STATISTICS: dict[str, Callable[..., Floats]] = {"mean": np.mean, "median": np.median, "max": np.max}
FLAT = 1e-9
"""Variation below this share of the largest value is rounding."""


@dataclass(frozen=True)
class Kernel:
    """K = factor factor', over the genes that have a pattern and the locations that vary."""

    factor: Floats
    has_pattern: Booleans
    varies: Booleans


def bag_statistics(features: Floats, gene_of_image: Integers, statistics: Sequence[str]) -> Floats:
    """(genes, statistics, locations), where each gene is the bag of its images."""
    order = np.argsort(gene_of_image, kind="stable")
    bags = np.split(features[order], np.flatnonzero(np.diff(gene_of_image[order])) + 1)
    return np.array([[STATISTICS[name](bag, axis=0) for name in statistics] for bag in bags])


def bag_kernel(features: Floats, gene_of_image: Integers, statistics: Sequence[str]) -> Kernel:
    """The covariance over locations of the bags' statistics, scaled to a correlation."""
    floor = FLAT * np.abs(features).max()
    varies = np.ptp(features, axis=0) > floor
    bags = bag_statistics(features[:, varies], gene_of_image, statistics)
    centred = bags - bags.sum(axis=2, keepdims=True) / max(varies.sum(), 1)
    vectors = centred.reshape(len(bags), -1)
    lengths = np.linalg.norm(vectors, axis=1)
    has_pattern = lengths > floor
    return Kernel(vectors[has_pattern] / lengths[has_pattern, None], has_pattern, varies)


def kernel_matrix(factor: Floats) -> Floats:
    kernel = np.clip(factor @ factor.T, -1, 1)
    np.fill_diagonal(kernel, 1)
    return kernel
