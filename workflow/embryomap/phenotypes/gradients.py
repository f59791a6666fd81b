"""Fit a gradient, amplitude * exp(-distance / decay length) + background, to many profiles.

The distance is from one tip, in percent of the axis. The tenth of the egg at each tip is left out
of the fit, since the egg is thin there and a source spreads.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.phenotypes.stripes import MIN_PLACES, Curves

TIPS = (0, 100)
DECAY_LENGTHS = np.geomspace(4, 100, 80)
# A gradient's rival is a domain: a plateau that falls at a logistic edge. An edge whose scale is
# over a fifth of its distance from the tip leaves no plateau, and is just another gradient.
RIVAL_EDGES = [
    (middle, scale)
    for middle in np.arange(7, 86, 2.0)
    for scale in (0.5, 1, 1.5, 2, 3, 4, 6, 8)
    if scale <= middle / 5
]
SOURCE_WIDTH = 10.0  # Over this much of its tip, a gradient is at least half as high as anywhere.
MIN_R2 = 0.8  # Of the median embryo, for a condition to have a gradient.
MIN_EMBRYO_R2 = 0.5  # In such a condition, an embryo that fits worse has none.


@dataclass(frozen=True)
class Gradients:
    """The fit to each row. Its parameters are NaN where no length in DECAY_LENGTHS fits."""

    tip: int  # The source lies at 0 or at 100%.
    amplitude: Floats  # At the tip, above the background.
    decay_length: Floats
    background: Floats
    r2: Floats
    beats_domain: Booleans

    def fit(self, rows: Integers) -> bool:
        """Say whether an exponential describes most of these rows."""
        return bool(len(rows) and np.median(self.r2[rows]) >= MIN_R2)

    def are_best(self, rows: Integers) -> bool:
        """Say whether it also describes most of them better than a domain with an edge does."""
        return self.fit(rows) and bool(self.beats_domain[rows].mean() > 0.5)


def fit_gradients(curves: Curves, tip: int) -> Gradients:
    """Fit every row by least squares."""
    distance = np.abs(curves.percent - tip)[:, None]
    used = curves.known & curves.is_inner
    weights = used / np.maximum(used.sum(axis=1, keepdims=True), 1)
    fits = _correlations(curves.values, weights, np.exp(-distance / DECAY_LENGTHS))
    middles, scales = np.transpose(RIVAL_EDGES)
    rival = _correlations(curves.values, weights, expit((middles - distance) / scales)).max(axis=1)

    # A parabola through the best of the lengths and its two neighbours refines it.
    best = fits.argmax(axis=1)
    inner, rows = best.clip(1, len(DECAY_LENGTHS) - 2), np.arange(len(fits))
    below, at, above = fits[rows, inner - 1], fits[rows, inner], fits[rows, inner + 1]
    vertex = inner + (above - below) / np.maximum(2 * (2 * at - above - below), 1e-15)
    length = np.interp(vertex, np.arange(len(DECAY_LENGTHS)), DECAY_LENGTHS)
    is_found = (best == inner) & (at >= np.sqrt(MIN_EMBRYO_R2)) & (used.sum(axis=1) >= MIN_PLACES)
    length = np.where(is_found, length, np.nan)

    shapes = np.exp(-distance.T / length[:, None])
    mean_shape = (weights * shapes).sum(axis=1)
    centred = shapes - mean_shape[:, None]
    amplitude = (weights * centred * curves.values).sum(axis=1) / (weights * centred**2).sum(axis=1)
    background = (weights * curves.values).sum(axis=1) - amplitude * mean_shape
    # The far flank of a stripe near the tip may look exponential, but the tip itself is unstained.
    near_tip = curves.smoothed[:, distance[:, 0] <= distance.min() + SOURCE_WIDTH].mean(axis=1)
    has_source = near_tip - curves.background >= curves.contrast / 2
    beats_domain = is_found & has_source & (at > rival)
    return Gradients(tip, amplitude, length, background, np.where(is_found, at**2, 0), beats_domain)


def is_gradient(percent: Floats, profile: Floats) -> bool:
    """Say whether one profile is a gradient, from either tip."""
    curves = Curves.of(percent, profile[None])
    return any(fit_gradients(curves, tip).are_best(np.arange(1)) for tip in TIPS)


def _correlations(values: Floats, weights: Floats, shapes: Floats) -> Floats:
    """Return the (rows, shapes) weighted correlations with the (places, shapes) shapes.

    The shape that correlates best is the least-squares fit, with gain and background free.
    """
    centred = values - (weights * values).sum(axis=1, keepdims=True)
    variance = (weights * centred**2).sum(axis=1, keepdims=True)
    shape_variance = np.maximum(weights @ shapes**2 - (weights @ shapes) ** 2, 1e-12)
    return np.asarray((weights * centred) @ shapes / np.sqrt(variance * shape_variance + 1e-300))
