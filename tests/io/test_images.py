import contextlib
import logging
import struct
import subprocess
import sys
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from support import fluorescent_stack, matrix_row, synthetic_embryo

from embryomap.errors import UnusableImageError
from embryomap.io.microscopes.images import read_picture
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.measure.outlining import outline_file

RGB = synthetic_embryo("brain")
GREY = RGB[..., 0]
TRANSPARENT = np.dstack([RGB * (RGB.min(2, keepdims=True) < 255), 255 * (RGB.min(2) < 255)]).astype(
    "u1"
)


def deep(pixels, bits):
    return np.round(pixels * ((2**bits - 1) / 255)).astype(np.uint16)


def with_pillow(pixels, **options):
    return lambda path: Image.fromarray(pixels).save(path, **options)


def with_8_bit_colour_map(path):
    image, table = Image.fromarray(RGB).quantize(), np.zeros((256, 3), np.uint16)
    table.flat[: len(image.getpalette())] = image.getpalette()
    tifffile.imwrite(path, np.asarray(image), photometric="palette", colormap=table.T)


def with_premultiplied_alpha(path):
    """The most transparent pixels that give RGB when they are laid on white."""
    least = RGB.min(axis=2, keepdims=True)
    values = np.dstack([RGB - least, 255 - least])
    tifffile.imwrite(path, values, photometric="rgb", extrasamples=["assocalpha"])


