# What each of the papers' experiments reads. They use the first configured grid.

from snakemake.settings.types import DeploymentMethod

from embryomap.reproduce.catalogue import jobs_have_opencv

UNDER_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
FREE_MESH = SOURCE != "matrix" and not SETTINGS["mesh"]["template"] and not BORROWS_MESH
AVAILABLE = {
    *FILES,
    *["images"] * (SOURCE != "matrix"),
    *["free mesh"] * FREE_MESH,
    *["terms"] * bool(ANNOTATIONS),
    *["opencv"] * jobs_have_opencv(UNDER_CONDA),
}
POSSIBLE = [name for name, experiment in EXPERIMENTS.items() if not experiment.obstacle(AVAILABLE)]


def paper_tables(kind):
    """The tables of one k, fitted in the paper's way, apart from the run's own."""
    names = {key: Path(table.name).name for key, table in kind.tables().items()}
    return {key: f"{GRID_WORK}/paper/k{{k}}/{name}" for key, name in names.items()}


def experiment_inputs(wildcards):
    base = GRIDS[0]

    def at(pattern, grids=(base,), ks=(PAPER_K,)):
        return expand(pattern, dataset=wildcards.dataset, grid=grids, k=ks)

    def maps(pattern):
        return at(pattern, ks=PAPER_KS) + at(pattern, PAPER_MESHES if FREE_MESH else [base])

    def domains(**where):
        outputs = rules.cocluster_as_published.output
        cells = at(PATTERNS["cells"], where.get("grids", [base]))
        return dict(
            domains=at(outputs.domains, **where),
            clusters=at(outputs.clusters, **where),
            cells=cells,
        )

    nulls = functools.partial(
        at, rules.enrich_as_published.output.null, ks=sorted(SETTINGS["reproduce"]["term_clusters"])
    )
    terms = dict(
        annotations=list(ANNOTATIONS.values()),
        **{key: at(PATTERNS[key])[0] for key in ("matrix", "symbols")},
    )
    network = terms | dict(
        kernel=at(rules.sweep_lambdas.output.kernel)[0],
        **{key: at(path)[0] for key, path in rules.fit_paper_network.output.items()},
        cells=at(PATTERNS["cells"]),
    )
    special = {
        "domains_by_k": domains(ks=PAPER_KS),
        "domains_by_mesh": domains(grids=PAPER_MESHES),
        "shuffled_order": dict(
            domains=maps(rules.cocluster_as_published.output.domains),
            shuffled=maps(rules.cocluster_shuffled.output[0]),
            cells=list(dict.fromkeys(maps(PATTERNS["cells"]))),
        ),
        "terms_by_k": dict(nulls=nulls()),
        "terms_by_mesh": dict(nulls=nulls([base, base.replace("mesh", "frise")])),
        "affinity_propagation": terms | dict(genes=at(rules.cocluster_as_published.output.genes)),
        "terms_on_domains": domains()
        | dict(enrichment=at(rules.enrich_as_published.output.terms)[0]),
        "sift_codebook": network
        | dict(
            outlines=each_chunk(rules.outline.output.outlines)(wildcards),
            review=at(rules.review_images.output.review)[0],
            pixels=each_chunk(rules.outline.output.checksums)(wildcards),
        ),
        "timecourse": network | dict(made=made("timecourse")),
    }
    return special.get(wildcards.experiment, network)


def experiment_settings(wildcards):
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
    return chosen | dict(module=experiment.module, title=f"{title(wildcards)}: {experiment.title}")


def experiment_results(wildcards):
    outputs = expand(rules.experiment.output, experiment=POSSIBLE, allow_missing=True)
    return for_study(outputs, rules.simulate.output, rules.list_experiments.output)


def experiment_notes(wildcards):
    notes = expand(rules.experiment.output.note, dataset=study().datasets, experiment=POSSIBLE)
    return [*notes, rules.simulate.output.note]


def experiment_plan(wildcards):
    obstacles = {name: experiment.obstacle(AVAILABLE) for name, experiment in EXPERIMENTS.items()}
    return dict(datasets=list(study().datasets), obstacles=obstacles)
