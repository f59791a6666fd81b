"""Domains that restarts agree on, and the genes that belong to them.

How alike two partitions of the same locations are.

Smaller stand-ins for a matrix of many images.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import pdist

from embryomap.arrays import Floats, Integers
from embryomap.cocluster.em import FINAL_FLOOR, Fit, fit, random_factors, unit_columns
from embryomap.kmeans import assign_directions, settle, sums_by_label, unit_rows


def contingency(first: Integers, second: Integers, size: int = 0) -> Floats:
    size = max(size, first.max() + 1, second.max() + 1)
    return np.bincount(first * size + second, minlength=size**2).reshape(size, size).astype(float)


def jaccard_indices(first: Integers, second: Integers, k: int) -> Floats:
    """(k, k): each cluster of the first partition against each of the second."""
    shared = contingency(first, second, k)
    return np.asarray(shared / np.maximum(shared.sum(1)[:, None] + shared.sum(0) - shared, 1))


def adjusted_rand_index(first: Integers, second: Integers) -> float:
    """Written out, because importing scikit-learn for it would take longer than a small fit."""
    shared = contingency(first, second)
    both, in_first, in_second, pairs = (
        np.sum(counts * (counts - 1))
        for counts in (shared, shared.sum(1), shared.sum(0), shared.sum())
    )
    expected, most = in_first * in_second / pairs, (in_first + in_second) / 2
    return float((both - expected) / (most - expected)) if most > expected else 1.0


DIRECTIONS = 64
"""Likeness is judged along this many principal directions, or 2k. The rest are mostly noise."""


def image_shapes(data: Floats, k: int, rng: np.random.Generator) -> Floats:
    """(images, directions), in which like images point the same way."""
    roots = np.sqrt(data)
    return roots @ _leading_directions(roots, k, rng)


def pooled(data: Floats, shapes: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Sums of like rows. Under the multinomial model, summing proportional rows loses nothing."""
    if len(data) <= count:
        return data
    labels = assign_directions(shapes, shapes[rng.choice(len(data), count, replace=False)], steps=4)
    return sums_by_label(data, labels, count)[np.unique(labels)]


def location_profiles(rows: Floats, k: int, rng: np.random.Generator) -> Floats:
    """(locations, directions) points that lie about as far apart as the columns do."""
    directions = _leading_directions(rows, k, rng)
    return np.asarray(directions @ np.transpose(np.linalg.qr(rows @ directions, mode="r")))


def _leading_directions(rows: Floats, k: int, rng: np.random.Generator) -> Floats:
    """By subspace iteration, whose cost stays linear in the number of locations."""
    directions = rng.standard_normal((rows.shape[1], max(DIRECTIONS, 2 * k)), np.float32)
    for _ in range(3):
        directions = np.linalg.qr(rows.T @ (rows @ directions)).Q
    return directions


MOST_ROWS = 2000
SHARPNESS = 6
"""Memberships are raised to this power, so that a runner-up counts only if it is close."""
REFITS, REFIT_STEPS = 8, 10


@dataclass(frozen=True)
class Consensus:
    """`labels` count from 0. `locations` is Q, whose largest entry in a row is at its label."""

    labels: Integers
    locations: Floats
    location_stability: Floats
    """The share of restarts that put the location in their counterpart of its domain."""
    domain_stability: Floats
    """The mean Jaccard index between the domain and its counterpart in a restart."""
    agreement: float
    """The mean adjusted Rand index between the domains and those of a restart."""

    def renumbered(self, order: Integers) -> "Consensus":
        """The domain `order[i]` becomes the domain i."""
        labels = np.argsort(order)[self.labels]
        stabilities = self.location_stability, self.domain_stability[order]
        return Consensus(labels, self.locations[:, order], *stabilities, self.agreement)


def fit_restarts(
    data: Floats, k: int, *, restarts: int, seed: int, max_steps: int, tolerance: float
) -> Iterator[Fit]:
    """Past MOST_ROWS, like images are pooled for the restarts, which are there to find domains."""
    generator = np.random.default_rng([seed, k])
    if len(data) > (rows := max(MOST_ROWS, 10 * k)):
        data = pooled(data, image_shapes(data, k, generator), rows, generator)
    for rng in generator.spawn(restarts):
        yield fit(
            data, *random_factors(data.shape, k, rng), max_steps=max_steps, tolerance=tolerance
        )


def find_consensus(restarts: Sequence[Floats]) -> Consensus:
    """From each restart's (locations, k) factor."""
    partitions = [factor.argmax(axis=1) for factor in restarts]
    return beside_restarts(agreed_labels(restarts), restarts, partitions)


def agreed_labels(restarts: Sequence[Floats]) -> Integers:
    """Each location's domain.

    A location is described by its memberships in all restarts. Each restart's domains seed a
    k-means on those descriptions, and Ward's linkage joins the locations that end up together.
    """
    k = restarts[0].shape[1]
    partitions = [factor.argmax(axis=1) for factor in restarts]
    profiles = np.hstack(
        [unit_rows((f / f.max(axis=1, keepdims=True)) ** SHARPNESS) for f in restarts]
    )
    settled = np.column_stack([settle(profiles, labels, k) for labels in partitions])
    return np.asarray(cut_tree(linkage(np.sqrt(pdist(settled, "hamming")), "ward"), k)[:, 0])


def beside_restarts(
    labels: Integers, restarts: Sequence[Floats], partitions: Sequence[Integers]
) -> Consensus:
    """A map, with its weights and stability from the restarts' factors and their own maps."""
    k = restarts[0].shape[1]
    overlaps = [jaccard_indices(labels, partition, k) for partition in partitions]
    counterparts = [overlap.argmax(axis=1) for overlap in overlaps]
    matched = np.mean([f[:, c] for f, c in zip(restarts, counterparts, strict=True)], axis=0)
    return Consensus(
        labels,
        _led_by(labels, matched),
        np.mean([c[labels] == p for c, p in zip(counterparts, partitions, strict=True)], axis=0),
        np.mean([overlap.max(axis=1) for overlap in overlaps], axis=0),
        float(np.mean([adjusted_rand_index(labels, partition) for partition in partitions])),
    )


def fit_consensus(data: Floats, consensus: Consensus) -> Fit:
    """P and Q that fit the data, while every location stays in its consensus domain."""
    images, locations = unit_columns(data @ consensus.locations), consensus.locations
    for _ in range(REFITS):
        free = fit(data, images, locations, max_steps=REFIT_STEPS, tolerance=0)
        images, locations = free.images, _led_by(consensus.labels, free.locations)
    return fit_images(data, locations)


def fit_images(data: Floats, locations: Floats) -> Fit:
    """The likeliest P for domains that are held fixed. The problem is concave, so needs no seed."""
    start = unit_columns(data @ locations)
    return fit(
        data,
        start,
        locations,
        max_steps=400,
        tolerance=1e-6,
        floor=FINAL_FLOOR,
        hold_locations=True,
    )


def _led_by(labels: Integers, weights: Floats) -> Floats:
    """Where a location's weights favour another domain than its own, its own gets the lead."""
    own = np.arange(len(labels)), labels
    weights = weights.copy()
    for _ in range(200):
        weights = unit_columns(weights)
        behind = weights.argmax(axis=1) != labels
        if not behind.any():
            break
        weights[own] = np.where(behind, 1.02 * weights.max(axis=1), weights[own])
    return weights
