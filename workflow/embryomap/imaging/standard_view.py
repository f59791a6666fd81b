"""Resample an embryo onto a fixed grid, so that embryos of any size and tilt can be compared.

There are two grids. The standard view fills a small frame with the embryo, as FlyExpress shows it,
and is what the neural networks see. The coarse image covers only the embryo's inside. It is kept
with each embryo, so that dyes and orientation can be judged without opening the file again.
"""

from dataclasses import dataclass

import numpy as np

from embryomap.arrays import Floats, Points
from embryomap.mesh.ellipse import MIRRORS, Ellipse
from embryomap.mesh.polygon import vertical_extent
from embryomap.mesh.sampling import sample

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
    x, y = (corner[axis] + rows * down[axis] + columns * right[axis] for axis in (0, 1))
    # Each value is a mean over about one step, or fine texture would alias.
    radius = round(step[0]) // 2
    return sample(plane, x, y, radius)


def coarse_image_of(
    pixels: Floats, light: Floats, outline: Points, tilt: float
) -> CoarseEmbryoImage:
    """Read an embryo's coarse image. `outline` is in these pixels, and `light` has their shape."""
    rotation = Ellipse(0, 0, 1, 1, tilt)
    level = rotation.level(outline)
    x, y = rotation.unlevel(coarse_places(level).reshape(-1, 2)).T
    blur_radius = int(np.ptp(level[:, 0]) / COARSE_COLUMNS) // 3

    def read(image: Floats, radius: int) -> Floats:
        return sample(np.moveaxis(image, 2, 0), x, y, radius).T.reshape(
            COARSE_ROWS, COARSE_COLUMNS, -1
        )

    return CoarseEmbryoImage(read(pixels, blur_radius), read(light, 0))


def coarse_places(level_outline: Points) -> Points:
    """Return the (12, 40, 2) positions of the coarse image's pixels inside a levelled outline."""
    along, down = ((np.arange(n) + 0.5) / n - 0.5 for n in (COARSE_COLUMNS, COARSE_ROWS))
    first, last = level_outline[:, 0].min(), level_outline[:, 0].max()
    x = (first + last) / 2 + COARSE_COVERAGE * (last - first) * along
    top, bottom = vertical_extent(level_outline, x)
    y = (top + bottom) / 2 + COARSE_COVERAGE * np.outer(down, bottom - top)
    return np.stack(np.broadcast_arrays(x, y), axis=-1)
