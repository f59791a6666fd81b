"""The two tables: embryos, and the stains that refer to them."""

import numpy as np
import pandas as pd
import pytest

import embryomap as em
from embryomap.embryos import count_rows, embryo_table, split_rows
from embryomap.io.results.images import read_images
from embryomap.patterns import Patterns

MATRIX = """\
image,gene,channel,condition,age,slide,probe,ng/ul,exclude,a1,a2,a3
e1,eve,1,wt,41,007,P1,"0,5",,1,2,3
e1,ftz,2,wt,,007,P2,"0,5",,2,3,4
e1,,3,wt,,007,,,counterstain,0,0,0
e2,eve,1,wt,52.5,008,P1,NA,,3,4,5
e2,ftz,2,wt,52.5,008,P2,NA,too dim,4,5,6
e3,eve,1,mut,60,009,P1,2,,5,6,7
e4,eve,1,mut,33,009,P1,2,torn,6,7,8
"""


@pytest.fixture
def patterns(tmp_path):
    (tmp_path / "values.csv").write_text(MATRIX)
    (tmp_path / "locations.csv").write_text("location,x,y\na1,0.2,0.5\na2,0.5,0.5\na3,0.8,0.5\n")
    return em.read_matrix(tmp_path / "values.csv", tmp_path / "locations.csv", control="wt")


def test_channels_add_stains_but_no_embryos(patterns):
    assert list(patterns.embryos.index) == ["e1", "e2", "e3"]
    assert list(patterns.stains["embryo_id"]) == ["e1", "e1", "e2", "e3"]
    assert list(patterns.values[:, 0]) == [1, 2, 3, 5]
    assert list(patterns.of_control().embryos.index) == ["e1", "e2"]
    assert repr(patterns) == "<Patterns: 4 stains of 2 genes in 3 embryos, at 3 locations>"


def test_the_users_columns_arrive_as_numbers_or_as_they_were_typed(patterns):
    assert list(patterns.embryos["age"]) == [41, 52.5, 60]
    assert list(patterns.embryos["slide"]) == ["007", "008", "009"]
    np.testing.assert_array_equal(patterns.embryos["ng/ul"], [0.5, np.nan, 2])


def test_a_column_that_differs_within_an_embryo_stays_with_its_stains(patterns):
    assert list(patterns.rows["probe"]) == ["P1", "P2", "P1", "P1"]
    assert list(patterns.embryos["probe"]) == ["", "P1", "P1"]
    assert "slide" not in patterns.stains


def test_joining_the_two_tables_gives_back_the_rows(patterns):
    again = Patterns(*split_rows(patterns.rows), patterns.locations, patterns.values)
    pd.testing.assert_frame_equal(again.rows, patterns.rows, check_like=True)


def test_lost_stains_stay_listed_but_counterstains_and_stains_set_aside_do_not(patterns):
    assert list(patterns.left_out["reason"]) == ["too dim", "torn"]
    listed = patterns.where(patterns.rows["gene"] == "ftz").listing
    assert list(listed["embryo_id"]) == ["e1", "e2", "e4"]


def test_a_fact_given_in_python_reaches_the_rows(patterns):
    batched = patterns.assign(batch={"e1": "May", "e2": "June", "e3": "May", "e4": "June"})
    assert list(batched.rows["batch"]) == ["May", "May", "June", "May"]
    assert list(batched.left_out["batch"]) == ["June", "June"]


def test_anndata_keeps_the_users_columns_in_its_file(patterns, tmp_path):
    anndata = pytest.importorskip("anndata")
    from embryomap.io.results.anndata import to_anndata

    to_anndata(patterns, patterns.cells, by_image=True).write_h5ad(tmp_path / "a.h5ad")
    data = anndata.read_h5ad(tmp_path / "a.h5ad")
    assert list(data.var_names) == ["e1:1", "e1:2", "e2:1", "e3:1"]
    assert list(data.var["probe"]) == ["P1", "P2", "P1", "P1"]
    assert list(data.uns["embryos"]["age"]) == [41, 52.5, 60]


def stacks_of_release_0_2(folder, rejected=()):
    """36 four-channel stacks, with the user's own `embryo_id` as a note."""
    lines = ["image\tgene\tsymbol\tchannel\tdataset\tstatus\treason\torientation\tembryo_id"]
    for n in range(36):
        lines.append(f"{n}.czi\t\t\t1\tall\trejected\tcounterstain\t\tmine")
        for channel, gene in enumerate(["eve", "ftz", "hb"], 2):
            fate = "rejected\ttorn" if (n, gene) in rejected else "ok\t"
            lines.append(f"{n}.czi\t{gene}\t{gene}\t{channel}\tall\t{fate}\tgiven\tmine")
    (folder / "images.tsv").write_text("\n".join(lines) + "\n")
    return read_images(folder / "images.tsv")


def test_a_counterstain_is_neither_a_gene_nor_a_rejection(tmp_path):
    counts = count_rows(stacks_of_release_0_2(tmp_path))
    assert str(counts) == "36 embryos were used from 36 files, with 108 stains of 3 genes."
    assert (counts.rejected_stains, counts.counterstains) == (0, 36)


def test_an_embryo_is_rejected_only_with_all_of_its_stains(tmp_path):
    images = stacks_of_release_0_2(tmp_path, [(0, "eve"), (0, "ftz"), (0, "hb"), (1, "eve")])
    counts, embryos = count_rows(images), embryo_table(images)
    assert (counts.embryos, counts.rejected_embryos, counts.rejected_stains) == (35, 1, 4)
    columns = ["status", "reason", "measured_genes", "sheet_embryo_id"]
    assert embryos.loc["0.czi", columns].tolist() == ["rejected", "torn", "", "mine"]
    assert embryos.loc["1.czi", columns].tolist() == ["ok", "", "ftz, hb", "mine"]
    assert len(embryos) == 36
