from pathlib import Path

import numpy as np
import pytest
import tifffile
import yaml
from support import table

from embryomap.cli.channel_files import find_parts
from embryomap.cli.drafting import draft_sheet
from embryomap.cli.main import main
from embryomap.errors import InputError
from embryomap.io.sheets.samples import read_sheet

LABELS = ["gene", "stage", "view", "condition"]


@pytest.fixture
def draft(tmp_path):
    def run(names, pattern=None):
        for name in names:
            (tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "photos" / name).touch()
        options = [] if pattern is None else ["--pattern", pattern]
        main(["init", str(tmp_path / "study"), "--images", str(tmp_path / "photos"), *options])
        sheet = table(tmp_path / "study/samples.tsv").astype(str)
        return sheet.set_index(sheet["image"].str.removeprefix("../photos/"))

    return run


def labels(sheet):
    return {name: list(row) for name, row in sheet[LABELS].iterrows()}


def test_plain_names_need_no_pattern(draft, tmp_path):
    expected = {
        "WT/eve/stage5_lateral_01.tif": ["eve", "5", "lateral", "WT"],
        "WT/eve/stage 5/IMG_001.JPG": ["eve", "5", "", "WT"],
        "WT/Dl_st4-6_lateral_2.tif": ["Dl", "4-6", "lateral", "WT"],
        "WT/MAX_CG1234_stage_17_Series012.ome.tif": ["CG1234", "17", "", "WT"],
        "bcd-/Su(H)/nc14_dorsal_embryo3.png": ["Su(H)", "nc14", "dorsal", "bcd-"],
        "bcd-/0042.bmp": ["", "", "", "bcd-"],
    }
    assert labels(draft(expected)) == expected
    config = yaml.safe_load((tmp_path / "study/config.yaml").read_text())
    assert (config["samples"], config["control"]) == ("samples.tsv", "WT")


@pytest.mark.parametrize(
    "word",
    [
        *("OreR", "w1118", "MAX", "Untitled", "Series012", "pos3", "batchA"),
        *("yw", "STD", "Snapshot", "Experiment-12", "B4", "test", "eve1", "dorsal", "eve-bcd"),
        "hb(1)",
    ],
)
def test_a_word_that_may_be_something_else_is_no_gene(draft, word):
    assert list(draft([f"{word}_1.tif", f"{word}/2.tif"])["gene"]) == ["", ""]


@pytest.mark.parametrize(
    "names",
    [
        ("eve_OreR_st5_1.tif", "eve_bcd_st5_1.tif"),
        ("eve_Samarkand_1.tif", "eve_tor4021_1.tif"),
        ("eve_1.tif", "eve_bcd_1.tif"),
        ("eve/A/1.tif", "eve/B/1.tif"),
        ("eve_18_1.tif", "eve_29_1.tif"),
        ("eve_1x_1.tif", "eve_4x_1.tif"),
        ("twi_1.tif", "twi_dorsal_1.tif"),
        ("wt/eve_1.tif", "wt/eve_mutant_1.tif"),
    ],
)
def test_a_draft_that_might_pool_conditions_does_not_run(draft, tmp_path, names):
    draft(names)
    with pytest.raises(InputError, match="the gene is empty"):
        read_sheet(tmp_path / "study/samples.tsv")


def test_what_may_name_a_mutant_is_neither_gene_nor_view(draft, capsys):
    expected = {
        "twi_wt_lateral.tif": ["twi", "", "lateral", "wt"],
        "twi_mutant_1.tif": ["twi", "", "", "mutant"],
        "twi_dorsal_mutant.tif": ["", "", "", ""],
        "bcd_RNAi_1.tif": ["", "", "", ""],
        "tor_1.tif": ["", "", "", ""],
    }
    assert labels(draft(expected)) == expected
    printed = capsys.readouterr().out
    assert all(f"{word} (1)" in printed for word in ("dorsal", "bcd", "RNAi", "tor"))


def test_masks_join_their_images_and_every_other_file_is_named(draft, tmp_path, capsys):
    masks = {
        "eve.tif": "eve_mask.png",
        "hb_1.tif": "masks/hb_1.png",
        "hb_2.tif": "Mask of hb_2.tif",
    }
    skipped = ["gt_mask.png", "kni_mask.png", "notes.txt", "a/scan.xyz", "._eve.tif"]
    sheet = draft([*masks, *masks.values(), "kni.tif", "kni.jpg", *skipped])
    assert dict(sheet["mask"].str.removeprefix("../photos/")) == masks | {
        "kni.tif": "",
        "kni.jpg": "",
    }
    printed = capsys.readouterr().out.partition("Skipped:")[2]
    assert all(f"  {name}: " in printed for name in skipped)
    assert sum(read_sheet(tmp_path / "study/samples.tsv")["mask_path"] != "") == 3


