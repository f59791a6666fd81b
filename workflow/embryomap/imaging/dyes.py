"""Recognise the dyes of a colour photograph, and measure each free of the other.

A colour is an absorbance of red, green and blue. Its density is the mean of the three. Its chroma
is what is left without that grey, which relief and shade add too. A chroma is held as a complex
number, whose angle is the hue.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from embryomap.arrays import Booleans, Floats
from embryomap.errors import UnusableImageError
from embryomap.imaging.stain import BLUE_ABSORBANCE_RATIO, absorbance, blue_stain, dense_stain
from embryomap.imaging.standard_view import CoarseEmbryoImage


@dataclass(frozen=True)
class Dye:
    """A dye's usual colour, and the range of hues, in degrees, that is recognised as this dye."""

    colour: tuple[float, float, float]
    hues: tuple[float, float]


PURPLE, DAB, FAST_RED, X_GAL = "NBT/BCIP", "DAB", "Fast Red", "X-gal"
UNKNOWN = "an unknown dye"
# The colours of DAB and Fast Red are from scikit-image's `rgb_from_rbd`, which lacks the other two.
DYES = {
    X_GAL: Dye((0.85, 0.42, 0.25), (10, 63)),
    PURPLE: Dye((1, 1, BLUE_ABSORBANCE_RATIO), (63, 135)),
    FAST_RED: Dye((0.21393921, 0.85112669, 0.47794022), (142, 202)),
    DAB: Dye((0.268, 0.570, 0.776), (202, 262)),
}

CHROMA_AXES = np.array([[1, -1, 0] / np.sqrt(2), [1, 1, -2] / np.sqrt(6)])  # Both ignore grey.
GREY_WEIGHT = 0.25  # Relief adds grey, so grey counts for less than hue when dyes are unmixed.
WEIGHTED_AXES = np.vstack([CHROMA_AXES, np.full(3, GREY_WEIGHT / np.sqrt(3))])

USUAL_TISSUE = np.array([0.08, 0.09, 0.1])  # The colour of unstained tissue.
# Unstained tissue commonly differs from the usual by this much. At twice that, it is stained.
TISSUE_CHROMA_RANGE = 0.04
TISSUE_DENSITY_RANGE = 0.15

# What makes a sample count as stain. The densities are for each unit of chroma.
MIN_STAIN_CHROMA = 0.035
MIN_STAIN_DENSITY = 0.8  # Yolk is yellow without being dark.
MAX_STAIN_DENSITY = 5  # What is nearly black has no hue to trust.
MAX_YOLK_CHROMA = 0.1
MIN_STAIN_SAMPLES = 4  # Fewer samples of one hue are a speck.

CORE_HUE_RANGE = np.radians(12)  # Samples this close to a stain's hue define its colour.
STAIN_HUE_RANGE = np.radians(18)  # Samples this close to it still belong to it.
STATED_HUE_RANGE = 45  # A stain within so many degrees of a stated dye's hue is that dye.
PURE_HUE_RANGE = 25  # In a double stain, a hue more degrees off its dye's may be a mixture.
MAX_MIXTURE_MISFIT = 0.15  # A mixture of two colours may leave this fraction unexplained.
USUAL_COLOUR_WEIGHT = 0.03  # A stain with this absorbance takes half its colour from DYES.

# Relief darkens at most this fraction of an embryo by more than this density.
MAX_RELIEF_FRACTION = 0.03
MAX_RELIEF_DENSITY = 0.21


@dataclass(frozen=True, eq=False)
class Dyeing:
    """One dye of one embryo, and how to measure it."""

    dye: str
    is_seen: bool
    """Whether the embryo shows this dye. A stated dye is measured even if it does not."""
    is_alone: bool
    """Whether there is no second dye to keep out of this one."""
    unlisted: str
    """A dye that the embryo shows, although no row of the sheet states it."""
    tissue: Floats
    """The colour of the embryo's unstained tissue."""
    weights: Floats
    """The three weights that turn a colour, less the tissue's, into the amount of this dye."""

    def amount(self, pixels: Floats, light: Floats, inside: Booleans) -> Floats:
        """Return the dye's absorbance (log10) at each pixel, in the channel it absorbs most."""
        if self.dye == PURPLE and self.is_alone:
            return blue_stain(pixels, light, inside)
        absorbed = absorbance(pixels, light)
        amount = np.maximum(absorbed @ self.weights - self.tissue @ self.weights, 0)
        if self.is_alone:
            # Dense stain turns black. With a single dye, it is still clear whose that is.
            amount = np.maximum(amount, dense_stain(absorbed.min(axis=2)))
        return np.asarray(amount)


