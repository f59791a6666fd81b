"""Make a synthetic raw photograph of a cut-out embryo."""

import numpy as np
from PIL import Image

from embryomap.arrays import Booleans, Integers

TINT = (0.88, 0.85, 0.95)


def photograph(
    cutout: Integers,
    tilt: float,
    scale: float,
    shift: tuple[int, int] = (0, 0),
    size: tuple[int, int] = (760, 540),
) -> tuple[Integers, Booleans]:
    """The cut-out under tinted, uneven light, turned clockwise by `tilt`; and where it lies."""
    image = Image.fromarray(cutout)
    image = image.resize([round(side * scale) for side in image.size], Image.Resampling.BICUBIC)
    canvas = Image.new("RGB", size, "white")
    canvas.paste(image, ((size[0] - image.width) // 2, (size[1] - image.height) // 2))
    turned = np.asarray(
        canvas.rotate(-tilt, Image.Resampling.BICUBIC, translate=shift, fillcolor="white")
    )
    y, x = np.indices(turned.shape[:2]) / size[0]
    light = (1 - 0.15 * x - 0.4 * (y - 0.3) ** 2)[..., None] * TINT
    noise = np.random.default_rng(0).normal(0, 1.5, turned.shape)
    return np.clip(turned * light + noise, 0, 255).astype(np.uint8), turned.min(axis=2) < 240
