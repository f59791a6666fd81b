"""The dyes that we know, and the colours of stain that an embryo shows.

A colour is an absorbance of red, green and blue. Its chroma is what is left without the grey
that relief and shade add: a complex number, whose angle is the hue.

Decide which dyes an embryo holds, and measure each free of the other.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from embryomap.arrays import Booleans, Floats
from embryomap.errors import UnusableImageError
from embryomap.imaging.stain import BLUE_SHARE, absorbance, blue_stain, dense_stain
from embryomap.imaging.standard_view import Sketch

PURPLE, DAB, FAST_RED, X_GAL = "NBT/BCIP", "DAB", "Fast Red", "X-gal"


@dataclass(frozen=True)
class Dye:
    """`hues` is the range, in degrees, that is recognised as this dye."""

    colour: tuple[float, float, float]
    hues: tuple[float, float]


DYES = {
    X_GAL: Dye((0.85, 0.42, 0.25), (10, 63)),
    PURPLE: Dye((1, 1, BLUE_SHARE), (63, 135)),
    FAST_RED: Dye((0.21393921, 0.85112669, 0.47794022), (142, 202)),
    DAB: Dye((0.268, 0.570, 0.776), (202, 262)),
}
"""DAB and Fast Red are scikit-image's `rgb_from_rbd`. It has no vector for the other two."""

CHROMA_AXES = np.array([[1, -1, 0] / np.sqrt(2), [1, 1, -2] / np.sqrt(6)])
USUAL_TISSUE = np.array([0.08, 0.09, 0.1])
TISSUE_CHROMA, TISSUE_DENSITY = 0.04, 0.15
"""How far unstained tissue commonly is from the usual. At twice that, it is surely stained."""
FAINTEST = 0.035
"""The least chroma, beyond the tissue's, that counts as stain."""
LEAST_DENSITY, MOST_DENSITY = 0.8, 5
"""A dye's grey, for each unit of chroma. Yolk is yellow without being dark, and black has no
hue to trust."""
YELLOWEST_YOLK = 0.1
FEWEST_SAMPLES = 4
CORE, SPREAD = np.radians(12), np.radians(18)
"""The hues that define a stain, and those that it may stray to, on either side of its own."""
MISFIT = 0.15
"""The share of a colour that may be left over when it is explained as a mixture."""


def chroma(colours: Floats) -> NDArray[np.complex128]:
    return np.asarray(colours @ (CHROMA_AXES[0] + 1j * CHROMA_AXES[1]))


def hue_between(first: Floats, second: Floats) -> float:
    """In degrees, from 0 to 180."""
    return float(abs(np.angle(chroma(first) * chroma(second).conj(), deg=True)))


def dye_of(colour: Floats) -> str:
    """Empty for a hue that none of our dyes has."""
    hue = np.angle(chroma(colour), deg=True) % 360
    return next((name for name, dye in DYES.items() if dye.hues[0] <= hue < dye.hues[1]), "")


def tissue_colour(samples: Floats) -> Floats:
    """The mean colour of the palest fifth of (n, 3) samples, unless even that is stained."""
    count = len(samples) // 5
    pale = samples[np.argpartition(samples @ np.ones(3), count)[:count]].mean(axis=0)
    odd = pale - USUAL_TISSUE
    oddness = max(abs(complex(chroma(odd))) / TISSUE_CHROMA, odd.mean() / TISSUE_DENSITY)
    return np.asarray(USUAL_TISSUE + min(max(2 - oddness, 0), 1) * odd)


