"""GINI's simulation: a chain of genes, observed in samples that copy parts of the one before."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from embryomap.arrays import Floats

GENES, NEIGHBOUR = 50, 0.4


def chain_precision() -> Floats:
    return np.eye(GENES) + NEIGHBOUR * (np.eye(GENES, k=1) + np.eye(GENES, k=-1))


def dependent_samples(
    precision: Floats, count: int, overlap: float, rng: np.random.Generator
) -> Floats:
    """(count, genes). Each copies some genes from the last, and draws the rest given those."""
    genes = len(precision)
    samples = np.zeros((count, genes))
    for index in range(count):
        copied, drawn = np.split(rng.permutation(genes), [round(overlap * genes) if index else 0])
        samples[index, copied] = samples[index - 1, copied]
        rows = precision[drawn]
        upper = cho_factor(rows[:, drawn], check_finite=False)
        mean = -cho_solve(upper, rows[:, copied] @ samples[index, copied], check_finite=False)
        noise = solve_triangular(upper[0], rng.standard_normal(len(drawn)), check_finite=False)
        samples[index, drawn] = mean + noise
    return samples
