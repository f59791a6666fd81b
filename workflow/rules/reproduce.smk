# The papers' experiments use maps and a network of their own, which are fitted as published.

PAPER_FITTING = ("coclustering", "restarts", "max_steps", "tolerance")


use rule cocluster as cocluster_as_published with:
    input:
        **PATTERNS,
        guard=guard("cocluster_as_published"),
    output:
        **paper_tables(Domains),
    log:
        f"{GRID_LOGS}/cocluster_as_published.k{{k}}.log",
    params:
        control=control,
        settings=settings(*PAPER_FITTING, method="paper", splits=0, seed=SEED),


rule enrich_as_published:
    """Test the co-clusters of one k for enriched terms, without strata."""
    input:
        **BACKGROUND,
        genes=rules.cocluster_as_published.output.genes,
        tile_genes=rules.cocluster_as_published.output.tile_genes,
        guard=guard("enrich_as_published"),
    output:
        **paper_tables(DomainTerms),
    log:
        f"{GRID_LOGS}/enrich_as_published.k{{k}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(1000, images=20),
        runtime=needs(10),
    params:
        control=control,
        stage=anatomy_stage,
        settings=settings("enrichment", stratified=False, seed=SEED),
    message:
        "Testing what each domain's genes have in common"
    script:
        "../scripts/enrich_as_published.py"


rule cocluster_shuffled:
    """Co-cluster again, with stains and locations in a random order."""
    input:
        **PATTERNS,
        guard=guard("cocluster_shuffled"),
    output:
        f"{GRID_WORK}/shuffled/k{{k}}/domains.tsv",
    log:
        f"{GRID_LOGS}/cocluster_shuffled.k{{k}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(600, values=80, location_pairs=16),
        runtime=needs(10, values=5),
    params:
        control=control,
        settings=settings(*PAPER_FITTING, method="paper", seed=SEED),
    message:
        "Co-clustering the shuffled matrix"
    script:
        "../scripts/cocluster_shuffled.py"


rule fit_paper_network:
    """Fit the network with the paper's single lambda, apart from the run's own."""
    input:
        kernel=rules.sweep_lambdas.output.kernel,
        guard=guard("fit_paper_network"),
    output:
        networks=f"{GRID_WORK}/paper_network/{NETWORKS}",
        sweep=f"{GRID_WORK}/paper_network/sweep.tsv",
        modules=f"{GRID_WORK}/paper_network/modules.tsv",
        hubs=f"{GRID_WORK}/paper_network/hubs.tsv",
    log:
        f"{GRID_LOGS}/fit_paper_network.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(600, pairs=55),
        runtime=needs(10, pairs=2),
    params:
        sweep=settings(
            "network", "tolerance", "max_sweeps", penalty="single", lambdas=lambdas(PAPER_NETWORK)
        ),
        settings=settings(
            "network",
            "lambda",
            "modules",
            "hub_fraction",
            edges_per_gene=PAPER_NETWORK["edges_per_gene"],
        ),
    message:
        "Fitting the network as published"
    script:
        "../scripts/fit_paper_network.py"


rule experiment:
    """Run one of the papers' experiments on one dataset."""
    input:
        unpack(experiment_inputs),
        guard=guard("experiment"),
    output:
        table=f"{RESULTS}/{{dataset}}/reproduce/{{experiment}}.tsv",
        figure=figure(f"{RESULTS}/{{dataset}}/reproduce/{{experiment}}", "Reproduce"),
        note=f"{WORK}/{{dataset}}/reproduce/{{experiment}}.txt",
    log:
        f"{LOGS}/{{dataset}}/reproduce/{{experiment}}.log",
    wildcard_constraints:
        experiment="|".join(EXPERIMENTS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(1500, images=250, pairs=45),
        runtime=needs(30, images=5),
    params:
        settings=experiment_settings,
        planned=experiment_files,
    message:
        "Running the experiment {wildcards.experiment}"
    script:
        "../scripts/experiment.py"


rule simulate:
    """Run GINI's simulation with dependent samples, which needs no data."""
    input:
        guard=guard("simulate"),
    output:
        table=f"{RESULTS}/reproduce/simulation.tsv",
        figure=figure(f"{RESULTS}/reproduce/simulation", "Reproduce"),
        note=f"{WORK}/simulation.txt",
    log:
        f"{LOGS}/simulate.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(500),
        runtime=needs(20),
    params:
        settings=settings(
            "reproduce",
            "simulation_runs",
            seed=SEED,
            experiment="simulation",
            title="Synthetic chain of 50 genes: the network from dependent samples",
        ),
    message:
        "Running GINI's simulation"
    script:
        "../scripts/experiment.py"


rule list_experiments:
    """Say which experiments ran, and which were skipped and why."""
    input:
        notes=experiment_notes,
        simulation=rules.simulate.output.note,
        guard=guard("list_experiments"),
    output:
        f"{RESULTS}/reproduce/experiments.tsv",
    log:
        f"{LOGS}/list_experiments.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(500),
        runtime=needs(5),
    params:
        obstacles=lambda _: OBSTACLES,
    message:
        "Listing the experiments"
    script:
        "../scripts/list_experiments.py"
