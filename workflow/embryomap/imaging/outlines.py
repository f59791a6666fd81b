"""From a mask of pixels to the polygon that outlines it, and the basic operations on masks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from embryomap.arrays import Booleans, Floats, Points
from embryomap.compiled import compiled
from embryomap.errors import UnusableImageError
from embryomap.mesh.polygon import resample, smooth
from embryomap.mesh.sampling import fill_polygon

OUTLINE_VERTICES = 128
MIN_PIECE_PIXELS = 200  # A smaller piece is a speck, and no embryo.


@dataclass(frozen=True)
class Found:
    """An outline in the file's pixels. Past the frame, it is a guess."""

    outline: Points
    is_embryo: float = 1
    """The probability that this is an embryo, and not debris or only a stained part of one."""
    unclear_edge: float = 0
    """The fraction of the outline that is expected to miss the edge."""
    touching: float = 0
    overlapped: float = 0
    """The fractions of the outline that touch a neighbour, and that lie over or under one."""
    past_frame: float = 0
    """How far an embryo goes on past the frame, in lengths, if its outline stops there."""

    @property
    def confidence(self) -> float:
        """The fraction of the outline that is expected to lie on an embryo's edge."""
        return self.is_embryo * (1 - self.unclear_edge)


def trace(coverage: Floats | Booleans) -> Points:
    """Return the longest closed line on which pixels are half covered, smoothed and evenly spaced.

    `coverage` is 1 inside the embryo and 0 outside it.
    """
    padded = np.pad(np.ascontiguousarray(coverage, np.float32), 1)
    longest = longest_contour(padded, 0.5) - 1
    return resample(smooth(resample(longest, 4 * OUTLINE_VERTICES), 2), OUTLINE_VERTICES)


def holds(outline: Points, point: Floats) -> bool:
    """Return whether a point lies inside an outline."""
    return bool(fill_polygon(outline - point, 1, 1).item())


def largest_piece(mask: Booleans, least: int = MIN_PIECE_PIXELS) -> Booleans:
    """Return the largest connected piece of a mask, with its holes filled."""
    pieces, _ = ndimage.label(mask)
    areas = np.bincount(pieces[mask], minlength=1)
    if areas.max() < least:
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
