"""From a sheet to images.tsv and Patterns, by the steps that the workflow's jobs take."""

import numpy as np
import pandas as pd
import pytest
import tifffile
from job_steps import run_jobs
from support import fluorescent_stack

from embryomap.embryos import embryo_table
from embryomap.io.results.matrix import write_patterns
from embryomap.io.sheets.matrix import read_given_matrix
from embryomap.measure.listing import image_summary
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
    for offset, name in enumerate("abc"):
        tifffile.imwrite(
            f"{name}.tif", stack + np.uint16(offset), imagej=True, metadata={"axes": "CYX"}
        )
    (tmp_path / "s.csv").write_text(SHEET)
    return plan_study(resolve_config({"samples": "s.csv"}))


def test_the_sheets_columns_and_the_findings_reach_the_patterns_and_their_traces(study):
    done = run_jobs(study)
    images, patterns = done.images, done.patterns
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


def test_the_summary_says_which_condition_and_which_dataset_were_lost():
    images = pd.DataFrame(
        [
            ("a", "4-6", "mut", "ok", ""),
            ("b", "4-6", "wt", "rejected", "unreadable file: it is empty"),
            ("c", "9-10", "wt", "rejected", "torn"),
            ("d", "9-10", "mut", "rejected", "torn"),
        ],
        columns=["image", "dataset", "condition", "status", "reason"],
    )
    assert image_summary(images.assign(gene="eve"), "wt").endswith(
        "The condition wt in 4-6 has no usable embryo, and lost 1 embryo (unreadable file). "
        "The dataset 9-10 has no usable embryo, and lost 2 embryos (torn)."
    )


def test_our_own_matrix_is_accepted_as_a_users(study, tmp_path):
    patterns = run_jobs(study).patterns
    files = {key: tmp_path / f"{key}.tsv" for key in ("matrix", "gene_matrix", "symbols", "unsure")}
    write_patterns(patterns, files)
    assert "embryo_id" in pd.read_csv(files["matrix"], sep="\t")
    given = read_given_matrix(str(files["matrix"]), None)
    assert given.locations == patterns.locations
    np.testing.assert_allclose(given.values, patterns.values, rtol=1e-5)
    assert not given.samples.columns.str.startswith("sheet:").any()