def stain_colours(excess: Floats) -> list[Floats]:
    """The mean colour of each stain, strongest first, in (n, 3) samples less their tissue."""
    chromas = chroma(excess)
    strength, hue = np.abs(chromas), np.angle(chromas)
    density = excess @ np.full(3, 1 / 3)
    is_dark = density > LEAST_DENSITY * np.minimum(strength, YELLOWEST_YOLK)
    left = (strength > FAINTEST) & is_dark & (density < MOST_DENSITY * strength)
    colours = []
    while np.count_nonzero(left) >= FEWEST_SAMPLES:
        turn = hue - _commonest(hue[left], strength[left] ** 2)
        nearness = np.cos(turn)
        is_near = (nearness > np.cos(SPREAD)) | (strength * np.abs(np.sin(turn)) < FAINTEST)
        same, core = left & is_near & (nearness > 0), left & (nearness > np.cos(CORE))
        if np.count_nonzero(same) >= FEWEST_SAMPLES:
            colours.append((strength * core) @ excess / (strength @ core))
        left &= ~same
    return [colour for colour in colours if not _is_overlap(colour, colours)]


def _is_overlap(colour: Floats, colours: Sequence[Floats]) -> bool:
    pairs = combinations([other for other in colours if other is not colour], 2)
    return any(dye_of(a) != dye_of(b) and is_mixture(colour, [a, b]) for a, b in pairs)


def is_mixture(colour: Floats, parts: Sequence[Floats]) -> bool:
    amounts = np.linalg.lstsq(np.transpose(parts), colour, rcond=None)[0]
    misfit = np.linalg.norm(colour - amounts @ np.array(parts)) / np.linalg.norm(colour)
    return bool(amounts.min() > 0 and misfit < MISFIT)


def _commonest(hues: Floats, weights: Floats) -> float:
    count = round(4 * np.pi / CORE)
    bins = np.rint(hues * (count / (2 * np.pi))).astype(int) % count
    votes = np.bincount(bins, weights, count)
    around = votes + votes[np.arange(count) - 1] + votes[np.arange(count) + 1 - count]
    return float(around.argmax() * 2 * np.pi / count)


GREY_WEIGHT = 0.25
"""Relief adds grey, so grey counts for less in the fit than hue does."""
WEIGHTED_AXES = np.vstack([CHROMA_AXES, np.full(3, GREY_WEIGHT / np.sqrt(3))])
USUAL_COLOUR = 0.03
"""A stain as faint as this absorbance takes half its colour from its dye's usual one."""
STATED_REACH = 45
"""A stain within this many degrees of a stated dye's hue is that dye."""
ODD_HUE = 25
DARKEST_RELIEF, RELIEF_SHARE = 0.21, 0.03
"""Relief darkens no more than this share of an embryo by so much, beyond its palest part."""
UNKNOWN = "an unknown dye"


@dataclass(frozen=True, eq=False)
class Dyeing:
    """One dye of an embryo. `weights` turn the absorbance beyond `tissue` into its amount."""

    dye: str
    is_seen: bool
    is_alone: bool
    unlisted: str
    """A dye that the embryo shows, and no row states."""
    tissue: Floats
    weights: Floats

    def amount(self, pixels: Floats, light: Floats, inside: Booleans) -> Floats:
        """The dye's absorbance (log10) in the channel that it absorbs most."""
        if self.dye == PURPLE and self.is_alone:
            return blue_stain(pixels, light, inside)
        taken = absorbance(pixels, light)
        amount = np.maximum(taken @ self.weights - self.tissue @ self.weights, 0)
        if not self.is_alone:
            return np.asarray(amount)
        return np.asarray(np.maximum(amount, dense_stain(taken.min(axis=2))))


def find_dyes(sketch: Sketch, stated: Sequence[str]) -> list[Dyeing]:
    """One for each stated dye; or, with none stated, the one that the embryo shows."""
    taken = absorbance(sketch.pixels, sketch.light)
    tissue = tissue_colour(taken.reshape(-1, 3))
    excess = taken - tissue
    seen = _named(stain_colours(excess.reshape(-1, 3)), stated)
    wanted = list(stated) or [_only_dye(list(seen))]
    colours = _colours_to_unmix(wanted, seen)
    design = np.array([*colours.values()]) @ WEIGHTED_AXES.T
    unmixing = np.linalg.solve(design @ design.T, design @ WEIGHTED_AXES)
    unlisted = next((name for name in colours if name not in wanted), "")
    dyeings = [
        Dyeing(name, name in seen, len(colours) == 1, unlisted, tissue, weights)
        for name, weights in zip(colours, unmixing, strict=True)
    ]
    _refuse_unseen_stain(sketch, excess @ np.full(3, 1 / 3), dyeings)
    return dyeings[: len(wanted)]


