"""Outline a standardised image: one embryo, cut out and laid on white."""

import numpy as np

from embryomap.arrays import Floats, Points
from embryomap.imaging.contour import trace
from embryomap.imaging.filters import grow, padded, shrink
from embryomap.imaging.pieces import largest_piece

FAINTEST_TISSUE = 3.5 / 255
RINGING, STRONGEST_RINGING = 0.2, 0.06
"""JPEG strews this share of an edge's darkness over the white around it, up to a limit."""
EDGE_BLUR = 2
"""Pixels over which resizing has mixed the embryo's edge with the white around it."""


def outline_cutout(pixels: Floats, is_jpeg: bool = False) -> Points:
    """The edge lies where a pixel is half as dark as the tissue just inside it."""
    darkness = 1 - pixels.min(axis=2)
    # Highlights in pale tissue are as white as the background; closing bridges them.
    gap = 2 * round(max(darkness.shape) / 100) + 1
    faintest: Floats | float = FAINTEST_TISSUE
    if is_jpeg:
        faintest = np.clip(RINGING * grow(darkness, 7), faintest, STRONGEST_RINGING)
    tissue = padded(darkness > faintest, gap)
    closed = shrink(grow(tissue, gap // 2), gap // 2)
    body = largest_piece(closed[gap:-gap, gap:-gap])
    coverage = darkness / np.maximum(grow(darkness, EDGE_BLUR), FAINTEST_TISSUE)
    core = shrink(body, EDGE_BLUR - 1)
    return trace(np.maximum(core, coverage * body))


def is_cutout(pixels: Floats) -> bool:
    """A frame with white corners, as slender as an embryo, and almost spanned by what it shows."""
    darkness = 1 - pixels.min(axis=2)
    if darkness[[0, 0, -1, -1], [0, -1, 0, -1]].max() > 2 * FAINTEST_TISSUE:
        return False
    tissue = darkness > FAINTEST_TISSUE
    spans = [np.mean(tissue.any(axis=axis)) for axis in (0, 1)]
    height, width = darkness.shape
    is_embryo_shaped = max(height, width) > 1.7 * min(height, width)
    return bool(is_embryo_shaped and min(spans) > 0.85)
