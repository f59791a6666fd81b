"""Orient embryos by each other, along one axis at a time.

Replicates of a gene face the same way if the asymmetric parts of their stains agree (`align`).
A study's embryos may also have been mounted one way on purpose (`judge_mounting`).

Evidence is in log-odds throughout. It is positive for an embryo that is right as it lies, and
negative for one that must be mirrored.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, logit, logsumexp

from embryomap.arrays import Floats, Integers

AP, DV = 0, 1

# Two things make a symmetric pattern asymmetric by chance.
UNEVEN_STAIN = 0.05  # As a fraction of the pattern's size.
CHANCE_SHIFT = {AP: 0.012, DV: 0.03}  # As a fraction of the egg's length or height.
# On FlyExpress's embryos, replicates whose asymmetric parts have the cosine c face the same way
# with log-odds of about 3.3 atanh(c).
LIKENESS_WEIGHT = 3.3
MAX_LINK = 7  # No likeness gives higher log-odds than this.
ERROR_CORRELATION = 0.1  # The model's errors on embryos of one gene are this much correlated.
POWER_ITERATIONS = 30

# The fractions of a study's embryos that may face against its habit, and the prior probability of
# each. At 0.5, the embryos lie at random.
EXCEPTION_RATES = np.array([0.005, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5])
EXCEPTION_PRIOR = np.array([0.2, 0.15, 0.1, 0.05, 0.04, 0.04, 0.42])
IS_ONE_WAY = EXCEPTION_RATES <= 0.1  # These rates count as being mounted one way.
CONVENTION_PRIOR = 0.85  # How often a study that is mounted one way has anterior left or dorsal up.
MIN_ONE_WAY_PROBABILITY = 0.9  # With a lower posterior probability, the mounting is not used.
MIN_PART_LIKELIHOOD_RATIO = 0.1  # A part that fits the habit worse, against chance, is exempt.
MAX_TILT_FROM_AXIS = 60  # An embryo that is more degrees off the study's common axis is askew.
MAX_ASKEW_FRACTION = 0.15  # With more embryos askew, the study was not mounted one way.


@dataclass(frozen=True)
class Asymmetry:
    """The asymmetry of some stains along one axis."""

    odd: Floats
    """The part of each stain that changes its sign when mirrored, as (stains, places)."""
    by_chance: Floats
    """The `size` that each stain's odd part would have by chance alone."""

    @cached_property
    def size(self) -> Floats:
        return np.asarray(np.linalg.norm(self.odd, axis=1))

    def likeness(self, other: Floats) -> Floats:
        """Return the evidence that each stain faces as the odd part in its row of `other` does."""
        other_size = np.linalg.norm(other, axis=1)
        cosine = np.einsum("ij,ij->i", self.odd, other) / (self.size * other_size + 1e-9)
        evidence = LIKENESS_WEIGHT * np.arctanh(np.clip(cosine, -0.999, 0.999))
        # An asymmetry counts from the size that chance gives, and fully at twice that size.
        weight = np.clip(np.minimum(self.size, other_size) / self.by_chance - 1, 0, 1)
        return np.asarray(weight * np.clip(evidence, -MAX_LINK, MAX_LINK))


@dataclass(frozen=True)
class Alignment:
    """Groups of embryos that can be compared with each other."""

    groups: Integers
    """The group of each embryo."""
    links: Floats
    """For each embryo, the evidence that it faces as its group does."""

    def from_the_rest(self, given: Floats, guessed: Floats) -> Floats:
        """Return the evidence on each embryo that comes from the others of its group.

        Each embryo's own evidence is either `given` by the user or `guessed`. Guesses share some
        of their errors, so many of them count for less than their sum.
        """
        peers = self._sum_of_others(np.abs(np.tanh(self.links / 2)))
        from_guesses = self._sum_of_others(passed_on(guessed, self.links))
        from_guesses /= 1 + ERROR_CORRELATION * np.maximum(peers - 1, 0)
        from_given = self._sum_of_others(passed_on(given, self.links))
        return passed_on(from_guesses + from_given, self.links)

    def _sum_of_others(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.groups, values)[self.groups] - values)


@dataclass(frozen=True)
class Mounting:
    """What the way in which a study was mounted says of each embryo."""

    usual: Floats
    """The side, 1 or -1, that each embryo has if it lies as most do. It serves to break ties."""
    evidence: Floats
    """The evidence on each embryo, which is 0 where the mounting was not one way."""


def measure_asymmetry(patterns: Floats, axis: int, anterior: Floats | None = None) -> Asymmetry:
    """Return the asymmetry of coarse (stains, rows, columns) patterns, each with an RMS near 1.

    A feature such as an anterior dorsal spot can only be compared once both axes are known. It
    counts towards DV as far as `anterior` is known, from -1 (surely right) to 1 (surely left).
    """
    smooth = ndimage.gaussian_filter(patterns, (0, 0.5, 1.2), mode="nearest")
    along, across = (2, 1) if axis == AP else (1, 2)
    unflipped = 0.5 if anterior is None else (1 + anterior[:, None, None]) / 2
    smooth = unflipped * smooth + (1 - unflipped) * np.flip(smooth, across)
    odd = (smooth - np.flip(smooth, along)) / 2
    even_slope = np.gradient(smooth - odd, axis=along) * smooth.shape[along]
    by_shift = CHANCE_SHIFT[axis] * np.sqrt(np.mean(even_slope**2, axis=(1, 2)))
    places = smooth.shape[1] * smooth.shape[2]
    return Asymmetry(odd.reshape(-1, places) / np.sqrt(places), np.hypot(UNEVEN_STAIN, by_shift))


