import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import matrix_row, synthetic_embryo

from embryomap.demo.files import photograph
from embryomap.imaging.embryo import Embryo
from embryomap.measure.outlining import outline_file
from embryomap.mesh.sampling import fill_polygon


def overlap(outline, mask):
    inside = fill_polygon(outline, *mask.shape)
    return (inside & mask).sum() / (inside | mask).sum()


def saved(pixels, path):
    Image.fromarray(pixels).save(path)
    return path


@pytest.mark.parametrize(("tilt", "scale"), [(0, 1.5), (-55, 1.2), (30, 0.55)])
def test_a_tilted_embryo_on_a_tinted_background_gives_the_same_row(tmp_path, tilt, scale):
    cutout = synthetic_embryo("even")
    pixels, mask = photograph(cutout, tilt, scale)
    path = saved(pixels, tmp_path / "raw.jpg")
    embryo = outline_file(path)
    assert overlap(embryo.outline, mask) > 0.93
    assert embryo.ellipse.tilt == pytest.approx(tilt, abs=2)
    original, raw = matrix_row(saved(cutout, tmp_path / "cut.png")), matrix_row(path)
    assert np.corrcoef(original, raw)[0, 1] > 0.95
    assert raw.mean() == pytest.approx(original.mean(), rel=0.15)


@pytest.mark.parametrize("shift", [(20, 172), (455, 60)])
def test_a_touching_neighbour_is_left_out(tmp_path, shift):
    pixels, mask = photograph(synthetic_embryo("ventral"), 0, 1.5)
    other, other_mask = photograph(synthetic_embryo("head", seed=1), 0, 1.5, shift=shift)
    pixels[other_mask & ~mask] = other[other_mask & ~mask]
    assert overlap(outline_file(saved(pixels, tmp_path / "two.png")).outline, mask) > 0.92


def test_what_cannot_be_mapped_has_a_reason(tmp_path):
    embryo = synthetic_embryo("head")
    spots = [(x, y) for x in (-250, 0, 250) for y in (-170, 0, 170)]
    disc = np.full((300, 400, 3), 220, np.uint8)
    disc[np.hypot(*(np.indices((300, 400)).T - (150, 200)).T) < 90] = (90, 90, 160)
    cases = {
        "no embryo": np.random.default_rng(0).normal(200, 2, (300, 400, 3)).astype(np.uint8),
        "field of many": np.min([photograph(embryo, 20, 0.45, shift=s)[0] for s in spots], axis=0),
        "cut by the frame": photograph(embryo, 0, 1.5, shift=(250, 0))[0],
        "end-on cross-section": disc,
    }
    for reason, pixels in cases.items():
        assert reason in outline_file(saved(pixels, tmp_path / "case.png")).reason


@pytest.mark.parametrize(("inside", "outside"), [(255, 0), (0, 255), (1, 0)])
def test_a_mask_of_either_polarity_overrides_the_outline(tmp_path, inside, outside):
    pixels, _ = photograph(synthetic_embryo("head"), 0, 1.5)
    _, own = photograph(synthetic_embryo("head"), 25, 1)
    mask = saved(np.where(own, inside, outside).astype(np.uint8), tmp_path / "mask.png")
    assert overlap(outline_file(saved(pixels, tmp_path / "raw.png"), mask).outline, own) > 0.98


def test_a_mask_of_another_shape_is_refused(tmp_path):
    image = saved(synthetic_embryo("head"), tmp_path / "image.png")
    mask = saved(np.eye(100, dtype=np.uint8), tmp_path / "mask.png")
    assert "it is 100 x 100 pixels" in outline_file(image, mask).reason


@pytest.mark.parametrize(("flip", "axes"), [("AP", 1), ("DV", 0), ("AP_DV", (0, 1))])
def test_a_mirrored_image_with_its_flip_gives_the_same_row(tmp_path, flip, axes):
    pixels = synthetic_embryo("brain")
    mirrored = matrix_row(saved(np.flip(pixels, axes), tmp_path / "mirrored.png"), flip=flip)
    assert mirrored == pytest.approx(matrix_row(saved(pixels, tmp_path / "plain.png")), abs=0.02)


