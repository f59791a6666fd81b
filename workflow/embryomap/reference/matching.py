"""Set patterns against a collection, allowing for where they lie and for chance.

How like a collection's best gene a pattern would be, were it unrelated to them all.

How alike a pattern is to each gene of a collection.

Carry patterns over to a reference's locations, and express them in its domains.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from embryomap.arrays import Floats, Integers
from embryomap.errors import InputError
from embryomap.kmeans import unit_rows
from embryomap.mesh.cells import Cells

DECOYS, ROUNDS = 50, 15
DEVIATIONS = 3.14
"""One maximum in a hundred lies this many standard deviations above their mean (Gumbel's law).
The level is strict because decoys mimic a pattern only roughly."""


@dataclass(frozen=True)
class Decoys:
    """Random patterns with a query's own values, and as much of each scale of detail.

    A broad patch resembles some gene far more easily than seven stripes do, so no one threshold
    serves both. Every query gets the same draws, whatever else is searched for.
    """

    waves: Floats
    band_of_wave: Integers
    draws: Floats

    @classmethod
    def on(cls, cells: Cells, seed: int) -> "Decoys":
        count = len(cells.names)
        links = np.zeros((count, count))
        links[tuple(cells.neighbours.T)] = 1
        links = np.maximum(links, links.T)
        waves = np.linalg.eigh(np.diag(links.sum(axis=1)) - links)[1].T
        # Bands of like wavelength hold 1, 5, 7, 9, ... waves.
        bands = np.sqrt(np.arange(count) + 3).astype(np.int64) - 1
        noise = np.random.default_rng(seed).normal(size=(DECOYS, count))
        return cls(waves.astype(np.float32), bands, noise.astype(np.float32))

    def of(self, pattern: Floats, turn: int = 0) -> Floats:
        """(DECOYS, locations). Each `turn` puts the draws in another order.

        Imposing the values roughens a decoy, so values and scales are imposed in turns (Schreiber
        and Schmitz's iterated surrogates).
        """
        roots = np.sqrt(pattern).astype(np.float32)
        amplitudes, levels = self._band_norms(self.waves @ roots), np.sort(roots)
        decoys = np.roll(self.draws, turn, axis=0)
        for _ in range(ROUNDS):
            parts = decoys @ self.waves.T
            fields = (parts * amplitudes / (self._band_norms(parts) + 1e-20)) @ self.waves
            np.put_along_axis(decoys, fields.argsort(axis=1), levels, axis=1)
        return decoys**2

    def _band_norms(self, parts: Floats) -> Floats:
        starts = np.flatnonzero(np.diff(self.band_of_wave, prepend=-1))
        return np.sqrt(np.add.reduceat(parts**2, starts, axis=-1))[..., self.band_of_wave]


def chance_level(best: Floats) -> float:
    """The likeness that one decoy in a hundred reaches, given each one's best over all genes."""
    stretched = np.arctanh(best.clip(-0.999, 0.999))
    return float(np.tanh(stretched.mean() + DEVIATIONS * stretched.std()))


WHITENING = 0.25


@dataclass(frozen=True)
class Collection:
    """Correlation, with less weight on the broad features that many genes share.

    Values enter as square roots, so that a pattern's extent counts as well as its peak.
    """

    directions: Floats
    damping: Floats
    images: Floats
    """In the order of their genes, whose first ones are at `starts`."""
    starts: Integers
    means: Floats

    @classmethod
    def of(cls, values: Floats, gene_of_image: Integers) -> "Collection":
        shapes = _shapes(values)
        _, singular, directions = np.linalg.svd(shapes, full_matrices=False)
        typical = max(np.sum(singular**2) / values.shape[1], 1e-30)
        damping = 1 - (1 + singular**2 / typical) ** -WHITENING
        order = np.argsort(gene_of_image, kind="stable")
        starts = np.flatnonzero(np.diff(gene_of_image[order], prepend=-1))
        images = _whiten(shapes[order], directions, damping).astype(np.float32)
        means = unit_rows(np.add.reduceat(images, starts))
        return cls(directions, damping, images, starts, means)

    def likeness(self, patterns: Floats) -> Floats:
        """(patterns, genes), from -1 to 1: half to a gene's mean, and half to its closest image."""
        queries = _whiten(_shapes(patterns), self.directions, self.damping).astype(np.float32)
        closest = np.maximum.reduceat(queries @ self.images.T, self.starts, axis=1)
        return np.asarray(queries @ self.means.T + closest, float) / 2


def _shapes(values: Floats) -> Floats:
    roots = np.sqrt(values)
    return unit_rows(
        (roots - roots.mean(axis=1, keepdims=True)) * (np.ptp(roots, axis=1, keepdims=True) > 0)
    )


def _whiten(shapes: Floats, directions: Floats, damping: Floats) -> Floats:
    return unit_rows(shapes - (shapes @ directions.T * damping) @ directions)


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


SHIFTS = (0, -0.015, 0.015, -0.03, 0.03)
"""In egg lengths. Age and mounting move a pattern by this much, which would take a pair-rule
stripe off itself. It is under half of such stripes' period, so they do not slip by one."""


@dataclass(frozen=True)
class Finder:
    collection: Collection
    decoys: Decoys
    shifts: list[sparse.csr_array]

    @classmethod
    def of(cls, values: Floats, gene_of_image: Integers, cells: Cells, seed: int) -> "Finder":
        shifts = [
            sparse.csr_array(carry_over(np.eye(len(cells.names)), moved, cells))
            for shift in (SHIFTS if cells.placed else SHIFTS[:1])
            for moved in [replace(cells, centres=cells.centres + np.array([shift, 0]))]
        ]
        return cls(Collection.of(values, gene_of_image), Decoys.on(cells, seed), shifts)

    def likeness(self, patterns: Floats) -> Floats:
        """(patterns, genes), each pair at its best shift along the embryo."""
        return np.asarray(np.max([self.collection.likeness(patterns @ s) for s in self.shifts], 0))

    def chance(self, poses: Floats) -> float:
        """What a match must exceed. Decoys get as many tries as the query has `poses`."""
        best = [
            self.likeness(self.decoys.of(pose, turn)).max(axis=1) for turn, pose in enumerate(poses)
        ]
        return chance_level(np.max(best, axis=0))
