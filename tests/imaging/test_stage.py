import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image, ImageOps
from support import fluorescent_stack, synthetic_embryo

from embryomap import measure_image
from embryomap.imaging.stage import STAGES, Suggestion
from embryomap.io.sheets.samples import read_sheet
from embryomap.measure.listing import age_differences, image_summary
from embryomap.measure.outlining import outline_file
from embryomap.measure.staging import stage_remark


def sure_of(stage):
    return Suggestion([float(s == stage) for s in STAGES])


def test_real_embryos_get_their_range_however_they_lie(shared, tmp_path):
    sheet = read_sheet(shared / "flyexpress-colour/samples.tsv").query("view == 'lateral'")
    right = []
    for path, stated in sheet[["path", "stage"]].to_numpy():
        upright = outline_file(path).stage
        right.append(upright.bdgp_range == stated)
        for mirror in (ImageOps.flip, ImageOps.mirror) * (len(right) % 3 == 1):
            mirror(Image.open(path)).save(tmp_path / "mirrored.bmp")
            mirrored = outline_file(str(tmp_path / "mirrored.bmp")).stage
            assert mirrored.chances == pytest.approx(upright.chances, abs=0.1)
    assert np.mean(right) >= 0.85


def test_no_stage_is_suggested_for_what_was_not_learnt(tmp_path):
    tifffile.imwrite(tmp_path / "glow.tif", fluorescent_stack(["anterior"])[0])
    assert measure_image(tmp_path / "glow.tif").stage is None
    image = Image.fromarray(synthetic_embryo("anterior"))
    image.save(tmp_path / "a.png")
    image.resize((50, 20)).save(tmp_path / "tiny.png")
    assert measure_image(tmp_path / "a.png").stage.stage in STAGES
    assert measure_image(tmp_path / "a.png", view="dorsal").stage is None
    assert measure_image(tmp_path / "tiny.png").stage is None


@pytest.mark.parametrize(
    ("suggested", "stated", "is_far"),
    [
        *[(7, "4-6", False), (8, "4-6", True), (3, "1", False), (17, "13-16", False)],
        *[(9, "nc14", True), (6, "nc14", False), (12, "early", False), (12, "", False)],
    ],
)
def test_only_a_far_stage_is_flagged(suggested, stated, is_far):
    assert bool(stage_remark(sure_of(suggested), stated)) == is_far


def test_conditions_of_another_age_are_named():
    ages = {"wt": [5] * 9 + [6], "same": [5] * 8 + [6, 4], "old": [6] * 8 + [7] * 2, "one": [9]}
    images = pd.DataFrame(
        [(f"{name}{n}", name, s) for name, stages in ages.items() for n, s in enumerate(stages)],
        columns=["image", "condition", "suggested_stage"],
    ).assign(
        gene="a", status="ok", reason="", dataset="4-6", orientation="given", used_for="everything"
    )
    assert list(age_differences(images, "wt")) == ["old"]
    summary = image_summary(images, "wt")
    assert "old embryos look 1.1 stages older than the control's" in summary
    assert not age_differences(images.assign(gene=images["condition"]), "wt")
    assert not age_differences(images.assign(suggested_stage=""), "wt")
