import os
import pickle

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image
from support import elastic_mesh, fluorescent_stack, synthetic_embryo

from embryomap.checksums import PlannedFiles, file_checksum
from embryomap.errors import InputError
from embryomap.io.microscopes.images import OUTLINING_SIDE, read_picture
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.outlines import read_findings, write_findings
from embryomap.measure.channel_files import find_embryos
from embryomap.measure.memory import Memory
from embryomap.measure.sampling import measure_chunk
from embryomap.measure.sources import Row
from embryomap.measure.stains import usable_stains


def photograph(path, shape, turn=1):
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, shape, np.uint8))
    exif = image.getexif()
    exif[ExifTags.Base.Orientation] = turn
    image.save(path, exif=exif)
    return str(path)


def assert_same(picture, expected):
    assert np.array_equal(picture.pixels, expected.pixels)
    assert vars(picture) | {"pixels": None} == vars(expected) | {"pixels": None}


@pytest.mark.parametrize(
    ("name", "shape", "turn"),
    [("a.jpg", (1080, 1520, 3), 1), ("a.jpg", (611, 901), 6), ("a.png", (500, 500, 3), 1)],
)
def test_a_later_job_gets_the_same_picture_without_decoding(tmp_path, decoded, name, shape, turn):
    asked = photograph(tmp_path / name, shape, turn), None, OUTLINING_SIDE, ""
    Memory(tmp_path).read(*asked)
    assert_same(Memory(tmp_path).read(*asked), read_picture(*asked))
    assert decoded == [name]


def test_a_finer_picture_comes_from_the_file(tmp_path):
    path = photograph(tmp_path / "a.jpg", (1200, 1600, 3))
    Memory(tmp_path).read(path, None, OUTLINING_SIDE, "")
    assert Memory(tmp_path).read(path, None, 800, "").pixels.shape == (600, 800, 3)


def test_a_small_photograph_is_not_copied(tmp_path):
    path = photograph(tmp_path / "a.jpg", (128, 320, 3))
    Memory(tmp_path / "kept").read(path, None, OUTLINING_SIDE, "")
    assert not (tmp_path / "kept").exists()


def test_a_stack_is_projected_once_for_every_size_and_again_for_other_settings(tmp_path, decoded):
    planes = np.array([fluorescent_stack(["anterior", "even"]) // n for n in (1, 2, 3)])
    tifffile.imwrite(path := str(tmp_path / "a.tif"), planes, imagej=True)
    for side in (100, 800, 200):
        assert_same(Memory(tmp_path).read(path, None, side, ""), read_picture(path, None, side))
    assert len(decoded) == 1
    mean = StackSettings(z_projection="mean")
    assert_same(Memory(tmp_path).read(path, mean, 800, ""), read_picture(path, mean, 800))


def test_a_rerun_reads_only_what_is_new_changed_or_flipped(tmp_path, decoded):
    def paint(name, pattern):
        Image.fromarray(synthetic_embryo(pattern)).save(tmp_path / name)

    def run(flips, folder=tmp_path, chunk="b0"):
        decoded.clear()
        rows = [Row(name, str(tmp_path / name), flip=flip) for name, flip in flips.items()]
        files = {(row.path, ""): [row.path] for row in rows}
        planned = PlannedFiles({row.path: file_checksum(row.path) for row in rows}, files)
        memory = Memory(folder, chunk, planned)
        write_findings(find_embryos(rows, StackSettings(), memory), found := f"{tmp_path}/f.npz")
        stains = usable_stains(rows, read_findings([found]))
        values = measure_chunk(stains, elastic_mesh(), StackSettings(), memory)["values"]
        memory.save()
        return np.array(values)

    for name in ("head", "even", "ventral", "brain"):
        paint(f"{name}.png", name)
    run({"head.png": "none", "even.png": "none", "ventral.png": "none"})
    paint("even.png", "posterior")
    flips = {"head.png": "none", "even.png": "none", "ventral.png": "DV", "brain.png": "none"}
    run(flips, chunk="b01")
    assert "head.png" not in decoded
    recalled = run(flips, chunk="b01")
    assert not decoded
    assert np.array_equal(recalled, run(flips, folder=None))


def test_a_remembered_file_cannot_run_code(tmp_path):
    class Harmful:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "answers").mkdir()
    (tmp_path / "answers/job").write_bytes(pickle.dumps({"key": Harmful()}))
    with pytest.raises(pickle.UnpicklingError, match="mkdir is no data"):
        Memory(tmp_path, "job").recall([], "question", list)
    assert not (tmp_path / "made").exists()


def test_nothing_is_remembered_of_a_file_that_changed_while_a_job_read_it(tmp_path):
    path = photograph(tmp_path / "a.jpg", (600, 900, 3))
    planned = PlannedFiles({path: file_checksum(path)}, {(path, ""): [path]})
    memory = Memory(tmp_path / "kept", "job", planned)
    with pytest.raises(InputError, match="has changed"), planned.reading():
        photograph(path, (500, 900, 3))
        memory.recall([Row(path, path)], "size", lambda: memory.read(path, None, 400, "").file_size)
        memory.save()
    assert not (tmp_path / "kept").exists()
