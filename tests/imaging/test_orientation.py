from dataclasses import astuple

import numpy as np
import pytest
from PIL import Image
from support import elastic_mesh, synthetic_embryo

from embryomap.imaging.orientation import FLIPS
from embryomap.measure.one_image import measure_image
from embryomap.measure.outlining import outline_file


@pytest.mark.parametrize(("flip", "axes"), [(1, 1), (2, 0), (3, (0, 1))])
def test_mirroring_an_image_reverses_that_side_and_keeps_the_view(tmp_path, flip, axes):
    found = []
    for pixels in (synthetic_embryo("brain"), np.flip(synthetic_embryo("brain"), axes)):
        Image.fromarray(pixels).save(tmp_path / "a.png")
        found.append(np.array(astuple(outline_file(tmp_path / "a.png").pose)))
    assert abs(found[0][:2] - 0.5).max() > 0.2
    is_reversed = [flip & 1, flip & 2, False]
    assert found[1] == pytest.approx(np.where(is_reversed, 1 - found[0], found[0]), abs=0.03)


@pytest.mark.parametrize(("name", "flip"), [("insitu76293.jpg", "none"), ("touching1.jpg", "DV")])
def test_a_real_photograph_is_oriented_whichever_way_it_lies(shared, tmp_path, name, flip):
    """The flips are model-labelled."""
    for turn, index in ((0, 0), (180, 3)):
        Image.open(shared / "bdgp-photos" / name).rotate(turn).save(tmp_path / "a.jpg", quality=95)
        call = measure_image(str(tmp_path / "a.jpg"), elastic_mesh()).orientation
        assert (call.flip, call.source) == (FLIPS[FLIPS.index(flip) ^ index], "automatic")
