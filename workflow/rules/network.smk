from embryomap.enrichment.tables import HubTerms, ModuleTerms
from embryomap.network.tables import FIGURES, KERNEL, NETWORKS, Network
from embryomap.settings import PENALTIES, lambdas, with_penalty

FIRST = 1  # These steps form the longest chain, so they start first and others fill in beside them.
FIXED_LAMBDA = SETTINGS["network"]["lambda"]
# Fixing a lambda that the sweep has anyway, under either penalty, must not rerun the sweep.
IS_SWEPT_ANYWAY = all(
    FIXED_LAMBDA in lambdas(with_penalty(SETTINGS["network"] | {"lambda": None}, penalty))
    for penalty in PENALTIES
)
SWEPT = dict(kernel=f"{GRID_WORK}/{KERNEL}", networks=f"{GRID_WORK}/{NETWORKS}")
SELECTED_TABLES = ["sweep", "edges", "places"]
if "anatomy" in ANNOTATIONS:
    SELECTED_TABLES.append("agreement")
NETWORK_TERMS = {}
if ANNOTATIONS:
    NETWORK_TERMS = dict(
        **tables(ModuleTerms),
        **{f"hub_{key}": path for key, path in tables(HubTerms).items()},
        terms_figure=figure(f"{GRID}/network/enrichment", "Enrichment"),
        hub_terms_figure=figure(f"{GRID}/network/hub_enrichment", "Enrichment"),
    )


rule sweep_lambdas:
    """Compute the kernel between the genes, and solve the graphical lasso at every lambda."""
    input:
        **PATTERNS,
        guard=guard("sweep_lambdas"),
    output:
        **tables(Network, "dropped"),
        **SWEPT,
    log:
        f"{GRID_LOGS}/sweep_lambdas.log",
    priority: FIRST
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(600, values=80, pairs=55),
        runtime=needs(10, pairs=2),
    params:
        control=control,
        settings=settings(
            "network",
            "features",
            "statistics",
            "penalty",
            "lambdas",
            "tolerance",
            "max_sweeps",
            lambda_=None if IS_SWEPT_ANYWAY else FIXED_LAMBDA,
        ),
    message:
        "Finding which genes go together"
    script:
        "../scripts/sweep_lambdas.py"


rule select_network:
    """Select one network from the sweep, and find the support and the places of its edges."""
    input:
        **SWEPT,
        **PATTERNS,
        anatomy=ANNOTATIONS.get("anatomy", []),
        guard=guard("select_network"),
    output:
        **tables(Network, *SELECTED_TABLES),
    log:
        f"{GRID_LOGS}/select_network.log",
    priority: FIRST
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(600, values=80, pairs=45),
        runtime=needs(10, pairs=2),
    params:
        control=control,
        stage=anatomy_stage,
        settings=settings(
            "network",
            "features",
            "statistics",
            "penalty",
            "edges_per_gene",
            "resamples",
            lambda_=FIXED_LAMBDA,
            seed=SEED,
        ),
    message:
        "Choosing the gene network, and testing its edges"
    script:
        "../scripts/select_network.py"


rule find_modules:
    """Cluster the selected network spectrally, find its hubs, test both for terms, and draw them."""
    input:
        **SWEPT,
        **tables(Network, "sweep", "edges", "places"),
        **BACKGROUND,
        cells=PATTERNS["cells"],
        guard=guard("find_modules"),
    output:
        **tables(Network, "modules", "hubs", "genes", "degrees", "summary"),
        **{f"{name}_figure": figure(f"{GRID}/network/{name}", "Network") for name in FIGURES},
        **NETWORK_TERMS,
        graphml=f"{GRID}/network/network.graphml",
    log:
        f"{GRID_LOGS}/find_modules.log",
    priority: FIRST
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(1000, images=20, pairs=30),
        runtime=needs(15, pairs=0.4),
    params:
        control=control,
        stage=anatomy_stage,
        enrichment=settings("enrichment", seed=SEED) if ANNOTATIONS else {},
        title=title,
        settings=settings("network", "modules", "hub_fraction", seed=SEED),
    message:
        "Grouping the network into modules"
    script:
        "../scripts/find_modules.py"


adds_to("network", rules.sweep_lambdas.output, rules.select_network.output, when=has_network)
adds_to("network", rules.find_modules.output, when=has_network)
adds_to_atlas(SWEPT.values(), when=has_network)
