"""Tell colour, grey, fluorescent and dark-field images apart.

The frame gives a first guess. The embryo, against the light behind it, has the last word.
"""

from dataclasses import dataclass, replace

import numpy as np

from embryomap.arrays import Booleans, Floats
from embryomap.errors import UnusableImageError
from embryomap.imaging.morphology import column_percentiles
from embryomap.imaging.picture import Picture
from embryomap.imaging.standard_view import Sketch

COLOUR, GREY, FLUORESCENT, DARK_FIELD = "colour", "grey", "fluorescent", "dark-field"
BRIGHT_FIELD = "bright-field"
"""Stated for an image that is either colour or grey."""
NO_COLOUR = 2.5 / 255
"""JPEG leaves this much difference between the channels of a grey image, as a share of white."""
OWN_COLOUR = 4 / 255
"""A tint leaves less than this unexplained, and even unstained tissue has more."""
BLEED = 0.04
"""JPEG blurs colour more than brightness, which leaves this share of a tint at sharp edges."""
CROSSTALK = 0.03
"""The share of the brightest channel that may show in an empty one."""
FAINTEST_SHADE = 0.03
"""The palest embryo takes this share of the light somewhere."""


@dataclass(frozen=True)
class Kind:
    """`glowing` lists the channels that are bright on dark; only one, if they are copies."""

    name: str
    channels: tuple[str, ...]
    glowing: tuple[int, ...]
    dark: tuple[int, ...]
    """The channels that are not transmitted light: those that glow, and empty ones."""

    @property
    def is_transmitted(self) -> bool:
        return self.name in (COLOUR, GREY)


def recognise(picture: Picture, stated: str = "") -> Kind:
    """The stated kind, or a guess from the frame."""
    if stated in (BRIGHT_FIELD, COLOUR, GREY):
        return _transmitted(picture, stated)
    step = max(1, max(picture.pixels.shape) // 100)
    pixels = picture.pixels[::step, ::step]
    glowing = has_dark_background(pixels)
    dark = glowing | _is_empty(pixels)
    if stated and (picture.is_rgb or not dark.any()):
        dark[:] = True
    if (stated or dark.all()) and not glowing.any():
        glowing = dark  # No signal at all, as in a mutant; a mask can still outline it.
    if dark.all() if picture.is_rgb else glowing.any():
        shown, unlit = (tuple(np.flatnonzero(which).tolist()) for which in (glowing, dark))
        return Kind(stated or FLUORESCENT, picture.channels, shown, unlit)
    if len(dark) not in (1, 3) and not _are_copies(pixels):
        raise UnusableImageError(
            "no embryo: no channel of the stack is bright on a dark background"
        )
    return _transmitted(picture, stated)


def _transmitted(picture: Picture, stated: str) -> Kind:
    has_colours = len(picture.channels) == 3
    if stated == COLOUR and not has_colours:
        raise UnusableImageError("no colour: the kind is stated as colour, but the file is not RGB")
    return Kind(COLOUR if has_colours and stated != GREY else GREY, picture.channels, (), ())


def settled(kind: Kind, sketch: Sketch, stated: str) -> Kind:
    """Only the embryo's own colour counts: not a label's, nor a tint over the whole image."""
    if kind.name == COLOUR and stated != COLOUR and own_colour(sketch) < OWN_COLOUR:
        return replace(kind, name=GREY)
    if len(kind.glowing) > 1 and _are_copies(sketch.pixels):
        return replace(kind, glowing=(0,))
    return kind


def own_colour(sketch: Sketch) -> float:
    """The embryo's strongest colour that no tint, multiplied or added, explains."""
    pixels, light = sketch.pixels.reshape(-1, 3), sketch.light.mean(axis=(0, 1))
    white = max(float(light.mean()), 1e-9)
    grey = pixels.mean(axis=1, keepdims=True)
    tinted = grey * light / white, grey + light - white
    unexplained = min(float(np.ptp((pixels - model).T.copy(), axis=0).max()) for model in tinted)
    return (unexplained - BLEED * float(np.ptp(light))) / white


def casts_shade(sketch: Sketch) -> bool:
    """The embryo falls below the light behind it, and does not rise far further above it."""
    light = sketch.light.mean(axis=2)
    low, high = np.percentile(sketch.pixels.mean(axis=2) - light, [5, 98])
    noise = np.median(np.abs(np.diff(sketch.pixels.mean(axis=2))))
    level = light.mean()
    return bool(-low > max(FAINTEST_SHADE * level, high / 2, 2.5 * noise))


def has_dark_background(pixels: Floats) -> Booleans:
    """For each channel: the frame is dark, and the picture rises far above it."""
    frame = _frame(pixels)
    if frame.min() > 0.75:
        return np.zeros(pixels.shape[2], bool)  # Nothing can rise far enough above that.
    flat = pixels.reshape(-1, pixels.shape[2])
    dimmest, level, brightest = column_percentiles(frame, 10, 60, 90)
    low, high = column_percentiles(flat, 2, 99.5)
    # In transmitted light the embryo falls below the background, even where the light is dim.
    rise = high - level
    least = np.maximum(CROSSTALK * high.max(), 5 * _noise(frame))
    is_dark = (rise > np.maximum(0.8 * level, least)) & (level - low < rise / 3)
    # A camera's offset or haze raises the background, but leaves it even, and the darkest part.
    unevenness = np.maximum(brightest - dimmest, level - low)
    is_raised = (rise > np.maximum(0.4 * level, 0.1 * high.max())) & (unevenness < rise / 5)
    return np.asarray(is_dark | is_raised)


def _is_empty(pixels: Floats) -> Booleans:
    """For each channel: it is dim, and nothing in it is darker than the frame, but by noise."""
    frame = _frame(pixels)
    is_dim = frame.mean(axis=0) < 0.1
    if not is_dim.any():
        return np.asarray(is_dim)
    level, low = np.median(frame, axis=0), np.percentile(pixels, 2, axis=(0, 1))
    is_black = level < CROSSTALK * np.percentile(pixels, 95, axis=(0, 1)).max()
    return np.asarray(
        is_dim & (is_black | (level - low <= FAINTEST_SHADE * level + 3 * _noise(frame)))
    )


def _are_copies(pixels: Floats) -> bool:
    return bool(np.ptp(pixels, axis=2).max() <= NO_COLOUR * pixels.max())


def _noise(frame: Floats) -> Floats:
    """The mean step between neighbours, without the few at the edges of objects."""
    steps = np.sort(np.abs(np.diff(frame, axis=0)), axis=0)
    return np.asarray(steps[: round(0.95 * len(steps))].mean(axis=0))


def _frame(pixels: Floats) -> Floats:
    """Pixels of the frame near its corners, which an embryo is least likely to cover."""
    rows, columns = (max(1, size // 4) for size in pixels.shape[:2])
    ends = pixels[[0, -1], :columns], pixels[[0, -1], -columns:]
    sides = pixels[:rows, [0, -1]].swapaxes(0, 1), pixels[-rows:, [0, -1]].swapaxes(0, 1)
    return np.concatenate([part.reshape(-1, pixels.shape[2]) for part in (*ends, *sides)])
