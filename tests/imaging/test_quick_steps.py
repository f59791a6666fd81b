"""Each quick step against the library function that it stands in for."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.morphology import local_maxima, reconstruction

from embryomap.imaging.morphology import column_percentiles, depths, percentile, summits
from embryomap.imaging.standard_view import values_at
from embryomap.mesh.ellipse import conic_fits


def blobs(seed):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(70, 100)), 6) > -0.02


@pytest.mark.parametrize("seed", range(5))
def test_depths_are_scipys_and_summits_are_scikit_images(seed):
    depth = depths(blobs(seed))
    assert np.array_equal(depth, ndimage.distance_transform_edt(blobs(seed)))
    flooded = reconstruction(0.8 * depth, depth)
    assert np.array_equal(summits(depth, 0.8, 2), local_maxima(flooded) & (flooded > 1.6))


@pytest.mark.parametrize("count", [1, 2, 37])
def test_percentiles_are_numpys(count):
    table, percents = np.random.default_rng(0).normal(size=(count, 3)), (0, 15, 50, 99.5, 100)
    assert np.allclose(column_percentiles(table, *percents), np.percentile(table, percents, axis=0))
    assert np.allclose([percentile(table, p) for p in percents], np.percentile(table, percents))


def test_values_at_places_are_scipys_within_the_frame_and_past_it():
    rng = np.random.default_rng(0)
    image, places = rng.random((9, 14)), rng.uniform(-3, 17, (20, 5, 2))
    expected = ndimage.map_coordinates(image, places.T[::-1], order=1, mode="nearest").T
    assert np.allclose(values_at(image, places), expected, atol=1e-6)


def test_each_subset_has_its_own_ellipse_and_a_line_has_none():
    turn = np.linspace(0, 6, 20)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    points = np.vstack([circle * (30, 10), np.outer(turn, (7, 3)), circle * (9, 4) + 50])
    first, line, last = conic_fits(points, np.eye(3, dtype=bool).repeat(20, axis=1))
    assert line is None
    assert (first.x, first.major, first.minor) == pytest.approx((0, 30, 10), abs=1e-6)
    assert (last.x, last.major, last.minor) == pytest.approx((50, 9, 4), abs=1e-6)
