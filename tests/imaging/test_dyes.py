from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from skimage.color import rgb_from_rbd
from support import elastic_mesh

from embryomap.demo.files import photograph, render_embryo
from embryomap.errors import InputError
from embryomap.imaging.clipping import lost_light, saturated_share
from embryomap.imaging.dyes import DYES
from embryomap.imaging.embryo import Rejection
from embryomap.imaging.stain import blue_stain
from embryomap.measure.gathering import refuse_confounded_dyes
from embryomap.measure.one_image import measure_image
from embryomap.measure.orienting import Guides
from embryomap.measure.outlining import outline_file
from embryomap.measure.reviewing import review
from embryomap.measure.sources import Row
from embryomap.measure.stains import expression_sketch, join_rows

PURPLE, DAB, RED, XGAL = (1, 1, 0.45), (0.35, 0.73, 1), (0.25, 1, 0.56), (1, 0.45, 0.3)
NAMES = {PURPLE: "NBT/BCIP", DAB: "DAB", RED: "Fast Red", XGAL: "X-gal"}
FRONT, MIDDLE, BACK = (0.15, 0.35), (0.42, 0.58), (0.65, 0.85)


def stained(folder, *bands, gains=(1, 1, 1), seed=0):
    """A synthetic JPEG with a band for each (span, absorbance, colour), under tinted light."""
    cutout = render_embryo(lambda x, y: 0 * x, np.random.default_rng(seed)).astype(float)
    x, inside = np.linspace(0, 1, cutout.shape[1]), cutout.min(axis=2) < 245
    for (start, end), amount, colour in bands:
        cutout[inside & (x >= start) & (x <= end)] *= 10 ** (-amount * np.array(colour))
    pixels, _ = photograph(cutout.round().astype(np.uint8), 0, 1.6)
    path = folder / f"{len(list(folder.iterdir()))}.jpg"
    Image.fromarray(np.clip(pixels * gains, 0, 255).astype(np.uint8)).save(path, quality=85)
    return str(path)


def joined(path, *dyes, measure="auto"):
    rows = [Row("e", path, channel=dye, dye=dye) for dye in dyes or [""]]
    return list(join_rows(rows, {rows[0].embryo_id: outline_file(str(path))}, measure))


def levels(stain):
    """In the front, the middle and the back."""
    return np.median(expression_sketch(stain)[2:-2, [[8, 10], [19, 20], [29, 31]]], axis=(0, 2))


def test_the_published_vectors_are_scikit_images():
    assert DYES["Fast Red"].colour == pytest.approx(rgb_from_rbd[0])
    assert DYES["DAB"].colour == pytest.approx(rgb_from_rbd[2])


@pytest.mark.parametrize("amount", [0.15, 0.6])
@pytest.mark.parametrize(
    ("colour", "name"),
    [
        *NAMES.items(),
        ((0.55, 0.8, 1), "DAB"),
        ((0.3, 0.9, 1), "DAB"),
        ((0.1, 1, 0.3), "Fast Red"),
        ((0.15, 1, 0.75), "Fast Red"),
        ((1, 0.25, 0.2), "X-gal"),
    ],
)
def test_a_dye_is_recognised_and_gives_its_absorbance(tmp_path, colour, name, amount):
    (stain,) = joined(stained(tmp_path, (FRONT, amount, colour), gains=(1.05, 1, 0.85)))
    front, *rest = levels(stain)
    assert stain.dye == name
    assert front == pytest.approx(amount, rel=0.15, abs=0.03)
    assert max(rest) < 0.035


@pytest.mark.parametrize("colour", [DAB, RED, XGAL])
def test_stain_everywhere_is_not_taken_for_tissue(tmp_path, colour):
    (stain,) = joined(stained(tmp_path, ((0, 1), 0.35, colour)))
    assert stain.dye == NAMES[colour]
    assert levels(stain) == pytest.approx(0.35, abs=0.06)


