"""Ellipses: the fit to an outline, and the average over a dataset."""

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
        cos, sin = np.cos(np.radians(self.tilt)), np.sin(np.radians(self.tilt))
        return np.array([[cos, -sin], [sin, cos]])


def fit_ellipse(outline: Points) -> Ellipse:
    if (ellipse := conic_fit(outline)) is None:
        raise UnusableImageError("implausible shape: no ellipse fits the outline")
    return ellipse


def conic_fit(points: Points) -> Ellipse | None:
    """Fit by least squares. The tilt is the smallest turn that levels the long axis."""
    from skimage.measure import EllipseModel  # Slow to import, and only outlining needs it.

    model = EllipseModel.from_estimate(points)
    if not model or min(model.axis_lengths) <= 0:
        return None
    first, second = model.axis_lengths
    angle = np.degrees(model.theta) + (0 if first >= second else 90)
    x, y = model.center
    tilt = 90 - (90 - angle) % 180
    return Ellipse(*map(float, (x, y, max(first, second), min(first, second), tilt)))


def average_aspect(ellipses: Sequence[Ellipse]) -> float:
    """Major over minor axis of the average ellipse, after scaling each to the same area."""
    stretch = np.sqrt([ellipse.aspect for ellipse in ellipses])
    return float(stretch.mean() / (1 / stretch).mean())


def points_at_polar_angles(major: float, minor: float, angles: Floats) -> Points:
    """Where rays from the centre of a level ellipse meet it."""
    cos, sin = np.cos(angles), np.sin(angles)
    radius = major * minor / np.hypot(minor * cos, major * sin)
    return np.column_stack([radius * cos, radius * sin])
