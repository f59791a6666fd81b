"""Tables of profiles, as files and in memory."""

import anndata
import numpy as np
import pandas as pd
import pytest

import embryomap as em
from embryomap.errors import InputError
from embryomap.io.results.anndata import to_anndata
from embryomap.measure.profiles import traces_of

CROPPED = np.arange(10.25, 90, 0.5)


def table(percent=CROPPED):
    """Two genes in each of six embryos. Each value is its own position."""
    facts = pd.DataFrame({"embryo": np.repeat(list("abcdef"), 2), "gene": ["hb", "Kr"] * 6})
    facts = facts.assign(genotype=np.repeat(["wt", "mut"], 6), slide="left", age=45.5)
    values = pd.DataFrame(np.tile(percent, (12, 1)), columns=percent)
    return facts.assign(length_um=np.repeat(np.arange(480, 540, 10), 2)).join(values)


def read(values, **options):
    return em.read_matrix(values, **{"positions": "percent", "control": "wt", **options})


@pytest.mark.parametrize("percent", [CROPPED, np.arange(10.05, 90, 0.1), np.arange(10, 91.0)])
def test_cropped_profiles_keep_their_positions_and_their_embryos_facts(percent):
    patterns = read(table(percent))
    traces = traces_of(patterns)
    profile = traces.profiles["AP"]
    assert 9.5 < profile.percent[0] < 10.5
    assert profile.values[0, 1:-1] == pytest.approx(profile.percent[1:-1], abs=1e-3)
    assert list(patterns.embryos.index) == list("abcdef")
    assert patterns.embryos.loc["f", ["condition", "slide", "age"]].tolist() == [
        "mut", "left", 45.5,
    ]  # fmt: skip
    assert list(traces.embryos["length_um"]) == [480, 490, 500, 510, 520, 530]


def test_a_missing_value_stays_missing():
    values = table()
    values.loc[:7, 10.25] = np.nan
    values.loc[0, CROPPED[60:100]] = np.nan
    patterns = read(values)
    assert patterns.values.shape == (11, len(CROPPED) - 1)
    assert (patterns.values == CROPPED[1:]).all()
    assert patterns.left_out[["embryo_id", "gene"]].to_numpy().tolist() == [["a", "hb"]]
    profile = patterns.traces.profiles["AP"]
    rows, places = np.nonzero(np.isnan(profile.values))
    assert set(patterns.traces.rows["gene"][rows]) == {"hb"}
    assert list(profile.percent[places]) == list(CROPPED[60:100])


def test_files_frames_and_anndata_read_alike(tmp_path):
    frame = table()
    frame.to_csv(tmp_path / "profiles.csv", index=False)
    expected = read(tmp_path / "profiles.csv")
    facts = frame.drop(columns=CROPPED).rename(index=str)
    data = anndata.AnnData(
        frame[CROPPED].to_numpy(), facts, pd.DataFrame(index=CROPPED.astype(str))
    )
    exported = to_anndata(expected, expected.cells, by_image=True)
    indexed = frame.set_index("embryo")
    for found in (read(frame), read(indexed), read(data), read(exported, positions=None)):
        np.testing.assert_allclose(found.values, expected.values)
        np.testing.assert_allclose(found.cells.centres, expected.cells.centres)
        columns = ["embryo_id", "gene", "condition", "age"]
        assert found.rows[columns].equals(expected.rows[columns])


def test_a_matrix_says_which_rows_are_one_embryo():
    frame = table().rename(columns={"embryo": "embryo_id"})
    for images in ("slide.png", [f"file{n}.tif" for n in range(12)]):
        patterns = read(frame.assign(image=images))
        assert sorted(patterns.embryos.index) == list("abcdef")
        assert len(patterns.stains) == 12


LINE = pd.DataFrame({"location": CROPPED, "x": CROPPED, "y": 0})


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (table().assign(genotype=["wt", "mut"] * 6), {}, 'line 3: the embryo "a" is in "mut" here'),
        (table().assign(gene="hb"), {}, "already listed"),
        (table(), {"positions": None}, "set matrix.positions"),
        (table(), {"positions": None, "locations": LINE}, "10.25 to 89.75, so their unit"),
        (table(), {"positions": "fraction"}, "does not fit"),
        (table(CROPPED / 100), {}, "does not fit"),
        (table(CROPPED * 5), {}, "does not fit"),
    ],
)
def test_what_is_ambiguous_is_refused(values, options, message):
    with pytest.raises(InputError, match=message):
        read(values, **options)


def test_petkovas_table_is_read_unedited(shared):
    patterns = read(shared / "petkova2019/profiles.tsv.gz")
    assert (len(patterns.embryos), len(patterns.genes)) == (619, 7)
    assert np.isfinite(patterns.values).all()
    assert patterns.embryos.loc["gap:wt:0", ["age_min", "batch"]].tolist() == [44.51, "wt"]
    assert patterns.left_out.empty