@pytest.mark.parametrize(
    ("first", "second", "names"),
    [
        (PURPLE, DAB, ("NBT/BCIP", "DAB")),
        ((0.9, 1, 0.5), (0.5, 0.8, 1), ("NBT/BCIP", "DAB")),
        (PURPLE, RED, ("NBT/BCIP", "Fast Red")),
        (XGAL, DAB, ("X-gal", "DAB")),
        (RED, DAB, ("Fast Red", "DAB")),
    ],
)
@pytest.mark.parametrize("overlap", [0, 0.4])
def test_each_row_of_a_double_stain_is_free_of_the_other(tmp_path, first, second, names, overlap):
    bands = [(FRONT, 0.4, first), (BACK, 0.4, second)]
    path = stained(tmp_path, *bands, (MIDDLE, overlap, first), (MIDDLE, overlap, second))
    one, other = joined(path, *names)
    assert levels(one) == pytest.approx([0.4, overlap, 0], abs=0.06)
    assert levels(other) == pytest.approx([0, overlap, 0.4], abs=0.06)
    assert levels(*joined(path, names[1])) == pytest.approx(levels(other), abs=0.02)
    assert joined(path)[0].reason.startswith("several dyes")


@pytest.mark.parametrize("inner", [DAB, RED])
def test_a_dye_that_lies_wholly_within_the_other(tmp_path, inner):
    path = stained(tmp_path, ((0.15, 0.58), 0.3, PURPLE), (MIDDLE, 0.4, inner))
    one, other = joined(path, "NBT/BCIP", NAMES[inner])
    assert levels(one) == pytest.approx([0.3, 0.3, 0], abs=0.06)
    assert levels(other) == pytest.approx([0, 0.4, 0], abs=0.06)


def test_rows_need_a_dye_each_and_a_measure_that_tells_them_apart(tmp_path):
    path = stained(tmp_path, (FRONT, 0.4, PURPLE), (BACK, 0.4, DAB))
    refused = joined(path, "DAB", "") + joined(path, "DAB", "NBT/BCIP", measure="darkness")
    assert all("several rows" in found.reason for found in refused)


@pytest.mark.parametrize(
    ("colour", "reason"), [((1, 0.3, 1), "unknown dye"), ((1, 1, 1), "stain without colour")]
)
def test_stain_that_cannot_be_seen_is_refused(tmp_path, colour, reason):
    path = stained(tmp_path, (FRONT, 0.22, colour))
    assert joined(path)[0].reason.startswith(reason)
    assert np.argmax(levels(*joined(path, measure="darkness"))) == 0


def test_black_stain_is_measured_and_no_stain_is_none(tmp_path):
    black, blank = stained(tmp_path, (FRONT, 0.9, (1, 1, 1))), stained(tmp_path)
    for dye in ("", *DYES):
        assert levels(*joined(black, dye)) == pytest.approx([1, 0, 0], rel=0.2, abs=0.035)
        assert levels(*joined(blank, dye)).max() < 0.035


def test_a_stated_dye_is_rejected_where_only_another_shows(tmp_path):
    path = stained(tmp_path, (FRONT, 0.4, PURPLE))
    rows = [Row("a", path, dye="DAB", flip="none"), Row("b", path, flip="none")]
    findings = dict.fromkeys([row.embryo_id for row in rows], outline_file(path))
    table = review(rows, "", findings, {"mesh": elastic_mesh(311)}, "auto", Guides())
    assert list(table["status"]) == ["rejected", "ok"]
    assert table["reason"][0].startswith("another dye: no DAB is seen, but NBT/BCIP is")


@pytest.mark.parametrize(
    ("gains", "colour"), [((0.9, 1, 1.3), "blue"), ((1, 1, 1.6), "blue"), ((1.6, 1, 0.9), "red")]
)
def test_a_clipped_channel_is_refused(tmp_path, gains, colour):
    (found,) = joined(stained(tmp_path, gains=gains))
    assert found.reason.startswith(f"overexposed: the background is clipped in {colour}")


