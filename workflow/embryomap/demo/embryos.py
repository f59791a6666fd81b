"""Draw synthetic embryos that look like standardised in situ images."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from embryomap.arrays import Floats
from embryomap.demo.design import MODULES, DemoGene, Pattern, band

SIZE = (320, 128)
STAIN_ABSORBANCE = np.array([0.62, 0.64, 0.26])
TISSUE_ABSORBANCE = np.array([0.085, 0.088, 0.1])


def gene_pattern(gene: DemoGene, rng: np.random.Generator) -> Pattern:
    """The module's pattern, slightly moved; or, for a lone gene, a patch of its own."""
    strength = rng.uniform(0.6, 1.1)
    if gene.module is None:
        at_x, at_y = rng.uniform(0.15, 0.85), rng.uniform(0.3, 0.7)
        return lambda x, y: strength * band(x, at_x, 0.04) * band(y, at_y, 0.1)
    shift_x, shift_y, pattern = rng.normal(0, 0.004), rng.normal(0, 0.015), MODULES[gene.module]
    return lambda x, y: strength * pattern(x - shift_x, y - shift_y)


def render_embryo(
    pattern: Pattern, rng: np.random.Generator, size: tuple[int, int] = SIZE
) -> NDArray[np.uint8]:
    """One RGB embryo on white, with a shape, a tissue texture and a staining of its own."""
    width, height = size
    along, across = np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height))
    u = along / rng.uniform(0.96, 0.995)
    # The anterior is the sharper pole, and the ventral side the more curved.
    girth = rng.uniform(0.84, 0.93) * (1 + rng.uniform(0.05, 0.14) * u)
    v = (across - rng.uniform(0.04, 0.14) * (0.5 - u**2) - rng.normal(0, 0.015) * u) / girth
    radius = np.sqrt(np.abs(u) ** rng.uniform(2, 2.35) + v**2)
    coverage = np.clip((1 - radius) * height / 2 + 0.5, 0, 1)
    thickness = 0.7 + 0.5 * np.sqrt(np.clip(1 - radius**2, 0, 1)) + 0.5 * band(radius, 0.98, 0.03)
    grain = ndimage.gaussian_filter(rng.standard_normal((height, width), np.float32), 1.1)
    stain = rng.uniform(0.75, 1.15) * pattern((u + 1) / 2, (v + 1) / 2) + rng.uniform(0, 0.04)
    absorbance = (stain * (1 + 0.35 * grain))[..., None] * STAIN_ABSORBANCE
    absorbance += (thickness * (1 + 0.6 * grain))[..., None] * TISSUE_ABSORBANCE
    light = 10**-absorbance + 0.006 * rng.standard_normal((height, width, 3), np.float32)
    pixels: Floats = 1 + coverage[..., None] * (light - 1)
    return np.round(255 * np.clip(pixels, 0, 1)).astype(np.uint8)
