"""An embryo levelled, mirrored and stretched to fill a small frame, as FlyExpress shows it.

A coarse copy of an embryo's inside, by which embryos are compared without their files.
"""

from dataclasses import dataclass

import numpy as np

from embryomap.arrays import Booleans, Floats, Points
from embryomap.compiled import compiled
from embryomap.mesh.ellipse import MIRRORS, Ellipse
from embryomap.mesh.polygon import vertical_extent


def standard_view(
    plane: Floats, outline: Points, tilt: float, flip: str, shape: tuple[int, int]
) -> Floats:
    frame = Ellipse(0, 0, 1, 1, tilt)
    x, y = (frame.level(outline) * MIRRORS[flip]).T
    step = np.array([x.max() - x.min(), y.max() - y.min()]) / shape[::-1]
    corner, right, down = frame.unlevel(
        np.array([(x.min(), y.min()) + step / 2, (step[0], 0), (0, step[1])]) * MIRRORS[flip]
    )
    rows, columns = np.arange(shape[0])[:, None], np.arange(shape[1])
    x, y = ((corner[i] + rows * down[i] + columns * right[i]).ravel() for i in (0, 1))
    # Each value is a mean over about a step, or fine texture would alias.
    return sample(np.ascontiguousarray(plane, np.float32), x, y, round(step[0]) // 2).reshape(shape)


def values_at(image: Floats | Booleans, places: Points) -> Floats:
    """Bilinear values at (..., 2) places. Past the frame, the nearest value."""
    x, y = (places[..., axis].ravel() for axis in (0, 1))
    return _bilinear(np.ascontiguousarray(image, np.float32), x, y).reshape(places.shape[:-1])


@compiled
def _bilinear(plane: Floats, xs: Floats, ys: Floats) -> Floats:
    height, width = plane.shape
    values = np.empty(len(xs))
    for index in range(len(xs)):
        x, y = min(max(xs[index], 0), width - 1), min(max(ys[index], 0), height - 1)
        left, top = int(x), int(y)
        right, bottom = min(left + 1, width - 1), min(top + 1, height - 1)
        upper = plane[top, left] + (x - left) * (plane[top, right] - plane[top, left])
        lower = plane[bottom, left] + (x - left) * (plane[bottom, right] - plane[bottom, left])
        values[index] = upper + (y - top) * (lower - upper)
    return values


@compiled
def sample(plane: Floats, xs: Floats, ys: Floats, radius: int) -> Floats:
    """Bilinear values of the plane's mean over a square. Past the frame, the nearest value."""
    height, width = plane.shape
    values, side = np.empty(len(xs), plane.dtype), 2 * radius + 1
    for index in range(len(xs)):
        x, y = min(max(xs[index], 0), width - 1), min(max(ys[index], 0), height - 1)
        left, top, total = int(x) - radius, int(y) - radius, 0.0
        right_share, lower_share = x - int(x), y - int(y)
        for down in range(side + 1):
            row = plane[_mirrored(top + down, height)]
            along = (1 - right_share) * row[_mirrored(left, width)]
            along += right_share * row[_mirrored(left + side, width)]
            for across in range(1, side):
                along += row[_mirrored(left + across, width)]
            total += along * (1 - lower_share if down == 0 else lower_share if down == side else 1)
        values[index] = total / side**2
    return values


@compiled
def _mirrored(index: int, size: int) -> int:
    return min(-1 - index, size - 1) if index < 0 else max(min(index, 2 * size - 1 - index), 0)


ROWS, COLUMNS = 12, 40
REACH = 0.94
"""The share of the length and of each height that is read, so that no background leaks in."""


@dataclass(frozen=True)
class Sketch:
    """(ROWS, COLUMNS, channels) pixels of the levelled embryo, and the light behind each.

    Columns run from tip to tip, and each from edge to edge, so mirroring the embryo mirrors them.
    """

    pixels: Floats
    light: Floats


def sketch_places(level_outline: Points) -> Points:
    """(ROWS, COLUMNS, 2) positions inside a levelled outline."""
    along, down = ((np.arange(count) + 0.5) / count - 0.5 for count in (COLUMNS, ROWS))
    first, last = level_outline[:, 0].min(), level_outline[:, 0].max()
    x = (first + last) / 2 + REACH * (last - first) * along
    top, bottom = vertical_extent(level_outline, x)
    y = (top + bottom) / 2 + REACH * np.outer(down, bottom - top)
    return np.stack(np.broadcast_arrays(x, y), axis=-1)


def sketch_of(pixels: Floats, light: Floats, outline: Points, tilt: float) -> Sketch:
    """`outline` is in these pixels, and `light` has their shape."""
    frame = Ellipse(0, 0, 1, 1, tilt)
    level = frame.level(outline)
    x, y = np.ascontiguousarray(frame.unlevel(sketch_places(level).reshape(-1, 2)).T)
    blur = int(np.ptp(level[:, 0]) / COLUMNS) // 3

    def read(image: Floats, radius: int) -> Floats:
        planes = np.ascontiguousarray(np.moveaxis(image, 2, 0), np.float32)
        values = np.column_stack([sample(plane, x, y, radius) for plane in planes])
        return values.reshape(ROWS, COLUMNS, -1)

    return Sketch(read(pixels, blur), read(light, 0))
