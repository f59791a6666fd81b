"""Test whether a condition's traits differ from another's, at all their places at once.

Two tests of the experiment's model must agree. Permuting its residuals within batches (Freedman and
Lane 1983) assumes no distribution, but errs where one group varies more (Huang et al. 2006). The t
test allows for that, but assumes normal errors.
"""

from collections.abc import Sequence
from itertools import combinations, product
from math import comb, prod

import numpy as np

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.phenotypes.experiment import DIFFERENCE, Model
from embryomap.phenotypes.linear_model import RANK_TOLERANCE, Contrast, Design, indicators
from embryomap.phenotypes.traits import Trait

NEGLIGIBLE = 0.5  # A bias of measurement may reach this share of the smallest difference of note.
TIE = 1e-3  # Scores that are this close are equal but for rounding.
HOPELESS_P = 0.5  # Permuting is slow and can only raise a p, so above this it is skipped.
PERMUTATIONS_AT_ONCE = 250  # The arrays for this many stay in the processor's cache.


def compare_traits(
    traits: Sequence[Trait], model: Model, permutations: int, seed: int
) -> list[Floats]:
    """Return each trait's p at each of its places, corrected for all traits and places."""
    total_weight = sum(trait.weight for trait in traits)
    by_t = [
        np.minimum(total_weight / trait.weight * _corrected_p(trait, model), 1) for trait in traits
    ]
    if all(p.min() > HOPELESS_P for p in by_t):
        return by_t
    by_permuting = permuted_p(traits, model, permutations, seed)
    # Where no random permutation comes near, their number alone limits their p. The t test then
    # says how much smaller it is, which the correction over a screen's many conditions needs.
    least = 1 / (permutations + 1)
    return [
        np.where(permuted <= least, t, np.maximum(t, permuted))
        for t, permuted in zip(by_t, by_permuting, strict=True)
    ]


def trait_contrast(trait: Trait, model: Model, among: Booleans | bool = True) -> Contrast | None:
    """Estimate the difference at each place, from the model's embryos that have the trait."""
    keep = np.asarray(np.isfinite(trait.values).all(axis=1) & among)
    design = model.design_among(keep)
    return design.contrast(trait.values[keep & model.used], DIFFERENCE) if design else None


def uncorrected_p(trait: Trait, found: Contrast) -> Floats:
    """Return the t test's p at each place. It is 1 where the difference is too small to matter."""
    matters = np.abs(found.difference) >= trait.smallest
    return np.where(matters, found.p(NEGLIGIBLE * trait.smallest), 1.0)


def _corrected_p(trait: Trait, model: Model) -> Floats:
    """Return the t test's p at each place, under Bonferroni's bound over the trait's places.

    A place can give a false finding only if it errs by a difference that matters. So each place
    adds to the bound either p or its chance of such an error, whichever is less.
    """
    found = trait_contrast(trait, model)
    if found is None:
        return np.ones(trait.values.shape[1])
    p = uncorrected_p(trait, found)
    chances = np.sort(found.chance_of(trait.smallest))
    count_below = np.searchsorted(chances, p)
    bound = np.append(0, np.cumsum(chances))[count_below] + p * (len(p) - count_below)
    return np.maximum(bound, p)


def least_p(design: Design, permutations: int) -> float:
    """Return the lowest p that permuting these embryos within their batches can give."""
    sizes = [(len(members), int(design.group[members].sum())) for members in _batches(design)]
    ways = prod(comb(total, others) for total, others in sizes)
    # If the groups are equally large in every batch, swapping them gives the same statistic.
    ties = 2 if all(total == 2 * others for total, others in sizes) else 1
    return min(max(ties / ways, 1 / (permutations + 1)), 1)


