"""Notice where an image is clipped: where the light passed an end of the camera's range."""

import math

import numpy as np

from embryomap.arrays import Booleans, Floats
from embryomap.errors import UnusableImageError
from embryomap.imaging.picture import RGB
from embryomap.imaging.stain import BLUE_ABSORBANCE_RATIO, MIN_LIGHT, MIN_TRANSMISSION, blue_stain
from embryomap.imaging.standard_view import CoarseEmbryoImage

MIN_CLIPPED_FRACTION = 0.25  # With less of the background clipped, the loss does not matter.
MAX_CLIPPED_FRACTION = 0.8  # With more of it clipped, the light's true colour cannot be told.
UNKNOWN_LOSS = 1.0  # The absorbance that is then taken to be lost.
# The absorbance that clipping may take from red, green and blue without harm. Lost blue reads as
# purple stain everywhere, whereas lost red or green only weakens the stain.
HARMLESS_LOSS = (0.03, 0.03, 0.006)
MAX_FALSE_STAIN = 0.2  # A greater loss may account for this fraction of the embryo's mean stain.
JPEG_RIPPLE = 0.015  # JPEG lets a clipped area vary by this fraction of its level.


def saturated_share(pixels: Floats, inside: Booleans, is_fluorescent: bool) -> list[float]:
    """Return the fraction of the embryo's pixels that lie at an end of the camera's range.

    Fluorescence has a number for each channel, which counts the top end. Transmitted light has a
    single number, which counts both ends.
    """
    brightest = float(pixels[::4].max())
    ceiling = _ceiling(brightest)
    if is_fluorescent:
        saturated = [plane >= 0.99 * ceiling for plane in np.moveaxis(pixels, 2, 0)]
    else:
        darkest = pixels.min(axis=2)
        saturated = [(darkest >= 0.995 * ceiling) | (darkest <= MIN_TRANSMISSION * brightest)]
    area = np.count_nonzero(inside)
    return [float(np.count_nonzero(mask & inside) / area) for mask in saturated]


def lost_light(pixels: Floats, inside: Booleans) -> list[float]:
    """Return the mean absorbance that clipping takes from each channel's background.

    The least clipped channel is the reference. Where another channel is intact, its ratio to the
    reference tells how bright it should have been in the places where it is clipped.
    """
    lost = [0.0] * pixels.shape[2]
    if len(lost) != len(RGB):
        return lost
    levels = _background_samples(pixels, inside)
    if not levels.size:
        return lost
    ceiling = _background_ceiling(levels)
    is_clipped = levels >= (1 - JPEG_RIPPLE) * ceiling
    clipped = is_clipped.mean(axis=1)
    reference, more_clipped = levels[clipped.argmin()], clipped - clipped.min()
    for channel in np.flatnonzero(more_clipped > MIN_CLIPPED_FRACTION):
        intact = ~is_clipped[channel]
        if more_clipped[channel] > MAX_CLIPPED_FRACTION or not intact.any():
            lost[channel] = UNKNOWN_LOSS
            continue
        ratio = np.median(levels[channel, intact] / np.maximum(reference[intact], MIN_LIGHT))
        cut_off = np.log10(np.maximum(ratio * reference / ceiling, 1))
        lost[channel] = round(float(cut_off.mean()), 4)
    return lost


def refuse_false_colour(lost: list[float], coarse: CoarseEmbryoImage) -> None:
    """Reject an image in which the `lost_light` could pass for a good part of the stain.

    A clipped channel understates the light, so the whole embryo seems to absorb less of it.
    """
    for colour, loss, harmless in zip(RGB, lost, HARMLESS_LOSS, strict=True):
        if loss <= harmless:
            continue
        stain = blue_stain(coarse.pixels, coarse.light, np.ones(coarse.pixels.shape[:2], bool))
        if loss / (1 - BLUE_ABSORBANCE_RATIO) > MAX_FALSE_STAIN * stain.mean():
            raise UnusableImageError(
                f"overexposed: the background is clipped in {colour}, which gives the embryo a "
                "false colour; photograph it with less light"
            )


def _ceiling(brightest: float) -> float:
    """Return the level at which an image with this brightest pixel is clipped.

    A camera with fewer bits than its file stops just short of a power of two, such as 1/16.
    """
    is_below_power_of_two = brightest > 0 and -math.log2(brightest) % 1 < 0.003
    return brightest if is_below_power_of_two else 1


def _background_ceiling(levels: Floats) -> float:
    """Return the level at which these (channels, n) samples of background are clipped.

    A plateau in the brightest channel is clipping at any level, if another channel still varies.
    """
    quantiles = [MIN_CLIPPED_FRACTION, 1 - MIN_CLIPPED_FRACTION, 0.97, 1]
    lower, upper, high, highest = np.quantile(levels, quantiles, axis=1, method="lower")
    top = float(high.max())
    has_plateau = upper.max() > 0.9999 * highest.max()
    varies = (high - lower).max() > JPEG_RIPPLE * top
    return top if has_plateau and varies else _ceiling(top)


def _background_samples(pixels: Floats, inside: Booleans) -> Floats:
    """Return (channels, n) samples from around the embryo, in a box a little larger than it."""
    step = max(1, max(inside.shape) // 60)
    pixels, inside = pixels[::step, ::step], inside[::step, ::step]
    rows, columns = inside.any(axis=1), inside.any(axis=0)
    top, left = max(int(rows.argmax()) - 2, 0), max(int(columns.argmax()) - 2, 0)
    box = np.s_[top : top + rows.sum() + 4, left : left + columns.sum() + 4]
    return np.ascontiguousarray(pixels[box][~inside[box]].T)
