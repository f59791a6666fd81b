"""From a map of pixels to the polygon around them."""

import numpy as np

from embryomap.arrays import Booleans, Floats, Points
from embryomap.compiled import compiled
from embryomap.imaging.filters import padded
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
