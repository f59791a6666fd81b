"""From a map of pixels to the polygon around them.

A user's own outline, given as an image.

Outline a standardised image: one embryo, cut out and laid on white.
"""

import numpy as np

from embryomap.arrays import Booleans, Floats, Points
from embryomap.compiled import compiled
from embryomap.errors import UnusableImageError
from embryomap.imaging.morphology import grow, largest_piece, padded, shrink
from embryomap.imaging.picture import Picture
from embryomap.mesh.polygon import resample, smooth

OUTLINE_VERTICES = 128


def trace(coverage: Floats | Booleans) -> Points:
    """The longest closed line on which pixels are half covered, evenly spaced."""
    longest = longest_contour(padded(coverage.astype(np.float32, copy=False), 1), 0.5) - 1
    return resample(smooth(resample(longest, 4 * OUTLINE_VERTICES), 2), OUTLINE_VERTICES)


@compiled
def longest_contour(values: Floats, level: float) -> Points:
    """Marching squares, for values that are below the level all along the frame.

    A step is a pixel above the level, and the direction of a neighbour that is not.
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
                share = (inner - level) / (inner - outer)
                points[count, 0], points[count, 1] = x + share * dx, y + share * dy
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


FAINTEST_TISSUE = 3.5 / 255
RINGING, STRONGEST_RINGING = 0.2, 0.06
"""JPEG strews this share of an edge's darkness over the white around it, up to a limit."""
EDGE_BLUR = 2
"""Pixels over which resizing has mixed the embryo's edge with the white around it."""


def outline_cutout(pixels: Floats, is_jpeg: bool = False) -> Points:
    """The edge lies where a pixel is half as dark as the tissue just inside it."""
    darkness = 1 - pixels.min(axis=2)
    # Highlights in pale tissue are as white as the background; closing bridges them.
    gap = 2 * round(max(darkness.shape) / 100) + 1
    faintest: Floats | float = FAINTEST_TISSUE
    if is_jpeg:
        faintest = np.clip(RINGING * grow(darkness, 7), faintest, STRONGEST_RINGING)
    tissue = padded(darkness > faintest, gap)
    closed = shrink(grow(tissue, gap // 2), gap // 2)
    body = largest_piece(closed[gap:-gap, gap:-gap])
    coverage = darkness / np.maximum(grow(darkness, EDGE_BLUR), FAINTEST_TISSUE)
    core = shrink(body, EDGE_BLUR - 1)
    return trace(np.maximum(core, coverage * body))


def cutout_white(pixels: Floats) -> float:
    """The level of a cut-out's white, or 0 for any other image.

    Its frame has white corners, is as slender as an embryo, and is almost spanned by what it shows.
    """
    height, width = pixels.shape[:2]
    if max(height, width) <= 1.7 * min(height, width):
        return 0
    white = float(pixels.max())
    corners = pixels[[0, 0, -1, -1], [0, -1, 0, -1]] / max(white, 1e-9)
    # Even light has noise, which puts its brightest pixel above its corners. Paper white has none.
    if corners.min() <= 1 - 2 * FAINTEST_TISSUE or np.median(corners) < 1 - FAINTEST_TISSUE / 2:
        return 0
    tissue = pixels.min(axis=2) < white * (1 - FAINTEST_TISSUE)
    return white if min(np.mean(tissue.any(axis=axis)) for axis in (0, 1)) > 0.85 else 0