@pytest.mark.parametrize("level", [1, 4095 / 65535, 0.8])
def test_clipping_is_a_plateau_at_any_level(level):
    inside = np.hypot(*(np.indices((90, 90)) - 45)) < 25
    noise = np.random.default_rng(0).normal(1, 0.01, (90, 90, 3))
    for blue, expected in ((0.9, 0), (1.2, 1)):
        pixels = level * np.minimum(noise * (0.8, 0.85, blue), 1)
        assert lost_light(pixels, inside) == [0, 0, expected]
    assert not any(lost_light(level * np.full((90, 90, 3), (0.8, 0.85, 0.9)), inside))


def test_a_12_bit_camera_saturates_within_a_16_bit_file():
    pixels = np.array([[[20], [1000], [2000], [4095]]]) / 65535
    assert saturated_share(pixels, np.ones((1, 4), bool), True) == [0.25]


@pytest.mark.parametrize("colour", [PURPLE, DAB])
def test_values_do_not_depend_on_the_level_of_the_light(tmp_path, colour):
    (stain,) = joined(stained(tmp_path, (FRONT, 0.4, colour)))
    sketch = stain.embryo.sketch
    dim = replace(sketch, pixels=sketch.pixels / 256, light=sketch.light / 256)
    (again,) = join_rows([stain.row], {stain.row.embryo_id: replace(stain.embryo, sketch=dim)})
    assert levels(again) == pytest.approx(levels(stain))


def test_conditions_of_a_gene_must_share_a_dye():
    rows = pd.DataFrame({"symbol": ["eve", "eve", "ftz"], "condition": ["wt", "mutant", "wt"]})
    refuse_confounded_dyes(rows.assign(seen_dye=["DAB", "", "X-gal"]), "all")
    with pytest.raises(InputError, match="conditions of eve share no dye"):
        refuse_confounded_dyes(rows.assign(seen_dye=["DAB", "X-gal", "DAB"]), "all")


def test_the_hard_images(shared):
    folder = shared / "hard-images"
    purple, *others = (
        measure_image(str(folder / f"stripes_{name}.jpg"), elastic_mesh(311), flip="none")
        for name in ("purple", "dab", "fast_red")
    )
    assert [found.stain.dye for found in (purple, *others)] == ["NBT/BCIP", "DAB", "Fast Red"]
    for found in others:
        assert np.corrcoef(found.values, purple.values)[0, 1] > 0.95
    for name in ("colour2", "unstained"):
        assert joined(folder / f"{name}.jpg")[0].dye == "NBT/BCIP"
        assert joined(folder / f"{name}_clipped.jpg")[0].reason.startswith("overexposed")


def test_bdgp_embryos_are_purple_whatever_their_tissue(shared):
    paths = [*shared.glob("flyexpress-colour/images/*"), *shared.glob("bdgp-photos/*.*")]
    paths += [
        shared / f"bdgp-thumbnails/images/c25_{at}.png" for at in ("1_01", "3_02")
    ]  # Clipped.
    for path in paths:
        row = Row("e", str(path))
        embryo = outline_file(row.path)
        (stain,) = join_rows([row], {row.embryo_id: embryo})
        assert not isinstance(stain, Rejection), path
        sketch, everywhere = embryo.sketch, np.ones((12, 40), bool)
        assert (
            expression_sketch(stain) == blue_stain(sketch.pixels, sketch.light, everywhere)
        ).all()


def test_grey_tissue_beside_a_larger_stain_is_no_unseen_stain(tmp_path):
    path = stained(tmp_path, ((0.1, 0.5), 0.6, PURPLE), ((0.8, 0.9), 0.25, (1, 1, 1)))
    assert [stain.dye for stain in joined(path, "")] == ["NBT/BCIP"]
