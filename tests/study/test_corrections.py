import os
from pathlib import Path

import pytest

from embryomap.errors import InputError
from embryomap.io.download_cache import cached_path
from embryomap.study.config import missing_files, resolve_config, user_files
from embryomap.study.plan import excluded_embryos, plan_study

SHEET = """image,gene,channel,flip,anterior,exclude
a.tif,eve,1,AP,,
a.tif,ftz,2,,,
a.tif,DAPI,3,,,counterstain
=é.tif,hb,,,right,
c.tif,kni,,,,
"""
HEADER = "image\tscene\tchannel\tflip\texclude\tfolder\n"


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in (tmp_path, tmp_path / "other"):
        folder.mkdir(exist_ok=True)
        (folder / "s.csv").write_text(SHEET, encoding="utf-8")
        for name in ("a.tif", "=é.tif", "c.tif"):
            (folder / name).touch()

    def plan(text, encoding="utf-8", **config):
        (tmp_path / (config.get("corrections") or "corrections.tsv")).write_text(text, encoding)
        return plan_study(resolved(**{"samples": "s.csv"} | config))

    return plan


def resolved(**config):
    return resolve_config(config)


def fates(study):
    rows = study.samples[["gene", "flip", "exclude", "corrected"]].to_numpy()
    return {gene: tuple(rest) for gene, *rest in rows}


def test_corrections_lie_over_the_sheet(plan):
    study = plan(HEADER + "a.tif\t\t\tDV\t\t./\na.tif\t\t2\t\tdim\t./\nc.tif\t\t\t\ttorn\t./\n")
    assert fates(study) == {
        "eve": ("DV", "", "flip"),
        "ftz": ("DV", "dim", "flip, exclude"),
        "DAPI": ("", "counterstain", ""),
        "hb": ("", "", ""),
        "kni": ("", "torn", "exclude"),
    }
    assert list(excluded_embryos(study)["image"]) == ["c.tif"]
    assert user_files(resolved(samples="s.csv"))["corrections"] == "corrections.tsv"


def test_a_channel_keeps_its_reason_when_its_embryo_is_excluded(plan):
    found = fates(plan(HEADER + "a.tif\t\t\t\ttorn\na.tif\t\t2\t\tdim\n"))
    assert [found[gene][1] for gene in ("eve", "ftz", "DAPI")] == ["torn", "dim", "counterstain"]


@pytest.mark.parametrize("separator", "\t;,")
def test_a_file_from_a_spreadsheet(plan, separator):
    text = 'Image|Channel|Flip|Exclude|\r\n"\'=é.tif"||ap|FALSE|\r\na.tif|02||dim|\r\n||||\r\n'
    found = fates(plan(text.replace("|", separator), "utf-8-sig"))
    assert (found["hb"], found["ftz"]) == (("AP", "", "flip"), ("AP", "dim", "exclude"))
    with pytest.raises(InputError, match="Save it again as UTF-8"):
        plan(text.replace("|", separator), "cp1252")


def test_studies_share_a_file_but_not_its_rows(plan, caplog):
    text = HEADER + "c.tif\t\t\tAP\t\t./\nc.tif\t\t\tDV\t\tother/\ngone.tif\t\t\tDV\t\t./\n"
    study = plan(text)
    assert fates(study)["kni"][0] == "AP"
    assert [row.line for row in study.corrections.others] == [3, 4]
    assert "2 of its rows match no image" in caplog.text
    assert fates(plan(text, samples=os.path.abspath("other/s.csv")))["kni"][0] == "DV"


def test_a_row_that_is_not_selected_still_matches(plan):
    study = plan(HEADER + "c.tif\t\t\tAP\n", select={"genes": ["eve"]})
    assert (len(study.corrections.own), study.corrections.others) == (1, ())


def test_the_setting_names_another_file_which_may_be_bare(plan):
    plan(HEADER + "c.tif\t\t\tAP\n")
    assert not any(plan(HEADER, corrections="mine.tsv").samples["corrected"])
    missing = missing_files(resolve_config({"corrections": "typo.tsv"}))
    assert 'corrections: no file "typo' in missing["typo.tsv"]


def test_the_demo_is_corrected(plan):
    image = plan(HEADER, samples=None).samples["image"].iloc[0]
    samples = plan(f"{HEADER}{image}\t\t\tDV\t\t(demo)\n", samples=None).samples
    assert list(samples["image"][samples["flip"] == "DV"]) == [image]


def test_a_correction_wins_over_bdgps_flag(plan):
    bdgp = {"image_list": "http://localhost/list.csv", "folder": "cache"}
    listing = Path(cached_path(bdgp["image_list"], "cache"))
    listing.parent.mkdir(parents=True)
    listing.write_text("CG1,eve,eve,FBgn0000606,p,d/1.jpe,2,lateral,AP_inverted,low\n")
    study = plan(HEADER + "d/1.jpe\t\t\tnone\t\t(bdgp)\n", samples=None, bdgp=bdgp)
    assert fates(study) == {"FBgn0000606": ("none", "", "flip")}


def test_a_sheet_of_that_name_is_only_a_sheet(plan):
    assert not any(plan(SHEET, samples="corrections.tsv").samples["corrected"])


def test_a_browsers_second_copy_is_pointed_out(plan, tmp_path, caplog):
    (copy := tmp_path / "corrections (1).tsv").touch()
    os.utime(copy, (2**32, 2**32))
    plan(HEADER)
    assert '"corrections (1).tsv" is newer' in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image\tflipp\nc.tif\tAP\n", "found: image, flipp"),
        ("to do\n", "something else"),
        (HEADER + "c.tif\t\t\tyes\n", 'line 2: the flip "yes"'),
        (HEADER + "a.tif\t\t1\tAP\n", "whole embryo"),
        (HEADER + "c.tif\t\t\t\tkeep\n", "would leave the row out"),
        (HEADER + "c.tif\t\t\tAP\nc.tif\t\t\tDV\n", "another way on line 2"),
    ],
)
def test_a_bad_file_is_refused(plan, text, message):
    with pytest.raises(InputError, match=message):
        plan(text)
