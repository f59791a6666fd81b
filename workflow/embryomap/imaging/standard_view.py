"""Resample an embryo onto a fixed grid, so that embryos of any size and tilt can be compared.

There are two grids. The standard view fills a small frame with the embryo, as FlyExpress shows it,
and is what the neural networks see. The coarse image covers only the embryo's inside. It is kept
with each embryo, so that dyes and orientation can be judged without opening the file again.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from embryomap.arrays import Booleans, Floats, Points
from embryomap.compiled import compiled
from embryomap.mesh.ellipse import MIRRORS, Ellipse
from embryomap.mesh.polygon import vertical_extent

COARSE_ROWS, COARSE_COLUMNS = 12, 40
COARSE_COVERAGE = 0.94  # The fraction of the length and height read, so no background leaks in.


@dataclass(frozen=True)
class CoarseEmbryoImage:
    """The levelled embryo's pixels and the light behind them, as (12, 40, channels) arrays.

    The columns are spaced from tip to tip, and each runs from edge to edge. Mirroring the embryo
    therefore mirrors the arrays.
    """

    pixels: Floats
    light: Floats


def standard_view(
    plane: Floats, outline: Points, tilt: float, flip: str, shape: tuple[int, int]
) -> Floats:
    """Return the embryo levelled, flipped, and stretched to fill (rows, columns) pixels."""
    rotation = Ellipse(0, 0, 1, 1, tilt)
    level = rotation.level(outline) * MIRRORS[flip]
    step = np.ptp(level, axis=0) / shape[::-1]
    level_grid = np.array([level.min(axis=0) + step / 2, (step[0], 0), (0, step[1])])
    # These are the view's first pixel in the image, and the steps to the next column and row.
    corner, right, down = rotation.unlevel(level_grid * MIRRORS[flip])
    rows, columns = np.arange(shape[0])[:, None], np.arange(shape[1])
    x, y = ((corner[axis] + rows * down[axis] + columns * right[axis]).ravel() for axis in (0, 1))
    # Each value is a mean over about one step, or fine texture would alias.
    radius = round(step[0]) // 2
    return sample(np.ascontiguousarray(plane, np.float32), x, y, radius).reshape(shape)


def coarse_image_of(
    pixels: Floats, light: Floats, outline: Points, tilt: float
) -> CoarseEmbryoImage:
    """Read an embryo's coarse image. `outline` is in these pixels, and `light` has their shape."""
    rotation = Ellipse(0, 0, 1, 1, tilt)
    level = rotation.level(outline)
    x, y = np.ascontiguousarray(rotation.unlevel(coarse_places(level).reshape(-1, 2)).T)
    blur_radius = int(np.ptp(level[:, 0]) / COARSE_COLUMNS) // 3

    def read(image: Floats, radius: int) -> Floats:
        planes = np.ascontiguousarray(np.moveaxis(image, 2, 0), np.float32)
        values = np.column_stack([sample(plane, x, y, radius) for plane in planes])
        return values.reshape(COARSE_ROWS, COARSE_COLUMNS, -1)

    return CoarseEmbryoImage(read(pixels, blur_radius), read(light, 0))


def coarse_places(level_outline: Points) -> Points:
    """Return the (12, 40, 2) positions of the coarse image's pixels inside a levelled outline."""
    along, down = ((np.arange(n) + 0.5) / n - 0.5 for n in (COARSE_COLUMNS, COARSE_ROWS))
    first, last = level_outline[:, 0].min(), level_outline[:, 0].max()
    x = (first + last) / 2 + COARSE_COVERAGE * (last - first) * along
    top, bottom = vertical_extent(level_outline, x)
    y = (top + bottom) / 2 + COARSE_COVERAGE * np.outer(down, bottom - top)
    return np.stack(np.broadcast_arrays(x, y), axis=-1)


def values_at(image: Floats | Booleans, places: Points) -> Floats:
    """Interpolate a plane bilinearly at (..., 2) places. Past the frame, the edge continues."""
    rows_and_columns = [places[..., 1], places[..., 0]]
    return np.asarray(
        ndimage.map_coordinates(image, rows_and_columns, output=float, order=1, mode="nearest")
    )


@compiled
def sample(plane: Floats, xs: Floats, ys: Floats, radius: int) -> Floats:
    """Return the plane's mean over a square of 2 * radius + 1 pixels around each (x, y).

    This equals a box filter followed by bilinear interpolation, but reads only the pixels needed.
    """
    height, width = plane.shape
    values = np.empty(len(xs), plane.dtype)
    side = 2 * radius + 1
    for index in range(len(xs)):
        x, y = min(max(xs[index], 0), width - 1), min(max(ys[index], 0), height - 1)
        left, top = int(x) - radius, int(y) - radius
        # The square covers only a part of the pixels along its border.
        right_part, lower_part = x - int(x), y - int(y)
        total = 0.0
        for down in range(side + 1):
            row = plane[_mirrored(top + down, height)]
            row_sum = (1 - right_part) * row[_mirrored(left, width)]
            row_sum += right_part * row[_mirrored(left + side, width)]
            for across in range(1, side):
                row_sum += row[_mirrored(left + across, width)]
            weight = 1.0
            if down == 0:
                weight = 1 - lower_part
            elif down == side:
                weight = lower_part
            total += row_sum * weight
        values[index] = total / side**2
    return values


@compiled
def _mirrored(index: int, size: int) -> int:
    """Reflect an index that lies past either end of an axis back into it."""
    if index < 0:
        return min(-1 - index, size - 1)
    return max(min(index, 2 * size - 1 - index), 0)
