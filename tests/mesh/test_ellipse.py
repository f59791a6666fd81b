from dataclasses import astuple

import numpy as np
import pytest
from support import ellipse_outline

from embryomap.mesh.ellipse import conic_fit


@pytest.mark.parametrize("tilt", [-80, -30, 0, 45, 89])
@pytest.mark.parametrize("count", [128, 50])
def test_a_whole_or_partial_ellipse_is_recovered(tilt, count):
    fitted = conic_fit(ellipse_outline(tilt=tilt)[:count])
    assert astuple(fitted) == pytest.approx((200, 150, 150, 60, tilt), abs=1e-5)


@pytest.mark.parametrize("points", [np.ones((9, 2)), np.arange(18.0).reshape(9, 2)])
def test_a_point_or_a_line_is_no_ellipse(points):
    assert conic_fit(points) is None
