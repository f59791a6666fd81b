"""Turn pixels into an amount of stain."""

import numpy as np

from embryomap.arrays import Floats


def darkness(pixels: Floats) -> Floats:
    """The share of the light that the embryo takes, from 0 to 1."""
    return np.asarray(1 - pixels @ np.full(pixels.shape[2], 1 / pixels.shape[2], np.float32))
