"""The mathematics of comparing a pattern with a collection of genes.

A pattern is a row of non-negative values, one for each location. `Matcher` says how alike a pattern
is to each gene, and how alike it could be by chance. `carry_over` first brings a pattern to the
collection's locations, and `domain_weights` writes it as a mixture of the collection's domains.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy
from scipy import sparse

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.errors import InputError
from embryomap.kmeans import unit_rows
from embryomap.mesh.cells import Cells

# The shifts along the egg that are tried, in egg lengths. Age and mounting move a pattern by this
# much, which is enough to take a pair-rule stripe off itself. The largest shift is under half of
# the period of such stripes, so a stripe cannot be matched to its neighbour.
AP_SHIFTS = (0, -0.015, 0.015, -0.03, 0.03)
WHITENING_POWER = 0.25  # 0 would give plain correlation, and 0.5 would weigh all components alike.

DECOY_COUNT = 50
DECOY_ITERATIONS = 15
# Under Gumbel's law, one maximum in a hundred lies this many standard deviations above the mean.
# The level is strict because decoys mimic a pattern only roughly.
CHANCE_DEVIATIONS = 3.14

INTERPOLATION_NEIGHBOURS = 3


@dataclass(frozen=True)
class Matcher:
    """Scores patterns against the genes of a collection, allowing for small shifts along the egg.

    Each of the `shifts` is a (locations, locations) matrix that moves a pattern.
    """

    collection: "Collection"
    decoys: "Decoys"
    shifts: list[sparse.csr_array]

    @classmethod
    def of(cls, values: Floats, gene_of_stain: Integers, cells: Cells, seed: int) -> "Matcher":
        """Prepare the (stains, locations) `values`, which were measured at `cells`."""
        identity = np.eye(len(cells.names))
        shifts = []
        for shift in AP_SHIFTS if cells.placed else (0,):
            moved = replace(cells, centres=cells.centres + np.array([shift, 0]))
            shifts.append(sparse.csr_array(carry_over(identity, moved, cells)))
        return cls(Collection.of(values, gene_of_stain), Decoys.on(cells, seed), shifts)

    def likeness(self, patterns: Floats) -> Floats:
        """Return the (patterns, genes) likeness, with each pair at its best shift."""
        by_shift = [self.collection.likeness(patterns @ shift) for shift in self.shifts]
        return np.asarray(np.max(by_shift, axis=0))

    def chance(self, poses: Floats) -> float:
        """Return the likeness to its best gene that one unrelated pattern in a hundred reaches.

        `poses` is (flips, locations): one query, in each orientation that may be right. The query
        is scored at its best flip, so each decoy gets as many tries.
        """
        best_by_pose = [
            self.likeness(self.decoys.of(pose, offset)).max(axis=1)
            for offset, pose in enumerate(poses)
        ]
        # Fisher's transformation removes the bound that correlations have at 1.
        best = np.arctanh(np.max(best_by_pose, axis=0).clip(-0.999, 0.999))
        return float(np.tanh(best.mean() + CHANCE_DEVIATIONS * best.std()))


@dataclass(frozen=True)
class Collection:
    """The stains of a collection, prepared so that a dot product gives a likeness.

    Likeness is a correlation that puts less weight on the broad features which many genes share.
    Values enter as square roots, so that the extent of a pattern counts as well as its peak.
    """

    components: Floats  # The collection's (components, locations) principal components.
    damping: Floats  # The share of each component that is removed from every pattern.
    stains: Floats  # (stains, locations), sorted by gene.
    gene_starts: Integers  # The row of `stains` at which each gene begins.
    gene_means: Floats  # (genes, locations).

    @classmethod
    def of(cls, values: Floats, gene_of_stain: Integers) -> "Collection":
        shapes = _centred_roots(values)
        _, singular_values, components = np.linalg.svd(shapes, full_matrices=False)
        mean_variance = max(np.sum(singular_values**2) / values.shape[1], 1e-30)
        damping = 1 - (1 + singular_values**2 / mean_variance) ** -WHITENING_POWER
        order = np.argsort(gene_of_stain, kind="stable")
        gene_starts = np.flatnonzero(np.diff(gene_of_stain[order], prepend=-1))
        stains = _whiten(shapes[order], components, damping)
        gene_means = unit_rows(np.add.reduceat(stains, gene_starts))
        return cls(components, damping, stains, gene_starts, gene_means)

    def likeness(self, patterns: Floats) -> Floats:
        """Return the (patterns, genes) likeness, from -1 to 1.

        It is the average of the likeness to the gene's mean and the likeness to its closest stain.
        """
        queries = _whiten(_centred_roots(patterns), self.components, self.damping)
        to_closest = np.maximum.reduceat(queries @ self.stains.T, self.gene_starts, axis=1)
        return np.asarray(queries @ self.gene_means.T + to_closest, float) / 2


def _centred_roots(values: Floats) -> Floats:
    """Return each row's square roots with mean 0 and length 1. A flat row becomes all zeros."""
    roots = np.sqrt(values)
    is_patterned = np.ptp(roots, axis=1, keepdims=True) > 0
    return unit_rows(np.where(is_patterned, roots - roots.mean(axis=1, keepdims=True), 0))


