"""Carry patterns over to a reference's locations, and express them in its domains."""

import numpy as np
from scipy.spatial import KDTree

from embryomap.arrays import Floats
from embryomap.errors import InputError
from embryomap.mesh.cells import Cells

NEIGHBOURS = 3


def carry_over(values: Floats, ours: Cells, theirs: Cells) -> Floats:
    """Interpolate by inverse squared distance, which is exact where locations coincide."""
    if not (ours.placed and theirs.placed):
        if set(ours.names) != set(theirs.names):
            raise InputError(
                "reference: without matrix.locations, both runs need the same location names."
            )
        position = {name: index for index, name in enumerate(ours.names)}
        return values[:, [position[name] for name in theirs.names]]
    ranks = range(1, min(NEIGHBOURS, len(ours.names)) + 1)
    distances, nearest = KDTree(ours.isotropic_centres).query(
        theirs.centres / (1, ours.aspect), ranks
    )
    weights = 1 / (distances**2 + 1e-18)
    return np.asarray(
        np.einsum("ijk,jk->ij", values[:, nearest], weights / weights.sum(axis=1, keepdims=True))
    )


def domain_weights(patterns: Floats, domains: Floats, steps: int = 300) -> Floats:
    """(patterns, k) shares that mix the fixed domains into each pattern. Blank ones get NaN.

    This is the paper's EM with Q held, and each pattern by itself, so that a gene's weights do
    not depend on what else was placed.
    """
    patterns, domains = patterns[:, domains.any(axis=1)], domains[domains.any(axis=1)]
    totals = patterns.sum(axis=1, keepdims=True)
    shares = patterns / np.where(totals > 0, totals, np.nan)
    weights = np.full((len(patterns), domains.shape[1]), 1 / domains.shape[1])
    for _ in range(steps):
        weights = np.maximum(weights * (shares / (weights @ domains.T) @ domains), 1e-12)
    return weights
