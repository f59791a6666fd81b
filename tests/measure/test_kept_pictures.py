from zipfile import ZipFile

import numpy as np
import pytest
from PIL import ExifTags, Image

from embryomap.io.microscopes.images import OUTLINING_SIDE, read_picture
from embryomap.measure.sources import keeping, kept_in


def keep(folder, name, shape, turn=1):
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, shape, np.uint8))
    exif = image.getexif()
    exif[ExifTags.Base.Orientation] = turn
    image.save(path := str(folder / name), exif=exif)
    with ZipFile(folder / "kept.zip", "w") as archive:
        read = keeping(archive)
        for _ in range(2):
            read(path, None, OUTLINING_SIDE, "")
        return path, len(archive.namelist())


@pytest.mark.parametrize(("shape", "turn"), [((1080, 1520, 3), 1), ((611, 901), 6)])
def test_a_kept_picture_is_the_decoded_one_and_needs_no_file(tmp_path, shape, turn):
    path, count = keep(tmp_path, "a.jpg", shape, turn)
    decoded = read_picture(path, None, OUTLINING_SIDE)
    (tmp_path / "a.jpg").unlink()
    kept = kept_in([tmp_path / "kept.zip"])(path, None, OUTLINING_SIDE, "")
    assert count == 1
    assert np.array_equal(kept.pixels, decoded.pixels)
    assert vars(kept) | {"pixels": None} == vars(decoded) | {"pixels": None}


def test_a_finer_picture_comes_from_the_file(tmp_path):
    path, _ = keep(tmp_path, "a.jpg", (1200, 1600, 3))
    assert kept_in([tmp_path / "kept.zip"])(path, None, 800, "").pixels.shape == (600, 800, 3)


@pytest.mark.parametrize(("name", "shape"), [("a.jpg", (128, 320, 3)), ("a.png", (500, 500, 3))])
def test_only_reduced_jpegs_are_kept(tmp_path, name, shape):
    assert keep(tmp_path, name, shape)[1] == 0
