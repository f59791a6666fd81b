"""Ellipses: the fit to an outline, and the average over a dataset."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embryomap.arrays import Floats, Points
from embryomap.errors import UnusableImageError

MIRRORS = {"none": (1, 1), "AP": (-1, 1), "DV": (1, -1), "AP_DV": (-1, -1)}
"""What each flip does to x and y, once the embryo is level."""


@dataclass(frozen=True)
class Ellipse:
    """Centre and semi-axes in pixels; `tilt` in (-90, 90] degrees, clockwise on screen."""

    x: float
    y: float
    major: float
    minor: float
    tilt: float

    @property
    def aspect(self) -> float:
        return self.major / self.minor

    def level(self, points: Points) -> Points:
        """Express image points in the frame that is centred on the ellipse and untilted."""
        return (points - (self.x, self.y)) @ self._axes

    def unlevel(self, points: Points) -> Points:
        return points @ self._axes.T + (self.x, self.y)

    def distance(self, points: Points) -> Floats:
        """How far points lie outside, negative inside. Close to exact near the ellipse."""
        scaled = self.level(points) / (self.major, self.minor)
        radius = np.hypot(*scaled.T)
        slope = np.hypot(*(scaled / (self.major, self.minor)).T)
        return np.asarray((radius - 1) * (radius + 1e-9) / (slope + 1e-9 / self.minor))

    @property
    def _axes(self) -> Floats:
        cos, sin = math.cos(math.radians(self.tilt)), math.sin(math.radians(self.tilt))
        return np.array([[cos, -sin], [sin, cos]])


def fit_ellipse(outline: Points) -> Ellipse:
    if (ellipse := conic_fit(outline)) is None:
        raise UnusableImageError("implausible shape: no ellipse fits the outline")
    return ellipse


def conic_fit(points: Points) -> Ellipse | None:
    """Fit by direct least squares (Halir & Flusser 1998), or None where no ellipse fits.

    scikit-image 0.26 has this fit, but it fails on NumPy 2.5's complex eigenvectors.
    """
    if len(points) < 5:
        return None
    origin = points.mean(axis=0)
    x, y = (points - origin).T
    if not (xx := x @ x) * (yy := y @ y) - (x @ y) ** 2 > 1e-14 * (xx + yy) ** 2:
        return None  # They lie on a line.
    scale = math.sqrt((xx + yy) / len(points))
    x, y = x / scale, y / scale
    terms = np.array([x * x, x * y, y * y, x, y, np.ones(len(x))])
    moments = terms @ terms.T
    to_linear = -np.linalg.solve(moments[3:, 3:], moments[3:, :3])
    scatter = moments[:3, :3] + moments[:3, 3:] @ to_linear
    conics = np.linalg.eig(scatter[::-1] * [[0.5], [-1], [0.5]]).eigenvectors.real
    elliptic = conics[:, 4 * conics[0] * conics[2] > conics[1] ** 2]
    if elliptic.shape[1] != 1:
        return None
    quadratic = elliptic[:, 0] * np.sign(elliptic[0, 0])
    a, b, c, d, e, f = np.concatenate([quadratic, to_linear @ quadratic]).tolist()
    centre = np.array([b * e - 2 * c * d, b * d - 2 * a * e]) / (4 * a * c - b * b)
    depth = -f - (d * centre[0] + e * centre[1]) / 2
    least, most = (a + c - math.hypot(a - c, b)) / 2, (a + c + math.hypot(a - c, b)) / 2
    if not (depth > 0 and least > 0):
        return None
    axes = scale * math.sqrt(depth / least), scale * math.sqrt(depth / most)
    angle = math.degrees(math.atan2(-b, c - a)) / 2
    tilt = 90 - (90 - angle) % 180  # The smallest turn that levels the long axis.
    return Ellipse(*map(float, (*(origin + scale * centre), *axes, tilt)))


def average_aspect(ellipses: Sequence[Ellipse]) -> float:
    """Major over minor axis of the average ellipse, after scaling each to the same area."""
    stretch = np.sqrt([ellipse.aspect for ellipse in ellipses])
    return float(stretch.mean() / (1 / stretch).mean())


def points_at_polar_angles(major: float, minor: float, angles: Floats) -> Points:
    """Where rays from the centre of a level ellipse meet it."""
    cos, sin = np.cos(angles), np.sin(angles)
    radius = major * minor / np.hypot(minor * cos, major * sin)
    return np.column_stack([radius * cos, radius * sin])
