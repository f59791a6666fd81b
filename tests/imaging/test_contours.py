"""Masks, contours and sampling, against exact answers and against SciPy and matplotlib."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path
from scipy import ndimage

from embryomap.errors import UnusableImageError
from embryomap.imaging.outlines import dilate, erode, largest_piece, trace
from embryomap.mesh.polygon import holds
from embryomap.mesh.sampling import fill_polygon, sample, values_at

SEEDS = st.integers(0, 10_000)


def field(seed, blur, shape=(45, 70)):
    """Unblurred, it is full of saddles, holes and pieces that meet only at corners."""
    values = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), blur)
    return (values / values.std()).astype(np.float32)


def test_the_largest_piece_is_filled_and_excludes_one_that_meets_it_at_a_corner():
    square = np.zeros((50, 50), bool)
    square[20:45, 20:45] = True
    mask = square.copy()
    mask[30:35, 30:35] = False
    mask[2:20, 2:20] = True
    assert np.array_equal(largest_piece(mask), square)


def test_dilation_and_erosion_reach_their_radius_and_the_frame_is_no_edge():
    corner = np.zeros((9, 9), bool)
    corner[:4, :4] = True
    assert dilate(corner, 2).sum() == 6 * 6
    assert erode(corner, 2).sum() == 2 * 2


def test_values_are_read_at_x_and_y_and_the_edge_continues_past_the_frame():
    ramp = np.add.outer(10.0 * np.arange(3), np.arange(5))
    assert values_at(ramp, np.array([[3.5, 0.25], [9, -2]])) == pytest.approx([6, 4])


@pytest.mark.parametrize("mask", [np.zeros((30, 30), bool), np.eye(300, dtype=bool)])
def test_specks_are_no_piece(mask):
    with pytest.raises(UnusableImageError, match="nothing large enough"):
        largest_piece(mask)


def test_the_longest_contour_of_a_disc_and_a_speck_is_the_circle():
    y, x = np.indices((60, 80))
    coverage = (20.5 - np.hypot(x - 45, y - 30)).clip(0, 1)
    coverage[2:5, 2:5] = 1
    assert np.hypot(*(trace(coverage) - (45, 30)).T) == pytest.approx(20, abs=0.1)


@given(SEEDS)
def test_the_inside_of_a_ragged_polygon_matches_matplotlib(seed):
    rng = np.random.default_rng(seed)
    ring = rng.uniform(5, 40, 30) * np.exp(2j * np.pi * np.arange(30) / 30) + 30 + 20j
    polygon, pixels = np.column_stack([ring.real, ring.imag]), np.indices((70, 45)).T
    expected = Path(polygon).contains_points(pixels.reshape(-1, 2)).reshape(45, 70)
    assert np.array_equal(fill_polygon(polygon, 45, 70), expected)
    assert np.array_equal(holds(polygon, pixels), expected)


@pytest.mark.parametrize("radius", [0, 1, 4])
def test_sampling_matches_a_box_filter_and_interpolation(radius):
    plane = field(0, 0)
    x, y = np.random.default_rng(0).uniform(-3, (73, 48), (500, 2)).T.copy()
    blurred = ndimage.uniform_filter(plane, 2 * radius + 1)
    expected = ndimage.map_coordinates(blurred, [y, x], order=1, mode="nearest")
    assert sample(plane, x, y, radius) == pytest.approx(expected, abs=1e-5)
