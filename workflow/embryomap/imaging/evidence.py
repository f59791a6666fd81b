"""Where a photograph shows something other than background.

An unstained embryo can have the very colour of the background, but it has relief; a blurred,
stained one has no relief, but it has colour. Each is measured against the image's own noise.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from embryomap.arrays import Booleans, Floats
from embryomap.errors import UnusableImageError
from embryomap.imaging.filters import grow, shrink
from embryomap.imaging.lighting import fit_surface, surface
from embryomap.imaging.pieces import fill_holes

FAINTEST_RELIEF = 0.0045
FAINTEST_CONTRAST = 0.03
RELIEF_OVER_NOISE = 3.5
CONTRAST_OVER_NOISE = 8
HALO, STRONGEST_HALO = 0.3, 5
"""Near a strong edge, anything below this share of it is its blur, up to a limit: pale tissue
beside dense stain is faint too."""
WRONG_SIDE = 0.4
QUIET_GRAIN = 0.005
LEAST_BACKGROUND = 0.04


@dataclass(frozen=True)
class Evidence:
    """`strength` passes 1 on objects. `edges` is the length of the gradient."""

    strength: Floats
    edges: Floats
    objects: Booleans
    mottle: float
    """How far what was taken for background is from smooth."""


def gather_evidence(levels: Floats, ceiling: float, glows: bool) -> Evidence:
    """From (height, width, channels) levels on which equal steps are about equally visible."""
    # A noisy image is smoothed more, or the faint edge of a pale embryo would drown.
    grain = np.percentile(np.abs(np.diff(levels[::2], axis=1)), 40)
    blur = float(np.clip(0.6 * np.sqrt(grain / QUIET_GRAIN), 0.6, 1.6))
    levels = ndimage.gaussian_filter(
        levels, (blur, blur, 0), output=np.empty_like(levels), mode="nearest", truncate=2
    )
    exposed = np.minimum.reduce(list(np.moveaxis(levels, 2, 0))) < ceiling - 0.004
    objects = _solid(_above_noise(_slope(levels), exposed) > 1)
    for degree in (2, 4):
        background = ~grow(objects, 1)
        if background.mean() < LEAST_BACKGROUND:
            raise UnusableImageError("close-up: tissue fills the frame, and leaves no background")
        light = surface(fit_surface(levels, background, degree, ceiling), levels.shape, ceiling)
        edges = _slope(levels - light)
        # A smooth patch on the wrong side of the background is far more often light than tissue.
        excess = levels - light if glows else light - levels
        contrast = _strongest_channel(np.maximum(excess, -WRONG_SIDE * excess))
        noisy = background & exposed
        noise = np.median(contrast[noisy if noisy.mean() > 0.1 else background])
        contrast /= max(FAINTEST_CONTRAST, CONTRAST_OVER_NOISE * noise)
        strength = np.maximum(_above_noise(edges, exposed), contrast)
        objects = _solid(strength > np.clip(HALO * grow(strength, 3), 1, STRONGEST_HALO / 2))
    blotches = np.abs(ndimage.uniform_filter((levels - light).mean(axis=2), 5))
    return Evidence(strength, edges, objects, float(np.percentile(blotches[background], 75)))


def _slope(levels: Floats) -> Floats:
    """Of the brightness alone: JPEG leaves steps in the colour of a smooth background."""
    return np.asarray(np.hypot(*np.gradient(levels.mean(axis=2))))


def _above_noise(slope: Floats, exposed: Booleans) -> Floats:
    """Overexposed pixels have no noise, so they do not count, unless they are the background."""
    counted = exposed | (slope > FAINTEST_RELIEF / 4)
    noise = np.percentile(slope[::2, ::2], 20)
    if counted.mean() > 0.6:
        noise = min(np.percentile(slope[counted][::3], 15), noise + FAINTEST_RELIEF / 2)
    return np.asarray(slope / max(FAINTEST_RELIEF, RELIEF_OVER_NOISE * float(noise)))


def _strongest_channel(values: Floats) -> Floats:
    return np.asarray(np.maximum.reduce(list(np.moveaxis(values, 2, 0))))


def _solid(marked: Booleans) -> Booleans:
    """Bridge small gaps, fill what is enclosed, and drop specks and lines."""
    closed = shrink(grow(marked, 1), 1)
    return grow(shrink(fill_holes(closed), 1), 1)
