"""A user's own outline, given as an image."""

import numpy as np

from embryomap.arrays import Points
from embryomap.errors import UnusableImageError
from embryomap.imaging.contour import trace
from embryomap.imaging.picture import Picture
from embryomap.imaging.pieces import largest_piece


def outline_mask(mask: Picture, image_size: tuple[int, int]) -> Points:
    """In the image's pixels. Whichever shade holds the mask's corners is the background."""
    scale = np.divide(image_size, mask.file_size)
    if abs(scale[0] / scale[1] - 1) > 0.02:
        sizes = (" x ".join(map(str, size)) for size in (mask.file_size, image_size))
        raise UnusableImageError("unusable mask: it is {} pixels, and the image {}".format(*sizes))
    corner = np.median(mask.pixels[[0, 0, -1, -1], [0, -1, 0, -1]], axis=0)
    coverage = np.abs(mask.pixels - corner).max(axis=2)
    if not coverage.any():
        raise UnusableImageError("unusable mask: it is blank")
    outline = trace(largest_piece(coverage > coverage.max() / 2))
    return np.asarray((mask.to_file(outline) + 0.5) * scale - 0.5)