def _named(colours: Sequence[Floats], stated: Sequence[str]) -> dict[str, Floats]:
    """The strongest colour of each dye. A stated dye that is missing takes a colour near it."""
    named: dict[str, Floats] = {}
    for colour in colours:
        named.setdefault(dye_of(colour) or UNKNOWN, colour)
    for name in (name for name in stated if name not in named):
        usual = np.array(DYES[name].colour)
        free = [(hue_between(named[other], usual), other) for other in named if other not in stated]
        if free and min(free)[0] < STATED_REACH:
            named[name] = named.pop(min(free)[1])
    return named


def _only_dye(seen: Sequence[str]) -> str:
    if len(seen) > 1:
        raise UnusableImageError(
            f"several dyes: it shows {' and '.join(seen)}; "
            "say which is the gene's in the sheet's dye column, with a row for each gene"
        )
    if UNKNOWN in seen:
        raise UnusableImageError(
            f"unknown dye: the stain's colour is not that of {', '.join(DYES)}; "
            "state the nearest as its dye, or set imaging.measure to darkness"
        )
    return seen[0] if seen else PURPLE


def _colours_to_unmix(wanted: Sequence[str], seen: Mapping[str, Floats]) -> dict[str, Floats]:
    """The wanted dyes first, and then any other that must be kept out of them."""
    own = {name: c for name, c in seen.items() if name in wanted and _is_pure(name, c, wanted)}
    colours = {name: _unit_colour(name, own.get(name)) for name in wanted}
    for name, colour in seen.items():
        if name not in wanted and not (
            len(colours) == 2 and is_mixture(colour, [*colours.values()])
        ):
            colours[name] = _unit_colour(name, colour)
    if len(colours) > 2:
        raise UnusableImageError(
            f"too many dyes: three colour channels cannot separate {', '.join(colours)} and relief"
        )
    return colours


def _is_pure(name: str, colour: Floats, wanted: Sequence[str]) -> bool:
    """In a double stain, an odd hue may be where both dyes lie."""
    if len(wanted) == 1 or hue_between(colour, np.array(DYES[name].colour)) < ODD_HUE:
        return True
    return not is_mixture(colour, [np.array(DYES[dye].colour) for dye in wanted])


def _unit_colour(name: str, seen: Floats | None) -> Floats:
    """Cameras and protocols shift a dye's hue, so the image's own counts where it is clear."""
    colour = USUAL_COLOUR * np.array(DYES[name].colour) if name in DYES else np.zeros(3)
    colour = colour if seen is None else colour + seen
    return np.asarray(colour / colour.max())


def _refuse_unseen_stain(sketch: Sketch, density: Floats, dyeings: Sequence[Dyeing]) -> None:
    """Grey stain would read as none. The rim is left out, since it is dark in any embryo."""
    inner = np.s_[1:-1, 2:-2]
    is_dark = density[inner] > DARKEST_RELIEF
    if is_dark.mean() <= RELIEF_SHARE:
        return
    everywhere = np.ones(density.shape, bool)
    amount = np.sum([d.amount(sketch.pixels, sketch.light, everywhere) for d in dyeings], axis=0)
    unexplained = (is_dark & (amount < density / 2)[inner]).mean()
    # Beside a larger stain in a dye's hue, grey is thick or blurred tissue.
    if unexplained > max(RELIEF_SHARE, is_dark.mean() / 2):
        raise UnusableImageError(
            "stain without colour: parts of the embryo are dark, but not in a dye's hue; "
            "set imaging.measure to darkness"
        )
