"""No edit of the config is missed, no file of the user's is lost, and flags mean what they say."""

import os
import shutil
import subprocess
import time

import psutil
import pytest
from support import ROOT, Project, table

from embryomap import __version__

pytestmark = pytest.mark.xdist_group("folder")
MATRIX = "image,gene,p1,p2,p3\n" + "".join(
    f"{n},{gene},{n % 3},{n % 2},{n}\n" for n, gene in enumerate("abc")
)
CONFIG = {"matrix": {"values": "m.csv"}}
ONE_GENE = CONFIG | {"select": {"genes": ["a"]}}
NAMES = "results/gene_names.tsv"


def extend(project, text):
    """Give it a Snakefile of the user's, which includes ours."""
    project.snakefile = project.folder / "Snakefile"
    project.snakefile.write_text(f"include: {str(ROOT / 'Snakefile')!r}\n{text}")
    shutil.copytree(ROOT / "profiles", project.folder / "profiles")
    return project


def genes(project):
    return list(table(project.folder / NAMES)["gene"])


@pytest.fixture
def fresh(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/m.csv").write_text(MATRIX)
    return Project(tmp_path / "study").configure(**CONFIG)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    (folder / "m.csv").write_text(MATRIX)
    project = Project(folder).configure(**CONFIG)
    project.output = project.run()
    return project


@pytest.fixture
def copied(finished, tmp_path):
    return Project(shutil.copytree(finished.folder, tmp_path / "copy"))


def test_a_run_prints_its_steps_and_ends_with_the_atlas(finished):
    lines = finished.output.splitlines()
    assert len(lines) < 20
    assert "Reading the expression patterns" in lines
    assert lines[-1].endswith("results/report.html")


def test_a_study_of_three_genes_gets_no_network_and_no_domains(finished):
    assert not [name for name in finished.checksums() if "network" in name or "coclusters" in name]


def test_a_whole_copy_has_nothing_to_do(copied):
    assert not copied.pending()


def test_a_config_edit_counts_in_a_copy_without_snakemakes_records(copied):
    shutil.rmtree(copied.folder / ".snakemake")
    copied.configure(**ONE_GENE).run(NAMES)
    assert genes(copied) == ["a"]
    assert not copied.pending(NAMES)
    assert "import_matrix" in copied.pending()


def test_results_that_are_restored_from_a_backup_are_not_taken_for_fresh(finished, copied):
    copied.configure(**ONE_GENE).run(NAMES, "--no-hooks")
    shutil.rmtree(copied.results)
    shutil.copytree(finished.results, copied.results, copy_function=shutil.copy)
    assert "list_images" in copied.pending(NAMES)


def test_a_run_in_another_directory_leaves_this_one_alone(copied, fresh):
    before = {path: path.read_bytes() for path in copied.results.rglob("*") if path.is_file()}
    copied.run("segment", "--directory", str(fresh.folder))
    assert genes(fresh) == list("abc")
    assert {p: p.read_bytes() for p in copied.results.rglob("*") if p.is_file()} == before
    assert not copied.pending()


def test_standard_flags_mean_what_snakemakes_manual_says(copied):
    copied.configure(**ONE_GENE)
    assert NAMES in copied.run("--list-changes", "params").splitlines()
    assert not copied.pending(NAMES, "--rerun-triggers", "mtime")
    copied.run(NAMES, "--touch")
    assert not copied.pending(NAMES)
    assert genes(copied) == list("abc")


def test_the_version_reruns_jobs_and_an_edit_of_the_code_does_not(copied, tmp_path):
    checkout = tmp_path / "checkout"
    for name in ("workflow", "envs", "profiles"):
        shutil.copytree(ROOT / name, checkout / name, copy_function=shutil.copy)
    copied.snakefile = shutil.copy(ROOT / "Snakefile", checkout)
    package = checkout / "workflow/embryomap/__init__.py"
    package.write_text(package.read_text() + "# A new comment.\n")
    assert not copied.pending()
    package.write_text(package.read_text().replace(f'"{__version__}"', '"99.0"'))
    assert {"import_matrix", "list_images"} <= set(copied.pending())


def test_an_edited_result_is_kept_and_made_again(finished, copied):
    (copied.results / "tables.xlsx").write_text("with my notes")
    assert set(copied.pending()) == {"keep_copy", "write_report", "all"}
    assert not (copied.results / "kept").exists()
    output = copied.run()
    assert "kept as results/kept/1/tables.xlsx" in output
    assert "Touching" not in output
    assert copied.checksums() == finished.checksums()
    assert not copied.pending()
    copied.run("--delete-all-output")
    assert (copied.results / "kept/1/tables.xlsx").read_text() == "with my notes"


def test_a_users_file_under_a_results_name_is_kept_each_time_and_without_hooks(fresh):
    fresh.results.mkdir()
    for text in ("mine", "mine again"):
        (fresh.folder / NAMES).write_text(text)
        fresh.run(NAMES, "--no-hooks", "--forceall")
    kept = sorted(fresh.results.glob("kept/*/gene_names.tsv"))
    assert [path.read_text() for path in kept] == ["mine", "mine again"]
    assert genes(fresh) == list("abc")


def test_without_the_work_folder_the_manifest_tells_what_is_ours(copied):
    shutil.rmtree(copied.results / "work")
    (copied.folder / NAMES).write_text("mine")
    copied.run(NAMES)
    assert [path.name for path in copied.results.glob("kept/*/*")] == ["gene_names.tsv"]


def test_only_recorded_and_unchanged_files_are_left_over(copied):
    shutil.copytree(copied.results / "all", copied.results / "submitted")
    edited = copied.results / "all/given/locations.tsv"
    edited.write_text("with my notes")
    before = {path for path in copied.results.rglob("*") if path.is_file()}
    copied.configure(matrix={"values": "m.csv", "stage": "5"}).run("remove_leftovers")
    gone = {path for path in before if not path.exists()}
    assert gone == {path for path in before if edited.parent in path.parents} - {edited}


def test_a_run_from_another_working_directory_is_refused_while_the_first_lasts(fresh, tmp_path):
    wait = 'rule wait:\n    output: "over"\n    shell: "touch begun; read < go; touch over"\n'
    os.mkfifo(extend(fresh, wait).folder / "go")
    config = {"matrix": {"values": str(fresh.folder / "m.csv")}, "results": str(fresh.results)}
    second = Project(tmp_path / "second").configure(**config)
    with (
        subprocess.Popen(fresh.command("wait"), cwd=fresh.folder, stderr=subprocess.DEVNULL),
        open(fresh.folder / "go", "w") as go,  # This waits for the job to open it too.
    ):
        output = second.run("segment", succeeds=False)
        go.write("\n")
    assert f"Another run, in {fresh.folder}" in output
    second.run("segment")


def running_job(run, project):
    """Wait until the run's job has started, and return its process."""
    log = project.results / "logs/all/given/import_matrix.log"
    while not (log.exists() and "started" in log.read_text()):
        assert run.poll() is None
        time.sleep(0.005)
    return psutil.Process(run.pid).children(recursive=True)[-1]


def test_a_job_that_was_killed_says_so(fresh):
    command = fresh.command("results/all/given/matrix.tsv.gz")
    with subprocess.Popen(command, cwd=fresh.folder, stderr=subprocess.PIPE, text=True) as run:
        running_job(run, fresh).kill()
        assert "The job was killed" in run.stderr.read()


def test_no_method_of_snakemake_is_replaced(fresh):
    """The check runs inside Snakemake, and must also notice a method that this test replaces."""
    handler = f"""
sys.path.append({str(ROOT / "tests")!r})
from replaced_methods import replaced_by_code_in

OURS = ({str(ROOT / "workflow")!r}, {str(ROOT / "Snakefile")!r}, {str(fresh.folder)!r})

onsuccess:
    print("Replaced:", replaced_by_code_in(*OURS))
    workflow.dag.finish = lambda job: None
    print("Replaced:", replaced_by_code_in(*OURS))
"""
    output = extend(fresh, handler).run(NAMES)
    assert [line for line in output.splitlines() if line.startswith("Replaced")] == [
        "Replaced: []",
        "Replaced: ['DAG.finish']",
    ]
