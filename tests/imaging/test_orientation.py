import numpy as np
import pytest
from PIL import Image
from support import elastic_mesh, synthetic_embryo

from embryomap.imaging.orientation import FLIPS
from embryomap.measure.one_image import measure_image
from embryomap.measure.outlining import outline_file


@pytest.mark.parametrize(("flip", "axes"), [(1, 1), (2, 0), (3, (0, 1))])
def test_mirroring_an_image_permutes_the_probabilities(tmp_path, flip, axes):
    found = []
    for pixels in (synthetic_embryo("brain"), np.flip(synthetic_embryo("brain"), axes)):
        Image.fromarray(pixels).save(tmp_path / "a.png")
        found.append(np.array(outline_file(tmp_path / "a.png").flip_probabilities))
    assert found[0].max() > 0.5
    assert found[1] == pytest.approx(found[0][flip ^ np.arange(4)], abs=0.03)


@pytest.mark.parametrize(("name", "flip"), [("insitu76293.jpg", "none"), ("touching1.jpg", "DV")])
def test_a_real_photograph_is_oriented_whichever_way_it_lies(shared, tmp_path, name, flip):
    """The flips are model-labelled."""
    for turn, index in ((0, 0), (180, 3)):
        Image.open(shared / "bdgp-photos" / name).rotate(turn).save(tmp_path / "a.jpg", quality=95)
        call = measure_image(str(tmp_path / "a.jpg"), elastic_mesh()).orientation
        assert (call.flip, call.source) == (FLIPS[FLIPS.index(flip) ^ index], "automatic")
