"""Align embryos with each other along one axis, by the lopsidedness of their stains.

Evidence is in log-odds, and positive for an embryo that is right as it lies.

Whether a study's embryos were mounted one way, along one axis.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, logit, logsumexp

from embryomap.arrays import Floats, Integers

AP, DV = 0, 1
UNEVENNESS, JITTER = 0.05, (0.012, 0.03)
"""What makes a symmetric pattern lopsided by chance: uneven stain, as a share of the pattern's
size, and a slight shift, as shares of length and height."""
LIKENESS_WEIGHT, SUREST_LINK = 3.3, 7
"""Replicates whose lopsided parts have the cosine c face one way with log-odds of about
3.3 atanh(c), on FlyExpress's embryos."""
SHARED_ERROR = 0.1
"""The correlation between the model's errors on embryos of one gene."""
STEPS = 30


@dataclass(frozen=True)
class Lopsidedness:
    """(stains, places): the part of each that mirroring negates, and how large chance makes it."""

    odd: Floats
    by_chance: Floats

    @cached_property
    def size(self) -> Floats:
        return np.asarray(np.linalg.norm(self.odd, axis=1))

    def likeness(self, other: Floats) -> Floats:
        """Evidence that each stain faces as its row of `other` does."""
        other_size = np.linalg.norm(other, axis=1)
        cosine = np.einsum("ij,ij->i", self.odd, other) / (self.size * other_size + 1e-9)
        is_real = np.clip(np.minimum(self.size, other_size) / self.by_chance - 1, 0, 1)
        evidence = LIKENESS_WEIGHT * np.arctanh(np.clip(cosine, -0.999, 0.999))
        return np.asarray(is_real * np.clip(evidence, -SUREST_LINK, SUREST_LINK))


def lopsidedness(sketches: Floats, axis: int, anterior: Floats | None = None) -> Lopsidedness:
    """`sketches` is (stains, rows, columns), each of size about 1.

    What needs both axes counts towards DV only as far as `anterior` is known, from -1 to 1.
    """
    smooth = ndimage.gaussian_filter(sketches, (0, 0.5, 1.2), mode="nearest")
    along, across = (2, 1) if axis == AP else (1, 2)
    share = 0.5 if anterior is None else (1 + anterior[:, None, None]) / 2
    smooth = share * smooth + (1 - share) * np.flip(smooth, across)
    odd = (smooth - np.flip(smooth, along)) / 2
    slope = np.gradient(smooth - odd, axis=along) * smooth.shape[along]
    shifted = JITTER[axis] * np.sqrt(np.mean(slope**2, axis=(1, 2)))
    places = smooth.shape[1] * smooth.shape[2]
    return Lopsidedness(odd.reshape(-1, places) / np.sqrt(places), np.hypot(UNEVENNESS, shifted))


@dataclass(frozen=True)
class Alignment:
    """Each embryo's group, and the evidence that it faces as the group does."""

    groups: Integers
    links: Floats

    def from_the_rest(self, given: Floats, guessed: Floats) -> Floats:
        """What the others of its group say of each embryo, given each one's own evidence."""
        peers = self._of_others(np.abs(np.tanh(self.links / 2)))
        pooled = self._of_others(passed_on(guessed, self.links))
        pooled /= 1 + SHARED_ERROR * np.maximum(peers - 1, 0)
        return passed_on(pooled + self._of_others(passed_on(given, self.links)), self.links)

    def _of_others(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.groups, values)[self.groups] - values)


def passed_on(evidence: Floats, link: Floats) -> Floats:
    """Evidence about one thing, as evidence about another that agrees with it by `link`."""
    return np.asarray(np.logaddexp(evidence + link, 0) - np.logaddexp(evidence, link))


