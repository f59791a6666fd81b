"""Feature processing, whose description is lost from the GINI paper's text.

The aim is to keep only what is a gene's own. What all embryos share would link every gene.
"""

import numpy as np

from embryomap.arrays import Floats, Integers
from embryomap.network.kernel import bag_statistics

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
