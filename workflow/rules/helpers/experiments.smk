# What each of the papers' experiments reads. They use the first configured count of triangles.

from snakemake.settings.types import DeploymentMethod

from embryomap.reproduce.catalogue import Requirement, jobs_have_opencv
from embryomap.settings import lambdas, with_penalty

UNDER_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
FREE_MESH = SOURCE != "matrix" and not SETTINGS["mesh"]["template"] and not BORROWS_MESH
# Zhang et al. mesh each dataset's own ellipse, where we stretch one standard mesh.
PAPER_GRID = GRIDS[0].replace("mesh", "zhang") if FREE_MESH else GRIDS[0]
IS_AVAILABLE = {
    Requirement.IMAGES: SOURCE != "matrix",
    Requirement.FREE_MESH: FREE_MESH,
    Requirement.TERMS: bool(ANNOTATIONS),
    Requirement.GO: "gaf" in FILES,
    Requirement.ANATOMY: "anatomy" in FILES,
    Requirement.TIMECOURSE: "timecourse" in FILES,
    Requirement.OPENCV: jobs_have_opencv(UNDER_CONDA),
}
AVAILABLE = [requirement for requirement in Requirement if IS_AVAILABLE[requirement]]
OBSTACLES = {name: experiment.obstacle(AVAILABLE) for name, experiment in EXPERIMENTS.items()}
POSSIBLE = [name for name, obstacle in OBSTACLES.items() if not obstacle]
PAPER_NETWORK = with_penalty(SETTINGS["network"], "single")


def paper_tables(kind):
    """Return the paths of one k's tables as published, which are kept apart from the run's own."""
    names = {key: Path(table.name).name for key, table in kind.tables().items()}
    return {key: f"{GRID_WORK}/paper/k{{k}}/{name}" for key, name in names.items()}


def experiment_inputs(wildcards):
    """Return the files that an experiment reads. Those not named below read the network."""
    base, published = PAPER_GRID, rules.cocluster_as_published.output

    def at(pattern, grids=(base,), ks=(PAPER_K,)):
        """Return this dataset's file for each of these grids and values of k."""
        return expand(pattern, dataset=wildcards.dataset, grid=grids, k=ks)

    def maps(pattern):
        """Return the file for every map that the paper shows."""
        return at(pattern, ks=PAPER_KS) + at(pattern, PAPER_MESHES if FREE_MESH else [base])

    def domains(grids=(base,), ks=(PAPER_K,)):
        return dict(
            domains=at(published.domains, grids, ks),
            clusters=at(published.clusters, grids, ks),
            cells=at(PATTERNS["cells"], grids),
        )

    def nulls(*grids):
        ks = sorted(SETTINGS["reproduce"]["term_clusters"])
        return dict(nulls=at(rules.enrich_as_published.output.null, grids, ks))

    terms = dict(
        annotations=list(ANNOTATIONS.values()),
        **{key: at(PATTERNS[key])[0] for key in ("matrix", "symbols")},
    )
    network = terms | dict(
        kernel=at(rules.sweep_lambdas.output.kernel)[0],
        **{key: at(path)[0] for key, path in rules.fit_paper_network.output.items()},
        cells=at(PATTERNS["cells"]),
    )
    if wildcards.experiment == "sift_codebook":  # A matrix has no chunks to ask for.
        return network | dict(
            outlines=each_chunk(rules.outline.output.outlines)(wildcards),
            review=at(rules.review_images.output.review)[0],
            pixels=each_chunk(rules.outline.output.checksums)(wildcards),
        )
    special = {
        "domains_by_k": domains(ks=PAPER_KS),
        "domains_by_mesh": domains(grids=PAPER_MESHES),
        "shuffled_order": dict(
            domains=maps(published.domains),
            shuffled=maps(rules.cocluster_shuffled.output[0]),
            cells=list(dict.fromkeys(maps(PATTERNS["cells"]))),
        ),
        "terms_by_k": nulls(base),
        "terms_by_mesh": nulls(base, base.replace("zhang", "frise")),
        "affinity_propagation": terms | dict(genes=at(published.genes)),
        "terms_on_domains": domains()
        | dict(enrichment=at(rules.enrich_as_published.output.terms)[0]),
        "timecourse": network | dict(made=made("timecourse")),
    }
    return special.get(wildcards.experiment, network)


def experiment_settings(wildcards):
    """Return the settings of an experiment's Evidence."""
    experiment = EXPERIMENTS[wildcards.experiment]
    chosen = PAPER_NETWORK | SETTINGS["reproduce"]
    chosen |= dict(
        enrichment=SETTINGS["enrichment"],
        seed=SEED,
        control=control(wildcards),
        stage=anatomy_stage(wildcards),
    )
    if wildcards.experiment == "sift_codebook":
        chosen |= dict(
            rows=STAINS(wildcards), stacks=STACKS(wildcards), measure=SETTINGS["imaging"]["measure"]
        )
    if wildcards.experiment == "timecourse":
        chosen |= dict(files=watched("timecourse", "gene_ids"))
    heading = f"{title(wildcards)}: {experiment.title}"
    return chosen | dict(experiment=wildcards.experiment, title=heading)


def experiment_files(wildcards):
    """Return the files of the user's that an experiment reads."""
    if wildcards.experiment == "timecourse":
        return planned(GIVEN_FILES.get("timecourse"), GIVEN_FILES.get("gene_ids"))
    return planned_images(wildcards) if wildcards.experiment == "sift_codebook" else planned()


def experiment_results(wildcards):
    """Return every file of the target `reproduce`."""
    outputs = expand(rules.experiment.output, experiment=POSSIBLE, allow_missing=True)
    return for_study(outputs, rules.simulate.output, rules.list_experiments.output)


def experiment_notes(wildcards):
    """Return the files in which the experiments say whether the data allowed them."""
    return expand(rules.experiment.output.note, dataset=study().datasets, experiment=POSSIBLE)