def align(stains: Lopsidedness, embryos: Integers, tracks: Integers) -> Alignment:
    """Each stain is of an embryo, and on a track of stains that should look alike.

    Embryos that tracks connect form a group. Their sides are the signs of the leading eigenvector
    of their likeness, and each is then judged against the others alone.
    """
    ones, index = np.ones(len(embryos)), np.arange(len(embryos))
    by_embryo, by_track = (sparse.csr_array((ones, (of, index))) for of in (embryos, tracks))
    shared = by_embryo @ by_track.T
    graph = sparse.block_array([[None, shared], [shared.T, None]])
    groups = connected_components(graph)[1][: shared.shape[0]]
    company = np.bincount(tracks)[tracks] - 1
    odd = stains.odd * (company > 0)[:, None]

    def summed(sides: Floats) -> Floats:
        return np.asarray((by_track @ (sides[embryos, None] * odd))[tracks])

    strongest = np.lexsort([by_embryo @ stains.size, groups])[np.cumsum(np.bincount(groups)) - 1]
    sides = np.isin(np.arange(len(groups)), strongest).astype(float)
    for _ in range(STEPS):
        sides = by_embryo @ np.einsum("ij,ij->i", odd, summed(sides))
        sides /= np.sqrt(np.bincount(groups, sides**2))[groups] + 1e-30
    sides = np.where(sides < 0, -1.0, 1.0)
    others = (summed(sides) - sides[embryos, None] * odd) / np.maximum(company, 1)[:, None]
    links = by_embryo @ stains.likeness(others)
    return Alignment(groups, np.clip(links, -SUREST_LINK, SUREST_LINK))


def leaning(sketches: Floats, axis: int) -> Floats:
    """From -1 to 1: how plainly each stain lies towards the left, or towards the top."""
    profiles = sketches.mean(axis=1 if axis == AP else 2)
    ramp = np.linspace(1, -1, profiles.shape[1])
    lean = profiles @ ramp / np.sqrt(ramp @ ramp * len(ramp))
    return np.asarray(np.sign(lean) * np.clip((np.abs(lean) / UNEVENNESS - 1) / 2, 0, 1))


EXCEPTIONS = np.array([0.005, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5])
PRIOR = np.array([0.2, 0.15, 0.1, 0.05, 0.04, 0.04, 0.42])
"""The shares of embryos that may face the other way, and how likely each is beforehand."""
ONE_WAY = EXCEPTIONS <= 0.1
CONVENTION = 0.85
"""How often a study that is mounted one way has anterior left, or dorsal up."""
BELIEVED, DISSENT = 0.9, 0.1
WIDEST_TILT, MOST_ASKEW = 60, 0.15


@dataclass(frozen=True)
class Mounting:
    """`usual` is the side that most embryos show, as it is for each; its sign is always of use.

    `evidence` is what the mounting says of each embryo, and 0 where it was not one way.
    """

    usual: Floats
    evidence: Floats


def judge_mounting(tilts: Floats, own: Floats, alignment: Alignment, parts: Integers) -> Mounting:
    """`own` is each embryo's evidence. A part, such as a condition, may dissent from the whole.

    Sides are compared in the photograph, since a slight tilt swaps those of an upright embryo.
    """
    axis = np.angle(np.exp(2j * np.radians(tilts)).sum()) / 2
    cosines = np.cos(np.radians(tilts) - axis)
    facing, in_line = (
        np.where(cosines < 0, -1.0, 1.0),
        abs(cosines) > np.cos(np.radians(WIDEST_TILT)),
    )
    habits = np.outer([1, -1], logit(1 - EXCEPTIONS))
    fits = _log_likelihoods(habits.reshape(-1, 1) * facing * in_line, own, alignment)
    convention = CONVENTION if abs(axis) < np.pi / 4 else 0.5
    belief = fits.sum(axis=1).reshape(habits.shape)
    belief += np.log(np.outer([convention, 1 - convention], PRIOR))
    belief = np.exp(belief - logsumexp(belief))
    way, rate = np.unravel_index(np.argmax(belief * ONE_WAY), belief.shape)
    usual = np.sign(habits[way, rate]) * facing
    if belief[:, ONE_WAY].sum() < BELIEVED or np.mean(~in_line) > MOST_ASKEW:
        return Mounting(facing, np.zeros(len(own)))
    # The most lenient habit that is still one way, against lying at random.
    of_group = fits.reshape(*habits.shape, -1)[way]
    support = (of_group[ONE_WAY.sum() - 1] - of_group[-1]) / np.bincount(alignment.groups)
    agrees = np.bincount(parts, support[alignment.groups])[parts] > np.log(DISSENT)
    return Mounting(usual, abs(habits[way, rate]) * usual * (in_line & agrees))


def _log_likelihoods(habits: Floats, own: Floats, alignment: Alignment) -> Floats:
    """(habits, groups), summed over the side of each embryo and the direction of each group."""

    def given_direction(links: Floats) -> Floats:
        fit = sum(expit(s * habits) * expit(s * own) * expit(s * links) for s in (1, -1))
        return np.array([np.bincount(alignment.groups, row) for row in np.log(fit)])

    return np.asarray(np.logaddexp(*(given_direction(s * alignment.links) for s in (1, -1))))
