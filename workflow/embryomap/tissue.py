"""The background that tissue adds to every stain, and how to take it away.

Thick tissue is dark in every embryo. Left in, it would make all genes look alike, and would make an
unstained gene a marker of the embryo's middle. `values` is (stains, locations) throughout, and
`gene_of_row` numbers the gene of each stain.
"""

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.kmeans import sums_by_label

TISSUE_QUANTILE = 0.25
FEWEST_GENES_FOR_TISSUE = 20  # Among fewer genes, what most of them share may be a real pattern.
# A stain is taken to hold at most this many times the usual tissue. Where there is hardly any, an
# unbounded fit would magnify its faint shape, and subtract real patterns with it.
MAX_TISSUE_MULTIPLE = 3
ROUNDING = 1e-9  # A difference below this share of the largest value is rounding error.

ABSORBANCE = "stain"  # The `measure` of a dye's absorbance.
FAINTEST_STAIN = 0.035  # An absorbance that stays below this is tissue and noise.
PEAK_PERCENTILE = 99.5  # Stained pole cells are large enough to reach it, and dust is not.


def is_unstained(values: Floats, measures: "pd.Series[str] | str | None") -> Booleans:
    """Say which rows show no stain, given how each was measured, if that is known.

    Only a dye's absorbance has an absolute scale, on which a faint value means no stain. A row of
    any other measure is unstained only if it is zero everywhere.
    """
    is_faint = np.percentile(values, PEAK_PERCENTILE, axis=1) < FAINTEST_STAIN
    return np.asarray(~values.any(axis=1) | (is_faint & np.asarray(measures == ABSORBANCE)))


def tissue_level(values: Floats, gene_of_row: Integers) -> Floats:
    """Return the level that three quarters of the genes reach at each location.

    It is zero in a study with too few genes to tell tissue from expression.
    """
    if len(np.unique(gene_of_row)) < FEWEST_GENES_FOR_TISSUE:
        return np.zeros(values.shape[1])
    return np.asarray(np.quantile(mean_by_gene(values, gene_of_row), TISSUE_QUANTILE, axis=0))


def tissue_of(values: Floats, gene_of_row: Integers) -> Floats:
    """Return the `tissue_level` without the blank stains, which show no tissue."""
    stained = values.any(axis=1)
    return tissue_level(values[stained], gene_of_row[stained])


def without_tissue(values: Floats, tissue: Floats) -> Floats:
    """Subtract from each stain its mean, and the multiple of the tissue's shape that fits best."""
    shape = tissue - tissue.mean()
    centred = values - values.mean(axis=1, keepdims=True)
    multiples = np.zeros(len(values))
    if shape.any():
        multiples = (centred @ shape / (shape @ shape)).clip(0, MAX_TISSUE_MULTIPLE)
    residuals = centred - np.outer(multiples, shape)
    return np.where(np.abs(residuals) > ROUNDING * values.max(axis=1, keepdims=True), residuals, 0)


def above_tissue(values: Floats, tissue: Floats) -> Floats:
    """Return the positive part of `without_tissue`."""
    return np.maximum(without_tissue(values, tissue), 0)


def mean_by_gene(values: Floats, gene_of_row: Integers) -> Floats:
    """Return the (genes, locations) means of each gene's stains, in the order of their numbers."""
    _, genes, counts = np.unique(gene_of_row, return_inverse=True, return_counts=True)
    return sums_by_label(values, genes, len(counts)) / counts[:, None]