def orders(design: Design, permutations: int, seed: int) -> Integers:
    """Return (permutations, embryos) orders of the embryos within batches, the true one first.

    Without covariates, all that matters is who lands in which group. If there are at most
    `permutations` such ways, each is returned once. Otherwise that many orders are drawn.
    """
    batches, group = _batches(design), design.group
    ways = prod(comb(len(members), int(group[members].sum())) for members in batches)
    if ways > permutations or design.covariates.size:
        rng = np.random.default_rng(seed)
        drawn = np.tile(np.arange(len(group)), (permutations + 1, 1))
        for members in batches:
            drawn[1:, members] = rng.permuted(drawn[1:, members], axis=1)
        return drawn
    # With the condition's embryos in front, the first combination is the true one.
    batches = [members[np.argsort(-group[members], kind="stable")].tolist() for members in batches]
    choices = [
        [
            [*chosen, *(embryo for embryo in members if embryo not in chosen)]
            for chosen in combinations(members, int(group[members].sum()))
        ]
        for members in batches
    ]
    places = np.array([[embryo for part in way for embryo in part] for way in product(*choices)])
    return np.asarray(places[0][np.argsort(places, axis=1)])


def permuted_p(traits: Sequence[Trait], model: Model, permutations: int, seed: int) -> list[Floats]:
    """Return each trait's p at each place, by permuting residuals.

    Each place's statistic is set against the largest that each permutation has anywhere, which
    corrects for all places at once (Westfall and Young 1993).
    """
    observed, maxima = [], []
    permuted: dict[bytes, Floats] = {}  # The permuted terms, for each set of embryos.
    for trait in traits:
        keep = np.asarray(np.isfinite(trait.values).all(axis=1))
        design = model.design_among(keep)
        if design is None:
            observed.append(np.full(trait.values.shape[1], -np.inf))
            continue
        terms = _orthonormal_terms(design)
        if keep.tobytes() not in permuted:
            permuted[keep.tobytes()] = terms.T.astype(np.float32)[
                :, orders(design, permutations, seed)
            ]
        # These are the residuals of the model without its groups.
        values = _within_batches(trait.values[keep & model.used] / trait.smallest, design)
        values = (values - terms[:, 1:] @ (terms[:, 1:].T @ values)).astype(np.float32)
        all_terms = permuted[keep.tobytes()]
        chunks = np.array_split(all_terms, all_terms.shape[1] // PERMUTATIONS_AT_ONCE + 1, axis=1)
        largest = np.concatenate([_variance_ratio(chunk, values).max(axis=1) for chunk in chunks])
        # This scale is that of a squared normal score, whatever the number of embryos. The largest
        # of n such grows as 2 log n. Without that handicap, many places would drown a few.
        scale, handicap = max(design.freedom - 0.5, 0), 2 * np.log(values.shape[1] / trait.weight)
        maxima.append(scale * np.log1p(largest) - handicap)
        observed.append(scale * np.log1p(_variance_ratio(all_terms[:, :1], values)[0]) - handicap)
    count = max(map(len, maxima))
    anywhere = np.sort(np.max([np.resize(one, count) for one in maxima], axis=0))
    return [(count - np.searchsorted(anywhere, scores - TIE)) / count for scores in observed]


def _orthonormal_terms(design: Design) -> Floats:
    """Return (embryos, terms) within batches: first what the group adds, then the covariates."""
    covariates = _within_batches(design.covariates, design)
    covariates = covariates[:, np.abs(covariates).max(axis=0) > RANK_TOLERANCE]
    basis, sizes, _ = np.linalg.svd(covariates, full_matrices=False)
    covariates = basis[:, sizes > RANK_TOLERANCE * sizes.max(initial=0)]
    group = _within_batches(design.group[:, None].astype(float), design)
    group -= covariates @ (covariates.T @ group)
    return np.hstack([group / np.linalg.norm(group), covariates])


def _variance_ratio(terms: Floats, residuals: Floats) -> Floats:
    """Return the (permutations, places) ratio of the group's sum of squares to the error's.

    `terms` is (terms, permutations, embryos). Permuting them equals permuting the residuals, and is
    far quicker. The error has a floor, so that a place without any noise does not dominate.
    """
    between = (terms[0] @ residuals) ** 2
    within = (residuals**2).sum(axis=0) + len(residuals) * NEGLIGIBLE**2 - between
    for covariate in terms[1:]:
        within -= (covariate @ residuals) ** 2
    return np.asarray(between / np.maximum(within, 1e-6 * between))


def _within_batches(values: Floats, design: Design) -> Floats:
    members = indicators(design.batch)
    return np.asarray(values - members @ (members.T @ values / members.sum(axis=0)[:, None]))


def _batches(design: Design) -> list[Integers]:
    return [np.flatnonzero(design.batch == one) for one in np.unique(design.batch)]
