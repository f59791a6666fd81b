from dataclasses import astuple

import numpy as np
import pytest
from support import ellipse_outline

from embryomap.mesh.ellipse import conic_fit, conic_fits


@pytest.mark.parametrize("tilt", [-80, -30, 0, 45, 89])
@pytest.mark.parametrize("count", [128, 50])
def test_a_whole_or_partial_ellipse_is_recovered(tilt, count):
    fitted = conic_fit(ellipse_outline(tilt=tilt)[:count])
    assert astuple(fitted) == pytest.approx((200, 150, 150, 60, tilt), abs=1e-5)


@pytest.mark.parametrize("points", [np.ones((9, 2)), np.arange(18.0).reshape(9, 2)])
def test_a_point_or_a_line_is_no_ellipse(points):
    assert conic_fit(points) is None


def test_each_subset_has_its_own_ellipse_and_a_line_has_none():
    turn = np.linspace(0, 6, 20)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    points = np.vstack([circle * (30, 10), np.outer(turn, (7, 3)), circle * (9, 4) + 50])
    first, line, last = conic_fits(points, np.eye(3, dtype=bool).repeat(20, axis=1))
    assert line is None
    assert (first.x, first.major, first.minor) == pytest.approx((0, 30, 10), abs=1e-6)
    assert (last.x, last.major, last.minor) == pytest.approx((50, 9, 4), abs=1e-6)
