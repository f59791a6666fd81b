import shutil

import pandas as pd
import pytest
import tifffile
from support import Project, fluorescent_stack, table, write_study

from embryomap.checksums import file_checksum
from embryomap.errors import InputError
from embryomap.measure import staging as auto_stages
from embryomap.measure.outlining import outline_file
from embryomap.study.config import resolve_config
from embryomap.study.plan import plan_study


def plan(folder, sheet, suggest, **config):
    sheet.to_csv(folder / "s.csv", index=False)
    config |= {"samples": str(folder / "s.csv")}
    return plan_study(resolve_config(config), suggest)


def test_suggestions_fill_auto_alone_and_are_selected_like_stated_stages(tmp_path):
    sheet = write_study(tmp_path, ["even"], 4, stage="Auto")
    sheet.loc[0, "stage"] = "4-6"
    answers = [{0: ("4-6", "")}, {0: ("9-10", "")}, {0: ("", "no stage: why")}]
    study = plan(tmp_path, sheet, lambda rows: answers, select={"stages": ["4-6"]})
    assert list(study.datasets) == ["4-6"]
    assert list(study.datasets["4-6"].samples["gene"]) == ["even0", "even1"]
    assert list(study.samples["exclude"]) == ["", "", "no stage: why"]
    with pytest.raises(InputError, match="no stage: why"):
        plan(tmp_path, sheet[1:2], lambda rows: answers[2:])
    assert list(plan(tmp_path, sheet[:1], pytest.fail).datasets) == ["4-6"]


def test_an_image_is_read_again_only_when_it_changes(tmp_path, monkeypatch):
    images = [str(tmp_path / name) for name in write_study(tmp_path, ["even"], 2)["image"]]
    rows = pd.DataFrame({"path": images}).assign(mask_path="", scene="", kind="", view="")
    read, outline = [], auto_stages.find_embryos
    monkeypatch.setattr(
        auto_stages, "find_embryos", lambda *a: read.append(a[0][0].path) or outline(*a)
    )
    arguments = rows, {}, file_checksum, tmp_path / "work/stages.json"
    assert auto_stages.suggest_ranges(*arguments) == auto_stages.suggest_ranges(*arguments)
    assert read == images
    (tmp_path / images[1]).write_bytes(b"broken")
    stage, reason = auto_stages.suggest_ranges(*arguments)[1][0]
    assert (stage, bool(reason), read[2:]) == ("", True, images[1:])


def test_a_run_sorts_real_embryos_by_stage(shared, tmp_path):
    source = table(shared / "flyexpress-colour/samples.tsv").query("view == 'lateral'")
    source = source[source["stage"].isin(["4-6", "13-16"])]
    # This tests the workflow, so it takes embryos that leave the model in no doubt.
    found = [outline_file(str(shared / "flyexpress-colour" / name)) for name in source["image"]]
    source = source[[embryo.stage.range_confidence > 0.98 for embryo in found]]
    early, late = (source[source["stage"] == stage][:3] for stage in ("4-6", "13-16"))
    for name in (names := [*early["image"], *late["image"]]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(shared / "flyexpress-colour" / name, tmp_path / name)
    tifffile.imwrite(tmp_path / "glow.tif", fluorescent_stack(["anterior"])[0])
    stages = [*["auto"] * 5, "4-6", "auto"]
    sheet = pd.DataFrame({"image": [*names, "glow.tif"], "gene": list("abcdefg"), "stage": stages})
    sheet.assign(flip="none").to_csv(tmp_path / "s.csv", index=False)
    project = Project(tmp_path).configure(samples="s.csv")
    assert "The stated stage of 1 embryo looks wrong" in project.run("segment", cores=1)
    images = table(project.results / "images.tsv").set_index("gene").sort_index()
    assert list(images["dataset"][:6]) == [*["4-6"] * 3, *["13-16"] * 2, "4-6"]
    assert int(images["suggested_stage"]["f"]) >= 13
    assert (images["status"]["f"], float(images["doubt"]["f"])) == ("ok", 1)
    assert images["reason"]["g"].startswith("no stage: none is suggested for fluorescent images")
    assert not project.pending("segment")
