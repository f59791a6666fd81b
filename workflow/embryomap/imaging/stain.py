"""Turn pixels into an amount of expression, measured against the image's own background.

Unless a function says otherwise, `pixels` and the background `light` have the shape
(height, width, channels), `inside` marks the embryo, and the result has a value for each pixel.
Absorbances are in log10 units.
"""

import math

import numpy as np

from embryomap.arrays import Booleans, Floats
from embryomap.errors import UnusableImageError
from embryomap.imaging.kinds import COLOUR, DARK_FIELD, FLUORESCENT, GREY

STAIN, DARKNESS, BRIGHTNESS, DIMMING = "stain", "darkness", "brightness", "dimming"
DEFAULT_MEASURES = {COLOUR: STAIN, GREY: DARKNESS, FLUORESCENT: BRIGHTNESS, DARK_FIELD: DIMMING}

BLUE_ABSORBANCE_RATIO = 0.45  # Purple stain absorbs blue this strongly, relative to red and green.
MAX_TISSUE_ABSORBANCE = 0.3  # Unstained tissue absorbs no more than this.
RELIEF_ABSORBANCE = 0.02  # The embryo's relief alone commonly darkens a triangle by this much.
MIN_TRANSMISSION = 0.01  # A smaller fraction of the light cannot be told from none.
MIN_LIGHT = 1e-6  # Keeps a division by the light finite.


def measure_for(kind: str, setting: str) -> str:
    """Return the measure to use on this kind of image, given the setting `imaging.measure`."""
    if setting == STAIN and kind != COLOUR:
        raise UnusableImageError(f"no colour: imaging.measure is stain, and the image is {kind}")
    return DEFAULT_MEASURES[kind] if setting == "auto" else setting


def blue_stain(pixels: Floats, light: Floats, inside: Booleans) -> Floats:
    """Return the absorbance of red and green light that is due to the blue-purple stain.

    The stain absorbs both red and green, and spares blue. Relief and shade absorb all three alike,
    and pink or greenish tissue absorbs only one, so these cancel. Dense stain turns black and
    loses its hue. There, the absorbance beyond that of any tissue is used instead.
    """
    red, green, blue = np.moveaxis(_transmission(pixels, light), 2, 0)
    absorbed = _to_absorbance(np.maximum(red, green))
    by_hue = (absorbed - _to_absorbance(blue)) / (1 - BLUE_ABSORBANCE_RATIO)
    # Yellow yolk hides weak stain. It is discounted where the embryo is also darker than usual.
    # Every fifth pixel is enough for these medians.
    yellow = min(float(np.median(by_hue[inside][::5])), 0)
    usual = float(np.median(absorbed[inside][::5]))
    through_yolk = np.minimum(by_hue - yellow, absorbed - usual - RELIEF_ABSORBANCE)
    by_density = dense_stain(absorbed)
    return np.asarray(np.maximum(np.maximum(by_hue, 0), np.maximum(through_yolk, by_density)))


def dense_stain(absorbed: Floats) -> Floats:
    """Return the part of an absorbance that is too dark to be tissue. It is negative in tissue."""
    return np.minimum(1.5 * (absorbed - MAX_TISSUE_ABSORBANCE), absorbed)


def absorbance(pixels: Floats, light: Floats) -> Floats:
    """Return the absorbance of each pixel in each channel."""
    return _to_absorbance(_transmission(pixels, light))


def darkness(pixels: Floats, light: Floats) -> Floats:
    """Return the fraction of the light that stain and tissue together absorb, from 0 to 1."""
    return np.asarray(np.maximum(1 - _transmission(pixels, light).mean(axis=2), 0))


def brightness(plane: Floats, light: Floats) -> Floats:
    """Return one channel's fluorescence above the background, in units of the camera's range."""
    return np.maximum(plane - light, 0)


def dimming(pixels: Floats, light: Floats, inside: Booleans) -> Floats:
    """Return how much stain dims a dark-field image, relative to the clearest tissue (0 to 1)."""
    scattered = (pixels - light).mean(axis=2)
    clearest = max(float(np.percentile(scattered[inside], 95)), 1e-9)
    return np.asarray(np.clip(1 - scattered / clearest, 0, 1))


def _transmission(pixels: Floats, light: Floats) -> Floats:
    return pixels / np.maximum(light, MIN_LIGHT)


def _to_absorbance(transmission: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(transmission, MIN_TRANSMISSION)) * (-1 / math.log(10)))
