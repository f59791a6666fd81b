"""Synthetic images: known patterns, painted onto real outlines."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from training.outlines.shapes import cutout_outline, read_rgb

from embryomap.arrays import Floats, Points
from embryomap.mesh.polygon import resample, smooth, vertical_extent
from embryomap.mesh.sampling import fill_polygon

# A pattern is a function of percent, or its values at the middles of equal steps from 0 to 100.
Pattern = Callable[[Floats], Floats] | Floats

FINER = 3  # Each pixel is the mean of so many samples along each of its sides.
BLUR = 0.7  # The SD of the optics' blur, in pixels.
MARGIN = 0.15  # A photograph has this fraction of an egg's length on each side of the egg.
TISSUE_GLOW, STAIN_GLOW, DARK = 0.08, 0.5, 0.02  # The levels of a fluorescent image.
TISSUE_ABSORBS = (0.12, 0.12, 0.11)  # The absorbance of red, green and blue.
STAIN_ABSORBS = (0.5, 0.55, 0.25)
LAMP = 0.88  # The background of a photograph in transmitted light.
UNEVEN = 0.05  # This fraction of the lamp's light is lost across a photograph.


def real_outlines(data: Path, count: int) -> list[Points]:
    """Return the outlines of FlyExpress's lateral embryos, which lie level with anterior left."""
    folder = data / "flyexpress-colour"
    rows = [line.split("\t") for line in (folder / "samples.tsv").read_text().splitlines()]
    paths = [folder / row[0] for row in rows if row[3] == "lateral"][:count]
    return [cutout_outline(read_rgb(path)) for path in paths]


def paint(
    outline: Points,
    along: Pattern,
    down: Pattern | None = None,
    *,
    gain: float = 1,
    background: float = 0,
    seed: int = 0,
    fluorescent: bool = True,
    length: int = 400,
    cutout: bool = False,
    noise: float = 0.01,
) -> NDArray[np.uint8]:
    """Paint `gain * along * down + background` of stain, as grey on black or purple in RGB.

    Patterns run from 0 to about 1: `along` over x from tip to tip, and `down` from edge to edge.
    The egg is `length` pixels long. A `cutout` fills its frame, on pure white or black.
    """
    random = np.random.default_rng(seed)
    egg = smooth(resample(outline, 512), 3)
    egg = (egg - egg.min(axis=0)) * (length / np.ptp(egg[:, 0]))
    margin = 1 if cutout else MARGIN * length
    width, height = np.ceil(egg.max(axis=0) + 2 * margin + 1).astype(int)
    egg = FINER * (egg + margin + random.random(2)) - 0.5
    inside = fill_polygon(egg, FINER * height, FINER * width)
    stain = gain * _stain(egg, inside.shape, along, down) + background

    def seen(plane: Floats) -> Floats:
        pixels = plane.reshape(height, FINER, width, FINER).mean(axis=(1, 3))
        return np.asarray(ndimage.gaussian_filter(pixels, BLUR))

    tissue, stain = seen(inside.astype(np.float32)), seen(np.where(inside, stain, 0))
    if fluorescent:
        image = (0 if cutout else DARK) + TISSUE_GLOW * tissue + STAIN_GLOW * stain
    else:
        absorbed = tissue[..., None] * TISSUE_ABSORBS + stain[..., None] * STAIN_ABSORBS
        lamp = LAMP * (1 - UNEVEN * np.linspace(0, 1, width)[:, None] ** 2)
        image, tissue = (1 if cutout else lamp) * 10**-absorbed, tissue[..., None]
    image += noise * random.standard_normal(image.shape) * (tissue if cutout else 1)
    return np.asarray(np.rint(255 * image.clip(0, 1)), np.uint8)


def _stain(egg: Points, shape: tuple[int, ...], along: Pattern, down: Pattern | None) -> Floats:
    first, last = egg[:, 0].min(), egg[:, 0].max()
    x = np.arange(shape[1]).clip(first + 1e-3, last - 1e-3)
    stain = _at(along, 100 * (x - first) / (last - first)).astype(np.float32)
    if down is None:
        return stain
    top, bottom = vertical_extent(egg, x)
    height = 100 * (np.arange(shape[0])[:, None] - top) / (bottom - top)
    return np.asarray(stain * _at(down, height.clip(0, 100)))


def _at(pattern: Pattern, percent: Floats) -> Floats:
    if callable(pattern):
        return np.asarray(pattern(percent))
    return np.interp(percent, 100 * (np.arange(len(pattern)) + 0.5) / len(pattern), pattern)
