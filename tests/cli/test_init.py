import os
import subprocess
import sys
import zipfile

import pytest
import yaml
from support import ROOT, SNAKEMAKE, table

from embryomap.cli.main import main


def test_init_never_overwrites(tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    with pytest.raises(SystemExit, match=r"already has config\.yaml"):
        main(["init", str(tmp_path)])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_sheet_is_drafted_from_file_and_folder_names(tmp_path):
    expected = {
        "WT/eve/stage 5/IMG_001.JPG": ["eve", "5", "", "WT"],
        "WT/Dl_st4-6_lateral_2.tif": ["Dl", "4-6", "lateral", "WT"],
        "bcd-/Su(H)/nc14_dorsal_embryo3.png": ["Su(H)", "nc14", "dorsal", "bcd-"],
        "bcd-/0042.bmp": ["", "", "", "bcd-"],
    }
    for name in [*expected, "WT/notes.txt", "WT/._eve.png"]:
        (tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "photos" / name).touch()
    main(["init", str(tmp_path / "study"), "--images", str(tmp_path / "photos")])
    sheet = table(tmp_path / "study/samples.tsv").set_index("image")[
        ["gene", "stage", "view", "condition"]
    ]
    assert {image: list(row) for image, row in sheet.iterrows()} == {
        f"../photos/{n}": row for n, row in expected.items()
    }
    config = yaml.safe_load((tmp_path / "study/config.yaml").read_text())
    assert (config["samples"], config["control"]) == ("samples.tsv", "WT")


def test_the_wheel_holds_a_workflow_that_runs_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    installed = {"env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}, "check": True}
    start = "from embryomap.cli.main import main; main(['init', 'study'])"
    subprocess.run([sys.executable, "-c", start], cwd=tmp_path, **installed)
    command = [*SNAKEMAKE, "segment", "--cores", "2", "--config", "select={genes: [syn-head1]}"]
    done = subprocess.run(
        command, cwd=tmp_path / "study", capture_output=True, text=True, **installed
    )
    assert "2 images were used" in done.stdout + done.stderr
    planned = subprocess.run(
        [*SNAKEMAKE, "--dry-run"],
        cwd=tmp_path / "study",
        capture_output=True,
        text=True,
        **installed,
    )
    assert "write_report" in planned.stdout
    located = subprocess.run(
        [sys.executable, "-c", "import embryomap; print(embryomap.snakefile())"],
        capture_output=True,
        text=True,
        **installed,
    )
    assert located.stdout.startswith(str(tmp_path / "site"))
