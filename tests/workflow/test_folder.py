"""The results folder alone says which files are the workflow's, and which of them are stale."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT, Project, table

from embryomap.checksums import Checksums
from embryomap.errors import InputError
from embryomap.study.ledger import Ledger
from embryomap.study.lock import LOCK_VARIABLE

pytestmark = pytest.mark.xdist_group("folder")
MATRIX = "image,gene,p1,p2,p3\n" + "".join(
    f"{n},{gene},{n % 3},{n % 2},{n}\n" for n, gene in enumerate("abcdefghijkl")
)
CONFIG = {"matrix": {"values": "m.csv"}, "coclustering": {"clusters": [2], "restarts": 2}}
NAMES = "results/gene_names.tsv"
DIE_IN_A_JOB = """rule die:
    output: "half"
    shell: f"touch half; until [ $(ls .snakemake/incomplete) ]; do :; done; kill -9 {os.getpid()}"
"""


def extend(project, text):
    """Give it a Snakefile of the user's, which includes ours."""
    project.snakefile = project.folder / "Snakefile"
    project.snakefile.write_text(f"include: {str(ROOT / 'Snakefile')!r}\n{text}")
    return project


@pytest.fixture
def fresh(tmp_path):
    (tmp_path / "m.csv").write_text(MATRIX)
    return Project(tmp_path).configure(**CONFIG)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    (folder / "m.csv").write_text(MATRIX)
    (project := Project(folder).configure(**CONFIG)).run()
    return project


@pytest.fixture
def copied(finished, tmp_path):
    """As by `cp -a *`."""
    without = shutil.ignore_patterns(".snakemake")
    return Project(shutil.copytree(finished.folder, tmp_path / "copy", ignore=without))


def test_a_copy_knows_what_is_fresh_and_what_is_stale(copied):
    (copied.results / "all/given/matrix.tsv.gz").touch()  # `cp -r` gives dates in any order.
    assert not copied.pending()
    copied.configure(**CONFIG, network={"modules": 3})
    pending = copied.pending("--rerun-triggers", "mtime")
    assert ("find_modules" in pending, "cocluster" in pending) == (True, False)


def test_a_result_is_stale_once_its_input_is_remade_whatever_the_dates_say(copied):
    (copied.folder / "m.csv").write_text(MATRIX.replace(",a,", ",eve,"))
    copied.run("results/all/given/matrix.tsv.gz")
    assert "eve" in set(table(copied.results / "all/given/matrix.tsv.gz")["gene"])
    shutil.rmtree(copied.folder / ".snakemake")
    for path in copied.results.rglob("*"):
        os.utime(path, (1e9, 1e9))
    assert "cocluster" in copied.pending("results/all/given/coclusters/k2/domains.tsv")


def test_only_recorded_files_are_left_over(copied):
    shutil.copytree(copied.results / "all", copied.results / "submitted")
    (copied.results / "figures").mkdir()
    (copied.results / "figures/quality.png").write_text("mine")
    edited = copied.results / "all/given/coclusters/k2/genes.tsv"
    edited.write_text("with my notes")
    before = {path for path in copied.results.rglob("*") if path.is_file()}
    copied.configure(**CONFIG | {"coclustering": {"clusters": [3]}}).run("remove_leftovers")
    gone = {path for path in before if not path.exists()}
    assert gone == {path for path in before if path.parent == edited.parent} - {edited}


def test_a_users_files_are_named_before_any_job(fresh):
    fresh.results.mkdir()
    own = [fresh.results / n for n in ("report.html", "tables.xlsx", "images.tsv", "manifest.tsv")]
    for path in own:
        path.write_text("mine")
    output = fresh.run(succeeds=False)
    assert all(f"results/{path.name} (not written by it)" in output for path in own)
    assert {path.read_text() for path in own} == {"mine"}
    assert not (fresh.results / "logs").exists()


def test_an_edited_result_is_kept_and_is_made_again_once_it_is_moved(copied):
    (copied.results / "tables.xlsx").write_text("with my notes")
    assert "tables.xlsx (changed since" in copied.run("--delete-all-output", succeeds=False)
    assert "results/tables.xlsx" in copied.run("--summary")
    (copied.results / "tables.xlsx").rename(copied.results / "mine.xlsx")
    assert set(copied.pending()) == {"write_workbook", "write_manifest", "all"}


