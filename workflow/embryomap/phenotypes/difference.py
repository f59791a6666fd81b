"""Whether a condition's traits differ from the control's.

Two tests must agree. Relabelling embryos within batches assumes no distribution, but errs where
one group varies more (Huang et al. 2006). Welch's test allows that, but assumes normal errors.

The difference between two groups within batches, where each group has its own spread.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from math import comb, prod

import numpy as np
from scipy.special import stdtr, stdtrit

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.phenotypes.traits import Trait


@dataclass(frozen=True)
class Contrast:
    """For each place: the difference, its standard error, and that one's degrees of freedom."""

    difference: Floats
    error: Floats
    freedom: Floats

    def p(self, beyond: Floats | float = 0.0) -> Floats:
        """Against a true difference of at most `beyond` (McCarthy & Smyth 2009)."""
        size = np.abs(self.difference)
        tails = (stdtr(self.freedom, (edge - size) / self.error) for edge in (beyond, -beyond))
        return np.asarray(sum(tails))

    def chance_of(self, size: Floats | float) -> Floats:
        """Of so large a difference, where there is none."""
        return np.asarray(2 * stdtr(self.freedom, -size / self.error))

    def margin(self, confidence: float = 0.95) -> Floats:
        return np.asarray(stdtrit(self.freedom, (1 + confidence) / 2) * self.error)


def contrast(values: Floats, is_other: Booleans, batch: Integers) -> Contrast | None:
    """Other less control, from (embryos, places). With one batch, it is Welch's test.

    None where the embryos that have values leave a group's spread unknown.
    """
    keep = np.asarray(np.isfinite(values).all(axis=1))
    keep &= in_shared_batch(is_other, batch, keep)
    values, is_other, batch = values[keep], is_other[keep], batch[keep]
    if min(is_other.sum(), (~is_other).sum()) < 2:
        return None
    design = np.column_stack([is_other, batch[:, None] == np.unique(batch)]).astype(float)
    solver = np.linalg.pinv(design)
    squares = (values - design @ (solver @ values)) ** 2
    free = 1 - np.einsum("ij,ji->i", design, solver)
    groups = [(group, free[group].sum()) for group in (is_other, ~is_other)]
    shares = [squares[g].sum(axis=0) / n * np.sum(solver[0, g] ** 2) + 1e-24 for g, n in groups]
    variance = shares[0] + shares[1]
    freedom = variance**2 / sum(s**2 / n for s, (_, n) in zip(shares, groups, strict=True))
    return Contrast(solver[0] @ values, np.sqrt(variance), freedom)


def in_shared_batch(is_other: Booleans, batch: Integers, among: Booleans | bool = True) -> Booleans:
    return np.isin(batch, np.intersect1d(batch[is_other & among], batch[~is_other & among]))


NEGLIGIBLE = 0.5
"""The share of the smallest difference that matters, which a bias of measurement may reach."""
AT_ONCE = 250
"""Relabellings, so that their arrays stay in the processor's cache."""


def least_p(is_other: Booleans, batch: Integers, permutations: int) -> float:
    """No p can be lower, with these embryos."""
    shared = np.unique(batch[in_shared_batch(is_other, batch)])
    sizes = [(int(np.sum(batch == b)), int(is_other[batch == b].sum())) for b in shared]
    # With groups of one size, swapping them gives the same statistic.
    twins = 1 + all(total == 2 * chosen for total, chosen in sizes)
    return min(max(twins / prod(comb(*size) for size in sizes), 1 / (permutations + 1)), 1)


def relabellings(
    is_other: Booleans, batch: Integers, permutations: int, rng: np.random.Generator
) -> Booleans:
    """(relabellings, embryos), the true labels first. All, if there are at most `permutations`."""
    members = [np.flatnonzero(batch == b) for b in np.unique(batch)]
    if prod(comb(len(m), int(is_other[m].sum())) for m in members) > permutations:
        labels = np.tile(is_other, (permutations + 1, 1))
        for m in members:
            labels[1:, m] = rng.permuted(labels[1:, m], axis=1)
        return labels
    others_first = [m[np.argsort(~is_other[m], kind="stable")] for m in members]
    ways = product(*(combinations(m, int(is_other[m].sum())) for m in others_first))
    chosen = np.array([sum(way, ()) for way in ways])
    labels = np.zeros((len(chosen), len(batch)), bool)
    np.put_along_axis(labels, chosen, True, axis=1)
    return labels


