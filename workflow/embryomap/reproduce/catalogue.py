"""Which of the papers' experiments there are, and what each one needs."""

from collections.abc import Collection
from dataclasses import dataclass
from importlib.util import find_spec

PAPER_KS, PAPER_K, PAPER_MESHES = (10, 15, 20, 25, 30), 39, ("mesh300", "mesh600", "mesh1000")
NEEDS = {
    "images": "It needs images, and this run starts from a matrix.",
    "free mesh": "It needs other meshes, and this run's mesh is fixed.",
    "terms": "It needs annotations.",
    "gaf": "It needs annotations.ontology and annotations.gaf.",
    "anatomy": "It needs annotations.anatomy.",
    "timecourse": "It needs a timecourse.",
    "opencv": 'It needs OpenCV: pip install ".[sift]".',
}


def jobs_have_opencv(under_conda: bool) -> bool:
    """Under conda, jobs run in envs/embryomap.yaml, which has it whatever the host has."""
    return under_conda or find_spec("cv2") is not None


@dataclass(frozen=True)
class Experiment:
    """`module` is in `embryomap.reproduce`."""

    title: str
    module: str
    needs: tuple[str, ...] = ()

    def obstacle(self, available: Collection[str]) -> str:
        return next((NEEDS[need] for need in self.needs if need not in available), "")


EXPERIMENTS = {
    "domains_by_k": Experiment("domains for k = 10 to 30", "domain_maps"),
    "domains_by_mesh": Experiment(
        "domains on three meshes", "domain_maps", ("images", "free mesh")
    ),
    "shuffled_order": Experiment("domains after shuffling the matrix's order", "shuffled_order"),
    "terms_by_k": Experiment("GO terms against k", "terms_by_mesh", ("gaf",)),
    "terms_by_mesh": Experiment(
        "GO terms on our mesh and Frise's", "terms_by_mesh", ("images", "free mesh", "gaf")
    ),
    "affinity_propagation": Experiment(
        "two ways of clustering", "affinity_propagation", ("terms",)
    ),
    "terms_on_domains": Experiment(
        "enriched terms on their domains", "terms_on_domains", ("terms",)
    ),
    "regression": Experiment("genes regressed on their neighbours", "regression"),
    "small_network": Experiment("a small network", "small_network"),
    "scale_free": Experiment("the scale-free fit", "scale_free"),
    "modularity": Experiment("edges within modules", "modularity"),
    "hubs": Experiment("hubs and their neighbours", "hubs", ("terms",)),
    "enrichment_by_lambda": Experiment(
        "enrichment against lambda", "enrichment_by_lambda", ("anatomy",)
    ),
    "enrichment_by_modules": Experiment(
        "enrichment against modules", "enrichment_by_modules", ("anatomy",)
    ),
    "feature_processing": Experiment(
        "ways of processing features", "feature_processing", ("anatomy",)
    ),
    "sift_codebook": Experiment(
        "triangles against SIFT", "sift_codebook", ("images", "anatomy", "opencv")
    ),
    "timecourse": Experiment("the time-course network", "timecourse", ("timecourse", "anatomy")),
}