def _whiten(shapes: Floats, components: Floats, damping: Floats) -> Floats:
    shared = (shapes @ components.T * damping) @ components
    return unit_rows(shapes - shared).astype(np.float32)


@dataclass(frozen=True)
class Decoys:
    """Makes random patterns that have a query's own values, and as much detail at each scale.

    A broad patch resembles some gene far more easily than seven stripes do, so no single threshold
    serves both. Every query starts from the same noise, so its result does not depend on what else
    is searched for.
    """

    waves: Floats  # The eigenvectors of the mesh's Laplacian as rows, the longest wave first.
    band_of_wave: Integers  # Waves of similar length share a band.
    noise: Floats  # (DECOY_COUNT, locations).

    @classmethod
    def on(cls, cells: Cells, seed: int) -> "Decoys":
        count = len(cells.names)
        adjacency = np.zeros((count, count))
        adjacency[tuple(cells.neighbours.T)] = 1
        adjacency = np.maximum(adjacency, adjacency.T)
        laplacian = np.diag(adjacency.sum(axis=1)) - adjacency
        waves = np.linalg.eigh(laplacian).eigenvectors.T
        # The bands hold 1, 5, 7, 9, ... waves.
        bands = np.sqrt(np.arange(count) + 3).astype(np.int64) - 1
        noise = np.random.default_rng(seed).normal(size=(DECOY_COUNT, count))
        return cls(waves.astype(np.float32), bands, noise.astype(np.float32))

    def of(self, pattern: Floats, offset: int = 0) -> Floats:
        """Return (DECOY_COUNT, locations) decoys. Each `offset` gives them in another order.

        Giving a decoy the pattern's values makes it rougher, and giving it the pattern's spectrum
        changes its values, so the two steps alternate (Schreiber and Schmitz's iterated
        surrogates).
        """
        roots = np.sqrt(pattern).astype(np.float32)
        spectrum = self._band_norms(self.waves @ roots)
        sorted_roots = np.sort(roots)
        decoys = np.roll(self.noise, offset, axis=0)
        for _ in range(DECOY_ITERATIONS):
            amplitudes = decoys @ self.waves.T
            fields = (amplitudes * spectrum / (self._band_norms(amplitudes) + 1e-20)) @ self.waves
            np.put_along_axis(decoys, fields.argsort(axis=1), sorted_roots, axis=1)
        return decoys**2

    def _band_norms(self, amplitudes: Floats) -> Floats:
        """Replace each wave's amplitude with the norm of the amplitudes in its band."""
        starts = np.flatnonzero(np.diff(self.band_of_wave, prepend=-1))
        return np.sqrt(np.add.reduceat(amplitudes**2, starts, axis=-1))[..., self.band_of_wave]


def carry_over(values: Floats, source: Cells, target: Cells) -> Floats:
    """Bring (patterns, locations) values from the `source` locations to the `target` ones.

    Neighbours are weighted by their inverse squared distance, which is exact where locations
    coincide. Locations that have no positions are matched by name.
    """
    if not (source.placed and target.placed):
        if set(source.names) != set(target.names):
            raise InputError(
                "reference: without matrix.locations, both runs need the same location names."
            )
        column_of = {name: column for column, name in enumerate(source.names)}
        return values[:, [column_of[name] for name in target.names]]
    ranks = range(1, min(INTERPOLATION_NEIGHBOURS, len(source.names)) + 1)
    wanted = target.centres / (1, source.aspect)
    distances, nearest = scipy.spatial.KDTree(source.isotropic_centres).query(wanted, ranks)
    weights = 1 / (distances**2 + 1e-18)
    weights /= weights.sum(axis=1, keepdims=True)
    return np.asarray(np.einsum("ijk,jk->ij", values[:, nearest], weights))


def domain_weights(patterns: Floats, domains: Floats, steps: int = 300) -> Floats:
    """Return the (patterns, k) shares in which the (locations, k) domains mix into each pattern.

    This is the co-clustering's EM with the domains (the paper's Q) held fixed. Each pattern is
    fitted by itself, so a gene's weights do not depend on what else was placed. A pattern of
    zeros gets NaN.
    """
    is_covered = domains.any(axis=1)
    patterns, domains = patterns[:, is_covered], domains[is_covered]
    totals = patterns.sum(axis=1, keepdims=True)
    shares = patterns / np.where(totals > 0, totals, np.nan)
    weights = np.full((len(patterns), domains.shape[1]), 1 / domains.shape[1])
    for _ in range(steps):
        fitted = weights @ domains.T
        weights = np.maximum(weights * (shares / fitted @ domains), 1e-12)
    return weights


def contrast(values: Floats) -> Floats:
    """Return each row's standard deviation over its mean, which is near 0 for a uniform stain."""
    return np.asarray(values.std(axis=1) / np.maximum(values.mean(axis=1), 1e-30))


def is_flat(values: Floats) -> Booleans:
    """Say which rows have the same value at every location, apart from rounding."""
    return np.asarray(np.ptp(values, axis=1) <= 1e-9 * values.max(axis=1))
