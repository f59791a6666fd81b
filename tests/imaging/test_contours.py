"""Masks, contours and sampling, against exact answers and against scipy and contourpy."""

import numpy as np
import pytest
from contourpy import contour_generator
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from embryomap.errors import UnusableImageError
from embryomap.imaging.outlines import dilate, erode, largest_piece, longest_contour
from embryomap.imaging.standard_view import sample, values_at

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


@given(SEEDS, st.sampled_from([0, 1, 3]))
def test_the_longest_contour_matches_contourpy(seed, blur):
    values = np.pad(field(seed, blur), 1)
    ours = longest_contour(values, 0.5)
    theirs = [line[:-1] for line in contour_generator(z=values).lines(0.5)]
    assert len(ours) == max(map(len, theirs))
    same = min(theirs, key=lambda line: np.abs(line - ours[0]).sum(axis=1).min())
    start = np.abs(same - ours[0]).sum(axis=1).argmin()
    assert ours == pytest.approx(np.roll(same, -start, axis=0), abs=1e-4)


@pytest.mark.parametrize("radius", [0, 1, 4])
def test_sampling_matches_a_box_filter_and_interpolation(radius):
    plane = field(0, 0)
    x, y = np.random.default_rng(0).uniform(-3, (73, 48), (500, 2)).T.copy()
    blurred = ndimage.uniform_filter(plane, 2 * radius + 1)
    expected = ndimage.map_coordinates(blurred, [y, x], order=1, mode="nearest")
    assert sample(plane, x, y, radius) == pytest.approx(expected, abs=1e-5)
