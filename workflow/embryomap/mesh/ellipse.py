"""Ellipses: the fit to an outline, the level frame that it defines, and their average."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embryomap.arrays import Booleans, Floats, Points
from embryomap.errors import UnusableImageError

# The factors by which each flip multiplies x and y, once the embryo is level.
MIRRORS = {"none": (1, 1), "AP": (-1, 1), "DV": (1, -1), "AP_DV": (-1, -1)}


@dataclass(frozen=True)
class Ellipse:
    """An ellipse with its centre at (x, y), and semi-axes `major` and `minor`, in pixels.

    `tilt` is the angle of the major axis, clockwise on screen: above -90 and at most 90 degrees.
    """

    x: float
    y: float
    major: float
    minor: float
    tilt: float

    @property
    def aspect(self) -> float:
        return self.major / self.minor

    def level(self, points: Points) -> Points:
        """Move and rotate image points so that the ellipse is centred and horizontal."""
        return (points - (self.x, self.y)) @ self._axes

    def unlevel(self, points: Points) -> Points:
        """Undo `level`."""
        return points @ self._axes.T + (self.x, self.y)

    def ring(self, count: int) -> Points:
        """Return so many points on the ellipse, at equal steps of its phase."""
        phase = np.linspace(0, 2 * np.pi, count, endpoint=False)
        level = np.column_stack([self.major * np.cos(phase), self.minor * np.sin(phase)])
        return self.unlevel(level)

    def distance(self, points: Points) -> Floats:
        """Return how far points lie outside the ellipse, with negative values inside.

        This first-order approximation is nearly exact close to the ellipse.
        """
        x, y = self._axes.T @ (points.T - [[self.x], [self.y]])
        along, across = (x / self.major) ** 2, (y / self.minor) ** 2
        radius = np.sqrt(along + across)
        slope = np.sqrt(along / self.major**2 + across / self.minor**2)
        return np.asarray((radius - 1) * (radius + 1e-9) / (slope + 1e-9 / self.minor))

    @property
    def _axes(self) -> Floats:
        cos, sin = math.cos(math.radians(self.tilt)), math.sin(math.radians(self.tilt))
        return np.array([[cos, -sin], [sin, cos]])


def fit_ellipse(outline: Points) -> Ellipse:
    """Return the ellipse that fits an embryo's outline, or reject the image if none does."""
    if (ellipse := conic_fit(outline)) is None:
        raise UnusableImageError("implausible shape: no ellipse fits the outline")
    return ellipse


def conic_fit(points: Points) -> Ellipse | None:
    """Return the least-squares ellipse of the points, or None if none fits."""
    if len(points) == 0:
        return None
    return conic_fits(points, np.ones((1, len(points)), bool))[0]


def conic_fits(points: Points, subsets: Booleans) -> list[Ellipse | None]:
    """Fit an ellipse to each subset of the points. `subsets` is a (subsets, points) mask.

    The method is direct least squares (Halir & Flusser 1998). scikit-image 0.26 has it too, but
    fails on NumPy 2.5's complex eigenvectors.
    """
    origin = points.mean(axis=0)
    x, y = (points - origin).T
    scale = math.sqrt((x @ x + y @ y) / len(points))
    if scale == 0:
        return [None] * len(subsets)
    x, y = x / scale, y / scale
    terms = np.array([x * x, x * y, y * y, x, y, np.ones(len(x))])
    moments = (terms * subsets[:, None]) @ terms.T
    counts, spread = moments[:, 5, 5], np.linalg.det(moments[:, 3:, 3:])
    # A fit needs five points that are not on one line.
    fitted = np.flatnonzero((counts >= 5) & (spread > 1e-14 * counts**3))
    moments = moments[fitted]
    # The linear coefficients follow from the quadratic ones, which solve an eigenproblem.
    to_linear = -np.linalg.solve(moments[:, 3:, 3:], moments[:, 3:, :3])
    scatter = moments[:, :3, :3] + moments[:, :3, 3:] @ to_linear
    quadratic = np.linalg.eig(scatter[:, ::-1] * [[0.5], [-1], [0.5]]).eigenvectors.real
    conics = np.concatenate([quadratic, to_linear @ quadratic], axis=1) * np.sign(quadratic[:, :1])
    ellipses: list[Ellipse | None] = [None] * len(subsets)
    for index, candidates in zip(fitted, conics.swapaxes(1, 2).tolist(), strict=True):
        elliptic = [conic for conic in candidates if 4 * conic[0] * conic[2] > conic[1] ** 2]
        if len(elliptic) == 1:
            ellipses[index] = _ellipse_of(elliptic[0], origin.tolist(), scale)
    return ellipses


def _ellipse_of(conic: Sequence[float], origin: Sequence[float], scale: float) -> Ellipse | None:
    """Return the ellipse of a conic that was fitted to (points - origin) / scale, if it is real.

    `conic` holds the coefficients of x², xy, y², x, y and 1.
    """
    a, b, c, d, e, f = conic
    determinant = 4 * a * c - b * b
    x, y = (b * e - 2 * c * d) / determinant, (b * d - 2 * a * e) / determinant
    # About the centre (x, y), the quadratic terms equal `depth`. Their eigenvalues give the axes.
    depth = -f - (d * x + e * y) / 2
    least, most = (a + c - math.hypot(a - c, b)) / 2, (a + c + math.hypot(a - c, b)) / 2
    if not (depth > 0 and least > 0):
        return None
    axes = scale * math.sqrt(depth / least), scale * math.sqrt(depth / most)
    angle = math.degrees(math.atan2(-b, c - a)) / 2
    tilt = 90 - (90 - angle) % 180  # The smallest turn that levels the long axis.
    return Ellipse(origin[0] + scale * x, origin[1] + scale * y, *axes, tilt)


def average_aspect(ellipses: Sequence[Ellipse]) -> float:
    """Return the aspect of the average ellipse, after scaling each to the same area."""
    stretch = np.sqrt([ellipse.aspect for ellipse in ellipses])
    return float(stretch.mean() / (1 / stretch).mean())


def points_at_polar_angles(major: float, minor: float, angles: Floats) -> Points:
    """Return where rays from the centre meet a level ellipse. The angles are in radians."""
    cos, sin = np.cos(angles), np.sin(angles)
    radius = major * minor / np.hypot(minor * cos, major * sin)
    return np.column_stack([radius * cos, radius * sin])
