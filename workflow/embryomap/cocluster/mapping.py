"""From a matrix to a map of domains, by our method or by the paper's.

The paper fits the values as measured, from random starts. Our method, `above_tissue`, first takes
the tissue away, starts from k-means, and finally moves the borders by least squares.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from embryomap.arrays import Floats, Integers
from embryomap.cocluster.consensus import Consensus, compare_with_restarts, consensus_labels
from embryomap.cocluster.em import Factors, Fit, fit, normalise, random_factors, unit_columns
from embryomap.kmeans import k_means, refine_labels, spherical_k_means, sums_by_label
from embryomap.settings import CoclusteringSettings
from embryomap.tissue import above_tissue, tissue_of, without_tissue

METHODS = ("above_tissue", "paper")

# Restarts only have to find the domains, so similar stains are summed to save time. A restart fits
# at most this many rows, or this many for each domain if that is more.
POOLED_ROWS = 300
POOLED_ROWS_PER_DOMAIN = 5
PAPER_POOLED_ROWS = 2000
PAPER_POOLED_ROWS_PER_DOMAIN = 10
RESTARTS_PER_POOLING = 5  # Pooling anew keeps the accidents of one pooling out of the consensus.
# Similarity is judged along this many principal directions, or 2k. The rest are mostly noise.
DIRECTIONS = 64
# A location starts with this weight for other domains than its own, as the EM cannot leave zero.
START_WEIGHT_OUTSIDE = 0.02


@dataclass(frozen=True)
class Mapper:
    """Maps k domains from (stains, locations) values.

    It is not told where the locations lie, so a map of connected domains is a finding.
    """

    values: Floats
    gene_of_row: Integers
    k: int
    settings: CoclusteringSettings
    seed: int

    def restarts(self) -> Iterator[Fit]:
        """Yield one fit from each start."""
        rng = np.random.default_rng([self.seed, self.k])
        settings = self.settings
        starts = self._paper_starts(rng) if settings.method == "paper" else self._our_starts(rng)
        for data, stains, locations in starts:
            yield fit(
                data, stains, locations, max_steps=settings.max_steps, tolerance=settings.tolerance
            )

    def labels(self, fits: list[Fit]) -> Integers:
        """Return each location's domain in the consensus of these restarts."""
        return self._move_borders(consensus_labels([fit.locations for fit in fits]))

    def consensus(self, fits: list[Fit]) -> Consensus:
        """Return the map, compared with the map that each restart would have given alone."""
        factors = [fit.locations for fit in fits]
        partitions = [self._move_borders(factor.argmax(axis=1)) for factor in factors]
        return compare_with_restarts(self.labels(fits), factors, partitions)

    def _paper_starts(self, rng: np.random.Generator) -> Iterator[tuple[Floats, ...]]:
        """Yield the data, P and Q that each restart begins with."""
        data = normalise(self.values)
        rows = max(PAPER_POOLED_ROWS, PAPER_POOLED_ROWS_PER_DOMAIN * self.k)
        if len(data) > rows:
            data = _pool_rows(data, _row_shapes(data, self.k, rng), rows, rng)
        for restart_rng in rng.spawn(self.settings.restarts):
            yield data, *random_factors(data.shape, self.k, restart_rng)

    def _our_starts(self, rng: np.random.Generator) -> Iterator[tuple[Floats, ...]]:
        """Yield the data, P and Q that each restart begins with."""
        # Standardising makes every stain count alike, however strong it is.
        data = normalise(np.maximum(standardised(without_tissue(self.values, self._tissue)), 0))
        shapes = _row_shapes(data, self.k, rng)
        rows = max(POOLED_ROWS, POOLED_ROWS_PER_DOMAIN * self.k)
        for number, restart_rng in enumerate(rng.spawn(self.settings.restarts)):
            if number % RESTARTS_PER_POOLING == 0:
                pooled = _pool_rows(data, shapes, rows, restart_rng)
            yield pooled, *_k_means_start(pooled, self.k, restart_rng)

    def _move_borders(self, labels: Integers) -> Integers:
        """Refine the labels by k-means, unless that would lose a domain.

        The EM gives every domain the same mass, so it draws small domains too large.
        """
        if self.settings.method == "paper":
            return labels
        moved = refine_labels(self._location_points, labels, self.k)
        return moved if np.isin(labels, moved).all() else labels

    @cached_property
    def _tissue(self) -> Floats:
        return tissue_of(self.values, self.gene_of_row)

    @cached_property
    def _location_points(self) -> Floats:
        """(locations, directions) points that lie about as far apart as the columns do."""
        rows = standardised(self.values - self._tissue).astype(np.float32)
        directions = _principal_directions(rows, self.k, np.random.default_rng(self.seed))
        return np.asarray(directions @ np.transpose(np.linalg.qr(rows @ directions, mode="r")))


def as_fitted(values: Floats, tissue: Floats, method: str) -> Floats:
    """Return what P Q' is fitted to, for a map's own stains or for those placed in it."""
    return values if method == "paper" else above_tissue(values, tissue)


def standardised(values: Floats) -> Floats:
    """Return the rows that vary, each with a mean of 0 and a variance of 1."""
    varied = values[np.ptp(values, axis=1) > 0]
    centred = varied - varied.mean(axis=1, keepdims=True)
    return np.asarray(centred / centred.std(axis=1, keepdims=True))


def _k_means_start(data: Floats, k: int, rng: np.random.Generator) -> Factors:
    """Make P and Q from a k-means of the locations, which saves the EM most of its steps."""
    labels = k_means((data / np.sqrt(data.sum(axis=1, keepdims=True))).T, k, rng)
    locations = unit_columns(np.eye(k, dtype=np.float32)[labels] + np.float32(START_WEIGHT_OUTSIDE))
    return unit_columns(data @ locations), locations


def _pool_rows(data: Floats, shapes: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Sum the rows that have similar shapes, so that at most `count` are left.

    Under the multinomial model, summing proportional rows loses nothing.
    """
    if len(data) <= count:
        return data
    centres = shapes[rng.choice(len(data), count, replace=False)]
    labels = spherical_k_means(shapes, centres, steps=4)
    return sums_by_label(data, labels, count)[np.unique(labels)]


def _row_shapes(data: Floats, k: int, rng: np.random.Generator) -> Floats:
    """Return (rows, directions) vectors, which point the same way for similar rows."""
    roots = np.sqrt(data)
    return roots @ _principal_directions(roots, k, rng)


def _principal_directions(rows: Floats, k: int, rng: np.random.Generator) -> Floats:
    """Find (locations, directions) by subspace iteration, whose cost is linear in the locations."""
    directions = rng.standard_normal((rows.shape[1], max(DIRECTIONS, 2 * k)), np.float32)
    for _ in range(3):
        directions = np.linalg.qr(rows.T @ (rows @ directions)).Q
    return directions
