"""Crops, corners, labels, neighbours and domains; and an outline among its peers."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.signal import find_peaks
from support import elastic_mesh, matrix_row, synthetic_embryo

from embryomap.demo.files import photograph
from embryomap.imaging.embryo import Rejection
from embryomap.measure.outlining import outline_file
from embryomap.measure.reviewing import objections
from embryomap.measure.sources import Row
from embryomap.measure.stains import usable_stains
from embryomap.mesh.sampling import fill_polygon

Y, X = np.indices((400, 700))


def egg(x=350, y=200, major=250, minor=100):
    return np.hypot((X - x) / major, (Y - y) / minor) < 1


def glowing(shape, background=10):
    stripes = 1 + 0.8 * (np.sin(X / 9) > 0.5)
    return np.random.default_rng(0).poisson(background + 70 * shape * stripes).astype(np.uint8)


@pytest.fixture
def outline(tmp_path):
    def of(pixels, mask=None):
        Image.fromarray(pixels).save(tmp_path / "a.png")
        if mask is not None:
            Image.fromarray(mask).save(tmp_path / "mask.png")
        return outline_file(tmp_path / "a.png", "" if mask is None else tmp_path / "mask.png")

    return of


def overlap(embryo, truth):
    inside = fill_polygon(embryo.outline, *truth.shape)
    return (inside & truth).sum() / (inside | truth).sum()


@pytest.mark.parametrize("cut", [0, 5])
def test_a_tight_crop_is_whole(outline, cut):
    box = np.s_[100 + cut : 300 - cut, 100:600]
    assert overlap(outline(glowing(egg())[box]), egg()[box]) > 0.94


@pytest.mark.parametrize("box", [np.s_[100:300, 100:480], np.s_[:, :540], np.s_[:265]])
def test_a_crop_through_the_embryo_is_not(outline, box):
    assert "cut by the frame" in outline(glowing(egg())[box]).reason


def test_a_crop_with_hardly_any_background_is_rejected(outline):
    assert isinstance(outline(glowing(egg())[135:265, 100:600]), Rejection)


@pytest.mark.parametrize(("angle", "expand"), [(12, False), (33, True), (120, True)])
@pytest.mark.parametrize("background", [2, 60])
def test_black_corners_are_not_the_background(outline, angle, expand, background):
    pixels, truth = (
        np.asarray(Image.fromarray(image).rotate(angle, expand=expand))
        for image in (glowing(egg(), background), egg())
    )
    embryo = outline(pixels)
    assert embryo.kind.name == "fluorescent"
    assert overlap(embryo, truth) > 0.92
    assert 255 * embryo.sketch.light.mean() == pytest.approx(background, abs=3)


def test_a_label_that_touches_stays_outside(outline):
    label = Image.new("L", (700, 400))
    ImageDraw.Draw(label).text((70, 272), "eve mRNA", 255, font_size=28)
    embryo = outline(np.maximum(glowing(egg()), label))
    assert overlap(embryo, egg()) > 0.93
    assert fill_polygon(embryo.outline, 400, 700)[np.asarray(label) > 128].mean() < 0.1


def test_haze_and_a_neighbour_stay_outside(outline):
    others = np.maximum(egg(300, 10, 200, 85), 0.25 * egg(590, 130, 90, 80))
    assert overlap(outline(glowing(np.maximum(egg(), others))), egg()) > 0.92


def test_two_equally_central_embryos_need_a_mask(outline):
    (upper, mask), (lower, _) = (
        photograph(synthetic_embryo("head"), 0, 1.3, shift=(0, y)) for y in (-110, 110)
    )
    both = np.minimum(upper, lower)
    assert outline(both).reason.startswith("ambiguous")
    assert overlap(outline(both, mask), mask) > 0.97
    pair = egg(y=100, major=200, minor=80) | egg(y=300, major=200, minor=80)
    assert outline(glowing(pair)).reason.startswith("ambiguous")


@pytest.mark.parametrize("domain", [Y > 215, X < 440, (Y > 200) & (abs(X - 350) < 200)])
def test_a_domain_is_no_embryo(outline, domain):
    assert "counterstain" in outline(glowing(egg() & domain)).reason


def judged(*embryos, measure="auto"):
    findings = {str(n): embryo for n, embryo in enumerate(embryos)}
    stains = usable_stains([Row(name, name) for name in findings], findings, measure)
    return {int(key[0]): found.rejects for key, found in objections(stains).items()}


def test_peers_tell_a_rounded_domain_from_another_magnification(outline):
    usual = [outline(glowing(egg(major=major))) for major in (235, 245, 255, 265)]
    small = glowing(egg(major=150, minor=60))
    assert judged(*usual) == {}
    assert judged(*usual, outline(glowing(egg(major=190, minor=46)))) == {4: True}
    assert judged(*usual, outline(small)) == {4: False}
    assert judged(*usual, outline(small[50:-50, 100:-100])) == {}


def test_an_odd_kind_is_rejected_and_a_mixture_is_left_to_the_user(outline):
    cutout = synthetic_embryo("head")
    colour, grey = outline(cutout), outline(cutout[..., 0].copy())
    assert judged(*[colour] * 4, grey) == {4: True}
    assert judged(*[colour] * 4, grey, measure="darkness") == {4: False}
    assert judged(*[colour] * 4, grey, grey) == {4: False, 5: False}


def test_real_images_without_one_embryo_are_refused(shared):
    assert "ambiguous" in outline_file(shared / "hard-images/two_embryos.jpg").reason
    assert "not an embryo" in outline_file(shared / "hard-images/no_counterstain.tif").reason


def test_a_real_tight_crop_has_seven_stripes_and_no_label(shared):
    path = shared / "hard-images/tight_crop.png"
    inside = fill_polygon(outline_file(path).outline, 468, 1313)
    lettering = np.asarray(Image.open(path))[370:, :260, :2].max(axis=2) > 150
    assert inside[370:, :260][lettering].mean() < 0.01
    row = matrix_row(path, channel="red", triangles=3000)
    x, y = elastic_mesh(3000).template.centres.T
    middle = np.abs(y - 0.5) < 0.12
    bins = (x[middle] * 70).astype(int)
    profile = np.bincount(bins, row[middle]) / np.bincount(bins).clip(1)
    assert len(find_peaks(profile, prominence=0.1)[0]) == 7


def test_a_real_neighbour_stays_outside(shared):
    ellipse = outline_file(shared / "hard-images/beside_neighbour.tif").ellipse
    assert (ellipse.x, ellipse.y, ellipse.major, ellipse.minor) == pytest.approx(
        (60, 54, 38, 17), abs=2.5
    )


def test_real_sections_are_eggs_of_one_size(shared):
    embryos = [outline_file(path) for path in sorted(shared.glob("bicoid-sections/*/*.tif"))]
    assert len(embryos) == 25
    assert all(950 < 2 * e.ellipse.major < 1250 and e.scores.misfit < 0.08 for e in embryos)
    assert judged(*embryos) == {}


def test_a_real_embryo_keeps_its_outline_at_any_angle(shared, outline):
    image = Image.open(shared / "fluorescent/embryo_hairy.jpg")
    level = outline(np.asarray(image)).ellipse
    for angle in range(7, 360, 31):
        turned = outline(np.asarray(image.rotate(angle, Image.Resampling.BICUBIC, True))).ellipse
        assert (turned.major, turned.minor) == pytest.approx((level.major, level.minor), rel=0.03)
