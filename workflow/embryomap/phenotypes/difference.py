"""Test whether a condition's traits differ from the control's, within batches.

Two tests must agree. Relabelling the embryos within their batches assumes no distribution, but errs
where one group varies more (Huang et al. 2006). Welch's test allows for that, but assumes normal
errors. Throughout, `is_other` marks the embryos of the condition, the rest are controls, and
`batch` numbers each embryo's batch.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product
from math import comb, prod

import numpy as np
from scipy.special import stdtr, stdtrit

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.phenotypes.traits import Trait

NEGLIGIBLE = 0.5  # A bias of measurement may reach this share of the smallest difference of note.
RELABELLINGS_AT_ONCE = 250  # The arrays for this many stay in the processor's cache.


def compare_traits(
    traits: Sequence[Trait], is_other: Booleans, batch: Integers, permutations: int, seed: int
) -> list[Floats]:
    """Return each trait's p at each of its places, corrected for all traits and places."""
    shared = in_shared_batch(is_other, batch)
    is_other, batch = is_other[shared], batch[shared]
    traits = [trait.where(shared) for trait in traits]
    total_weight = sum(trait.weight for trait in traits)
    by_welch = [
        np.minimum(total_weight / trait.weight * _corrected_welch_p(trait, is_other, batch), 1)
        for trait in traits
    ]
    if all(p.min() == 1 for p in by_welch):
        return by_welch  # Relabelling is slow, and could only raise a p.
    labels = relabellings(is_other, batch, permutations, np.random.default_rng(seed))
    by_relabelling = relabelled_p(traits, labels, batch)
    return [np.maximum(*both) for both in zip(by_welch, by_relabelling, strict=True)]


def in_shared_batch(is_other: Booleans, batch: Integers, among: Booleans | bool = True) -> Booleans:
    """Mark the embryos whose batch holds both groups, counting only those `among` the marked."""
    return np.isin(batch, np.intersect1d(batch[is_other & among], batch[~is_other & among]))


@dataclass(frozen=True)
class Contrast:
    """At each place: a difference, its standard error, and the error's degrees of freedom."""

    difference: Floats
    error: Floats
    freedom: Floats

    def p(self, beyond: Floats | float = 0.0) -> Floats:
        """Test against a true difference of at most `beyond` (McCarthy and Smyth 2009)."""
        size = np.abs(self.difference)
        near_tail = stdtr(self.freedom, (beyond - size) / self.error)
        far_tail = stdtr(self.freedom, (-beyond - size) / self.error)
        return np.asarray(near_tail + far_tail)

    def chance_of(self, size: Floats | float) -> Floats:
        """Return the chance of seeing a difference of this size where there is none."""
        return np.asarray(2 * stdtr(self.freedom, -size / self.error))

    def margin(self, confidence: float = 0.95) -> Floats:
        """Return half the width of the confidence interval."""
        return np.asarray(stdtrit(self.freedom, (1 + confidence) / 2) * self.error)


def contrast(values: Floats, is_other: Booleans, batch: Integers) -> Contrast | None:
    """Estimate the condition minus the control at each place of the (embryos, places) values.

    It is a linear model with a term for each batch, in which each group has its own variance. With
    one batch, it is Welch's test. Return None if a group has fewer than two usable embryos.
    """
    keep = np.asarray(np.isfinite(values).all(axis=1))
    keep &= in_shared_batch(is_other, batch, keep)
    values, is_other, batch = values[keep], is_other[keep], batch[keep]
    if min(is_other.sum(), (~is_other).sum()) < 2:
        return None
    design = np.column_stack([is_other, batch[:, None] == np.unique(batch)]).astype(float)
    solver = np.linalg.pinv(design)  # Its first row gives each embryo's weight in the difference.
    squares = (values - design @ (solver @ values)) ** 2
    leverage = np.einsum("ij,ji->i", design, solver)
    variance, uncertainty = np.zeros((2, values.shape[1]))
    for group in (is_other, ~is_other):
        freedom = (1 - leverage)[group].sum()
        part = squares[group].sum(axis=0) / freedom * np.sum(solver[0, group] ** 2) + 1e-24
        variance += part
        uncertainty += part**2 / freedom
    # The degrees of freedom are Welch and Satterthwaite's.
    return Contrast(solver[0] @ values, np.sqrt(variance), variance**2 / uncertainty)


def uncorrected_p(trait: Trait, is_other: Booleans, batch: Integers) -> Floats | None:
    """Return Welch's p at each place. It is 1 where the difference is too small to matter."""
    found = contrast(trait.values, is_other, batch)
    if found is None:
        return None
    matters = np.abs(found.difference) >= trait.smallest
    return np.where(matters, found.p(NEGLIGIBLE * trait.smallest), 1.0)


