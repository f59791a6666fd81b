"""From a map of pixels to the polygon around them."""

import numpy as np
from contourpy import contour_generator
from scipy import ndimage

from embryomap.arrays import Booleans, Floats, Points
from embryomap.errors import UnusableImageError
from embryomap.mesh.polygon import resample, smooth

OUTLINE_VERTICES = 128
SMALLEST_AREA = 200


def largest_piece(mask: Booleans) -> Booleans:
    """The largest connected piece, with its holes filled."""
    labels, count = ndimage.label(mask)
    sizes = np.bincount(labels.ravel(), minlength=2)[1:]
    if not count or sizes.max() < SMALLEST_AREA:
        raise UnusableImageError("no embryo: nothing large enough stands out from the background")
    return fill_holes(labels == sizes.argmax() + 1)


def fill_holes(mask: Booleans) -> Booleans:
    around, _ = ndimage.label(np.pad(~mask, 1, constant_values=True))
    return np.asarray(around[1:-1, 1:-1] != around[0, 0])


def trace(coverage: Floats) -> Points:
    """The longest closed line on which pixels are half covered, evenly spaced."""
    contours = [
        np.asarray(line)[:-1] - 1 for line in contour_generator(z=np.pad(coverage, 1)).lines(0.5)
    ]
    longest = max(contours, key=len)
    return resample(smooth(resample(longest, 4 * OUTLINE_VERTICES), 2), OUTLINE_VERTICES)
