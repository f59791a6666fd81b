"""From a mask of pixels to the polygon that outlines it, and the basic operations on masks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from embryomap.arrays import Booleans, Floats, Points
from embryomap.compiled import compiled
from embryomap.errors import UnusableImageError
from embryomap.imaging.picture import Picture
from embryomap.mesh.polygon import resample, smooth

OUTLINE_VERTICES = 128
MIN_PIECE_PIXELS = 200  # A smaller piece is a speck, and no embryo.


def outline_mask(mask: Picture, image_size: tuple[int, int]) -> Points:
    """Return the outline that a user's mask shows, in the pixels of an image of (width, height).

    The mask may be light on dark or dark on light: the shade of its corners is the background.
    """
    scale = np.divide(image_size, mask.file_size)
    if abs(scale[0] / scale[1] - 1) > 0.02:
        raise UnusableImageError(
            f"unusable mask: it is {mask.file_size[0]} x {mask.file_size[1]} pixels, "
            f"and the image {image_size[0]} x {image_size[1]}"
        )
    background = np.median(mask.pixels[[0, 0, -1, -1], [0, -1, 0, -1]], axis=0)
    coverage = np.abs(mask.pixels - background).max(axis=2)
    if not coverage.any():
        raise UnusableImageError("unusable mask: it is blank")
    outline = trace(largest_piece(coverage > coverage.max() / 2))
    return np.asarray((mask.to_file(outline) + 0.5) * scale - 0.5)


def trace(coverage: Floats | Booleans) -> Points:
    """Return the longest closed line on which pixels are half covered, smoothed and evenly spaced.

    `coverage` is 1 inside the embryo and 0 outside it.
    """
    padded = np.pad(np.ascontiguousarray(coverage, np.float32), 1)
    longest = longest_contour(padded, 0.5) - 1
    return resample(smooth(resample(longest, 4 * OUTLINE_VERTICES), 2), OUTLINE_VERTICES)


def largest_piece(mask: Booleans) -> Booleans:
    """Return the largest connected piece of a mask, with its holes filled."""
    pieces, _ = ndimage.label(mask)
    areas = np.bincount(pieces[mask], minlength=1)
    if areas.max() < MIN_PIECE_PIXELS:
        raise UnusableImageError("no embryo: nothing large enough stands out from the background")
    return np.asarray(ndimage.binary_fill_holes(pieces == areas.argmax()))


def dilate(image: NDArray[Any], radius: int) -> NDArray[Any]:
    """Return the maximum over a square that reaches `radius` pixels to each side."""
    return np.asarray(ndimage.maximum_filter(image, 2 * radius + 1))


def erode(image: NDArray[Any], radius: int) -> NDArray[Any]:
    """Return the minimum over a square that reaches `radius` pixels to each side."""
    return np.asarray(ndimage.minimum_filter(image, 2 * radius + 1))


@compiled
def longest_contour(values: Floats, level: float) -> Points:
    """Return the longest closed contour at this level, by marching squares.

    The values must be below the level all along the frame. The walk stands on a pixel (x, y) above
    the level, and faces a neighbour (x + dx, y + dy) that is not. The contour passes between them.
    """
    height, width = values.shape
    visited = np.zeros((height, width), np.bool_)
    points, longest = np.empty((2 * height * width, 2)), np.empty((0, 2))
    for row in range(1, height - 1):
        for column in range(1, width - 1):
            if not values[row, column] > level >= values[row, column - 1] or visited[row, column]:
                continue
            x, y, dx, dy, count = column, row, -1, 0, 0
            while count == 0 or (x, y, dx) != (column, row, -1):
                visited[y, x] |= dx == -1
                inner, outer = values[y, x], values[y + dy, x + dx]
                fraction = (inner - level) / (inner - outer)
                points[count, 0], points[count, 1] = x + fraction * dx, y + fraction * dy
                count += 1
                beside, across = values[y + dx, x - dy], values[y + dx + dy, x - dy + dx]
                # At a saddle, the square's mean decides whether the high corners are joined.
                is_joined = beside > level or inner + outer + beside + across > 4 * level
                if across > level and is_joined:
                    x, y, dx, dy = x - dy + dx, y + dx + dy, dy, -dx
                elif beside > level:
                    x, y = x - dy, y + dx
                else:
                    dx, dy = -dy, dx
            if count > len(longest):
                longest = points[:count].copy()
    return longest