def test_real_photographs_are_outlined(shared):
    found = {path.stem: outline_file(path) for path in shared.glob("bdgp-photos/*.*")}
    assert [isinstance(embryo, Embryo) for embryo in found.values()] == [True] * 9
    mask = np.asarray(Image.open(shared / "bdgp-photos/masks/touching1.png").convert("L")) < 128
    assert overlap(found["touching1"].outline, mask) >= 0.93


def test_real_thumbnails_are_sorted(shared):
    labels = pd.read_csv(shared / "bdgp-thumbnails/labels.tsv", sep="\t")
    accepted = np.array(
        [isinstance(outline_file(shared / "bdgp-thumbnails" / i), Embryo) for i in labels["image"]]
    )
    is_single = labels["shows"] == "one embryo"
    assert accepted[is_single].sum() >= 56
    assert (~accepted[~is_single]).sum() >= 26


@pytest.mark.parametrize("name", ["insitu76293.jpg", "touching6.jpg"])
def test_real_unstained_embryos_read_near_zero(shared, name):
    assert (
        matrix_row(shared / "bdgp-photos" / name).max()
        < 0.1 * matrix_row(shared / "bdgp-photos/touching4.jpg").max()
    )


def test_real_patterns_survive_being_photographed(shared, tmp_path):
    rng, correlations = np.random.default_rng(0), []
    for path in sorted(shared.glob("flyexpress-colour/images/*"))[::3]:
        original = matrix_row(path)
        if original.std() > 0.05:
            pixels, _ = photograph(
                np.asarray(Image.open(path)), rng.uniform(-60, 60), rng.uniform(0.8, 1.6)
            )
            correlations.append(
                np.corrcoef(original, matrix_row(saved(pixels, tmp_path / "raw.jpg")))[0, 1]
            )
    assert len(correlations) > 20
    assert min(correlations) >= 0.9
    assert np.median(correlations) >= 0.95


def test_the_red_channel_shows_hairy_stripes(shared):
    from scipy.signal import find_peaks
    from support import elastic_mesh

    row = matrix_row(shared / "fluorescent/embryo_hairy.jpg", channel="red", triangles=3000)
    x, y = elastic_mesh(3000).template.centres.T
    middle = np.abs(y - 0.5) < 0.12
    profile = pd.Series(row[middle]).groupby((x[middle] * 70).astype(int)).mean()
    peaks = profile.index[find_peaks(profile, prominence=0.05)[0]] / 70
    assert np.count_nonzero((peaks > 0.25) & (peaks < 0.85)) == 7


def test_the_black_corners_of_a_turned_photograph_are_not_fluorescence(tmp_path):
    pixels, mask = photograph(synthetic_embryo("head"), 0, 1.5)
    pixels, mask = (np.asarray(Image.fromarray(image).rotate(30)) for image in (pixels, mask))
    embryo = outline_file(saved(pixels, tmp_path / "turned.png"))
    assert embryo.kind.name == "colour"
    assert overlap(embryo.outline, mask) > 0.93


def test_a_masked_embryo_without_signal_is_fluorescent_and_a_thin_mask_is_refused(tmp_path):
    _, mask = photograph(synthetic_embryo("head"), 0, 1.5)
    dark = saved(
        np.random.default_rng(0).poisson(2, mask.shape).astype(np.uint8), tmp_path / "dark.png"
    )
    assert outline_file(dark, saved(mask, tmp_path / "mask.png")).kind.name == "fluorescent"
    mask[:268] = mask[272:] = False
    assert "implausible shape" in outline_file(dark, saved(mask, tmp_path / "mask.png")).reason


def test_a_cut_out_saved_as_jpeg_keeps_its_outline(tmp_path):
    pixels = synthetic_embryo("ventral")
    assert (
        overlap(outline_file(saved(pixels, tmp_path / "a.jpg")).outline, pixels.min(axis=2) < 240)
        > 0.97
    )
