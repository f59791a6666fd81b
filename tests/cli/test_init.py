import os
import subprocess
import sys
import zipfile

import pytest
from support import ROOT, SNAKEMAKE

from embryomap.cli.main import main


def test_init_never_overwrites(tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    with pytest.raises(SystemExit, match=r"already has config\.yaml"):
        main(["init", str(tmp_path)])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_project_has_the_repositorys_config_and_default_profile(tmp_path):
    main(["init", str(tmp_path)])
    for name in ("config.yaml", "profiles/default/config.yaml"):
        assert (tmp_path / name).read_bytes() == (ROOT / name).read_bytes()


def test_an_update_renews_the_profile_and_loses_nothing(tmp_path):
    main(["init", str(tmp_path)])
    (tmp_path / "config.yaml").write_text("seed: 7\n")
    profile = tmp_path / "profiles/default/config.yaml"
    current = profile.read_text()
    earlier = ["scheduler: greedy\n", "cores: 8\n"]
    for text in [*earlier, current]:
        profile.write_text(text)
        main(["init", str(tmp_path), "--update"])
        assert profile.read_text() == current
    assert [path.read_text() for path in sorted(profile.parent.glob("*.old*"))] == earlier
    assert (tmp_path / "config.yaml").read_text() == "seed: 7\n"


def test_only_a_project_is_updated(tmp_path):
    with pytest.raises(SystemExit, match="no Snakefile"):
        main(["init", str(tmp_path), "--update"])
    assert not list(tmp_path.iterdir())


def test_the_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-c", "import embryomap.cli.main as m; m.main()"]
    done = subprocess.run([*command, "--help"], cwd=ROOT / "workflow", capture_output=True)
    assert b"search" in done.stdout
    assert b"argparse" in done.stderr
    assert b"numpy" not in done.stderr


@pytest.mark.snakemake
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
    assert "2 embryos were used" in done.stdout + done.stderr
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
