"""From a matrix to a map of domains: our way, and the paper's.

What is an image's own: its pattern, without tissue and without its overall stain.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from embryomap.arrays import Floats, Integers
from embryomap.cocluster.consensus import (
    Consensus,
    agreed_labels,
    beside_restarts,
    fit_restarts,
    image_shapes,
    location_profiles,
    pooled,
)
from embryomap.cocluster.em import Fit, fit, normalise, unit_columns
from embryomap.kmeans import k_means, settle
from embryomap.network.kernel import ROUNDING, tissue_level

MOST_TISSUE = 3
"""An image holds at most this many times the usual tissue. Where there is next to none, an
unbounded fit would blow its faint shape up, and take real patterns away with it."""


def tissue_of(values: Floats, gene_of_image: Integers) -> Floats:
    """The level that three quarters of the genes reach. Blank images show no tissue."""
    stained = values.any(axis=1)
    return tissue_level(values[stained], np.unique(gene_of_image[stained], return_inverse=True)[1])


def departures(values: Floats, tissue: Floats) -> Floats:
    """Each image less its mean, and less as much of the tissue's shape as fits it best."""
    shape = tissue - tissue.mean()
    centred = values - values.mean(axis=1, keepdims=True)
    amounts = (centred @ shape / (shape @ shape or 1)).clip(0, MOST_TISSUE)
    own = centred - np.outer(amounts, shape)
    return np.where(np.abs(own) > ROUNDING * values.max(axis=1, keepdims=True), own, 0)


def above_tissue(values: Floats, tissue: Floats) -> Floats:
    return np.maximum(departures(values, tissue), 0)


def standardised(values: Floats) -> Floats:
    """The rows that vary, each with a mean of 0 and a variance of 1."""
    varied = values[np.ptp(values, axis=1) > 0]
    centred = varied - varied.mean(axis=1, keepdims=True)
    return np.asarray(centred / centred.std(axis=1, keepdims=True))


METHODS = ("above_tissue", "paper")
POOLED_ROWS, POOLED_ROWS_PER_DOMAIN = 300, 5
RESTARTS_PER_POOLING = 5
"""Images are pooled anew this often, so that no accident of one pooling reaches the consensus."""
START_OUTSIDE = 0.02
"""A start's weight outside its domain, against 1 inside. The EM could never leave a zero."""


@dataclass(frozen=True)
class Fitting:
    method: str
    restarts: int
    max_steps: int
    tolerance: float
    seed: int


def as_fitted(values: Floats, tissue: Floats, method: str) -> Floats:
    """What P Q' stands for, whether the images are the map's own or are placed in it."""
    return values if method == "paper" else above_tissue(values, tissue)


@dataclass(frozen=True)
class Mapper:
    """`values` is (images, locations). It is given no positions, so a tidy map is a finding."""

    values: Floats
    gene_of_image: Integers
    k: int
    fitting: Fitting

    def restarts(self) -> Iterator[Fit]:
        how = self.fitting
        if how.method != "paper":
            return self._restarts_above_tissue()
        return fit_restarts(
            normalise(self.values),
            self.k,
            restarts=how.restarts,
            seed=how.seed,
            max_steps=how.max_steps,
            tolerance=how.tolerance,
        )

    def labels(self, fits: list[Fit]) -> Integers:
        return self._settled(agreed_labels([fit.locations for fit in fits]))

    def consensus(self, fits: list[Fit]) -> Consensus:
        """The map, beside the one that each restart would have given alone."""
        factors = [fit.locations for fit in fits]
        partitions = [self._settled(factor.argmax(axis=1)) for factor in factors]
        return beside_restarts(self.labels(fits), factors, partitions)

    def _restarts_above_tissue(self) -> Iterator[Fit]:
        how, generator = self.fitting, np.random.default_rng([self.fitting.seed, self.k])
        # Standardised, so that every image counts alike, however strongly it is stained.
        data = normalise(np.maximum(standardised(departures(self.values, self._tissue)), 0))
        shapes = image_shapes(data, self.k, generator)
        rows = max(POOLED_ROWS, POOLED_ROWS_PER_DOMAIN * self.k)
        for number, rng in enumerate(generator.spawn(how.restarts)):
            if number % RESTARTS_PER_POOLING == 0:
                sums = pooled(data, shapes, rows, rng)
            start = _start(sums, self.k, rng)
            yield fit(sums, *start, max_steps=how.max_steps, tolerance=how.tolerance)

    def _settled(self, labels: Integers) -> Integers:
        """The EM's equal masses draw small domains too large. Least squares moves the borders."""
        if self.fitting.method == "paper":
            return labels
        moved = settle(self._profiles, labels, self.k)
        return moved if np.isin(labels, moved).all() else labels

    @cached_property
    def _tissue(self) -> Floats:
        return tissue_of(self.values, self.gene_of_image)

    @cached_property
    def _profiles(self) -> Floats:
        patterns = standardised(self.values - self._tissue).astype(np.float32)
        return location_profiles(patterns, self.k, np.random.default_rng(self.fitting.seed))


def _start(data: Floats, k: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """P and Q from a k-means of the locations, which saves the EM most of its steps."""
    labels = k_means((data / np.sqrt(data.sum(axis=1, keepdims=True))).T, k, rng)
    locations = unit_columns(np.eye(k, dtype=np.float32)[labels] + np.float32(START_OUTSIDE))
    return unit_columns(data @ locations), locations