FORMS = {
    "a.bmp": (RGB, with_pillow(RGB)),
    "a.jpe": (RGB, with_pillow(RGB, quality=100, subsampling=0)),
    "grey.png": (GREY, with_pillow(GREY)),
    "alpha.png": (RGB, with_pillow(TRANSPARENT)),
    "alpha.tif": (RGB, with_pillow(TRANSPARENT)),
    "palette.png": (RGB, lambda path: Image.fromarray(RGB).quantize().save(path)),
    "palette.tif": (RGB, lambda path: Image.fromarray(RGB).quantize().save(path)),
    "lzw.tif": (RGB, with_pillow(RGB, compression="tiff_lzw")),
    "grey16.png": (GREY, with_pillow(deep(GREY, 16))),
    "rgb12.png": (RGB, lambda path: path.write_bytes(imagecodecs.png_encode(deep(RGB, 12)))),
    "rgb12.tif": (RGB, lambda path: tifffile.imwrite(path, deep(RGB, 12))),
    "planar16.tif": (
        RGB,
        lambda path: tifffile.imwrite(path, np.moveaxis(deep(RGB, 16), 2, 0), photometric="rgb"),
    ),
    "inverted.tif": (
        GREY,
        lambda path: tifffile.imwrite(path, 255 - GREY, photometric="miniswhite"),
    ),
    "inverted_float.tif": (
        GREY,
        lambda path: tifffile.imwrite(path, 1 - GREY / np.float32(255), photometric="miniswhite"),
    ),
    "ycbcr.tif": (RGB, lambda path: Image.fromarray(RGB).convert("YCbCr").save(path)),
    "jpeg.tif": (
        RGB,
        lambda path: tifffile.imwrite(
            path, RGB, compression="jpeg", compressionargs={"level": 100}, subsampling=(1, 1)
        ),
    ),
    "palette8.tif": (RGB, with_8_bit_colour_map),
    "premultiplied.tif": (RGB, with_premultiplied_alpha),
    "float.tif": (GREY, lambda path: tifffile.imwrite(path, GREY / np.float32(255))),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_format_gives_the_same_pixels(tmp_path, name):
    expected, write = FORMS[name]
    write(tmp_path / name)
    settings = StackSettings(camera_bits=12 if "12" in name else None, gamma="srgb")
    picture = read_picture(tmp_path / name, settings)
    assert np.abs(picture.pixels - np.atleast_3d(expected) / 255).mean() < 0.004


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_turns_match_pillows(tmp_path, orientation):
    from PIL import ImageOps

    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(RGB).save(tmp_path / "a.jpg", exif=exif)
    shown, picture = (
        ImageOps.exif_transpose(Image.open(tmp_path / "a.jpg")),
        read_picture(tmp_path / "a.jpg"),
    )
    assert picture.file_size == shown.size
    assert np.allclose(picture.pixels * 255, shown)


@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True}])
def test_a_stack_is_projected_and_its_channels_told_apart(tmp_path, options):
    channels = fluorescent_stack(["head", "ventral", "posterior"])
    stack = np.stack([np.zeros_like(channels), channels, channels // 2])
    tifffile.imwrite(tmp_path / "a.tif", stack, metadata={"axes": "ZCYX"}, **options)
    assert outline_file(tmp_path / "a.tif").projection == "max of 3 planes"
    for channel, plane in zip(["1", "Green", "3"], channels, strict=True):
        tifffile.imwrite(tmp_path / "one.tif", plane)
        alone, together = matrix_row(tmp_path / "one.tif"), matrix_row(tmp_path / "a.tif", channel)
        assert np.corrcoef(alone, together)[0, 1] > 0.97


def test_channels_are_found_by_their_ome_names(tmp_path):
    metadata = {"axes": "CYX", "Channel": {"Name": ["DAPI", "eve"]}}
    tifffile.imwrite(tmp_path / "a.ome.tif", fluorescent_stack(["head", "even"]), metadata=metadata)
    assert np.array_equal(
        matrix_row(tmp_path / "a.ome.tif", "EVE"), matrix_row(tmp_path / "a.ome.tif", "2")
    )
    for channel, reason in (("red", r"not among 1 \(DAPI\), 2 \(eve\)"), ("", "no channel named")):
        with pytest.raises(UnusableImageError, match=reason):
            matrix_row(tmp_path / "a.ome.tif", channel)


def test_the_first_page_is_never_taken_silently(tmp_path):
    pages = [Image.fromarray(page) for page in (GREY // 2, GREY)]
    pages[0].save(tmp_path / "a.tif", save_all=True, append_images=pages[1:])
    assert "unlabelled pages" in outline_file(tmp_path / "a.tif").reason
    assert np.allclose(
        read_picture(tmp_path / "a.tif", StackSettings("max", "z")).pixels[..., 0] * 255, GREY
    )
    tifffile.imwrite(
        tmp_path / "t.tif", np.stack([GREY] * 2), imagej=True, metadata={"axes": "TYX"}
    )
    assert "time series" in outline_file(tmp_path / "t.tif").reason


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.bmp", "a.tif"])
@pytest.mark.parametrize("kept", [0, 0.001, 0.6])
def test_a_truncated_file_is_rejected(tmp_path, name, kept):
    Image.fromarray(RGB).save(path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    assert "unreadable" in outline_file(path).reason


def test_a_truncated_stack_is_rejected(tmp_path):
    stack = np.stack([fluorescent_stack(["head", "even"])] * 4)
    tifffile.imwrite(path := tmp_path / "a.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "unreadable" in outline_file(path).reason


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    Image.fromarray(GREY).save(path := tmp_path / "a.png")
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", 90_000, 90_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    assert "too large: 90,000 x 90,000" in outline_file(path).reason


def broken_chain(path):
    """A Z stack of plain pages, cut where the last page's directory starts."""
    tifffile.imwrite(path, np.stack([GREY] * 5), metadata=None, photometric="minisblack")
    with tifffile.TiffFile(path) as tiff:
        end = tiff.pages[-1].offset
    path.write_bytes(path.read_bytes()[:end])
    return path


def test_reading_leaves_pillow_and_tifffile_as_they_were(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.png")
    broken_chain(tmp_path / "cut.tif")
    script = """
import tifffile
from PIL import Image
guard = Image.MAX_IMAGE_PIXELS
from embryomap.measure.outlining import outline_file
outline_file("a.png")
assert "unreadable" in outline_file("cut.tif").reason
assert Image.MAX_IMAGE_PIXELS == guard
assert not tifffile.logger().handlers
assert len(tifffile.TiffFile("cut.tif").pages) == 4
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert b"invalid page offset" in done.stderr


def test_damage_is_found_where_logging_is_silenced(tmp_path):
    path = broken_chain(tmp_path / "cut.tif")
    logging.disable(logging.CRITICAL)
    try:
        with pytest.raises(UnusableImageError, match="unreadable"):
            read_picture(path, StackSettings(pages="z"))
    finally:
        logging.disable(logging.NOTSET)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.bmp"])
def test_our_size_limit_applies_whatever_pillows_is(tmp_path, monkeypatch, name):
    Image.fromarray(RGB).save(tmp_path / name)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert read_picture(tmp_path / name).pixels.shape == RGB.shape


@pytest.mark.parametrize("kind", ["imagej", "ome", "shaped"])
@pytest.mark.parametrize("layout", [{}, {"compression": "lzw"}, {"tile": (32, 32)}])
def test_a_stack_cut_anywhere_is_rejected_or_whole(tmp_path, kind, layout):
    stack = np.random.default_rng(0).integers(1, 255, (4, 2, 64, 64), np.uint8)
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, stack, metadata={"axes": "ZCYX"}, **{kind: True}, **layout)
    data, whole = path.read_bytes(), read_picture(path).pixels
    for end in range(len(data) - 40, 0, -997):
        path.write_bytes(data[:end])
        with contextlib.suppress(UnusableImageError):
            assert np.array_equal(read_picture(path).pixels, whole), end


def test_a_stack_that_lacks_a_stated_plane_is_rejected(tmp_path):
    path = tmp_path / "a.ome.tif"
    tifffile.imwrite(path, np.stack([GREY] * 5), metadata={"axes": "ZYX"})
    path.write_bytes(path.read_bytes().replace(b'SizeZ="5"', b'SizeZ="6"'))
    with pytest.raises(UnusableImageError, match=r"unreadable.*missing"):
        read_picture(path)
