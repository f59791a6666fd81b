import numpy as np
import pytest
from scipy import ndimage

from embryomap.imaging.morphology import grow, shrink


@pytest.mark.parametrize("radius", [0, 1, 2, 7, 30])
def test_the_filters_match_scipy(radius):
    image, size = np.random.default_rng(0).random((23, 41)), 2 * radius + 1
    assert np.array_equal(grow(image, radius), ndimage.maximum_filter(image, size))
    assert np.array_equal(shrink(image, radius), ndimage.minimum_filter(image, size))
