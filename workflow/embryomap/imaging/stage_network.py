"""A small convolutional network that suggests an embryo's stage. training/stage.py makes it.

It sees the embryo's outline, and its texture whatever the depth of its stain. Its layers work on
arrays of (embryos, rows, columns, channels).
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy import ndimage

from embryomap.arrays import Floats, Points
from embryomap.imaging.orientation_network import VIEW
from embryomap.imaging.stage import Suggestion
from embryomap.imaging.standard_view import standard_view
from embryomap.mesh.ellipse import MIRRORS, Ellipse

CONVOLUTIONS = ((4, 2, 24), (3, 2, 40), (3, 2, 64), (3, 1, 64), (3, 2, 96))
"""Each layer's window, stride and channels. Every layer pads by one pixel."""
REGIONS = ((5, 10), (4, 8), (3, 6))
"""The rows and columns into which each of the first layers is pooled."""
Layers = list[tuple[Floats, Floats]]


def windows(maps: Floats, side: int, stride: int) -> Floats:
    """(embryos, rows, columns, values of a window)."""
    count, height, width, channels = maps.shape
    padded = np.zeros((count, height + 2, width + 2, channels), maps.dtype)
    padded[:, 1:-1, 1:-1] = maps
    shape = count, (height + 2 - side) // stride + 1, (width + 2 - side) // stride + 1
    embryo, row, column, value = padded.strides
    steps = embryo, stride * row, stride * column, row, value
    return as_strided(padded, (*shape, side, side * channels), steps).reshape(*shape, -1)


def convolve(weights: Sequence[Floats], maps: Floats) -> Layers:
    """Each layer's windows and output. `weights` has a matrix and a bias for each layer in turn."""
    layers = []
    for index, (side, stride, _) in enumerate(CONVOLUTIONS):
        seen = windows(maps, side, stride)
        flat = seen.reshape(-1, seen.shape[-1]) @ weights[2 * index]
        flat += weights[2 * index + 1]
        maps = np.maximum(flat, 0, out=flat).reshape(*seen.shape[:3], -1)
        layers.append((seen, maps))
    return layers


def network_scores(weights: Sequence[Floats], layers: Layers) -> Floats:
    """(embryos, stages): log-probabilities, but for a constant. The last weights give them."""
    maps = layers[-1][1]
    return np.asarray(maps.reshape(len(maps), -1) @ weights[-2] + weights[-1])


def textures(layers: Layers) -> Floats:
    """(embryos, features): how strongly each early filter answers in each region, and a 1."""
    parts = []
    for (_, maps), (rows, columns) in zip(layers, REGIONS, strict=False):
        count, height, width, _ = maps.shape
        bands = _pooling(height, rows) @ maps.reshape(count, height, -1)
        pooled = _pooling(width, columns) @ bands.reshape(count, rows, width, -1)
        parts.append(np.sqrt(pooled).reshape(count, -1))
    return np.hstack([*parts, np.ones_like(parts[0][:, :1])])


@cache
def _pooling(size: int, regions: int) -> Floats:
    """(regions, size): overlapping Gaussian means."""
    offsets = (np.arange(size) + 0.5) / size * regions - (np.arange(regions)[:, None] + 0.5)
    shares = np.exp(-0.5 * (offsets / 0.45) ** 2) * (np.abs(offsets) < 2)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True), np.float32)


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


MODEL_PATH = Path(__file__).with_name("stage_data") / "model.json"
WEIGHT_UNIT = 0.001
"""The file holds weights as whole numbers of this."""
LIKELY_FLIP = 0.1
SHORTEST = 60
"""The least length, in pixels. The model learnt from embryos of 80."""


@dataclass(frozen=True)
class Model:
    """A network, and a linear `readout` of its early layers. Their scores are added."""

    weights: list[Floats]
    readout: Floats
    temperature: float = 1

    def scores(self, features: Floats, flip_probabilities: Sequence[float]) -> Floats:
        """The mean over the ways in which the embryo is likely to lie."""
        likely = np.array(flip_probabilities) >= LIKELY_FLIP
        views = np.array([features[::dy, ::dx] for dx, dy in MIRRORS.values()], np.float32)
        shares = np.array(flip_probabilities)[likely]
        layers = convolve(self.weights, views[likely])
        scores = network_scores(self.weights, layers) + textures(layers) @ self.readout
        return np.asarray(shares @ scores / shares.sum())

    def suggest(self, features: Floats, flip_probabilities: Sequence[float]) -> Suggestion:
        chances = softmax(self.scores(features, flip_probabilities) / self.temperature)
        return Suggestion(chances.round(3).tolist())


@cache
def stage_model() -> Model:
    stored = json.loads(MODEL_PATH.read_bytes())
    *weights, readout = [WEIGHT_UNIT * np.array(values, np.float32) for values in stored["weights"]]
    return Model(weights, readout, stored["temperature"])


FINE, COARSE, SURROUND = 1.0, 3.0, 3.0
"""Gaussian widths, in pixels of the view: two bands of detail, and where contrast is judged."""
FAINTEST = 0.004
"""Contrast below this is noise, and is not raised."""
EDGE = 0.7
"""Texture begins this many pixels inside the outline, so that the background stays out of it."""


def stage_features(grey: Floats, outline: Points, tilt: float) -> Floats:
    """(rows, columns, 3): fine and coarse detail over their local contrast, and the silhouette."""
    depth = _depth(outline, tilt)
    inside = np.clip(depth - EDGE, 0, 1)
    view = standard_view(grey, outline, tilt, "none", VIEW)
    levels = np.log(np.maximum(view, 0) + 0.1 * view[inside > 0].max() + 1e-6)

    shares = {w: _blurred(inside, w) + 1e-9 for w in {FINE, COARSE, SURROUND}}

    def mean(values: Floats, width: float) -> Floats:
        return _blurred(values * inside, width) / shares[width]

    smooth = mean(levels, FINE)
    bands = levels - smooth, smooth - mean(levels, COARSE)
    details = [inside * band / (mean(np.abs(band), SURROUND) + FAINTEST) for band in bands]
    return np.stack([*details, 2 * np.clip(depth / 2 + 0.5, 0, 1) - 1], axis=2)


def _depth(outline: Points, tilt: float) -> Floats:
    """How far each pixel of the view lies inside the outline, in pixels along its ray."""
    x, y = Ellipse(0, 0, 1, 1, tilt).level(outline).T
    x, y = (2 * (c - c.min()) / (c.max() - c.min()) - 1 for c in (x, y))
    angles, radii, pixels = _rays()
    reach = np.interp(angles, np.arctan2(y, x), np.hypot(x, y), period=2 * np.pi)
    return np.asarray((reach - radii) * pixels, np.float32)


@cache
def _rays() -> tuple[Floats, Floats, Floats]:
    """For each pixel: its angle and radius, and the pixels that a unit of radius spans there."""
    x, y = np.meshgrid(*((np.arange(n) + 0.5) / n * 2 - 1 for n in VIEW[::-1]))
    radii = np.hypot(x, y)
    return np.arctan2(y, x), radii, radii / np.hypot(2 * x / VIEW[1], 2 * y / VIEW[0])


def _blurred(values: Floats, width: float) -> Floats:
    down, across = _blurs(width)
    return down @ values @ across


@cache
def _blurs(width: float) -> list[Floats]:
    return [
        ndimage.gaussian_filter1d(np.eye(size, dtype=np.float32), width, mode="constant")
        for size in VIEW
    ]
