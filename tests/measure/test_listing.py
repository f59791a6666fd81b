"""From a sheet to images.tsv and Patterns, by the steps that the workflow's jobs take."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import tifffile
from support import elastic_mesh, fluorescent_stack

from embryomap.embryos import embryo_id, embryo_table
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.images import with_listing
from embryomap.io.results.matrix import write_patterns
from embryomap.io.sheets.matrix import read_given_matrix
from embryomap.measure.gathering import gather
from embryomap.measure.listing import image_summary, list_images
from embryomap.measure.orienting import Guides
from embryomap.measure.outlining import outline_chunk
from embryomap.measure.reviewing import review
from embryomap.measure.sampling import measure_chunk
from embryomap.measure.sources import rows_of
from embryomap.measure.stains import usable_stains
from embryomap.patterns import Banding
from embryomap.study.config import resolve_config
from embryomap.study.plan import plan_study

SHEET = """\
image,gene,channel,flip,exclude,age,length,embryo_id
a.tif,,1,,counterstain,,,x
a.tif,hb,2,none,,41,long,x
a.tif,sna,3,,,41,long,x
b.tif,hb,2,none,,52,short,x
b.tif,sna,9,,,52,short,x
c.tif,hb,2,,torn,60,short,x
"""


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stack = fluorescent_stack(["even", "anterior", "ventral"])
    for name in "abc":
        tifffile.imwrite(f"{name}.tif", stack, imagej=True, metadata={"axes": "CYX"})
    (tmp_path / "s.csv").write_text(SHEET)
    return plan_study(resolve_config({"samples": "s.csv"}))


def run_jobs(study, edit_findings=lambda findings: findings):
    columns = ["image", "path", "channel", "flip", "gene", "dataset"]
    rows = rows_of(study.datasets["all"].samples[columns].to_dict("list"))
    findings, mesh = edit_findings(outline_chunk(rows, StackSettings())), elastic_mesh(60)
    reviewed = review(rows, "all", findings, {"mesh60": mesh}, "auto", Guides())
    images = list_images(study.samples, [reviewed])
    stains = usable_stains(rows, findings, review=reviewed)
    chunk = measure_chunk(stains, mesh, StackSettings(), banding=Banding())
    patterns = gather(images, [chunk], mesh.template.location_names, "all")
    return images, with_listing(patterns, images)


def test_the_sheets_columns_and_the_findings_reach_the_patterns_and_their_traces(study):
    images, patterns = run_jobs(study)
    assert list(images["status"]) == ["counterstain", "ok", "ok", "ok", "rejected", "rejected"]
    assert image_summary(images) == (
        "2 embryos were used from 3 files, with 3 stains of 2 genes. "
        "2 stains were rejected, which left 1 embryo without any."
    )
    for tables in (patterns, patterns.traces):
        assert tables.embryos["age"].to_dict() == {"a.tif": 41, "b.tif": 52}
        assert list(tables.embryos["sheet_length"]) == ["long", "short"]
        assert list(tables.embryos["length"]) == pytest.approx([320, 320], abs=5)
    assert list(embryo_table(images)["measured_genes"]) == ["hb, sna", "hb", ""]


def test_a_row_of_the_sheet_stands_for_every_embryo_that_outlining_finds_in_its_picture(study):
    def with_two_in_a(findings):
        first = findings.pop("a.tif")
        second = replace(first, pixel_size=2.0)
        return findings | {embryo_id("a.tif", "", 1): first, embryo_id("a.tif", "", 2): second}

    images, patterns = run_jobs(study, with_two_in_a)
    assert list(patterns.embryos.index) == ["a.tif #1", "a.tif #2", "b.tif"]
    assert list(patterns.embryos["age"]) == [41, 41, 52]
    assert list(patterns.embryos["length_um"].notna()) == [False, True, False]
    assert len(patterns.values) == len(patterns.traces.stains) == 5
    assert image_summary(images).startswith("3 embryos were used from 3 files")
    assert list(embryo_table(images)["status"]) == ["ok", "ok", "ok", "rejected"]


def test_our_own_matrix_is_accepted_as_a_users(study, tmp_path):
    _, patterns = run_jobs(study)
    files = {key: tmp_path / f"{key}.tsv" for key in ("matrix", "gene_matrix", "symbols", "unsure")}
    write_patterns(patterns, files)
    assert "embryo_id" in pd.read_csv(files["matrix"], sep="\t")
    given = read_given_matrix(str(files["matrix"]), None)
    assert given.locations == patterns.locations
    np.testing.assert_allclose(given.values, patterns.values, rtol=1e-5)
    assert not given.samples.columns.str.startswith("sheet:").any()