def align(stains: Asymmetry, embryos: Integers, tracks: Integers) -> Alignment:
    """Find which embryos face the same way, given the number of each stain's embryo and track.

    A track is a set of stains that should look alike, such as one gene in one condition. Embryos
    that tracks connect form a group. Their sides are the signs of the leading eigenvector of their
    likeness, and each embryo is then judged against the others alone.
    """
    ones, index = np.ones(len(embryos)), np.arange(len(embryos))
    by_embryo = sparse.csr_array((ones, (embryos, index)))
    by_track = sparse.csr_array((ones, (tracks, index)))
    on_track = by_embryo @ by_track.T
    graph = sparse.block_array([[None, on_track], [on_track.T, None]])
    groups = connected_components(graph)[1][: on_track.shape[0]]
    replicates = np.bincount(tracks)[tracks] - 1
    odd = stains.odd * (replicates > 0)[:, None]

    def track_sums(sides: Floats) -> Floats:
        """Return, for each stain, the sum over its track with the embryos turned to these sides."""
        return np.asarray((by_track @ (sides[embryos, None] * odd))[tracks])

    # The power iteration starts from the most asymmetric embryo of each group.
    by_group_and_size = np.lexsort([by_embryo @ stains.size, groups])
    strongest = by_group_and_size[np.cumsum(np.bincount(groups)) - 1]
    sides = np.isin(np.arange(len(groups)), strongest).astype(float)
    for _ in range(POWER_ITERATIONS):
        sides = by_embryo @ np.einsum("ij,ij->i", odd, track_sums(sides))
        sides /= np.sqrt(np.bincount(groups, sides**2))[groups] + 1e-30
    sides = np.where(sides < 0, -1.0, 1.0)
    sum_of_others = track_sums(sides) - sides[embryos, None] * odd
    links = by_embryo @ stains.likeness(sum_of_others / np.maximum(replicates, 1)[:, None])
    return Alignment(groups, np.clip(links, -MAX_LINK, MAX_LINK))


def passed_on(evidence: Floats, link: Floats) -> Floats:
    """Turn evidence on one thing into evidence on another, given the log-odds that they agree."""
    return np.asarray(np.logaddexp(evidence + link, 0) - np.logaddexp(evidence, link))


def leaning(patterns: Floats, axis: int) -> Floats:
    """Return how plainly each coarse pattern lies towards the left or the top, from -1 to 1."""
    profiles = patterns.mean(axis=1 if axis == AP else 2)
    ramp = np.linspace(1, -1, profiles.shape[1])
    lean = profiles @ ramp / np.sqrt(ramp @ ramp * len(ramp))
    return np.asarray(np.sign(lean) * np.clip((np.abs(lean) / UNEVEN_STAIN - 1) / 2, 0, 1))


def judge_mounting(tilts: Floats, own: Floats, alignment: Alignment, parts: Integers) -> Mounting:
    """Decide whether the embryos were mounted one way, given each one's tilt and `own` evidence.

    A habit is a direction with a rate of exceptions, held as the log-odds of facing that way. The
    habits are compared by Bayes' rule. `parts` numbers subsets, such as conditions, each of which
    may have been mounted differently from the whole.
    """
    # Sides are compared in the photograph, since a slight tilt swaps those of an upright embryo.
    common_axis = np.angle(np.exp(2j * np.radians(tilts)).sum()) / 2
    cosines = np.cos(np.radians(tilts) - common_axis)
    facing = np.where(cosines < 0, -1.0, 1.0)
    in_line = abs(cosines) > np.cos(np.radians(MAX_TILT_FROM_AXIS))

    habits = np.outer([1, -1], logit(1 - EXCEPTION_RATES))
    fits = _log_likelihoods(habits.reshape(-1, 1) * facing * in_line, own, alignment)
    convention = CONVENTION_PRIOR if abs(common_axis) < np.pi / 4 else 0.5
    log_posterior = fits.sum(axis=1).reshape(habits.shape)
    log_posterior += np.log(np.outer([convention, 1 - convention], EXCEPTION_PRIOR))
    posterior = np.exp(log_posterior - logsumexp(log_posterior))
    is_one_way = posterior[:, IS_ONE_WAY].sum() >= MIN_ONE_WAY_PROBABILITY
    if not is_one_way or np.mean(~in_line) > MAX_ASKEW_FRACTION:
        return Mounting(facing, np.zeros(len(own)))

    direction, rate = np.unravel_index(np.argmax(posterior * IS_ONE_WAY), posterior.shape)
    habit = habits[direction, rate]
    usual = np.sign(habit) * facing
    # Each part weighs the most lenient habit that is still one way against lying at random.
    by_rate = fits.reshape(*habits.shape, -1)[direction]
    support = (by_rate[IS_ONE_WAY][-1] - by_rate[-1]) / np.bincount(alignment.groups)
    part_support = np.bincount(parts, support[alignment.groups])[parts]
    agrees = part_support > np.log(MIN_PART_LIKELIHOOD_RATIO)
    return Mounting(usual, abs(habit) * usual * (in_line & agrees))


def _log_likelihoods(habits: Floats, own: Floats, alignment: Alignment) -> Floats:
    """Return (habits, groups) log-likelihoods, from the (habits, embryos) log-odds of each habit.

    The side of each embryo and the direction of each group are unknown, and are summed over.
    """

    def given_direction(links: Floats) -> Floats:
        as_it_lies = expit(habits) * expit(own) * expit(links)
        mirrored = expit(-habits) * expit(-own) * expit(-links)
        by_embryo = np.log(as_it_lies + mirrored)
        return np.array([np.bincount(alignment.groups, row) for row in by_embryo])

    links = alignment.links
    return np.asarray(np.logaddexp(given_direction(links), given_direction(-links)))
