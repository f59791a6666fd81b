"""No result is stale, and little is redone."""

import copy
import os
import resource
import shutil
import signal
import subprocess
import time
from functools import reduce

import pytest
import yaml
from PIL import Image
from support import ROOT, Project, synthetic_embryo, table, write_study

pytestmark = pytest.mark.xdist_group("reruns")
CONFIG = {
    "samples": "samples.tsv",
    "batches": 2,
    "annotations": {"gene_sets": "sets.gmt"},
    "mesh": {"triangles": [60]},
    "coclustering": {"clusters": [3], "restarts": 2},
    "network": {"resamples": 2},
    "enrichment": {"min_term_size": 2, "permutations": 10},
}
SUMMARIES = {"all", "write_report"}
FITS = {"outline", "measure", "cocluster", "sweep_lambdas"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    write_study(folder).to_csv(folder / "samples.tsv", sep="\t", index=False)
    (folder / "sets.gmt").write_text("belly\tna\tventral0\tventral1\tventral2\n")
    (folder / "flips.tsv").write_text("image\tflip\nimg/even0_0.png\tAP\n")
    project = Project(folder).configure(**CONFIG)
    project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    return Project(shutil.copytree(finished.folder, tmp_path / "copy"))


def changed(**changes):
    config = copy.deepcopy(CONFIG)
    for key, value in changes.items():
        *sections, name = key.split(".")
        reduce(lambda level, section: level.setdefault(section, {}), sections, config)[name] = value
    return config


def fresh_copy(project, folder):
    return Project(
        shutil.copytree(
            project.folder, folder, ignore=shutil.ignore_patterns("results", ".snakemake")
        )
    )


def test_nothing_runs_when_nothing_changed(project):
    assert not project.pending()


def test_a_new_k_runs_that_k_and_what_summarises_it(project):
    pending = project.configure(**changed(**{"coclustering.clusters": [2, 3]})).pending()
    assert pending == dict.fromkeys(["cocluster", "name_domains", *SUMMARIES], 1)


# For each key: a new value, a rule that must run again, and the fits that may.
NETWORK = {"sweep_lambdas"}
KEYS = {
    "seed": (1, "select_network", {"cocluster"}),
    "annotations.transcription_factors": ("sets.gmt", "name_domains", set()),
    "select.genes": (["even0", "even1", "even2"], "gather_matrix", FITS - NETWORK),  # Too few.
    "corrections": ("flips.tsv", "measure", FITS - {"outline"}),
    "imaging.measure": ("darkness", "measure", FITS - {"outline"}),
    "imaging.kind": ("colour", "outline", FITS),
    "imaging.dye": ("NBT/BCIP", "measure", FITS - {"outline"}),
    "imaging.pixel_size_um": (0.5, "measure", FITS - {"outline"}),
    "imaging.take": ("central", "outline", FITS),
    "orientation.anterior": ("left", "measure", FITS - {"outline"}),
    "orientation.dorsal": ("up", "measure", FITS - {"outline"}),
    "orientation.markers": ({"even0": "anterior"}, "review_images", {"cocluster", *NETWORK}),
    "imaging.z_projection": ("min", "outline", FITS),
    "imaging.pages": ("z", "outline", FITS),
    "imaging.camera_bits": (12, "outline", FITS),
    "imaging.gamma": ("linear", "outline", FITS),
    "imaging.contact_sheet_images": (3, "draw_quality", set()),
    "mesh.triangles": ([60, 80], "measure", FITS - {"outline"}),
    "coclustering.method": ("paper", "cocluster", {"cocluster"}),
    "coclustering.splits": (1, "cocluster", {"cocluster"}),
    "coclustering.restarts": (3, "cocluster", {"cocluster"}),
    "coclustering.max_steps": (50, "cocluster", {"cocluster"}),
    "coclustering.tolerance": (0.1, "cocluster", {"cocluster"}),
    "network.features": ("raw", "sweep_lambdas", NETWORK),
    "network.statistics": (["max"], "sweep_lambdas", NETWORK),
    "network.penalty": ("single", "sweep_lambdas", {"sweep_lambdas"}),
    "network.lambdas": ({"count": 5}, "sweep_lambdas", {"sweep_lambdas"}),
    "network.lambda": (0.8, "select_network", set()),
    "network.edges_per_gene": (1, "select_network", set()),
    "network.tolerance": (1e-5, "sweep_lambdas", {"sweep_lambdas"}),
    "network.max_sweeps": (99, "sweep_lambdas", {"sweep_lambdas"}),
    "network.resamples": (3, "select_network", set()),
    "network.modules": (2, "find_modules", set()),
    "network.hub_fraction": (0.5, "find_modules", set()),
    "enrichment.min_term_size": (3, "name_domains", set()),
    "enrichment.fdr": (0.1, "find_modules", set()),
    "enrichment.list_up_to_p": (1, "find_modules", set()),
    "enrichment.permutations": (11, "name_domains", set()),
    "profiles.band": ("cortex", "measure", FITS - {"outline"}),
    "profiles.width": (10, "measure", FITS - {"outline"}),
    "profiles.cortex_width": (5, "measure", FITS - {"outline"}),
    "profiles.fine_rows": (1, "boundaries", set()),
    "boundaries.stripes": ({"even0": {"AP": {"first": [10, 40]}}}, "boundaries", set()),
    "boundaries.genes_drawn": (2, "boundaries", set()),
    "profiles.genes_drawn": (2, "boundaries", set()),
}


@pytest.mark.parametrize("key", KEYS)
def test_a_setting_reruns_what_depends_on_it(project, key):
    value, rule, fits = KEYS[key]
    pending = project.configure(**changed(**{key: value})).pending()
    assert rule in pending
    assert FITS & set(pending) == fits


def test_every_setting_of_the_analyses_is_covered():
    defaults = yaml.safe_load((ROOT / "config.yaml").read_text())
    sections = ("imaging", "orientation", "coclustering", "network", "enrichment", "profiles")
    keys = {f"{section}.{name}" for section in sections for name in defaults[section]}
    assert keys - set(KEYS) == {"coclustering.clusters"}


def test_new_annotations_redo_no_fit(project):
    (project.folder / "sets.gmt").write_text("belly\tna\tventral0\tventral1\tanterior0\n")
    os.utime(project.folder / "sets.gmt", (0, 0))
    pending = project.pending()
    assert "name_domains" in pending
    assert not FITS & set(pending)


@pytest.mark.parametrize("edit", ["add", "remove", "replace"])
def test_a_changed_image_outlines_only_its_batch(project, edit):
    sheet = table(project.folder / "samples.tsv")
    target = project.folder / ("img/new.png" if edit == "add" else sheet["image"][0])
    Image.fromarray(synthetic_embryo("head")).save(target)
    os.utime(target, (0, 0))
    if edit == "add":
        sheet.loc[len(sheet)] = ["img/new.png", "new", "none"]
    sheet[int(edit == "remove") :].to_csv(project.folder / "samples.tsv", sep="\t", index=False)
    pending = project.pending()
    assert (pending["outline"], pending["cocluster"]) == (1, 1)


def test_images_are_known_by_their_content(project):
    first, second = (project.folder / f"img/{name}0_0.png" for name in ("anterior", "ventral"))
    size = max(first.stat().st_size, second.stat().st_size)
    for path in (first, second):
        path.write_bytes(path.read_bytes().ljust(size, b"\0"))
        os.utime(path, (0, 0))
    project.run("results/images.tsv")
    (project.folder / "img/even0_0.png").touch()
    assert not project.pending("results/images.tsv")
    spare = first.rename(project.folder / "spare")
    second.rename(first)
    spare.rename(second)
    assert "outline" in project.pending("results/images.tsv")


def test_after_edits_the_results_are_a_fresh_runs_and_leftovers_wait_to_be_asked(project, tmp_path):
    sheet = table(project.folder / "samples.tsv").assign(flip=["AP"] + ["none"] * 8)
    sheet[:-1].to_csv(project.folder / "samples.tsv", sep="\t", index=False)
    own = project.results / "all/mesh60/coclusters/k3/notes.txt"
    own.write_text("mine")
    edits = {"coclustering.clusters": [2], "network.modules": 2}
    output = project.configure(**changed(**edits)).run()
    # The fresh run also has other cores, batches and order of rows, which must change nothing.
    fresh = fresh_copy(project, tmp_path / "fresh").configure(**changed(**edits, batches=1))
    sheet[-2::-1].to_csv(fresh.folder / "samples.tsv", sep="\t", index=False)
    fresh.run(cores=1)
    differing = {name for name, _ in project.checksums().items() ^ fresh.checksums().items()}
    assert differing == {"provenance.json"}  # It holds the config.
    assert '"k":3' not in (project.results / "report.html").read_text()

    assert "left over" in output
    assert "k3/domains.tsv" in (project.results / "work/leftovers.txt").read_text()
    assert own.with_name("domains.tsv").exists()
    project.run("remove_leftovers")
    assert list(own.parent.iterdir()) == [own]
    assert not project.pending()


def test_a_saved_mesh_gives_another_study_the_same_columns(finished, tmp_path):
    grid = finished.results / "all/mesh60"
    write_study(tmp_path, ["head"], genes=2).to_csv(tmp_path / "s.csv", index=False)
    other = Project(tmp_path).configure(
        samples="s.csv", batches="per_image", mesh={"template": str(grid / "mesh.json")}
    )
    assert other.pending("matrix")["outline"] == 2
    other.run("results/all/mesh60/matrix.tsv.gz")
    assert (other.results / "all/mesh60/locations.tsv").read_bytes() == (
        grid / "locations.tsv"
    ).read_bytes()
    assert list(table(other.results / "all/mesh60/matrix.tsv.gz")) == list(
        table(grid / "matrix.tsv.gz")
    )


def test_kills_and_a_full_disk_leave_nothing_that_passes_for_a_result(finished, tmp_path):
    project = fresh_copy(finished, tmp_path / "faulty")
    inputs = {path: path.read_bytes() for path in project.folder.rglob("*") if path.is_file()}
    quiet = {"cwd": project.folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    stages = {
        "all/mesh60/build_template.log": "all/mesh60/mesh.json",
        "all/mesh60/gather_matrix.log": "all/mesh60/matrix.tsv.gz",
        "all/mesh60/cocluster.k3.log": "all/mesh60/coclusters/k3/domains.tsv",
    }
    for log, output in stages.items():
        process = subprocess.Popen(project.command(), start_new_session=True, **quiet)
        while not (project.results / "logs" / log).exists():
            assert process.poll() is None
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        (project.results / output).write_text("half written")
        project.run("--unlock")

    # Writes past this size fail, as they do on a full disk.
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    assert subprocess.run(project.command(), preexec_fn=fill_disk, check=False, **quiet).returncode
    project.run("--unlock")
    project.run()
    assert project.checksums() == finished.checksums()
    assert all(path.read_bytes() == content for path, content in inputs.items())


def test_an_input_is_never_an_output(project):
    project.configure(**changed(mesh={"template": "results/all/mesh60/mesh.json"}))
    assert "would overwrite results/all/mesh60/mesh.json" in project.run(succeeds=False)
    assert (project.results / "all/mesh60/mesh.json").exists()
