"""What surrounds an embryo changes neither its kind nor its row."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from support import elastic_mesh, matrix_row, synthetic_embryo

from embryomap.demo.files import photograph
from embryomap.imaging.embryo import Embryo
from embryomap.io.microscopes.images import read_picture
from embryomap.measure.one_image import measure_image
from embryomap.measure.outlining import outline_file, outline_picture

Y, X = np.indices((540, 760))
RADIUS = np.hypot(X - 380, Y - 270)[..., None]


def marked(pixels, box, colour):
    pixels = pixels.copy()
    pixels[box] = colour
    return pixels


def bordered(pixels, shade):
    return np.pad(pixels, ((25, 60), (25, 25), (0, 0)), constant_values=shade)


def turned(pixels, fill):
    return np.asarray(
        Image.fromarray(pixels).rotate(25, Image.Resampling.BICUBIC, True, fillcolor=fill)
    )


CHANGES = {
    "vignette": lambda p: p * np.exp(-((RADIUS / 330) ** 2)),
    "field stop": lambda p: p * (RADIUS < 330),
    "soft stop with stray light": lambda p: p * np.clip((345 - RADIUS) / 40, 0.12, 1),
    "white border": lambda p: bordered(p, 255),
    "grey border": lambda p: bordered(p, 128),
    "black border": lambda p: bordered(p, 0),
    "black corners": lambda p: turned(p, "black"),
    "white corners": lambda p: turned(p, "white"),
    "dim with a white bar": lambda p: marked(p * 0.3, np.s_[490:515, 500:730], 255),
    "dim with a hot pixel": lambda p: marked(p * 0.3, np.s_[20, 30], 255),
    "red bar": lambda p: marked(p, np.s_[490:505, 550:730], (255, 0, 0)),
}


def saved(pixels, path):
    Image.fromarray(np.round(pixels).clip(0, 255).astype(np.uint8)).save(path, quality=92)
    return path


def clean(kind):
    pixels, _ = photograph(synthetic_embryo("head"), 10, 1.4)
    return pixels if kind == "colour" else pixels[..., [1, 1, 1]]


def assert_twins(image, twin):
    assert outline_file(image).kind.name == outline_file(twin).kind.name
    row, expected = matrix_row(image), matrix_row(twin)
    assert row.mean() == pytest.approx(expected.mean(), rel=0.2)
    assert np.corrcoef(row, expected)[0, 1] > 0.9


@pytest.mark.parametrize(("kind", "suffix"), [("grey", "jpg"), ("colour", "png")])
@pytest.mark.parametrize("change", CHANGES)
def test_the_surroundings_do_not_matter(tmp_path, kind, suffix, change):
    twin = saved(clean(kind), tmp_path / f"twin.{suffix}")
    assert outline_file(twin).kind.name == kind
    assert_twins(saved(CHANGES[change](clean(kind)), tmp_path / f"changed.{suffix}"), twin)


@pytest.mark.parametrize(("gain", "offset"), [((1, 0.93, 0.8), 0), (1, (8, 0, -8))])
def test_a_tint_is_no_colour(tmp_path, gain, offset):
    tinted = saved(clean("grey") * np.array(gain, float) + offset, tmp_path / "tinted.jpg")
    assert_twins(tinted, saved(clean("grey"), tmp_path / "twin.png"))


@pytest.mark.parametrize("image", ["grey", "field stop", "cut-out", "glow"])
@pytest.mark.parametrize("divisor", [16, 200])
def test_the_level_does_not_matter(tmp_path, image, divisor):
    pixels = {
        "grey": clean("grey"),
        "field stop": CHANGES["field stop"](clean("colour")),
        "cut-out": synthetic_embryo("head"),
        "glow": 255 - synthetic_embryo("head"),
    }[image]
    picture = read_picture(saved(pixels, tmp_path / "a.png"), longest_side=400)
    bright = outline_picture(picture)
    dim = outline_picture(replace(picture, pixels=picture.pixels / divisor))
    assert (dim.kind, dim.outlined_from) == (bright.kind, bright.outlined_from)
    assert dim.ellipse.major == pytest.approx(bright.ellipse.major, rel=0.01)
    assert dim.ellipse.minor == pytest.approx(bright.ellipse.minor, rel=0.01)
    assert divisor * dim.sketch.light == pytest.approx(bright.sketch.light, abs=0.01)


def test_a_stated_kind_wins(tmp_path):
    colour = saved(clean("colour"), tmp_path / "colour.png")
    assert outline_file(colour, kind="grey").kind.name == "grey"
    assert outline_file(colour, kind="bright-field").kind.name == "colour"
    grey = saved(clean("grey")[..., 0], tmp_path / "grey.png")
    assert "not RGB" in outline_file(grey, kind="colour").reason


def test_in_dark_field_stain_dims_the_tissue(tmp_path):
    pixels, mask = photograph(synthetic_embryo("head"), 10, 1.4)
    grey = pixels.mean(axis=2)
    dark = saved(np.where(mask, grey, 8), tmp_path / "dark.png")
    found = measure_image(str(dark), elastic_mesh(), kind="dark-field", flip="none")
    assert not found.stain.embryo.kind.is_transmitted
    assert np.corrcoef(found.values, matrix_row(saved(grey, tmp_path / "twin.png")))[0, 1] > 0.9


@pytest.mark.parametrize(
    ("image", "twin"),
    [
        ("grey_vignette.png", "grey.png"),
        ("colour_field_stop.jpg", "colour.jpg"),
        ("colour2_border.jpg", "colour2.jpg"),
        ("grey16_hot_pixel.tif", "grey16.tif"),
        ("grey16_scale_bar.tif", "grey16.tif"),
        ("grey_label.jpg", "grey.png"),
        ("grey2_scale_bar.png", "grey2.png"),
        ("grey2_tint.jpg", "grey2.png"),
    ],
)
def test_real_images_read_as_their_twins(shared, image, twin):
    assert_twins(shared / "hard-images" / image, shared / "hard-images" / twin)


def test_a_real_dark_field_has_its_twins_pattern(shared):
    path = str(shared / "hard-images/grey_dark_field.png")
    row = measure_image(path, elastic_mesh(), kind="dark-field", flip="none").values
    assert np.corrcoef(row, matrix_row(shared / "hard-images/grey.png"))[0, 1] > 0.9


def test_a_real_unstained_embryo_is_still_colour(shared):
    embryo = outline_file(shared / "hard-images/unstained.jpg")
    assert isinstance(embryo, Embryo)
    assert embryo.kind.name == "colour"
