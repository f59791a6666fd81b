"""A synthetic slide of four embryos, whose outlines are known and whose numbers can be shuffled."""

from dataclasses import replace

import numpy as np
import pytest
import tifffile
from job_steps import planned, rows_in, run_jobs
from support import elastic_mesh, fluorescent_stack

import embryomap as em
from embryomap.checksums import file_checksum
from embryomap.embryos import embryo_id
from embryomap.errors import InputError, UnusableImageError
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.measure import channel_files, reviewing, staging
from embryomap.measure.contact_sheets import draw_quality
from embryomap.measure.correcting import corrections_by_row
from embryomap.measure.memory import Memory
from embryomap.measure.outlining import outline_file
from embryomap.study.config import resolve_config
from embryomap.study.plan import corrections_for_atlas

CORNERS = [(100, 50), (2900, 80), (150, 900), (2800, 1000)]
PATTERNS = ["anterior", "ventral", "even", "posterior"]
SHEET = "image,gene,flip\nslide.tif,hb,none\n"


@pytest.fixture
def order(folder, monkeypatch):
    """Paint the slide, and have outlining give its embryos in the order of the returned list."""
    slide, embryos = np.full((1300, 3400), 100, np.uint16), []
    for (left, top), module in zip(CORNERS, PATTERNS, strict=True):
        (tile,) = fluorescent_stack([module])
        slide[top : top + 200, left : left + 400] = tile
        tifffile.imwrite(f"{module}.tif", tile)
        alone = outline_file(f"{module}.tif")
        ellipse = replace(alone.ellipse, x=alone.ellipse.x + left, y=alone.ellipse.y + top)
        placed = {"outline": alone.outline + np.array([left, top]), "size": (3400, 1300)}
        box = left, top, left + 400, top + 200
        embryos.append(replace(alone, ellipse=ellipse, light_box=box, **placed))
    tifffile.imwrite("slide.tif", slide)
    order, outline_row = [0, 1, 2, 3], channel_files.outline_row

    def outline(row, *settings):
        if row.image != "slide.tif":
            return outline_row(row, *settings)
        return {embryo_id("slide.tif", "", n): embryos[i] for n, i in enumerate(order, 1)}

    monkeypatch.setattr(channel_files, "outline_row", outline)
    return order


def test_each_embryo_reads_as_in_a_picture_of_its_own_and_the_slide_is_read_once(order, decoded):
    done = run_jobs(planned(SHEET))
    assert decoded.count("slide.tif") == 1
    assert list(done.patterns.embryos.index) == [f"slide.tif #{n}" for n in (1, 2, 3, 4)]
    assert list(done.images["centre_x"]) == pytest.approx([x + 200 for x, _ in CORNERS], abs=2)
    for values, module in zip(done.patterns.values, PATTERNS, strict=True):
        alone = em.measure_image(f"{module}.tif", elastic_mesh(60), flip="none").values
        np.testing.assert_allclose(values, alone, atol=0.01 * alone.max())


def test_another_channels_file_follows_each_outline(order):
    tifffile.imwrite("other.tif", tifffile.imread("slide.tif") + np.uint16(500))
    sheet = "image,gene,flip,outline_from\nother.tif,Kr,none,slide.tif\nslide.tif,hb,,\n"
    patterns = run_jobs(planned(sheet)).patterns
    assert len(patterns.embryos) == 4
    np.testing.assert_allclose(patterns.values[:4], patterns.values[4:], atol=1e-4)


def test_a_contact_sheet_shows_each_embryo_close_up(order, decoded):
    study = planned(SHEET)
    done = run_jobs(study)
    decoded.clear()
    (page,) = draw_quality(
        rows_in(study.datasets["all"]),
        done.findings,
        done.review,
        elastic_mesh(60),
        stacks=StackSettings(),
        memory=Memory(),
        title="",
        contact_sheet_images=30,
    )
    is_mesh = np.subtract(*np.asarray(page, int)[..., [0, 2]].T).T > 40
    assert is_mesh[:, :328].any(axis=0).sum() > 200  # Of the first tile's 320 columns.
    assert len(decoded) == 1


