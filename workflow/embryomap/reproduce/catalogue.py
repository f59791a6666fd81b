"""Which of the papers' experiments there are, and what each one needs.

The Snakefile imports this module, so it must import no library. `experiments.py` has the function
that goes with each name.
"""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum
from importlib.util import find_spec

# Zhang et al. show maps for these values of k, and one map of PAPER_K domains on each mesh.
PAPER_KS = (10, 15, 20, 25, 30)
PAPER_K = 39
PAPER_MESHES = ("zhang300", "zhang600", "zhang1000")


class Requirement(Enum):
    """Something that a run may lack. Its value tells the user why an experiment is skipped."""

    IMAGES = "It needs images, and this run starts from a matrix."
    FREE_MESH = "It needs other meshes, and this run's mesh is fixed."
    TERMS = "It needs annotations."
    GO = "It needs annotations.ontology and annotations.gaf."
    ANATOMY = "It needs annotations.anatomy."
    TIMECOURSE = "It needs a timecourse."
    OPENCV = 'It needs OpenCV: pip install ".[sift]".'


@dataclass(frozen=True)
class Experiment:
    """The title of an experiment's figure, and what a run needs for it."""

    title: str
    needs: tuple[Requirement, ...] = ()

    def obstacle(self, available: Collection[Requirement]) -> str:
        """Say why a run with only these cannot do the experiment, or return "" if it can."""
        return next((need.value for need in self.needs if need not in available), "")


OTHER_MESHES = (Requirement.IMAGES, Requirement.FREE_MESH)
TERMS = (Requirement.TERMS,)
ANATOMY = (Requirement.ANATOMY,)

# These run on each dataset. GINI's simulation needs no data, and runs once for the study.
EXPERIMENTS = {
    "domains_by_k": Experiment("domains for k = 10 to 30"),
    "domains_by_mesh": Experiment("domains on three meshes", OTHER_MESHES),
    "shuffled_order": Experiment("domains after shuffling the matrix's order"),
    "terms_by_k": Experiment("GO terms against k", (Requirement.GO,)),
    "terms_by_mesh": Experiment(
        "GO terms on Zhang's mesh and Frise's", (*OTHER_MESHES, Requirement.GO)
    ),
    "affinity_propagation": Experiment("two ways of clustering", TERMS),
    "terms_on_domains": Experiment("enriched terms on their domains", TERMS),
    "regression": Experiment("genes regressed on their neighbours"),
    "small_network": Experiment("a small network"),
    "scale_free": Experiment("the scale-free fit"),
    "modularity": Experiment("edges within modules"),
    "hubs": Experiment("hubs and their neighbours", TERMS),
    "enrichment_by_lambda": Experiment("enrichment against lambda", ANATOMY),
    "enrichment_by_modules": Experiment("enrichment against modules", ANATOMY),
    "feature_processing": Experiment("ways of processing features", ANATOMY),
    "sift_codebook": Experiment(
        "triangles against SIFT", (Requirement.IMAGES, Requirement.ANATOMY, Requirement.OPENCV)
    ),
    "timecourse": Experiment(
        "the time-course network", (Requirement.TIMECOURSE, Requirement.ANATOMY)
    ),
}


def jobs_have_opencv(under_conda: bool) -> bool:
    """Say whether jobs can import OpenCV. Under conda they always can, from envs/embryomap.yaml."""
    return under_conda or find_spec("cv2") is not None


def list_experiments(
    obstacles: dict[str, str], outcomes: dict[str, dict[str, str]]
) -> list[dict[str, str]]:
    """Return the rows of experiments.tsv, which says what ran, and what was skipped and why.

    `obstacles` has each experiment's `obstacle`. For each dataset, `outcomes` has the experiments
    that were tried, each with the reason why the data did not allow it, or with "".
    """
    rows = [{"dataset": "", "experiment": "simulation", "status": "done", "reason": ""}]
    for dataset, tried in outcomes.items():
        for name, obstacle in obstacles.items():
            reason = tried.get(name, obstacle)
            status = "skipped" if reason else "done"
            rows.append(
                {"dataset": dataset, "experiment": name, "status": status, "reason": reason}
            )
    return rows