def compare_traits(
    traits: Sequence[Trait], is_other: Booleans, batch: Integers, permutations: int, seed: int
) -> list[Floats]:
    """Each trait's p at each place, corrected over all of them."""
    shared = in_shared_batch(is_other, batch)
    is_other, batch = is_other[shared], batch[shared]
    traits = [replace(t, values=t.values[shared]) for t in traits]
    total = sum(t.weight for t in traits)
    welch = [np.minimum(total / t.weight * _welch_p(t, is_other, batch), 1) for t in traits]
    if all(p.min() == 1 for p in welch):
        return welch
    labels = relabellings(is_other, batch, permutations, np.random.default_rng(seed))
    relabelled = relabelled_p(traits, labels, batch)
    return [np.maximum(*both) for both in zip(welch, relabelled, strict=True)]


def plain_p(trait: Trait, is_other: Booleans, batch: Integers) -> Floats | None:
    """Welch's at each place, uncorrected. It is 1 where the difference is too small to matter."""
    if (found := contrast(trait.values, is_other, batch)) is None:
        return None
    matters = np.abs(found.difference) >= trait.smallest
    return np.where(matters, found.p(NEGLIGIBLE * trait.smallest), 1.0)


def relabelled_p(traits: Sequence[Trait], labels: Booleans, batch: Integers) -> list[Floats]:
    """Each place's statistic against each relabelling's largest (Westfall & Young 1993)."""
    observed, largest = [], np.full(len(labels), -np.inf)
    for trait in traits:
        keep = np.isfinite(trait.values).all(axis=1)
        values = trait.values[keep] / trait.smallest
        for b in np.unique(batch[keep]):
            values[batch[keep] == b] -= values[batch[keep] == b].mean(axis=0)
        # The largest of n squared normal scores grows by about this.
        handicap = 2 * np.log(values.shape[1] / trait.weight)
        chunks = np.array_split(labels[:, keep], len(labels) // AT_ONCE + 1)
        maxima = np.concatenate([_squared_t(chunk, values).max(axis=1) for chunk in chunks])
        largest = np.maximum(largest, _as_normal(maxima, keep.sum()) - handicap)
        observed.append(_as_normal(_squared_t(labels[:1, keep], values)[0], keep.sum()) - handicap)
    largest.sort()
    return [(len(largest) - np.searchsorted(largest, z - 1e-7)) / len(largest) for z in observed]


def _squared_t(labels: Booleans, centred: Floats) -> Floats:
    """(relabellings, places), with a floor under the variance so that no quiet place dominates."""
    total, chosen = len(centred), labels.sum(axis=1, keepdims=True)
    between = (labels @ centred) ** 2 * (total / np.maximum(chosen * (total - chosen), 1))
    return np.asarray(between / ((centred**2).sum(axis=0) + total * NEGLIGIBLE**2 - between))


def _as_normal(ratio: Floats, count: int) -> Floats:
    """The squared normal score of a ratio of sums of squares, between and within groups."""
    return np.asarray(max(count - 2.5, 0) * np.log1p(ratio))


def _welch_p(trait: Trait, is_other: Booleans, batch: Integers) -> Floats:
    """Bonferroni's bound, in which a place counts only as far as it could err by what matters."""
    if (found := contrast(trait.values, is_other, batch)) is None:
        return np.ones(trait.values.shape[1])
    p, chances = found.p(NEGLIGIBLE * trait.smallest), np.sort(found.chance_of(trait.smallest))
    below = np.searchsorted(chances, p)
    bound = np.append(0, np.cumsum(chances))[below] + p * (len(p) - below)
    return np.where(np.abs(found.difference) >= trait.smallest, np.maximum(bound, p), 1.0)