def test_a_correction_finds_its_embryo_under_any_number(folder, order):
    lines = ["310\t160\tAP\t", "3000\t1100\t\ttorn", "1700\t600\tDV\t"]
    text = "image\tx\ty\tflip\texclude\n" + "".join(f"slide.tif\t{line}\n" for line in lines)
    (folder / "corrections.tsv").write_text(text)
    for _ in range(2):
        study = planned(SHEET)
        done = run_jobs(study)
        images = done.images.set_axis(order).sort_index()
        assert list(images["corrected"]) == ["flip", "", "", "exclude"]
        assert list(images["flip"]) == ["AP", "none", "none", ""]
        assert (images["oriented_by"][0], images["reason"][3]) == ("correction", "torn")

        given = corrections_for_atlas(study, resolve_config({"samples": "s.csv"}), file_checksum)
        shown = corrections_by_row(given, done.images, done.findings)
        assert shown["rows"]["number"] == [1, 2, 3, 4]
        places = [shown["rows"]["x"][order.index(embryo)] for embryo in (0, 3)]
        assert [line["x"] for line in shown["file"]["own"]] == places
        assert [line["x"] for line in shown["file"]["others"]] == ["1700"]
        assert "line 4: no embryo" in shown["warnings"][0]
        order.reverse()


def test_half_a_position_is_refused(folder, order):
    (folder / "corrections.tsv").write_text("image\tx\tflip\nslide.tif\t310\tAP\n")
    with pytest.raises(InputError, match="line 2: x and y must both be pixels"):
        planned(SHEET)


def test_the_stage_auto_sends_each_embryo_to_its_own_dataset(folder, order, monkeypatch):
    answers = iter([("4-6", ""), ("9-10", ""), ("", "no stage: why"), ("4-6", "")])
    monkeypatch.setattr(staging, "_range_or_reason", lambda *_: next(answers))

    def suggest(rows):
        return staging.suggest_ranges(rows, {}, file_checksum, folder / "stages.json")

    study = planned("image,gene,flip,stage\nslide.tif,hb,none,auto\n", suggest)
    assert list(study.samples["dataset"]) == ["4-6", "9-10", "auto", "4-6"]
    done = run_jobs(study, "4-6")
    assert (
        list(done.patterns.embryos.index) == list(done.findings) == ["slide.tif #1", "slide.tif #4"]
    )
    assert list(planned("image,gene,stage\nslide.tif,hb,auto\n", suggest).datasets) == [
        "4-6",
        "9-10",
    ]


def test_python_measures_all_embryos_or_one(order):
    embryos = em.measure_embryos("slide.tif", 60, flip="none")
    assert list(embryos) == [1, 2, 3, 4]
    third = em.measure_image("slide.tif", 60, flip="none", embryo=3)
    assert np.array_equal(third.values, embryos[3].values)
    assert third.plot().axes[0].get_title() == "slide.tif #3"
    with pytest.raises(UnusableImageError, match="holds 4; give the number"):
        em.measure_image("slide.tif", 60)


@pytest.mark.parametrize(("enough", "pooled"), [(4, 4), (5, 5)])
def test_a_slide_with_enough_embryos_is_oriented_by_itself(order, monkeypatch, enough, pooled):
    counts, orient = [], reviewing.orient_embryos
    monkeypatch.setattr(reviewing, "EMBRYOS_TO_JUDGE_MOUNTING", enough)
    monkeypatch.setattr(
        reviewing,
        "orient_embryos",
        lambda own, guides: counts.append(len(own)) or orient(own, guides),
    )
    study = planned("image,gene,stage\nslide.tif,hb,5\neven.tif,eve,6\n")
    run_jobs(study, "5", datasets=study.pool("5"))
    assert counts == [pooled]
