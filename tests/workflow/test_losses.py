"""Studies that lose images, or whose files change during the run. The embryos are synthetic."""

import shutil

import pandas as pd
from support import ROOT, Project, table, write_study


def test_a_study_that_loses_its_control_and_a_dataset_still_gets_its_atlas(tmp_path):
    sheet = write_study(tmp_path, ["even"], genes=2, replicates=2, stage="4-6", condition="mut")
    shutil.copy(tmp_path / sheet["image"][0], tmp_path / "img/even0_0 - Copy.png")
    more = [
        ("img/even0_0 - Copy.png", "even0", "none", "4-6", "mut"),
        ("control0.png", "even0", "none", "4-6", "wt"),
        ("control1.png", "even1", "none", "4-6", "wt"),
        ("late_wt.png", "late", "none", "9-10", "wt"),
        ("late_mut.png", "late", "none", "9-10", "mut"),
    ]
    for image, *_ in more[1:]:
        (tmp_path / image).touch()
    sheet = pd.concat([sheet, pd.DataFrame(more, columns=sheet.columns)])
    sheet.to_csv(tmp_path / "s.csv", index=False)
    small = {"mesh": {"triangles": [60]}, "coclustering": {"clusters": [2], "restarts": 2}}
    project = Project(tmp_path).configure(samples="s.csv", control="wt", **small)

    output = " ".join(project.run(cores=1).split())
    atlas = (project.results / "report.html").read_text()
    for words in ("4 embryos were used", "wt in 4-6 has no usable", "dataset 9-10 has no usable"):
        assert words in output
        assert words in atlas
    summary = table(project.results / "4-6/mesh60/conditions/summary.tsv")
    assert list(summary["tested"]) == [False, False]


def test_a_file_that_changes_after_planning_fails_its_job_which_is_then_done_again(tmp_path):
    sheet = write_study(tmp_path, ["even"], genes=1)
    sheet.to_csv(tmp_path / "s.csv", index=False)
    image = tmp_path / sheet["image"][0]
    whole = image.read_bytes()
    (tmp_path / "Snakefile").write_text(
        f'include: "{ROOT / "Snakefile"}"\n'
        f'checksum("{sheet["image"][0]}")\n'
        f'os.truncate("{image}", {len(whole) // 2})\n'
    )
    interrupted = Project(tmp_path, tmp_path / "Snakefile").configure(samples="s.csv")
    output = interrupted.run("results/images.tsv", succeeds=False, cores=1)
    assert "even0_0.png: the file has changed" in output
    image.write_bytes(whole)
    assert "outline" in Project(tmp_path).pending("results/images.tsv")
