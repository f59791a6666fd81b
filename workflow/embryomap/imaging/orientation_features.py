"""What tells anterior from posterior and dorsal from ventral: shape, shading and texture."""

from functools import cache

import numpy as np
from scipy import ndimage

from embryomap.arrays import Floats, Points
from embryomap.imaging.standard_view import sample, standard_view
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
    x, y = Ellipse(0, 0, 1, 1, tilt).level(outline).T
    x, y = (2 * (c - c.min()) / (c.max() - c.min()) - 1 for c in (x, y))
    grid_x, grid_y, angles = _grid()
    reach = np.interp(angles, np.arctan2(y, x), np.hypot(x, y), period=2 * np.pi)
    shapes, scale = 25 * (reach[: 4 * RAYS].reshape(4, RAYS) - 1), INSET * reach[4 * RAYS :]
    maps = _maps(standard_view(grey, outline, tilt, "none", VIEW), scale * grid_x, scale * grid_y)
    return np.hstack([shapes, [maps[:, ::dy, ::dx].ravel() for dx, dy in MIRRORS.values()]])


@cache
def _grid() -> tuple[Floats, Floats, Floats]:
    """A square grid bent to fill a disc; and the angles of each view's rays, then of the grid."""
    x, y = np.meshgrid(*((np.arange(n * POOL) + 0.5) / (n * POOL) * 2 - 1 for n in (COLUMNS, ROWS)))
    x, y = (x * np.sqrt(1 - y**2 / 2)).ravel(), (y * np.sqrt(1 - x**2 / 2)).ravel()
    rays = np.exp(2j * np.pi * (np.arange(RAYS) + 0.5) / RAYS)
    angles = [np.arctan2(dy * rays.imag, dx * rays.real) for dx, dy in MIRRORS.values()]
    return x, y, np.concatenate([*angles, np.arctan2(y, x)])


@cache
def _filters(size: int) -> Floats:
    """Smoothing, slope and curvature along one axis, as matrices."""
    identity = np.eye(size)
    smoothing = ndimage.gaussian_filter1d(identity, 0.6, axis=0, truncate=2)
    curvature = ndimage.correlate1d(identity, [1, -2, 1], axis=0)
    return np.array([smoothing, np.gradient(identity, axis=0), curvature], np.float32)


def _maps(view: Floats, x: Floats, y: Floats) -> Floats:
    """Shading and three kinds of texture, as ranks, at places that run from -1 to 1."""
    (blur_y, slope_y, bend_y), (blur_x, slope_x, bend_x) = map(_filters, VIEW)
    smooth = blur_y @ np.log(view + 0.1 * view.max() + 1e-6) @ blur_x.T
    textures = slope_y @ smooth, smooth @ slope_x.T, bend_y @ smooth + smooth @ bend_x.T
    x, y = (x + 1) / 2 * VIEW[1] - 0.5, (y + 1) / 2 * VIEW[0] - 0.5
    values = np.array([sample(layer, x, y, 0) for layer in (smooth, *map(np.abs, textures))])
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, values.argsort(axis=1), np.arange(len(x)) / len(x) - 0.5, axis=1)
    pooled = np.einsum("lrpcq->lrc", ranks.reshape(-1, ROWS, POOL, COLUMNS, POOL))
    return np.asarray(3.5 / POOL**2 * pooled)
