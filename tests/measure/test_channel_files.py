"""Synthetic embryos with a file for each channel."""

import numpy as np
import pytest
import tifffile
from job_steps import planned, run_jobs
from support import fluorescent_stack

from embryomap.embryos import embryo_table
from embryomap.measure.listing import image_summary
from embryomap.study.plan import pictures_read

STACK = fluorescent_stack(["even", "anterior", "ventral"])
SHEET = """\
image,gene,outline_from,flip,pixel_size_um
dapi.tif,DAPI,dapi.tif,none,1.5
hb.tif,hb,dapi.tif,,
sna.tif,sna,dapi.tif,,
"""


@pytest.fixture(autouse=True)
def files(folder):
    tifffile.imwrite("stack.tif", STACK, imagej=True, metadata={"axes": "CYX"})
    # Each file has a background of its own.
    for name, plane, offset in zip(("dapi", "hb", "sna"), STACK, (0, 300, 900), strict=True):
        tifffile.imwrite(f"{name}.tif", plane + np.uint16(offset))


def test_the_files_are_one_embryo_with_the_values_of_its_stack():
    study = planned(SHEET, batches="per_image")
    done = run_jobs(study)
    stacked = run_jobs(planned("image,gene,channel,flip\nstack.tif,hb,2,none\nstack.tif,sna,3,\n"))
    difference = np.abs(done.patterns.values - stacked.patterns.values)
    assert difference.mean() < 0.02 * stacked.patterns.values.max()
    assert list(done.images["embryo_id"]) == ["dapi.tif"] * 3
    assert list(done.images["status"]) == ["counterstain", "ok", "ok"]
    assert image_summary(done.images) == "1 embryo was used from 3 files, with 2 stains of 2 genes."
    assert len(study.datasets["all"].chunks) == 1
    files = pictures_read(study.datasets["all"].samples).values()
    assert sorted(files) == [["dapi.tif"], ["hb.tif"], ["sna.tif"]]


def test_a_pixel_size_comes_from_the_sheet_or_else_from_the_config():
    config = {"imaging": {"pixel_size_um": 0.5}}
    for sheet, length in ((SHEET, 480), (SHEET.replace("1.5", ""), 160)):
        patterns = run_jobs(planned(sheet, **config)).patterns
        for tables in (patterns, patterns.traces):
            assert list(tables.embryos["length_um"]) == pytest.approx([length], rel=0.02)


def test_a_file_of_another_size_is_rejected_alone():
    tifffile.imwrite("sna.tif", STACK[2][:, :380])
    images = run_jobs(planned(SHEET)).images
    assert list(images["status"]) == ["counterstain", "ok", "rejected"]
    assert '380 x 200 pixels, but "dapi.tif"' in images["reason"][2]


@pytest.mark.parametrize(
    ("line", "corrected"),
    [
        ("dapi.tif\tAP\t", ["flip", "flip"]),
        ("sna.tif\tAP\t", ["flip", "flip"]),
        ("dapi.tif\t\ttorn", ["exclude", "exclude"]),
        ("sna.tif\t\tdim", ["", "exclude"]),
    ],
)
def test_a_correction_holds_for_the_embryo_or_for_one_file(folder, line, corrected):
    (folder / "corrections.tsv").write_text(f"image\tflip\texclude\n{line}\n")
    samples = planned(SHEET + "stack.tif,eve,,,\n").samples.set_index("gene")
    assert list(samples["corrected"][["hb", "sna"]]) == corrected


def test_a_counterstain_in_a_file_of_its_own_is_no_embryo():
    done = run_jobs(planned("image,gene,flip\ndapi.tif,Hoechst 33342,none\nhb.tif,hb,none\n"))
    assert image_summary(done.images) == "1 embryo was used from 2 files, with 1 stain of 1 gene."
    assert list(embryo_table(done.images).index) == ["hb.tif"]


def test_a_counterstain_is_measured_if_levels_are_relative_to_it():
    study = planned(SHEET, conditions={"reference_gene": "DAPI"})
    assert list(study.datasets["all"].samples["gene"]) == ["DAPI", "hb", "sna"]
