"""The domains that several restarts of the EM agree on, and the stains that belong to them.

A restart is given by its (locations, k) factor Q. A partition gives each location the label of a
domain, counted from 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from embryomap.arrays import Floats, Integers
from embryomap.cocluster.em import FINAL_FLOOR, Fit, fit, unit_columns
from embryomap.kmeans import refine_labels, unit_rows

SHARPNESS = 6  # Memberships are raised to this power, so that a runner-up counts only if close.
REFITS = 8  # The final fit puts locations back into their domains this many times.
STEPS_PER_REFIT = 10
LEAD = 1.02  # A location that is put back gets this multiple of its largest weight.


@dataclass(frozen=True)
class Consensus:
    """A map of domains, and how well the restarts agree with it."""

    labels: Integers
    locations: Floats
    """The factor Q. The largest entry of each row is at that location's label."""
    location_stability: Floats
    """The share of restarts that put each location in their counterpart of its domain."""
    domain_stability: Floats
    """The mean Jaccard index between each domain and its counterpart in a restart."""
    agreement: float
    """The mean adjusted Rand index between the map and a restart's map."""

    def renumbered(self, order: Integers) -> "Consensus":
        """Return the same map, with the domain `order[i]` as the domain i."""
        return replace(
            self,
            labels=np.argsort(order)[self.labels],
            locations=self.locations[:, order],
            domain_stability=self.domain_stability[order],
        )


def consensus_labels(restarts: Sequence[Floats]) -> Integers:
    """Return the partition that the restarts agree on.

    A location is described by its memberships in all restarts. Each restart's domains start a
    k-means on those descriptions, and Ward's linkage joins the locations that end up together.
    """
    k = restarts[0].shape[1]
    memberships = [factor / factor.max(axis=1, keepdims=True) for factor in restarts]
    descriptions = np.hstack([unit_rows(shares**SHARPNESS) for shares in memberships])
    partitions = [refine_labels(descriptions, factor.argmax(axis=1), k) for factor in restarts]
    distances = np.sqrt(scipy.spatial.distance.pdist(np.column_stack(partitions), "hamming"))
    tree = scipy.cluster.hierarchy.linkage(distances, "ward")
    tree[:, 2] = np.arange(len(tree))  # Without ties among its heights, a cut gives exactly k.
    return np.asarray(scipy.cluster.hierarchy.fcluster(tree, k, "maxclust") - 1, int)


def compare_with_restarts(
    labels: Integers, restarts: Sequence[Floats], partitions: Sequence[Integers]
) -> Consensus:
    """Find a map's weights and stability from each restart's factor and partition.

    A domain's counterpart in a restart is the domain that it overlaps most.
    """
    k = restarts[0].shape[1]
    weights, same_domain, best_overlaps = [], [], []
    for factor, partition in zip(restarts, partitions, strict=True):
        overlap = _jaccard_indices(labels, partition, k)
        counterparts = overlap.argmax(axis=1)
        weights.append(factor[:, counterparts])
        same_domain.append(counterparts[labels] == partition)
        best_overlaps.append(overlap.max(axis=1))
    return Consensus(
        labels=labels,
        locations=_keep_in_domains(labels, np.mean(weights, axis=0)),
        location_stability=np.mean(same_domain, axis=0),
        domain_stability=np.mean(best_overlaps, axis=0),
        agreement=float(np.mean([adjusted_rand_index(labels, other) for other in partitions])),
    )


def fit_consensus(data: Floats, consensus: Consensus) -> Fit:
    """Fit P and Q to the data, while every location stays in its consensus domain."""
    stains, locations = unit_columns(data @ consensus.locations), consensus.locations
    for _ in range(REFITS):
        free = fit(data, stains, locations, max_steps=STEPS_PER_REFIT, tolerance=0)
        stains, locations = free.stains, _keep_in_domains(consensus.labels, free.locations)
    return fit_stains(data, locations)


def fit_stains(data: Floats, locations: Floats) -> Fit:
    """Fit the likeliest P for a fixed Q. The problem is concave, so it needs no restarts."""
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


def adjusted_rand_index(first: Integers, second: Integers) -> float:
    """Return the agreement of two partitions: 1 if they are the same, and about 0 by chance.

    It is written out because importing scikit-learn would take longer than a small fit.
    """

    def pairs(counts: Floats) -> float:
        return float(np.sum(counts * (counts - 1)))

    shared = _contingency_table(first, second)
    in_first, in_second = pairs(shared.sum(axis=1)), pairs(shared.sum(axis=0))
    expected = in_first * in_second / max(pairs(shared.sum()), 1)
    most = (in_first + in_second) / 2
    return (pairs(shared) - expected) / (most - expected) if most > expected else 1.0


def _jaccard_indices(first: Integers, second: Integers, k: int) -> Floats:
    """Return the (k, k) overlaps of the first partition's domains with the second's."""
    shared = _contingency_table(first, second, k)
    union = shared.sum(axis=1)[:, None] + shared.sum(axis=0) - shared
    return np.asarray(shared / np.maximum(union, 1))


def _contingency_table(first: Integers, second: Integers, min_size: int = 0) -> Floats:
    size = max(min_size, first.max() + 1, second.max() + 1)
    return np.bincount(first * size + second, minlength=size**2).reshape(size, size).astype(float)


def _keep_in_domains(labels: Integers, weights: Floats) -> Floats:
    """Raise each location's weight for its own domain until that weight is its largest.

    Columns must still sum to 1, which can undo a small lead, so the two steps alternate.
    """
    own = np.arange(len(labels)), labels
    weights = np.ascontiguousarray(weights)  # The order in memory affects the rounding of sums.
    for _ in range(200):
        weights = unit_columns(weights)
        is_behind = weights.argmax(axis=1) != labels
        if not is_behind.any():
            break
        weights[own] = np.where(is_behind, LEAD * weights.max(axis=1), weights[own])
    return weights
