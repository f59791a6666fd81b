"""Notice where the camera's range has cut the light off."""

import math

import numpy as np

from embryomap.arrays import Booleans, Floats
from embryomap.errors import UnusableImageError
from embryomap.imaging.picture import RGB
from embryomap.imaging.stain import BLUE_SHARE, LEAST_LIGHT, NO_LIGHT, blue_stain
from embryomap.imaging.standard_view import Sketch
from embryomap.mesh.sampling import median

SOME, NEARLY_ALL = 0.25, 0.8
"""Shares of the background: enough to matter, and too much to tell the light's colour from."""
QUANTILES = np.array([SOME, 1 - SOME, 0.97, 1])
UNKNOWN_LOSS = 1.0
HARMLESS_LOSS = (0.03, 0.03, 0.006)
"""The absorbance that clipping may take from red, green and blue. Lost blue reads as purple
stain everywhere; lost red or green only weakens it."""
FALSE_SHARE = 0.2
"""The share of an embryo's mean stain that a greater loss may account for."""
JPEG_RIPPLE = 0.015


def saturated_share(pixels: Floats, inside: Booleans, is_fluorescent: bool) -> list[float]:
    """The share of the embryo that is at an end of the camera's range.

    For fluorescence, the top end in each channel. For transmitted light, one number for both.
    """
    brightest = float(pixels[::4].max())
    ceiling = _ceiling(brightest)
    if is_fluorescent:
        at_end = [plane >= 0.99 * ceiling for plane in np.moveaxis(pixels, 2, 0)]
    else:
        darkest = pixels.min(axis=2)
        at_end = [(darkest >= 0.995 * ceiling) | (darkest <= LEAST_LIGHT * brightest)]
    return [float(np.count_nonzero(ends & inside) / np.count_nonzero(inside)) for ends in at_end]


def _ceiling(brightest: float) -> float:
    """A camera with fewer bits than its file stops just short of a power of two."""
    return brightest if brightest > 0 and -math.log2(brightest) % 1 < 0.003 else 1


def lost_light(pixels: Floats, inside: Booleans) -> list[float]:
    """The mean absorbance that clipping takes from each channel, beyond the least clipped one.

    Where a channel's background is not clipped, its ratio to that one tells what was cut off.
    """
    lost = [0.0] * pixels.shape[2]
    if len(lost) != len(RGB) or not (levels := _background(pixels, inside)).size:
        return lost
    ordered = np.sort(levels)
    low, upper, high, most = ordered[:, (QUANTILES * (levels.shape[1] - 1)).astype(int)].T
    top = float(high.max())
    # At any level, a plateau in the brightest channel is clipping if another one still varies.
    is_plateau = upper.max() > 0.9999 * most.max() and (high - low).max() > JPEG_RIPPLE * top
    ceiling = top if is_plateau else _ceiling(top)
    is_clipped = levels >= (1 - JPEG_RIPPLE) * ceiling
    shares = is_clipped.mean(axis=1)
    best = shares.argmin()
    for channel in np.flatnonzero(shares - shares[best] > SOME):
        intact = ~is_clipped[channel]
        if shares[channel] - shares[best] > NEARLY_ALL or not intact.any():
            lost[channel] = UNKNOWN_LOSS
            continue
        ratio = median(levels[channel, intact] / np.maximum(levels[best, intact], NO_LIGHT))
        cut_off = np.log10(np.maximum(ratio * levels[best] / ceiling, 1))
        lost[channel] = round(float(cut_off.mean()), 4)
    return lost


def refuse_false_colour(lost: list[float], sketch: Sketch) -> None:
    """A clipped channel understates the light, so the whole embryo seems to spare that colour."""
    for colour, loss, harmless in zip(RGB, lost, HARMLESS_LOSS, strict=True):
        if loss <= harmless:
            continue
        stain = blue_stain(sketch.pixels, sketch.light, np.ones(sketch.pixels.shape[:2], bool))
        if loss / (1 - BLUE_SHARE) > FALSE_SHARE * stain.mean():
            raise UnusableImageError(
                f"overexposed: the background is clipped in {colour}, which gives the embryo a "
                "false colour; photograph it with less light"
            )


def _background(pixels: Floats, inside: Booleans) -> Floats:
    """(channels, n) samples from around the embryo, in a box a little larger than it."""
    step = max(1, max(inside.shape) // 60)
    pixels, inside = pixels[::step, ::step], inside[::step, ::step]
    top, left = (max(int(inside.any(axis).argmax()) - 2, 0) for axis in (1, 0))
    height, width = (np.count_nonzero(inside.any(axis)) + 4 for axis in (1, 0))
    box = np.s_[top : top + height, left : left + width]
    return np.ascontiguousarray(pixels[box][~inside[box]].T)
