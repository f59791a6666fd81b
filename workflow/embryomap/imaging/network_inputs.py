"""What the two outlining networks see. Training and outlining share this module.

The finder sees a whole picture. The refiner sees a strip: the band along a rough outline, unrolled,
with a row for each vertex and the embryo's inside on the left.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from embryomap.arrays import Floats, Points
from embryomap.mesh.polygon import outward_normals, signed_area
from embryomap.mesh.sampling import sample

FINDER_SIDE = 128  # The finder first sees a picture at this size.
FINDER_MULTIPLE = 32  # It halves its input five times.
CUTOUT_MARGIN = 0.05  # A cut-out is shown in a white margin of this fraction of its length.
MOST_EXTREMES = 150
STRIP_COLUMNS = 48
STRIP_STEP = 0.006  # The distance between a strip's columns, as a fraction of `egg_size`.
STRIP_OFFSETS = np.arange(STRIP_COLUMNS) - (STRIP_COLUMNS - 1) / 2
STRIP_OVERLAP = 8  # A strip repeats this many rows at each end, since an outline has no ends.


@dataclass(frozen=True)
class Strip:
    """The refiner's input, and where its rows lie in the picture."""

    planes: Floats
    guide: Points
    steps: Points
    """For each vertex of the guide, the way from one column to the next."""


def egg_size(outline: Points) -> float:
    """Return the length of an egg of usual proportions that has this outline's area."""
    return 1.78 * float(np.sqrt(abs(signed_area(outline))))


def brightness_and_colour(pixels: Floats) -> Floats:
    """Reduce (height, width, channels) to two planes in which the order of channels is lost."""
    channels = np.ascontiguousarray(np.moveaxis(pixels, 2, 0), np.float32)
    return np.stack([channels.mean(axis=0), np.ptp(channels, axis=0)])


def finder_input(image: Floats, is_closer_look: bool) -> Floats:
    """Return the finder's planes for a small `brightness_and_colour`, padded with zeros.

    The last plane tells it if this is a closer look, in which only small embryos are to be found.
    """
    height, width = image.shape[1:]
    padded = (-(-side // FINDER_MULTIPLE) * FINDER_MULTIPLE for side in (height, width))
    planes = np.zeros((5, *padded), np.float32)
    planes[:, :height, :width] = _contrasts(*image)
    if is_closer_look:
        planes[-1] *= 3
    return planes


def strip_along(image: Floats, guide: Points) -> Strip:
    """Unroll the band along a smooth guide in a `brightness_and_colour`.

    Whatever lies past the frame is zero. The last two planes tell the shape that unrolling hides:
    the guide's curvature, and how far each place is from the guide's ellipse.
    """
    step = STRIP_STEP * egg_size(guide)
    normals = outward_normals(guide)
    rows = np.arange(-STRIP_OVERLAP, len(guide) + STRIP_OVERLAP) % len(guide)
    x, y = (
        guide[rows, axis, None] + step * normals[rows, axis, None] * STRIP_OFFSETS
        for axis in (0, 1)
    )
    brightness, colour = sample(image, x, y, radius=int(step / 2 + 0.25))
    height, width = image.shape[1:]
    x, y = x.astype(np.float32), y.astype(np.float32)
    is_in_frame = (x >= -0.5) & (x <= width - 0.5) & (y >= -0.5) & (y <= height - 0.5)
    directions = normals @ np.array([1, 1j])
    turns = np.angle(np.roll(directions, -1) / np.roll(directions, 1))
    planes = np.empty((7, *x.shape), np.float32)
    planes[:5] = _contrasts(brightness, colour) * is_in_frame
    planes[5] = np.arcsinh(10 * turns * np.sign(turns.sum()))[rows, None]
    (xx, xy), (_, yy) = np.linalg.inv(2 * np.cov(guide.T) + np.eye(2)).tolist()
    x, y = x - float(guide[:, 0].mean()), y - float(guide[:, 1].mean())
    planes[6] = np.arcsinh(4 * (xx * x * x + 2 * xy * x * y + yy * y * y - 1))
    return Strip(planes, guide, step * normals)


def _contrasts(brightness: Floats, colour: Floats) -> Floats:
    """Return five planes that do not depend on exposure.

    They show the brightness, dim tissue beside bright, faint relief, colour, and (as ones) where
    there is a picture at all.
    """
    levels = np.sort(brightness.ravel()[::3])
    # The range leaves out a few extreme pixels, but never as many as a small embryo has.
    extremes = min(len(levels) // 100, MOST_EXTREMES)
    low, high = levels[2 * extremes], levels[-1 - extremes]
    spread = max(high - low, 0.02 * (levels[-1] - low), 0.02 * high, 1e-9)
    level = (brightness - low) / spread
    relief = level - scipy.ndimage.uniform_filter(level, 5, mode="nearest")
    return np.stack(
        [
            np.arcsinh(2 * level - 1),
            np.arcsinh(40 * level) / 2 - 1,
            np.arcsinh(80 * relief) / 2,
            np.arcsinh(3 * (colour - colour.mean()) / spread),
            np.ones_like(level),
        ]
    )
