"""Score an outline, and say why it is not that of one whole embryo, if it is not."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from embryomap.arrays import Points
from embryomap.mesh.ellipse import Ellipse, conic_fit, fit_ellipse
from embryomap.mesh.polygon import resample

# An embryo's length over its height.
MIN_ASPECT, USUAL_ASPECT, MAX_ASPECT = 1.7, 2.6, 4.5
# Past these limits on its `Scores`, an outline is rejected.
MAX_MISFIT = 0.25
MAX_UNCLEAR_EDGE = 0.5
MAX_AT_FRAME = 0.42
MAX_AT_FRAME_OF_CUTOUT = 0.9  # A standardised embryo touches the frame on all four sides.
# An outline that is this stout, and has this long a contact with a neighbour, holds part of it.
STOUT_ASPECT = 1.95
LONG_CONTACT = 0.15

FRAME_MARGIN = 0.006  # An outline lies at the frame if it is within this fraction of its length.
GLOWING_FRAME_MARGIN = 0.015  # The outline of a glowing embryo stops further from the frame.
MAX_TIGHT_CROP_OVERSHOOT = 0.08  # A tight crop cuts at most this fraction off the ellipse.
MAX_SECOND_CORNER = 55  # In degrees; see `second_corner`.
CORNER_ARC = 0.047  # A turn is measured over this fraction of the perimeter, on each side.


@dataclass(frozen=True)
class Scores:
    """The measures by which an outline is judged."""

    aspect: float
    """The length of the outline's ellipse over its height."""
    misfit: float
    """The root mean square distance from the ellipse, in minor semi-axes."""
    unclear_edge: float
    """The fraction of the outline that has no clear background beside it."""
    touching: float
    """The fraction of the outline that touches a neighbour."""
    at_frame: float
    """The longest run along a side of the frame, as a fraction of the embryo's extent that way."""

    @property
    def doubt(self) -> float:
        """How near the worst score is to its limit, from 0 to 1."""
        limit = MAX_ASPECT if self.aspect > USUAL_ASPECT else MIN_ASPECT
        shape = np.log(self.aspect / USUAL_ASPECT) / np.log(limit / USUAL_ASPECT)
        worst = max(shape, self.misfit / MAX_MISFIT, self.unclear_edge / MAX_UNCLEAR_EDGE)
        return float(min(worst, 1))


def score_outline(
    outline: Points,
    ellipse: Ellipse,
    size: tuple[int, int],
    unclear_edge: float,
    touching: float,
    glows: bool,
) -> Scores:
    """Score an outline in an image of this (width, height), to three decimals."""
    misfit = np.sqrt(np.mean(ellipse.distance(outline) ** 2)) / ellipse.minor
    margin = (GLOWING_FRAME_MARGIN if glows else FRAME_MARGIN) * max(size)
    values = ellipse.aspect, misfit, unclear_edge, touching, _at_frame(outline, size, margin)
    return Scores(*(round(float(value), 3) for value in values))


def rejection_reason(scores: Scores, is_cutout: bool) -> str:
    """Return why an outline with these scores cannot be mapped, or "" if it can."""
    if scores.at_frame > (MAX_AT_FRAME_OF_CUTOUT if is_cutout else MAX_AT_FRAME):
        return "close-up or cut by the frame: the embryo is not whole in the picture"
    if scores.unclear_edge > MAX_UNCLEAR_EDGE:
        return "no clear embryo: most of the outline has no background beside it, as in a close-up"
    if not MIN_ASPECT <= scores.aspect <= MAX_ASPECT:
        return f"implausible shape: {scores.aspect:.1f} times as long as high"
    if scores.touching > LONG_CONTACT and scores.aspect < STOUT_ASPECT:
        return "touching embryos: they overlap too much to be parted; give a mask"
    # The more of the edge is unclear, the less of a misfit is allowed.
    if scores.misfit > MAX_MISFIT * min(1, 1.3 - scores.unclear_edge / MAX_UNCLEAR_EDGE):
        return "implausible shape: the outline is far from an ellipse"
    return ""


def glow_rejection_reason(scores: Scores, outline: Points) -> str:
    """As `rejection_reason`, for a dark background, on which only the stained part may show."""
    if reason := rejection_reason(scores, is_cutout=False):
        return reason
    if second_corner(outline) > MAX_SECOND_CORNER:
        return "not an embryo: the outline has corners, as an expression domain does"
    return ""


def angularity(outline: Points) -> float:
    """Return how bumpy an outline is, however slender: 0 for an ellipse.

    It is the coefficient of variation of the radius, once the ellipse is stretched to a circle.
    """
    radii = np.abs(_stretched_to_circle(outline))
    return float(radii.std() / radii.mean())


def second_corner(outline: Points) -> float:
    """Return the second sharpest turn of the outline's convex hull, in degrees.

    It is 17 for an ellipse and about 30 for an embryo, which may have one pointed end. An
    expression domain has two corners, where its border meets the embryo's edge.
    """
    from scipy.spatial import ConvexHull  # Slow to import.

    stretched = _stretched_to_circle(outline)
    points = np.column_stack([stretched.real, stretched.imag])
    hull = resample(points[ConvexHull(points).vertices], len(points)) @ np.array([1, 1j])
    arc = round(CORNER_ARC * len(hull))
    ahead, behind = np.roll(hull, -arc) - hull, hull - np.roll(hull, arc)
    turns = np.abs(np.angle(ahead / behind, deg=True))
    from_sharpest = np.roll(turns, -turns.argmax())
    corner_width = 2 * arc + 2
    return float(from_sharpest[corner_width:-corner_width].max())


def _stretched_to_circle(outline: Points) -> NDArray[np.complex128]:
    """Return the vertices as x + iy, stretched so that their ellipse is the unit circle."""
    ellipse = fit_ellipse(outline)
    x, y = ellipse.level(outline).T
    return np.asarray(x / ellipse.major + 1j * y / ellipse.minor)


def _at_frame(outline: Points, size: tuple[int, int], margin: float) -> float:
    """Return `Scores.at_frame`. It is 0 for a tight crop, whose frame only grazes the embryo."""
    x, y = outline.T
    left, top = x < margin - 0.5, y < margin - 0.5
    right, bottom = x > size[0] - 0.5 - margin, y > size[1] - 0.5 - margin
    runs = [
        float(np.ptp(along[on_side]) / np.ptp(along))
        for on_side, along in ((left, y), (right, y), (top, x), (bottom, x))
        if on_side.any()
    ]
    longest = max(runs, default=0.0)
    is_free = ~(left | right | top | bottom)
    spans_frame = (np.ptp(outline, axis=0) > 0.9 * np.array(size)).all()
    may_be_tight_crop = longest > MAX_AT_FRAME and spans_frame and is_free.mean() > 0.4
    if may_be_tight_crop and _overshoot(outline[is_free], size) < MAX_TIGHT_CROP_OVERSHOOT:
        return 0
    return longest


def _overshoot(free_edge: Points, size: tuple[int, int]) -> float:
    """Return how far the ellipse of these points leaves the frame, as a fraction of its extent."""
    ellipse = conic_fit(free_edge)
    if ellipse is None:
        return np.inf
    phase = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    ring = ellipse.unlevel(
        np.column_stack([ellipse.major * np.cos(phase), ellipse.minor * np.sin(phase)])
    )
    beyond = np.maximum(-ring.min(axis=0), ring.max(axis=0) - size)
    return float((beyond / np.ptp(ring, axis=0)).max())