def _corrected_welch_p(trait: Trait, is_other: Booleans, batch: Integers) -> Floats:
    """Return Welch's p at each place, under Bonferroni's bound over the trait's places.

    A place can give a false finding only if it errs by a difference that matters. So each place
    adds to the bound either p or its chance of such an error, whichever is less.
    """
    found = contrast(trait.values, is_other, batch)
    if found is None:
        return np.ones(trait.values.shape[1])
    p = found.p(NEGLIGIBLE * trait.smallest)
    chances = np.sort(found.chance_of(trait.smallest))
    count_below = np.searchsorted(chances, p)
    bound = np.append(0, np.cumsum(chances))[count_below] + p * (len(p) - count_below)
    return np.where(np.abs(found.difference) >= trait.smallest, np.maximum(bound, p), 1.0)


def least_p(is_other: Booleans, batch: Integers, permutations: int) -> float:
    """Return the lowest p that relabelling these embryos can give."""
    shared = np.unique(batch[in_shared_batch(is_other, batch)])
    sizes = [(int(np.sum(batch == one)), int(is_other[batch == one].sum())) for one in shared]
    ways = prod(comb(total, others) for total, others in sizes)
    # If the groups are equally large in every batch, swapping them gives the same statistic.
    ties = 2 if all(total == 2 * others for total, others in sizes) else 1
    return min(max(ties / ways, 1 / (permutations + 1)), 1)


def relabellings(
    is_other: Booleans, batch: Integers, permutations: int, rng: np.random.Generator
) -> Booleans:
    """Return (relabellings, embryos) ways to shuffle `is_other` within batches, the true one first.

    If there are at most `permutations` ways, all are returned. Otherwise that many are drawn.
    """
    batches = [np.flatnonzero(batch == one) for one in np.unique(batch)]
    if prod(comb(len(members), int(is_other[members].sum())) for members in batches) > permutations:
        labels = np.tile(is_other, (permutations + 1, 1))
        for members in batches:
            labels[1:, members] = rng.permuted(labels[1:, members], axis=1)
        return labels
    choices = []
    for members in batches:
        # With the condition's embryos in front, the first combination is the true labelling.
        others_first = members[np.argsort(~is_other[members], kind="stable")]
        choices.append(combinations(others_first, int(is_other[members].sum())))
    chosen = np.array([[embryo for part in way for embryo in part] for way in product(*choices)])
    labels = np.zeros((len(chosen), len(batch)), bool)
    np.put_along_axis(labels, chosen, True, axis=1)
    return labels


def relabelled_p(traits: Sequence[Trait], labels: Booleans, batch: Integers) -> list[Floats]:
    """Return each trait's p at each place, from the `labels` that `relabellings` gave.

    Each place's statistic is set against the largest that each relabelling has anywhere, which
    corrects for all places at once (Westfall and Young 1993).
    """
    observed, largest = [], np.full(len(labels), -np.inf)
    for trait in traits:
        keep = np.isfinite(trait.values).all(axis=1)
        values = trait.values[keep] / trait.smallest
        for one in np.unique(batch[keep]):
            values[batch[keep] == one] -= values[batch[keep] == one].mean(axis=0)
        # The largest of n squared normal scores grows as 2 log n. Without this handicap, a trait
        # with many places would drown one with few.
        handicap = 2 * np.log(values.shape[1] / trait.weight)
        chunks = np.array_split(labels[:, keep], len(labels) // RELABELLINGS_AT_ONCE + 1)
        maxima = np.concatenate([_variance_ratio(chunk, values).max(axis=1) for chunk in chunks])
        largest = np.maximum(largest, _squared_normal_score(maxima, keep.sum()) - handicap)
        true_ratios = _variance_ratio(labels[:1, keep], values)[0]
        observed.append(_squared_normal_score(true_ratios, keep.sum()) - handicap)
    largest.sort()
    count = len(largest)
    return [(count - np.searchsorted(largest, scores - 1e-7)) / count for scores in observed]


def _variance_ratio(labels: Booleans, centred: Floats) -> Floats:
    """Return the (relabellings, places) ratio of the sums of squares between and within groups.

    The variance within groups has a floor, so that a place without any noise does not dominate.
    """
    total, others = len(centred), labels.sum(axis=1, keepdims=True)
    between = (labels @ centred) ** 2 * (total / np.maximum(others * (total - others), 1))
    return np.asarray(between / ((centred**2).sum(axis=0) + total * NEGLIGIBLE**2 - between))


def _squared_normal_score(ratio: Floats, count: int) -> Floats:
    """Put a variance ratio of `count` embryos on a scale that does not depend on their number."""
    return np.asarray(max(count - 2.5, 0) * np.log1p(ratio))