def find_dyes(coarse: CoarseEmbryoImage, stated: Sequence[str]) -> list[Dyeing]:
    """Return how to measure each stated dye or, if none is stated, the one that the embryo shows.

    The dyes are unmixed by least squares (colour deconvolution), with the embryo's own colours.
    """
    absorbed = absorbance(coarse.pixels, coarse.light)
    tissue = _tissue_colour(absorbed.reshape(-1, 3))
    excess = absorbed - tissue
    seen = _name_colours(_stain_colours(excess.reshape(-1, 3)), stated)
    wanted = list(stated) if stated else [_only_dye(list(seen))]
    colours = _colours_to_unmix(wanted, seen)
    design = np.array(list(colours.values())) @ WEIGHTED_AXES.T
    unmixing = np.linalg.solve(design @ design.T, design @ WEIGHTED_AXES)
    unlisted = next((name for name in colours if name not in wanted), "")
    dyeings = [
        Dyeing(name, name in seen, len(colours) == 1, unlisted, tissue, weights)
        for name, weights in zip(colours, unmixing, strict=True)
    ]
    _refuse_grey_stain(coarse, _density(excess), dyeings)
    return dyeings[: len(wanted)]


def _tissue_colour(samples: Floats) -> Floats:
    """Return the mean colour of the palest fifth of (n, 3) samples.

    If even that looks stained, the result moves towards the usual colour of tissue.
    """
    count = len(samples) // 5
    palest = samples[np.argpartition(samples @ np.ones(3), count)[:count]].mean(axis=0)
    offset = palest - USUAL_TISSUE
    departure = max(
        abs(complex(_chroma(offset))) / TISSUE_CHROMA_RANGE, offset.mean() / TISSUE_DENSITY_RANGE
    )
    trust = min(max(2 - departure, 0), 1)
    return np.asarray(USUAL_TISSUE + trust * offset)


def _stain_colours(excess: Floats) -> list[Floats]:
    """Return the mean colour of each stain, strongest first, in (n, 3) samples less their tissue.

    The commonest hue is taken for a stain, its samples are set aside, and the search repeats.
    """
    chromas, density = _chroma(excess), _density(excess)
    strength, hue = np.abs(chromas), np.angle(chromas)
    remaining = (
        (strength > MIN_STAIN_CHROMA)
        & (density > MIN_STAIN_DENSITY * np.minimum(strength, MAX_YOLK_CHROMA))
        & (density < MAX_STAIN_DENSITY * strength)
    )
    colours = []
    while np.count_nonzero(remaining) >= MIN_STAIN_SAMPLES:
        angle = hue - _commonest_hue(hue[remaining], strength[remaining] ** 2)
        cosine = np.cos(angle)
        # The hue of a faint sample is noisy, so it may stray further.
        is_within_noise = (strength * np.abs(np.sin(angle)) < MIN_STAIN_CHROMA) & (cosine > 0)
        members = remaining & ((cosine > np.cos(STAIN_HUE_RANGE)) | is_within_noise)
        core = remaining & (cosine > np.cos(CORE_HUE_RANGE))
        if np.count_nonzero(members) >= MIN_STAIN_SAMPLES:
            colours.append((strength * core) @ excess / (strength @ core))
        remaining &= ~members
    return [colour for colour in colours if not _is_overlap(colour, colours)]


def _commonest_hue(hues: Floats, weights: Floats) -> float:
    """Return the peak of a smoothed, weighted histogram of hues, in radians."""
    count = round(4 * np.pi / CORE_HUE_RANGE)
    bins = np.rint(hues * (count / (2 * np.pi))).astype(int) % count
    votes = np.bincount(bins, weights, count)
    smoothed = votes + np.roll(votes, 1) + np.roll(votes, -1)
    return float(smoothed.argmax() * 2 * np.pi / count)


def _is_overlap(colour: Floats, colours: Sequence[Floats]) -> bool:
    """Return whether a colour is only where two of the others, of different dyes, overlap."""
    pairs = combinations([other for other in colours if other is not colour], 2)
    return any(_dye_of(a) != _dye_of(b) and _is_mixture(colour, [a, b]) for a, b in pairs)


