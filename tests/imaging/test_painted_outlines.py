import numpy as np
import pytest
from benchmarks import painting
from PIL import Image
from support import ellipse_outline

from embryomap.measure.outlining import outline_file


def length_of(outline, path, **options):
    pixels = painting.paint(outline, lambda x: 1.0 * (abs(x - 40) < 8), **options)
    Image.fromarray(pixels).save(path)
    return np.ptp(outline_file(str(path)).outline[:, 0])


def test_a_slender_frame_of_even_light_is_no_cutout(tmp_path, monkeypatch):
    monkeypatch.setattr(painting, "UNEVEN", 0)
    length = length_of(ellipse_outline(), tmp_path / "a.bmp", fluorescent=False, noise=0.003)
    assert length == pytest.approx(400, rel=0.02)


@pytest.mark.parametrize("fluorescent", [True, False])
def test_a_bent_embryo_keeps_its_end(shared, tmp_path, fluorescent):
    outline = painting.real_outlines(shared, 25)[-1]
    length = length_of(outline, tmp_path / "a.bmp", fluorescent=fluorescent)
    assert length == pytest.approx(400, rel=0.02)
