"""Stacks that are large, stored oddly or cut, and faults that are the machine's."""

import errno
import subprocess
import sys
import tracemalloc

import nd2
import numpy as np
import oiffile
import pytest
import tifffile
from microscope_files import save_lif, save_ome_set, save_zarr
from PIL import Image
from pylibCZIrw import czi

from embryomap.errors import UnusableImageError
from embryomap.io.microscopes.images import read_picture
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.microscopes.scenes import Scene

VALUES = np.random.default_rng(0).integers(0, 4096, (4, 4, 20, 30), np.uint16)  # Z, C, Y, X


def planes(path, projection="max", pages=None):
    picture = read_picture(path, StackSettings(projection, pages, gamma="srgb"))
    return np.rint(np.moveaxis(picture.pixels, 2, 0) * picture.camera.top)


def save_czi(path, values):
    with czi.create_czi(str(path)) as file:
        for z, c in np.ndindex(values.shape[:2]):
            file.write(values[z, c, ..., None], plane={"Z": z, "C": c})


def tiff_writer(**options):
    metadata = {"axes": "ZCYX"}
    return lambda path, values: tifffile.imwrite(
        path, values, photometric="minisblack", metadata=metadata, **options
    )


WRITERS = {
    "imagej.tif": tiff_writer(imagej=True),
    "one_page_listed.tif": tiff_writer(imagej=True, truncate=True, byteorder=">"),
    "packed.ome.tif": tiff_writer(compression="zstd"),
    "channels_first.ome.tif": lambda path, values: tifffile.imwrite(
        path, values.swapaxes(0, 1), photometric="minisblack", metadata={"axes": "CZYX"}
    ),
    "c0.ome.tif": lambda path, values: save_ome_set(path.parent, values[None], "c{c}.ome.tif"),
    "a.czi": save_czi,
    "a.lif": lambda path, values: save_lif(path, [("a", values)]),
    "a.zarr": save_zarr,
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_projection_equals_numpys(tmp_path, name):
    WRITERS[name](path := tmp_path / name, VALUES)
    for projection in ("max", "mean", "min"):
        expected = getattr(VALUES, projection)(axis=0).round()
        assert np.array_equal(planes(path, projection), expected)


@pytest.mark.parametrize("name", WRITERS)
def test_a_stack_is_never_in_memory_at_once(tmp_path, name):
    values = np.tile(VALUES[:, :2], (25, 1, 8, 6))
    WRITERS[name](path := tmp_path / name, values)
    read_picture(path)  # This imports the reader.
    tracemalloc.start()
    try:
        assert read_picture(path).projection.endswith("of 100 planes")
        assert tracemalloc.get_traced_memory()[1] < values.nbytes / 4
    finally:
        tracemalloc.stop()


def test_a_confocal_stack_is_within_the_limits_and_an_absurd_one_is_not():
    Scene(sizes={"Z": 100, "C": 4, "Y": 2048, "X": 2048}, dtype=np.uint16).check()
    for sizes in {"Z": 10**6, "Y": 2048, "X": 2048}, {"C": 1000, "Y": 2048, "X": 2048}:
        with pytest.raises(UnusableImageError, match="too large"):
            Scene(sizes=sizes, dtype=np.uint16).check()


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("example-multichannel.nd2", nd2.imread),
        ("test.oib", oiffile.imread),
        ("test.lsm", tifffile.imread),
    ],
)
def test_real_files_give_what_their_libraries_read_whole(shared, name, read):
    path = shared / "microscopy" / name
    ours, whole = planes(path), read(str(path))
    assert np.array_equal(ours, whole.reshape(len(ours), -1, *ours.shape[1:]).max(axis=1))


@pytest.mark.parametrize("count", [3, 4])
def test_planes_that_were_saved_as_colours_follow_the_setting(tmp_path, count):
    values = VALUES[:count, 0]
    tifffile.imwrite(path := tmp_path / "a.tif", values, photometric="rgb", planarconfig="separate")
    assert np.array_equal(planes(path, pages="z")[0], values.max(axis=0))
    assert np.array_equal(planes(path, pages="channels"), values)


def test_a_fourth_plane_is_not_taken_for_transparency(tmp_path):
    options = {"photometric": "rgb", "planarconfig": "separate"}
    tifffile.imwrite(path := tmp_path / "a.tif", VALUES[0], **options)
    with pytest.raises(UnusableImageError, match=r"its 4 planes are; set imaging\.pages"):
        read_picture(path)
    tifffile.imwrite(path, VALUES, **options)
    assert np.array_equal(planes(path, pages="z"), VALUES.max(axis=0))


@pytest.mark.parametrize("count", [2, 5])
def test_channels_may_be_the_last_axis(tmp_path, count):
    values = VALUES[:, [0, 1, 2, 3, 0][:count]]
    tifffile.imwrite(path := tmp_path / "a.tif", np.moveaxis(values[0], 0, -1))
    assert np.array_equal(planes(path), values[0])
    tifffile.imwrite(path, np.moveaxis(values, 1, -1))
    assert np.array_equal(planes(path, pages="z"), values.max(axis=0))


@pytest.mark.parametrize("pages", [None, "z"])
def test_an_ome_tiff_that_is_cut_inside_its_xml_is_rejected(tmp_path, pages):
    tiff_writer()(path := tmp_path / "a.ome.tif", VALUES)
    data = path.read_bytes()
    start, end = data.rindex(b"<?xml"), data.rindex(b"</OME>")
    for cut in range(start, end, 37):
        path.write_bytes(data[:cut])
        with pytest.raises(UnusableImageError, match="unreadable"):
            read_picture(path, StackSettings(pages=pages))


def wrapped(error):
    outer = ValueError("corrupted page")
    outer.__cause__ = error
    return outer


@pytest.mark.parametrize(
    ("error", "raised"),
    [
        (MemoryError(), MemoryError),
        (wrapped(MemoryError()), MemoryError),
        (RuntimeError("imcd_lzw_decode returned IMCD_MEMORY_ERROR"), MemoryError),
        (OSError(errno.EIO, "Input/output error"), OSError),
        (wrapped(OSError(errno.EMFILE, "Too many open files")), OSError),
        (OSError(errno.EINVAL, "Invalid argument"), UnusableImageError),
        (OSError("image file is truncated"), UnusableImageError),
    ],
)
def test_only_a_fault_of_the_file_rejects_the_image(tmp_path, monkeypatch, error, raised):
    def fail(*arguments):
        raise error

    tifffile.imwrite(path := tmp_path / "a.tif", VALUES[0, 0])
    monkeypatch.setattr("embryomap.io.microscopes.images.decode_scene", fail)
    with pytest.raises(raised):
        read_picture(path)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on memory")
def test_a_jpeg_that_memory_cannot_hold_is_not_called_damaged(tmp_path):
    Image.new("RGB", (4000, 4000)).save(tmp_path / "a.jpg", progressive=True, subsampling=0)
    script = """
import resource
from embryomap.io.microscopes.images import read_picture
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 40_000_000, resource.RLIM_INFINITY))
read_picture("a.jpg")
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert b"MemoryError" in done.stderr
    assert b"UnusableImageError" not in done.stderr