def test_a_pattern_reads_the_names_and_reports_what_it_could_not(draft, capsys):
    expected = {
        "eve_OreR_st5_1.tif": ["eve", "5", "", "OreR"],
        "eve_OreR_st5_2.tif": ["eve", "5", "", "OreR"],
        "monday/Abd-B_bcd_St4-6_1.ome.tif": ["Abd-B", "4-6", "", "bcd"],
        "eve_bcd_nos_st5_1.tif": ["", "", "", ""],
        "eve_bcd_st5_1_rescued.tif": ["", "", "", ""],
    }
    assert labels(draft(expected, "{gene}_{condition}_st{stage}_{n}")) == expected
    printed = " ".join(capsys.readouterr().out.split())
    assert "Abd-B bcd 1 eve OreR 2" in printed
    assert "monday (1)" in printed
    assert "empty: eve_bcd_nos_st5_1.tif eve_bcd_st5_1_rescued.tif" in printed


@pytest.mark.parametrize(
    "pattern", ["{batch}/{condition}/{gene}_{n}", r"{Batch}\{condition}\{gene}_*.tif"]
)
def test_a_pattern_spans_folders(draft, pattern):
    sheet = draft(["May/bcd_E1/Sox14_1.tif"], pattern)
    assert list(sheet.iloc[0][["batch", "condition", "gene"]]) == ["May", "bcd_E1", "Sox14"]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("{gene_{n}", "one word in braces"),
        ("{gene}_{n:02d}", "one word in braces"),
        ("{gene}{n}", "two fields touch"),
        ("", "none of the fields"),
        ("{gene}_{conditon}_{n}", "Write {condition}"),
        ("{gene}_{genotype}_{n}", "Write {condition}"),
        ("{gene}_{n}", 'no image matches, such as "eve_bcd_1.tif"'),
        ("{gene}_{gene}_{n}", "no image matches"),
        ("{gene}_*_{n}", "would pool conditions"),
    ],
)
def test_a_bad_pattern_is_explained_and_nothing_is_written(draft, tmp_path, pattern, message):
    with pytest.raises(SystemExit, match=message):
        draft(["eve_wt_1.tif", "eve_bcd_1.tif"], pattern)
    assert not (tmp_path / "study").exists()


def stacks(folder, names, channels):
    metadata = {"axes": "CYX", "Channel": {"Name": channels}}
    values = np.zeros((len(channels), 20, 20), np.uint8)
    for name in names:
        tifffile.imwrite(
            folder / f"{name}.ome.tif", values, photometric="minisblack", metadata=metadata
        )
    return draft_sheet(folder, folder).sheet


@pytest.mark.parametrize(
    "names", [("wt_1", "mut_1"), ("hb_Kr_1", "hb_Kr_2"), ("gap_a_1", "gap_a_2")]
)
def test_a_channel_that_is_named_for_a_gene_fills_it_in(tmp_path, names):
    sheet = stacks(tmp_path, names, ["DAPI", "hb", "Kr", "Tl", "Mono", "Cy5", "Venus"])
    assert list(sheet["gene"]) == ["", "hb", "Kr", "Tl", "", "", ""] * 2


def test_named_channels_do_not_let_genotypes_be_pooled(tmp_path):
    assert not stacks(tmp_path, ["tor4021_1", "bcd_1"], ["hb", "Kr"])["gene"].any()


@pytest.mark.parametrize("name", ["TL Brightfield", "TL DIC", "TL Phase", "Bright", "PMT Trans"])
def test_transmitted_light_is_no_gene(tmp_path, name):
    sheet = stacks(tmp_path, ["eve_1"], ["AF488", name])
    assert sheet[["gene", "exclude"]].to_numpy().tolist() == [
        ["eve", ""],
        ["", "transmitted light"],
    ]


def test_an_export_beside_its_original_is_not_a_second_embryo():
    names = ["a.tif", "a.JPG", "b.png", "b.jpg", "c.jpg", "other/a.jpg"]
    excluded = find_parts(list(map(Path, names))).excluded
    assert {str(path): reason.split()[-1] for path, reason in excluded.items()} == {
        "a.JPG": "a.tif",
        "b.jpg": "b.png",
    }
