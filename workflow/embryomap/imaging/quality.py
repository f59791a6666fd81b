"""Score an outline, and say why it is not that of one whole embryo, if it is not."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from embryomap.arrays import Points
from embryomap.imaging.outlines import OUTLINE_VERTICES, Found
from embryomap.mesh.ellipse import Ellipse, conic_fit, fit_ellipse
from embryomap.mesh.polygon import resample

# An embryo's length over its height. A cross-section is rounder than any.
END_ON_ASPECT, MIN_ASPECT, USUAL_ASPECT, MAX_ASPECT = 1.3, 1.7, 2.6, 4.5
# Past these limits, an outline is rejected.
MIN_LENGTH = 32  # In the file's pixels.
MIN_CONFIDENCE = 0.75
MAX_MISFIT = 0.25
MAX_PAST_FRAME = 0.03
MAX_OVERLAPPED = 0.06  # The fraction of the outline that lies over or under a neighbour.
MAX_SECOND_CORNER = 55  # In degrees; see `second_corner`.

CONTACT = 0.05  # Debris touches embryos along less than this fraction of its outline.
CORNER_ARC = 0.047  # A turn is measured over this fraction of the perimeter, on each side.


@dataclass(frozen=True)
class Scores:
    """The measures by which an outline is judged."""

    aspect: float
    """The length of the outline's ellipse over its height."""
    misfit: float
    """The root mean square distance from the ellipse, in minor semi-axes."""
    unclear_edge: float
    """The fraction of the outline that is expected to miss the edge by over 1.5% of egg length."""
    touching: float
    """The fraction of the outline that touches a neighbour."""
    at_frame: float
    """How far the embryo is thought to reach past the frame, as a fraction of its length."""
    outline_confidence: float = 1
    """The chance that this is one embryo, times the fraction of its outline that is clear."""

    @property
    def doubt(self) -> float:
        """How near the worst score is to its limit, from 0 to 1."""
        limit = MAX_ASPECT if self.aspect > USUAL_ASPECT else MIN_ASPECT
        shape = np.log(self.aspect / USUAL_ASPECT) / np.log(limit / USUAL_ASPECT)
        unsureness = (1 - self.outline_confidence) / (1 - MIN_CONFIDENCE)
        return float(min(max(shape, self.misfit / MAX_MISFIT, unsureness), 1))


@dataclass(frozen=True)
class Judged:
    """An outline inside the frame, in the file's pixels. It can be mapped if it has no `fault`."""

    outline: Points
    ellipse: Ellipse
    scores: Scores
    is_embryo: bool
    fault: str


def judge(found: Found, size: tuple[int, int], glows: bool) -> Judged | None:
    """Judge an outline in a file of this (width, height). Return None if no ellipse fits it."""
    seen = found.outline.clip(-0.5, np.subtract(size, 0.5))
    outline = resample(seen, OUTLINE_VERTICES).round(2)
    ellipse = conic_fit(outline)
    if ellipse is None:
        return None
    misfit = misfit_of(outline, ellipse)
    past_frame = max(np.abs(found.outline - seen).max() / (2 * ellipse.major), found.past_frame)
    values = ellipse.aspect, misfit, found.unclear_edge, found.touching, past_frame
    scores = Scores(*(round(float(value), 3) for value in (*values, found.confidence)))
    fault = _fault(found, ellipse, scores)
    # On a dark background, it may be only the stained part that shows.
    if glows and not fault and second_corner(outline) > MAX_SECOND_CORNER:
        fault = "not an embryo: the outline has corners, as an expression domain does"
    return Judged(outline, ellipse, scores, found.is_embryo > 0.5 or _is_clump(found), fault)


def misfit_of(outline: Points, ellipse: Ellipse) -> float:
    return float(np.sqrt(np.mean(ellipse.distance(outline) ** 2)) / ellipse.minor)


def _is_clump(found: Found) -> bool:
    """Return whether the outline is that of embryos which could not be parted."""
    return found.overlapped > MAX_OVERLAPPED or (found.is_embryo < 0.5 and found.touching > CONTACT)


def _fault(found: Found, ellipse: Ellipse, scores: Scores) -> str:
    if scores.at_frame > MAX_PAST_FRAME:
        return "close-up or cut by the frame: the embryo is not whole in the picture"
    if 2 * ellipse.major < MIN_LENGTH:
        return f"too small: the embryo is under {MIN_LENGTH} pixels long"
    if _is_clump(found):
        return "touching embryos: they overlap too much to be parted; give a mask"
    if found.is_embryo < 0.5:
        return "not an embryo: it looks like debris, or only a part of one"
    if scores.aspect < END_ON_ASPECT:
        return "end-on cross-section: the outline is round, and an embryo from the side is not"
    if scores.outline_confidence < MIN_CONFIDENCE:
        return "no clear embryo: too much of its edge cannot be made out"
    if not MIN_ASPECT <= scores.aspect <= MAX_ASPECT:
        return f"implausible shape: {scores.aspect:.1f} times as long as high"
    if scores.misfit > MAX_MISFIT:
        return "implausible shape: the outline is far from an ellipse"
    return ""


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
