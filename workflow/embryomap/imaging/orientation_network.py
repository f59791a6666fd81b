"""A small neural network that finds anterior and dorsal. training/orientation.py makes it.

It sees the embryo's shape, shading and texture after each of the four flips, and scores how
properly oriented each looks.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy import ndimage

from embryomap.arrays import Floats, Points
from embryomap.imaging.standard_view import sample, standard_view
from embryomap.mesh.ellipse import MIRRORS, Ellipse

MODEL_PATH = Path(__file__).with_name("orientation_data") / "model.json"
VIEW = (32, 80)
"""The size of the smallest images that the model learnt from."""
ROWS, COLUMNS, POOL, RAYS = 6, 14, 3, 48
INSET = 0.88
"""Texture is read this far out towards the outline, so that the edge itself stays out of it."""


@dataclass(frozen=True)
class Model:
    """One hidden layer and a linear path score how properly oriented a view looks."""

    hidden: Floats
    bias: Floats
    output: Floats
    linear: Floats

    def activations(self, features: Floats) -> Floats:
        return np.maximum(features @ self.hidden + self.bias, 0)

    def probabilities(self, features: Floats) -> Floats:
        """From (..., 4, features) to the (..., 4) probabilities of the flips."""
        scores = self.activations(features) @ self.output + features @ self.linear
        odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


@cache
def shipped_model() -> Model:
    weights = json.loads(MODEL_PATH.read_bytes())["weights"]
    return Model(**{name: np.array(values) for name, values in weights.items()})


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
