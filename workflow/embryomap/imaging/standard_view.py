"""An embryo levelled, mirrored and stretched to fill a small frame, as FlyExpress shows it."""

import numpy as np
from scipy import ndimage

from embryomap.arrays import Floats, Points
from embryomap.mesh.ellipse import MIRRORS, Ellipse


def standard_view(
    plane: Floats, outline: Points, tilt: float, flip: str, shape: tuple[int, int]
) -> Floats:
    frame = Ellipse(0, 0, 1, 1, tilt)
    level = frame.level(outline) * MIRRORS[flip]
    low, size = level.min(axis=0), np.ptp(level, axis=0)
    fractions = (np.indices(shape)[::-1].reshape(2, -1).T + 0.5) / shape[::-1]
    places = frame.unlevel((low + fractions * size) * MIRRORS[flip])
    if (step := round(size[0] / shape[1])) > 1:
        plane = ndimage.uniform_filter(plane, step | 1)  # Or fine texture would alias.
    return np.asarray(
        ndimage.map_coordinates(plane, places.T[::-1], order=1, mode="nearest")
    ).reshape(shape)
