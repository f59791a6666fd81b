"""From a mask of pixels to the polygon that outlines it, and the basic operations on masks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from contourpy import contour_generator
from numpy.typing import NDArray

from embryomap.arrays import Booleans, Floats, Points
from embryomap.errors import UnusableImageError
from embryomap.mesh.polygon import resample, smooth

OUTLINE_VERTICES = 128
MIN_PIECE_PIXELS = 200  # A smaller piece is a speck, and no embryo.


@dataclass(frozen=True)
class Found:
    """An outline in the file's pixels. Past the frame, it is a guess."""

    outline: Points
    is_embryo: float = 1
    """The probability that this is an embryo, and not debris or only a stained part of one."""
    unclear_edge: float = 0
    """The fraction of the outline that is expected to miss the edge."""
    touching: float = 0
    overlapped: float = 0
    """The fractions of the outline that touch a neighbour, and that lie over or under one."""
    past_frame: float = 0
    """How far an embryo goes on past the frame, in lengths, if its outline stops there."""

    @property
    def confidence(self) -> float:
        """The fraction of the outline that is expected to lie on an embryo's edge."""
        return self.is_embryo * (1 - self.unclear_edge)


def trace(coverage: Floats | Booleans) -> Points:
    """Return the longest closed line on which pixels are half covered, smoothed and evenly spaced.

    `coverage` is 1 inside the embryo and 0 outside it.
    """
    lines = contour_generator(z=np.pad(coverage, 1), line_type="Separate").lines(0.5)
    longest = max(map(np.asarray, lines), key=len)[:-1] - 1
    return resample(smooth(resample(longest, 4 * OUTLINE_VERTICES), 2), OUTLINE_VERTICES)


def largest_piece(mask: Booleans, least: int = MIN_PIECE_PIXELS) -> Booleans:
    """Return the largest connected piece of a mask, with its holes filled."""
    pieces, _ = scipy.ndimage.label(mask)
    areas = np.bincount(pieces[mask], minlength=1)
    if areas.max() < least:
        raise UnusableImageError("no embryo: nothing large enough stands out from the background")
    # The holes are what the outside does not reach. Labelling finds that sooner than flooding it.
    gaps, _ = scipy.ndimage.label(np.pad(pieces != areas.argmax(), 1, constant_values=True))
    return np.asarray(gaps[1:-1, 1:-1] != gaps[0, 0])


def dilate(image: NDArray[Any], radius: int) -> NDArray[Any]:
    """Return the maximum over a square that reaches `radius` pixels to each side."""
    return np.asarray(scipy.ndimage.maximum_filter(image, 2 * radius + 1))


def erode(image: NDArray[Any], radius: int) -> NDArray[Any]:
    """Return the minimum over a square that reaches `radius` pixels to each side."""
    return np.asarray(scipy.ndimage.minimum_filter(image, 2 * radius + 1))