def test_a_result_that_is_edited_during_the_run_is_kept(copied):
    extend(copied, f"onstart:\n    Path({NAMES!r}).write_text('mine')\n")
    assert "gene_names.tsv (changed since" in copied.run(NAMES, "--force", succeeds=False)
    assert (copied.folder / NAMES).read_text() == "mine"


def test_a_cancelled_job_leaves_no_claim_to_later_edits(tmp_path):
    def opened():
        return Ledger(str(tmp_path), Checksums(tmp_path / "work/checksums"), bool)

    (tmp_path / "work").mkdir()
    path, ledger = tmp_path / "tables.xlsx", opened()
    ledger.begin([str(path)])
    path.write_text("half written")
    ledger.close()
    assert opened().own_files() == [str(path)]
    assert "not on record as finished" in opened().why_stale([str(path)], [], "")
    path.write_text("mine")
    with pytest.raises(InputError, match="changed since"):
        opened().refuse_foreign([str(path)])


def test_a_dry_run_works_after_a_kill(fresh):
    extend(fresh, DIE_IN_A_JOB).run("die", succeeds=False)
    assert "die" in fresh.pending("die")


def test_snakemakes_report_shows_nothing_stale(copied):
    (copied.results / "tables.xlsx").write_text("with my notes")
    copied.run("--report", "first.html")
    copied.configure(**CONFIG, network={"modules": 3})
    assert "out of date" in copied.run("--report", "second.html", succeeds=False)
    assert [path.name for path in copied.folder.glob("*.html")] == ["first.html"]


def test_a_report_after_the_run_is_not_locked_out_by_that_run(fresh):
    fresh.run(NAMES, "--report", "after.html", "--report-after-run")
    assert (fresh.folder / "after.html").exists()


def test_the_summary_reads_no_table_that_the_run_left_alone(fresh):
    fresh.results.mkdir()
    (fresh.results / "images.tsv").write_text("mine")
    assert "Finished" in fresh.run(NAMES)


def test_a_folder_without_a_ledger_is_made_again_but_keeps_what_is_the_users(copied):
    shutil.rmtree(copied.results / "work")
    assert "import_matrix" in copied.pending()
    (copied.results / "report.html").write_text("mine")
    assert "report.html (changed since" in copied.run(succeeds=False)


def test_touching_scripts_reruns_nothing(copied, tmp_path):
    checkout = tmp_path / "checkout"
    for name in ("workflow", "envs"):
        shutil.copytree(ROOT / name, checkout / name, copy_function=shutil.copy)
    copied.snakefile = shutil.copy(ROOT / "Snakefile", checkout)
    assert not copied.pending()


def holding(code, lock):
    """A process that runs this, says so, and stays until its input is closed."""
    program = f"from embryomap.plan.lock import *; {code}; print(flush=True); input()"
    process = subprocess.Popen(
        [sys.executable, "-c", program],
        env=os.environ | {LOCK_VARIABLE: str(lock)},
        **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
    )
    assert process.stdout.readline()
    return process


@pytest.mark.parametrize("start", ["--no-hooks", "own onstart", "--delete-all-output", "--touch"])
def test_a_second_run_is_locked_out_however_it_starts(fresh, start):
    if start == "own onstart":
        extend(fresh, "onstart:\n    pass\n")
    lock = fresh.results / "work/lock"
    with holding(f"hold_lock({str(lock)!r})", lock):
        flags = [start] * start.startswith("--")
        assert "Another run" in fresh.run(NAMES, *flags, succeeds=False)


def test_a_run_waits_for_the_jobs_that_a_killed_one_left_behind(fresh):
    (fresh.results / "work").mkdir(parents=True)
    with holding("join_lock()", fresh.results / "work/lock"):
        run = subprocess.Popen(
            fresh.command(NAMES), cwd=fresh.folder, stderr=subprocess.PIPE, text=True
        )
        assert any("Waiting for the jobs" in line for line in run.stderr)
        assert not (fresh.folder / NAMES).exists()
    run.communicate()
    assert (fresh.folder / NAMES).exists()
