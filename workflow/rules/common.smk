# The config, the paths, and the study that the config describes.

import functools
import os
import string
import sys
from collections import defaultdict
from pathlib import Path

WORKFLOW = Path(str(workflow.current_basedir)).resolve().parent

# A checkout runs its own library, whatever else is installed. Jobs inherit the path.
if (WORKFLOW / "embryomap").is_dir():
    sys.path.insert(0, str(WORKFLOW))
    os.environ.update(
        PYTHONPATH=os.pathsep.join(filter(None, [str(WORKFLOW), os.getenv("PYTHONPATH")]))
    )

# Left to itself, glibc returns each image's arrays to the system, and a third of a job's time
# goes on asking for them again.
os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(2**25))
os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(2**27))

from embryomap.study.warm_start import WarmStart

# First of all, so that it warms up while the run is planned. Forking a process that has loaded
# such libraries is known to be safe on Linux alone.
MAY_RUN_JOBS = workflow.is_main_process and not workflow.output_settings.dryrun
WARM_START = MAY_RUN_JOBS and sys.platform == "linux" and WarmStart()

import pandas as pd
from snakemake.exceptions import IncompleteCheckpointException

from embryomap.checksums import Checksums, short_digest
from embryomap.errors import InputError, raise_problems
from embryomap.io.download_cache import RetryPolicy, cached_path
from embryomap.io.sheets.labels import dataset_title
from embryomap.measure.listing import image_summary
from embryomap.settings import lambdas
from embryomap.study.config import missing_files, refuse_repeated_keys, resolve_config, user_files
from embryomap.study.plan import corrections_for_atlas, excluded_embryos
from embryomap.reproduce.catalogue import EXPERIMENTS, PAPER_K, PAPER_KS, PAPER_MESHES
from embryomap.study.reference import open_reference
from embryomap.study.resources import Need, Size
from embryomap.study.plan import as_params, plan_study, source_of
from embryomap.study.triggers import LIBRARY, Digested, code_digest
from embryomap.io.results import matrix as matrix_files
from embryomap.io.results import matrix as traces_file
from embryomap.patterns import MOST_MAPS
from embryomap.io.results.images import GENE_NAMES, IMAGES
from embryomap.io.results.matrix import PATTERN_FILES
from embryomap.io.results.mesh import read_named_mesh


configfile: "config.yaml" if Path("config.yaml").exists() else WORKFLOW.parent / "config.yaml"


def checked(function, *arguments):
    """Stop with the message alone, where a user's input is at fault."""
    try:
        return function(*arguments)
    except InputError as error:
        raise WorkflowError(str(error)) from None


checked(refuse_repeated_keys, workflow.configfiles)
SETTINGS = checked(resolve_config, config)
checked(raise_problems, list(missing_files(SETTINGS).values()))
SOURCE = source_of(SETTINGS)
ANALYSES = ("phenotypes", "domains", "network", "enrichment", "prediction", "placement")
SEED = SETTINGS["seed"]
ENVIRONMENT = str(WORKFLOW.parent / "envs/embryomap.yaml")

RESULTS = SETTINGS["results"]
WORK = f"{RESULTS}/work"
LOGS = f"{RESULTS}/logs"
DEMO = f"{RESULTS}/demo"
GRID = f"{RESULTS}/{{dataset}}/{{grid}}"
GRID_WORK = f"{WORK}/{{dataset}}/{{grid}}"
PATTERNS = {key: f"{GRID}/{name}" for key, name in PATTERN_FILES.items()}
GENE_MATRIX = f"{GRID}/{matrix_files.GENE_MATRIX}"
TRACES = f"{GRID}/{traces_file.TRACES}"
GRID_LOGS = f"{LOGS}/{{dataset}}/{{grid}}"

STACK_KEYS = ("z_projection", "pages", "camera_bits")
CHECKSUMS = Checksums(Path(WORK, "checksums.json"))
checksum = functools.cache(functools.partial(checked, CHECKSUMS))

REFERENCE = SETTINGS["reference"] and checked(open_reference, SETTINGS["reference"], RESULTS)
BORROWS_MESH = bool(REFERENCE) and REFERENCE.grid != "given" and not SETTINGS["mesh"]["template"]

if SOURCE == "matrix":
    GRIDS = ["given"]
elif SETTINGS["mesh"]["template"]:
    GRIDS = [checked(read_named_mesh, SETTINGS["mesh"]["template"])[0]]
elif BORROWS_MESH:
    GRIDS = [REFERENCE.grid]
else:
    GRIDS = [f"mesh{count}" for count in sorted(SETTINGS["mesh"]["triangles"])]
KS = sorted(SETTINGS["coclustering"]["clusters"])

DEMO_FILES = {
    "ontology": f"{DEMO}/ontology.obo",
    "gaf": f"{DEMO}/genes.gaf",
    "anatomy": f"{DEMO}/anatomy.csv",
    "timecourse": f"{DEMO}/timecourse.tsv",
}
GIVEN_FILES = {
    key: path
    for key, path in dict(SETTINGS["annotations"], timecourse=SETTINGS["timecourse"]).items()
    if path
}
BDGP = SETTINGS["bdgp"] or {}
DOWNLOADED_FILES = {
    key: cached_path(BDGP[key], BDGP["folder"])
    for key in ("ontology", "gaf", "anatomy")
    if BDGP.get(key) and key not in GIVEN_FILES
}
FILES = (DEMO_FILES if SOURCE == "demo" else DOWNLOADED_FILES) | GIVEN_FILES
RECEIPTS = f"{WORK}/downloads"
ANNOTATIONS = {
    kind: f"{WORK}/annotations/{kind}.npz"
    for kind in ("gaf", "anatomy", "gene_sets")
    if kind in FILES
}


report: str(WORKFLOW / "captions/workflow.rst")


wildcard_constraints:
    dataset=r"[\w-]+",
    grid=r"(?:mesh|frise)\d+|given",
    batch=r"\w+",
    k=r"\d+",


def image_list(wildcards):
    """An input for rules whose params need the study. Their params tell if it changed."""
    return ancient(rules.download_image_list.output[0]) if BDGP else []


def study():
    """BDGP's study is known only once its image list is here: the workflow's one checkpoint."""
    receipt = Path(checkpoints.download_image_list.get().output[0]).read_text() if BDGP else None
    return planned(receipt)


@functools.cache
def planned(receipt):
    """Planned anew only if BDGP's list has changed."""
    return checked(plan_study, SETTINGS, suggested_ranges)


def suggested_ranges(rows):
    from embryomap.measure.staging import suggest_ranges  # Slow to import.

    stacks = {key: SETTINGS["imaging"][key] for key in STACK_KEYS}
    return suggest_ranges(rows, stacks, checksum, Path(WORK, "stages.json"))


if not BDGP:
    study()
elif "connections" not in workflow.global_resources:
    workflow.register_resource("connections", BDGP["connections"])
