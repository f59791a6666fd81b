"""Slides, `take`, label images, and what the networks' confidence means."""

import numpy as np
import pytest
from benchmarks import outlines as benchmark
from PIL import Image, ImageDraw
from support import synthetic_embryo

from embryomap.imaging.embryo import Embryo
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.outlines import read_findings, write_findings
from embryomap.measure.outlining import embryos_in_file, outline_file, outline_row
from embryomap.measure.sources import Row

Y, X = np.indices((400, 600))
CENTRES = [(110, 70), (300, 70), (490, 70), (110, 300), (300, 300), (590, 300)]  # The last is cut.


def egg(x, y, major=70, minor=28):
    return np.hypot((X - x) / major, (Y - y) / minor) < 1


def saved(pixels, path):
    Image.fromarray(pixels).save(path)
    return str(path)


def glowing(shapes, path, background=12):
    return saved(np.random.default_rng(0).poisson(background + 90 * shapes).astype(np.uint8), path)


@pytest.fixture
def labels():
    return sum(number * egg(*centre) for number, centre in enumerate(CENTRES, 1))


def centres(findings):
    return np.array([(one.ellipse.x, one.ellipse.y) for one in findings if isinstance(one, Embryo)])


def test_each_embryo_of_a_slide_gets_an_id_and_a_cut_one_keeps_its_measures(tmp_path, labels):
    row = Row("slide.png", glowing(labels > 0, tmp_path / "slide.png"))
    write_findings(outline_row(row, StackSettings()), tmp_path / "found.npz")
    found = read_findings([tmp_path / "found.npz"])
    assert list(found) == [f"slide.png #{number}" for number in range(1, 7)]
    assert centres(found.values()) == pytest.approx(np.array(CENTRES[:5]), abs=1)
    assert "cut by the frame" in found["slide.png #6"].reason
    assert found["slide.png #6"].scores.at_frame > 0.1
    assert "field of many" in outline_file(row.path).reason


def test_an_embryo_that_dominates_stands_alone_unless_all_are_asked_for(tmp_path):
    path = glowing(egg(300, 215, 190, 75) | egg(230, 68, 180, 62), tmp_path / "a.png")
    assert centres(embryos_in_file(path)) == pytest.approx(np.array([(300, 215)]), abs=2)
    assert len(centres(embryos_in_file(path, take="all"))) == 2


def test_the_background_is_fitted_without_the_neighbours(tmp_path):
    huddle = sum(egg(x, y) for x in (156, 300, 444) for y in range(80, 321, 60))
    mask = saved(huddle.astype(np.uint8), tmp_path / "mask.png")
    found = embryos_in_file(glowing(huddle, tmp_path / "a.png"), mask)
    assert [255 * one.sketch.light.mean() for one in found] == pytest.approx([12] * 15, abs=2)


@pytest.mark.parametrize(("dtype", "step"), [(np.uint8, 1), (np.uint16, 1), (np.uint16, 999)])
def test_a_label_image_parts_embryos_that_touch(tmp_path, labels, dtype, step):
    labels[egg(110, 124)] = 7
    mask = saved((step * labels).astype(dtype), tmp_path / "labels.png")
    found = embryos_in_file(glowing(labels > 0, tmp_path / "a.png"), mask)
    assert np.array(sorted(centres(found).round().tolist())) == pytest.approx(
        np.array(sorted([*CENTRES[:5], (110, 124)])), abs=1
    )
    assert "cut by the frame" in found[-1].reason
    assert found[0].outlined_from == "mask"


def test_touching_embryos_on_a_synthetic_slide_are_all_right(tmp_path):
    cutouts = [synthetic_embryo(name) for name in ("head", "even", "ventral")]
    embryos = [(1 - cutout / 255, cutout.min(axis=2) < 240) for cutout in cutouts]
    pixels, labels = benchmark.slide(embryos, 15, 110, seed=0)
    found = embryos_in_file(
        saved((220 * (1 - pixels).clip(0)).astype(np.uint8), tmp_path / "a.png")
    )
    verdicts = [benchmark.verdict_on_slide(one.outline, labels) for one in found]
    assert verdicts == ["right"] * 15


def test_a_frame_line_words_and_an_arrow_move_no_tip(tmp_path):
    plain = Image.fromarray(np.where(egg(300, 200, 220, 88), 130, 230).astype(np.uint8))
    marked = plain.copy()
    draw = ImageDraw.Draw(marked)
    draw.rectangle((0, 0, 599, 399), outline=0)
    draw.text((250, 85), "dorsal", 0, font_size=26)
    draw.line((20, 120, 84, 198), 0, 4)
    outline = outline_file(saved(np.asarray(marked), tmp_path / "a.png")).outline
    assert (outline[:, 0].min(), outline[:, 0].max()) == pytest.approx((80, 520), abs=3)


def test_confidence_falls_as_the_edge_drowns_and_results_repeat(tmp_path):
    noise = np.random.default_rng(0).normal(60, 12, X.shape)
    clear, faint = (
        saved((noise + level * egg(300, 200, 220, 88)).astype(np.uint8), tmp_path / f"{level}.png")
        for level in (100, 10)
    )
    found = outline_file(clear)
    assert found.scores.outline_confidence > 0.95
    assert outline_file(faint).scores.outline_confidence < found.scores.outline_confidence
    assert np.array_equal(outline_file(clear).outline, found.outline)


def test_real_pictures_of_other_labs_are_outlined(shared):
    verdicts = [
        benchmark.verdict(outline_file(path).outline, mask)
        for path, mask in benchmark.masked_pictures(shared, "other-labs")
    ]
    assert verdicts.count("right") >= 14


def test_real_cross_sections_are_called_that(shared):
    reasons = [outline_file(path).reason[:20] for path in shared.glob("other-labs/end-on/*")]
    assert reasons == ["end-on cross-section"] * 3


@pytest.mark.parametrize(
    ("image", "count"), [("other-labs/field_of_24.png", 24), ("hard-images/two_embryos.jpg", 2)]
)
def test_every_whole_embryo_of_a_real_picture_is_found(shared, image, count):
    assert len(centres(embryos_in_file(shared / image))) == count
