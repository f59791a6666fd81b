"""What tells anterior from posterior and dorsal from ventral: shape, shading and texture."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from embryomap.arrays import Floats, Points
from embryomap.imaging.standard_view import standard_view
from embryomap.mesh.ellipse import MIRRORS, Ellipse

VIEW = (32, 80)
"""The size of the smallest images that the model learnt from."""
ROWS, COLUMNS, POOL, RAYS = 6, 14, 3, 48
INSET = 0.88
"""Texture is read this far out towards the outline, so that the edge itself stays out of it."""


def orientation_features(grey: Floats, outline: Points, tilt: float) -> Floats:
    """(4, features): the embryo as it would be after each flip, in the order of MIRRORS.

    The first RAYS features are the shape alone.
    """
    level = Ellipse(0, 0, 1, 1, tilt).level(outline)
    unit = 2 * (level - level.min(axis=0)) / np.ptp(level, axis=0) - 1
    polar, radius = np.arctan2(unit[:, 1], unit[:, 0]), np.hypot(*unit.T)

    def reach(angles: Floats) -> Floats:
        return np.asarray(np.interp(angles, polar, radius, period=2 * np.pi))

    maps = _maps(standard_view(grey, outline, tilt, "none", VIEW), reach)
    rays = np.exp(2j * np.pi * (np.arange(RAYS) + 0.5) / RAYS)
    views = []
    for x, y in MIRRORS.values():
        shape = 25 * (reach(np.arctan2(y * rays.imag, x * rays.real)) - 1)
        views.append(np.concatenate([shape, maps[:, ::y, ::x].ravel()]))
    return np.array(views)


def _maps(view: Floats, reach: Callable[[Floats], Floats]) -> Floats:
    """Shading and three kinds of texture, as ranks, on a grid that is bent to fill the outline."""
    x, y = np.meshgrid(*((np.arange(n * POOL) + 0.5) / (n * POOL) * 2 - 1 for n in (COLUMNS, ROWS)))
    x, y = x * np.sqrt(1 - y**2 / 2), y * np.sqrt(1 - x**2 / 2)
    scale = INSET * reach(np.arctan2(y, x))
    places = [(scale * c + 1) / 2 * size - 0.5 for c, size in zip((y, x), VIEW, strict=True)]
    smooth = ndimage.gaussian_filter(np.log(view + 0.1 * view.max() + 1e-6), 0.6, truncate=2)
    down, across = np.gradient(smooth)
    layers = smooth, np.abs(down), np.abs(across), np.abs(ndimage.laplace(smooth))
    values = np.array([ndimage.map_coordinates(layer, places, order=1).ravel() for layer in layers])
    ranks = values.argsort(axis=1).argsort(axis=1) / values.shape[1] - 0.5
    return np.asarray(3.5 * ranks.reshape(-1, ROWS, POOL, COLUMNS, POOL).mean(axis=(2, 4)))
