# The config, the paths, and the study that the config describes.

import atexit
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

import pandas as pd
from snakemake.exceptions import IncompleteCheckpointException

from embryomap.cocluster.choosing import too_few_genes
from embryomap.checksums import Checksums, Digested, PlannedFiles, short_digest
from embryomap.errors import InputError
from embryomap.io.download_cache import RetryPolicy, cached_path
from embryomap.io.sheets.labels import dataset_title
from embryomap.study.config import missing_files, refuse_repeated_keys, resolve_config, user_files
from embryomap.study.config import as_typed
from embryomap.study.plan import corrections_for_atlas, excluded_embryos, pictures_read
from embryomap.reproduce.catalogue import EXPERIMENTS, PAPER_K, PAPER_KS, PAPER_MESHES
from embryomap.study.design import design_of_dataset
from embryomap.study.reference import open_reference
from embryomap.study.resources import Need, Size
from embryomap.study.plan import as_params, plan_study, source_of
from embryomap.study.workspace import Workspace
from embryomap.io.results import matrix as matrix_files
from embryomap.measure.listing import listed_columns
from embryomap.patterns import MOST_MAPS
from embryomap.io.results.images import EMBRYOS, GENE_NAMES, IMAGES
from embryomap.io.results.matrix import PATTERN_FILES
from embryomap.io.results.mesh import MESH_GRIDS, read_named_mesh


configfile: "config.yaml" if Path("config.yaml").exists() else WORKFLOW.parent / "config.yaml"


def checked(function, *arguments):
    """Stop with the message alone, where a user's input is at fault."""
    try:
        return function(*arguments)
    except InputError as error:
        raise WorkflowError(str(error)) from None


checked(refuse_repeated_keys, workflow.configfiles)
CONFIG_FILES = [*workflow.configfiles, *workflow.overwrite_configfiles]  # In the order they apply.
TYPED = as_typed(config, CONFIG_FILES, workflow.config_settings.config_args or ())
SETTINGS = checked(resolve_config, TYPED)
SOURCE = source_of(SETTINGS)
SEED = SETTINGS["seed"]
ENVIRONMENT = str(WORKFLOW.parent / "envs/embryomap.yaml")

RESULTS = SETTINGS["results"]
WORK = f"{RESULTS}/work"
LOGS = f"{RESULTS}/logs"
DEMO = f"{RESULTS}/demo"
GRID = f"{RESULTS}/{{dataset}}/{{grid}}"
GRID_WORK = f"{WORK}/{{dataset}}/{{grid}}"
PATTERNS = {key: f"{GRID}/{name}" for key, name in PATTERN_FILES.items()}
PATTERNS["stains"] = f"{GRID}/{matrix_files.STAINS}"
GENE_MATRIX = f"{GRID}/{matrix_files.GENE_MATRIX}"
TRACES = f"{GRID}/{matrix_files.TRACES}"
GRID_LOGS = f"{LOGS}/{{dataset}}/{{grid}}"

STACK_KEYS = ("z_projection", "pages", "camera_bits", "gamma")


# This rule comes first, because its output shows where the results are under a module's `prefix`.
include: "keep.smk"


WORKSPACE = Workspace(Path(rules.keep_copy.output[0]).parents[3])
checked(WORKSPACE.refuse_if_in_use)
STAMP = local(str(WORKSPACE.stamp()))
CHECKSUMS = Checksums(WORKSPACE.records / "checksums.json")
atexit.register(CHECKSUMS.save)
checksum = functools.cache(functools.partial(checked, CHECKSUMS))

# A file that is missing now may be made by a rule of the user's, on which every later run waits too.
MISSING_FILES = missing_files(SETTINGS)
WAITS_FOR_FILES = bool(MISSING_FILES) or (WORKSPACE.folder / "work/files_are_made").exists()
if SETTINGS["mesh"]["template"] in MISSING_FILES:
    raise WorkflowError(MISSING_FILES[SETTINGS["mesh"]["template"]])  # It names the grid.
for problem in MISSING_FILES.values():
    logger.warning(f"{problem} The run will stop unless a rule of yours makes it.")

NAMED_FILES = [] if WAITS_FOR_FILES else user_files(SETTINGS).values()
checked(WORKSPACE.hold_to_plan, [SETTINGS, *map(checksum, NAMED_FILES)], workflow.remote_exec)

REFERENCE = SETTINGS["reference"] and checked(
    open_reference, SETTINGS["reference"], WORKSPACE.folder
)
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
    "ontology": "ontology.obo",
    "gaf": "genes.gaf",
    "anatomy": "anatomy.csv",
    "timecourse": "timecourse.tsv",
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
if SOURCE == "demo":
    FILES = {key: f"{WORKSPACE.folder}/demo/{name}" for key, name in DEMO_FILES.items()}
    FILES |= GIVEN_FILES
else:
    FILES = DOWNLOADED_FILES | GIVEN_FILES
RECEIPTS = f"{WORK}/downloads"
ANNOTATIONS = {
    kind: f"{WORK}/annotations/{kind}.npz"
    for kind in ("gaf", "anatomy", "gene_sets")
    if kind in FILES
}


report: str(WORKFLOW / "captions/workflow.rst")


wildcard_constraints:
    dataset=r"[\w-]+",
    grid=f"{MESH_GRIDS}|given",
    chunk=r"\w+",
    k=r"\d+",


def study():
    """Return the study. If a job must first supply its files, Snakemake asks again after that job."""
    if WAITS_FOR_FILES:
        checkpoints.wait_for_files.get()
    if BDGP:
        checkpoints.download_image_list.get()
    return planned_study()


@functools.cache
def planned_study():
    return checked(plan_study, SETTINGS | {"results": str(WORKSPACE.folder)}, suggested_ranges)


def suggested_ranges(rows):
    from embryomap.measure.staging import suggest_ranges  # Slow to import.

    stacks = {key: SETTINGS["imaging"][key] for key in STACK_KEYS}
    return suggest_ranges(rows, stacks, checksum, WORKSPACE.records / "stages.json")


if not BDGP and not WAITS_FOR_FILES:
    study()  # Planning now reports a fault in the sheet without Snakemake's traceback around it.