def _is_mixture(colour: Floats, parts: Sequence[Floats]) -> bool:
    amounts = np.linalg.lstsq(np.transpose(parts), colour, rcond=None)[0]
    misfit = np.linalg.norm(colour - amounts @ np.array(parts)) / np.linalg.norm(colour)
    return bool(amounts.min() > 0 and misfit < MAX_MIXTURE_MISFIT)


def _name_colours(colours: Sequence[Floats], stated: Sequence[str]) -> dict[str, Floats]:
    """Return the strongest colour of each dye that is seen.

    A stated dye that is not seen takes the nearest colour of an unstated one, if that is close.
    """
    named: dict[str, Floats] = {}
    for colour in colours:
        named.setdefault(_dye_of(colour), colour)
    for name in stated:
        unstated = [other for other in named if other not in stated]
        if name in named or not unstated:
            continue
        degrees, nearest = min((_degrees_from_dye(named[other], name), other) for other in unstated)
        if degrees < STATED_HUE_RANGE:
            named[name] = named.pop(nearest)
    return named


def _only_dye(seen: Sequence[str]) -> str:
    """Return the dye to measure where the sheet states none. An unstained embryo gets purple."""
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
    """Return the colours of the wanted dyes, and then of any that must be kept out of them."""
    colours = {}
    for name in wanted:
        is_clear = name in seen and _is_pure(name, seen[name], wanted)
        colours[name] = _unit_colour(name, seen[name] if is_clear else None)
    for name, colour in seen.items():
        if name in wanted:
            continue
        is_explained = len(colours) == 2 and _is_mixture(colour, list(colours.values()))
        if not is_explained:
            colours[name] = _unit_colour(name, colour)
    if len(colours) > 2:
        raise UnusableImageError(
            f"too many dyes: three colour channels cannot separate {', '.join(colours)} and relief"
        )
    return colours


def _is_pure(name: str, colour: Floats, wanted: Sequence[str]) -> bool:
    """Return whether a colour is this dye's alone, and not a mixture of a double stain's two."""
    if len(wanted) == 1 or _degrees_from_dye(colour, name) < PURE_HUE_RANGE:
        return True
    return not _is_mixture(colour, [np.array(DYES[dye].colour) for dye in wanted])


def _unit_colour(name: str, seen: Floats | None) -> Floats:
    """Return a dye's colour, scaled so that its strongest channel is 1.

    Cameras and protocols shift a dye's hue, so a strong colour that is seen outweighs the usual.
    """
    colour = USUAL_COLOUR_WEIGHT * np.array(DYES[name].colour) if name in DYES else np.zeros(3)
    if seen is not None:
        colour = colour + seen
    return np.asarray(colour / colour.max())


def _refuse_grey_stain(
    coarse: CoarseEmbryoImage, density: Floats, dyeings: Sequence[Dyeing]
) -> None:
    """Reject an embryo with dark areas that no dye explains, since they would read as unstained."""
    inner = np.s_[1:-1, 2:-2]  # The rim is dark in any embryo.
    is_dark = density[inner] > MAX_RELIEF_DENSITY
    if is_dark.mean() <= MAX_RELIEF_FRACTION:
        return
    everywhere = np.ones(density.shape, bool)
    amounts = [dyeing.amount(coarse.pixels, coarse.light, everywhere) for dyeing in dyeings]
    is_unexplained = is_dark & (np.sum(amounts, axis=0) < density / 2)[inner]
    # Beside a larger area in a dye's hue, a grey one is only thick or blurred tissue.
    if is_unexplained.mean() > max(MAX_RELIEF_FRACTION, is_dark.mean() / 2):
        raise UnusableImageError(
            "stain without colour: parts of the embryo are dark, but not in a dye's hue; "
            "set imaging.measure to darkness"
        )


def _dye_of(colour: Floats) -> str:
    hue = np.angle(_chroma(colour), deg=True) % 360
    return next((name for name, dye in DYES.items() if dye.hues[0] <= hue < dye.hues[1]), UNKNOWN)


def _degrees_from_dye(colour: Floats, name: str) -> float:
    """Return the angle between a colour's hue and a dye's usual one, from 0 to 180."""
    usual = np.array(DYES[name].colour)
    return float(abs(np.angle(_chroma(colour) * _chroma(usual).conj(), deg=True)))


def _chroma(colours: Floats) -> NDArray[np.complex128]:
    return np.asarray(colours @ (CHROMA_AXES[0] + 1j * CHROMA_AXES[1]))


def _density(colours: Floats) -> Floats:
    return colours @ np.full(3, 1 / 3)
