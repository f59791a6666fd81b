"""Colour files give the same stain, however they encode light."""

import struct

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms
from PIL.PngImagePlugin import PngInfo
from support import fluorescent_stack, matrix_row, synthetic_embryo

from embryomap.io.microscopes.images import read_picture
from embryomap.io.microscopes.rasters import StackSettings

RGB = synthetic_embryo("brain")
SRGB_PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def light(pixels):
    """Decode 8-bit sRGB, by IEC 61966-2-1."""
    values = pixels / 255
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def stored(values, bits):
    return np.rint(values * (2**bits - 1)).astype(np.uint8 if bits == 8 else np.uint16)


def profile_with(gamma):
    """Return the sRGB profile with a plain power in place of its tone curve."""
    start = SRGB_PROFILE.index(b"para")
    curve = b"curv" + struct.pack(">IIH", 0, 1, round(256 * gamma))
    return SRGB_PROFILE[:start] + curve + SRGB_PROFILE[start + len(curve) :]


def png_with_gamma(path):
    info = PngInfo()
    info.add(b"gAMA", struct.pack(">I", 100_000))
    Image.fromarray(stored(light(RGB), 8)).save(path, pnginfo=info)


FILES = {
    "plain.png": ("srgb", lambda path: Image.fromarray(RGB).save(path)),
    "16.tif": ("linear", lambda path: tifffile.imwrite(path, stored(light(RGB), 16))),
    "12.tif": ("linear", lambda path: tifffile.imwrite(path, stored(light(RGB), 12))),
    "float.tif": (
        "linear",
        lambda path: tifffile.imwrite(path, np.float32(light(RGB)), photometric="rgb"),
    ),
    "gamma.png": ("linear", png_with_gamma),
    "profile.tif": (
        "srgb",
        lambda path: tifffile.imwrite(path, stored(RGB / 255, 16), iccprofile=SRGB_PROFILE),
    ),
    "profile.png": (
        "linear",
        lambda path: Image.fromarray(stored(light(RGB), 8)).save(path, icc_profile=profile_with(1)),
    ),
    "power.tif": (
        "1.8",
        lambda path: tifffile.imwrite(
            path, stored(light(RGB) ** (1 / 1.8), 16), iccprofile=profile_with(1.8)
        ),
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_each_encoding_is_recorded_and_gives_the_srgb_pixels(tmp_path, name):
    gamma, write = FILES[name]
    write(tmp_path / name)
    picture = read_picture(tmp_path / name)
    assert (picture.gamma, picture.pixels.dtype) == (gamma, np.float32)
    assert np.abs(picture.pixels * 255 - RGB).max() < 2


def test_the_setting_overrides_the_file(tmp_path):
    Image.fromarray(stored(light(RGB), 8)).save(
        path := tmp_path / "a.png", icc_profile=SRGB_PROFILE
    )
    picture = read_picture(path, StackSettings(gamma="linear"))
    assert np.abs(picture.pixels * 255 - RGB).max() < 2


def test_fluorescence_keeps_its_values(tmp_path):
    values = np.moveaxis(fluorescent_stack(["even", "head", "ventral"]), 0, 2)
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="rgb")
    assert np.allclose(read_picture(tmp_path / "a.tif").pixels * 65535, values)


@pytest.mark.parametrize("name", ["insitu165687.jpe", "touching4.jpg"])
@pytest.mark.parametrize("bits", [12, 16])
def test_a_linear_copy_of_a_photograph_gives_its_row(shared, tmp_path, name, bits):
    path = shared / "bdgp-photos" / name
    tifffile.imwrite(tmp_path / "a.tif", stored(light(np.asarray(Image.open(path))), bits))
    original, copy = matrix_row(path), matrix_row(tmp_path / "a.tif")
    assert np.linalg.norm(copy - original) < 0.1 * np.linalg.norm(original)


@pytest.mark.parametrize("name", ["insitu76293.jpg", "touching6.jpg"])
def test_a_linear_copy_of_an_unstained_embryo_gains_no_stain(shared, tmp_path, name):
    """Their rows are noise, which differs between JPEG and TIFF. So the twin is a TIFF too."""
    pixels = np.asarray(Image.open(shared / "bdgp-photos" / name))
    tifffile.imwrite(tmp_path / "srgb.tif", pixels)
    tifffile.imwrite(tmp_path / "linear.tif", stored(light(pixels), 16))
    twin, copy = matrix_row(tmp_path / "srgb.tif"), matrix_row(tmp_path / "linear.tif")
    assert np.linalg.norm(copy - twin) < 0.1 * np.linalg.norm(twin)


def test_a_hot_pixel_leaves_a_linear_file_as_bright_at_every_size(tmp_path):
    values = np.rint(light(RGB) * 1900).astype(np.uint16)
    values[0, 0] = 4095
    tifffile.imwrite(path := tmp_path / "a.tif", values)
    whole, reduced = (read_picture(path, longest_side=side).pixels for side in (10_000, 50))
    assert reduced[-1, -1] == pytest.approx(whole[-1, -1], abs=0.02)


def test_a_linear_photograph_in_a_dark_frame_gives_its_row(shared, tmp_path):
    pixels = np.array(Image.open(shared / "bdgp-photos/insitu165687.jpe"))
    pixels[:12] = pixels[-12:] = pixels[:, :12] = pixels[:, -12:] = 3
    tifffile.imwrite(tmp_path / "srgb.tif", pixels)
    tifffile.imwrite(tmp_path / "linear.tif", stored(light(pixels), 16))
    twin, copy = matrix_row(tmp_path / "srgb.tif"), matrix_row(tmp_path / "linear.tif")
    assert np.linalg.norm(copy - twin) < 0.1 * np.linalg.norm(twin)
