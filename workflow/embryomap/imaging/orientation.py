"""Find anterior and dorsal with a small neural network. training/orientation.py makes it.

What tells anterior from posterior and dorsal from ventral: shape, shading and texture.

Which way a levelled embryo faces, as a sign for each axis, and the words for it.
"""

import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy import ndimage

from embryomap.arrays import Booleans, Floats, Points
from embryomap.errors import UnusableImageError
from embryomap.imaging.standard_view import sample, standard_view
from embryomap.mesh.ellipse import MIRRORS, Ellipse

MODEL_PATH = Path(__file__).with_name("orientation_data") / "model.json"
FLIPS = tuple(MIRRORS)
BLUNDERS, BLUNDERS_BY_SHAPE, BLUNDERS_AT_WORST = 0.001, 0.02, 0.3
"""How often a call is wrong however sure it is. The model learnt from transmitted light, so it
sees only the shape of a fluorescent embryo, and a doubtful outline misleads it."""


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
        """From (..., 4, features) to the (..., 4) probabilities of FLIPS."""
        scores = self.activations(features) @ self.output + features @ self.linear
        odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


@cache
def shipped_model() -> Model:
    weights = json.loads(MODEL_PATH.read_bytes())["weights"]
    return Model(**{name: np.array(values) for name, values in weights.items()})


def model_evidence(probabilities: Floats, doubts: Floats, by_shape: Booleans) -> Floats:
    """From (embryos, 4) to the (2, embryos) log-odds of anterior left, and of dorsal up."""
    blunders = np.where(by_shape, BLUNDERS_BY_SHAPE, BLUNDERS) + BLUNDERS_AT_WORST * doubts**8
    chances = (np.array(list(MIRRORS.values())).T > 0) @ probabilities.T
    chances = np.clip(chances, blunders, 1 - blunders)
    return np.asarray(np.log(chances / (1 - chances)))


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


Sides = tuple[int, int]
"""1 for anterior left and dorsal up, -1 for their mirror images, and 0 for unknown."""
DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
WIDEST_ANGLE = 70
"""Degrees between a stated direction and the embryo's axis, past which it names neither end."""
_FLIP_OF = {sides: flip for flip, sides in MIRRORS.items()}


def flip_of(sides: Sides) -> str:
    """An unknown axis stays as it is."""
    return _FLIP_OF[sides[0] or 1, sides[1] or 1]


def pointing(tilt: float) -> Floats:
    """(2, 2): where the levelled embryo's left end and its upper side point in the photograph."""
    cos, sin = math.cos(math.radians(tilt)), math.sin(math.radians(tilt))
    return np.array([[-cos, -sin], [sin, -cos]])


def stated_sides(flip: str, anterior: str, dorsal: str, tilt: float) -> Sides:
    """A flip wins, so that a row can correct what the config says of all."""
    if flip:
        return MIRRORS[flip]
    left, upper = pointing(tilt)
    return _side("anterior", anterior, left), _side("dorsal", dorsal, upper)


def _side(name: str, direction: str, axis: Floats) -> int:
    if not direction:
        return 0
    if abs(cosine := float(axis @ DIRECTIONS[direction])) < math.cos(math.radians(WIDEST_ANGLE)):
        raise UnusableImageError(
            f"orientation does not fit: {name} cannot be {direction}, as the embryo lies"
        )
    return 1 if cosine > 0 else -1
