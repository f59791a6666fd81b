"""Scores of an outline, and the limits past which it is no whole embryo.

An outline against its own ellipse, stretched so that the ellipse is the unit circle.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from embryomap.arrays import Booleans, Points
from embryomap.mesh.ellipse import Ellipse, conic_fit, fit_ellipse
from embryomap.mesh.polygon import resample

CORNER_ARC = 0.047
"""The share of the perimeter, on each side of a point, over which its turn is taken."""


def angularity(outline: Points) -> float:
    """The RMS distance from the circle. It does not grow with slenderness, only with bumps."""
    radii = np.abs(_on_circle(outline, fit_ellipse(outline)))
    return float(radii.std() / radii.mean())


def second_corner(outline: Points) -> float:
    """The second sharpest turn of the convex hull, in degrees.

    It is 17 for an ellipse and about 30 for an embryo, which may have one pointed end. The border
    of an expression domain meets the embryo's edge in two corners.
    """
    from scipy.spatial import ConvexHull  # Slow to import.

    places = _on_circle(outline, fit_ellipse(outline))
    points = np.column_stack([places.real, places.imag])
    hull = resample(points[ConvexHull(points).vertices], len(points)) @ np.array([1, 1j])
    arc = round(CORNER_ARC * len(hull))
    turns = np.abs(np.angle((np.roll(hull, -arc) - hull) / (hull - np.roll(hull, arc)), deg=True))
    apart = 2 * arc + 2
    return float(np.roll(turns, -turns.argmax())[apart:-apart].max())


def overshoot(free_edge: Points, size: tuple[int, int]) -> float:
    """How far the ellipse through these points leaves the frame, as a share of its own reach."""
    ellipse = conic_fit(free_edge)
    if ellipse is None:
        return np.inf
    phase = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    ring = ellipse.unlevel(
        np.column_stack([ellipse.major * np.cos(phase), ellipse.minor * np.sin(phase)])
    )
    beyond = np.maximum(-ring.min(axis=0), ring.max(axis=0) - size)
    return float((beyond / np.ptp(ring, axis=0)).max())


def _on_circle(outline: Points, ellipse: Ellipse) -> NDArray[np.complex128]:
    x, y = ellipse.level(outline).T
    return np.asarray(x / ellipse.major + 1j * y / ellipse.minor)


ASPECTS = (1.7, 4.5)
TYPICAL_ASPECT = 2.6
MOST_MISFIT = 0.25
MOST_UNCLEAR = 0.5
LONG_CONTACT, STOUT = 0.15, 1.95
"""An outline that is stout where a neighbour lies along it holds part of that neighbour."""
MOST_AT_FRAME = 0.42
MOST_AT_FRAME_OF_CUTOUT = 0.9
"""A standardised embryo touches the frame on all four sides."""
MARGIN, GLOWING_MARGIN = 0.006, 0.015
"""Within this share of the frame's length, an outline lies at it. A glow's stops short of it."""
GRAZED = 0.08
"""In a tight crop, at most this share of the ellipse's length or height passes any side."""
SHARPEST_CORNER = 55


@dataclass(frozen=True)
class Scores:
    """`misfit` is the RMS distance from the ellipse, in minor semi-axes. The rest are shares."""

    aspect: float
    misfit: float
    unclear_edge: float
    touching: float
    at_frame: float

    @property
    def doubt(self) -> float:
        """From 0 to 1: how near the worst score is to its limit."""
        limit = ASPECTS[self.aspect > TYPICAL_ASPECT]
        shape = np.log(self.aspect / TYPICAL_ASPECT) / np.log(limit / TYPICAL_ASPECT)
        return float(
            min(max(shape, self.misfit / MOST_MISFIT, self.unclear_edge / MOST_UNCLEAR), 1)
        )


def score(
    outline: Points,
    ellipse: Ellipse,
    size: tuple[int, int],
    unclear_edge: float,
    touching: float,
    glows: bool,
) -> Scores:
    misfit = np.sqrt(np.mean(ellipse.distance(outline) ** 2)) / ellipse.minor
    margin = (GLOWING_MARGIN if glows else MARGIN) * max(size)
    values = ellipse.aspect, misfit, unclear_edge, touching, _at_frame(outline, size, margin)
    return Scores(*(round(float(value), 3) for value in values))


def fault(scores: Scores, is_cutout: bool) -> str:
    """Why the outline cannot be mapped, or nothing."""
    if scores.at_frame > (MOST_AT_FRAME_OF_CUTOUT if is_cutout else MOST_AT_FRAME):
        return "close-up or cut by the frame: the embryo is not whole in the picture"
    if scores.unclear_edge > MOST_UNCLEAR:
        return "no clear embryo: most of the outline has no background beside it, as in a close-up"
    if not ASPECTS[0] <= scores.aspect <= ASPECTS[1]:
        return f"implausible shape: {scores.aspect:.1f} times as long as high"
    if scores.touching > LONG_CONTACT and scores.aspect < STOUT:
        return "touching embryos: they overlap too much to be parted; give a mask"
    # Where much of the edge is unclear, less of a misfit is believed.
    if scores.misfit > MOST_MISFIT * min(1, 1.3 - scores.unclear_edge / MOST_UNCLEAR):
        return "implausible shape: the outline is far from an ellipse"
    return ""


def glow_fault(scores: Scores, outline: Points) -> str:
    """The same for an embryo on a dark background, of which only a part may show."""
    if reason := fault(scores, is_cutout=False):
        return reason
    if second_corner(outline) > SHARPEST_CORNER:
        return "not an embryo: the outline has corners, as an expression domain does"
    return ""


def _at_frame(outline: Points, size: tuple[int, int], margin: float) -> float:
    """The longest run along a side of the frame, as a share of the embryo's extent that way.

    It is 0 for a tight crop, where the frame only grazes the embryo all round.
    """
    sides: Booleans = np.vstack(
        [margin - 0.5 > outline.T, np.array(size)[:, None] - 0.5 - margin < outline.T]
    )
    shares = [
        float(np.ptp(along[on_side]) / np.ptp(along))
        for on_side, along in zip(sides, outline.T[[1, 0, 1, 0]], strict=True)
        if on_side.any()
    ]
    longest, free = max(shares, default=0.0), ~sides.any(axis=0)
    is_tight = longest > MOST_AT_FRAME and (np.ptp(outline, axis=0) > 0.9 * np.array(size)).all()
    if is_tight and free.mean() > 0.4 and overshoot(outline[free], size) < GRAZED:
        return 0
    return longest
