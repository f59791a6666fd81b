from embryomap.network.tables import KERNEL, NETWORKS, Network
from embryomap.settings import PENALTIES, with_penalty

# Only a job knows whether its kernel has enough genes for the scaled penalty, so it gets both.
BY_PENALTY = {name: with_penalty(SETTINGS["network"], name) for name in PENALTIES}
PAPER_NETWORK = BY_PENALTY["single"]
FIRST = 1  # These steps form the longest chain, and others can fill the cores beside them.
SELECTED = dict(
    kernel=f"{GRID_WORK}/{KERNEL}", networks=f"{GRID_WORK}/{NETWORKS}", **tables(Network, "sweep")
)


rule build_kernel:
    """Process features, and compute the kernel between genes' bags of images."""
    input:
        **PATTERNS,
    output:
        **tables(Network, "dropped"),
        kernel=SELECTED["kernel"],
    log:
        f"{GRID_LOGS}/build_kernel.log",
    priority: FIRST
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(500, values=80),
        runtime=needs(5),
    params:
        control=control,
        settings=settings("network", "features", "statistics"),
        code=code("build_kernel"),
    script:
        "../scripts/build_kernel.py"


rule sweep_lambdas:
    """Solve the graphical lasso at every lambda."""
    input:
        kernel=rules.build_kernel.output.kernel,
    output:
        networks=SELECTED["networks"],
    log:
        f"{GRID_LOGS}/sweep_lambdas.log",
    priority: FIRST
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(600, pairs=55),
        runtime=needs(10, pairs=2),
    params:
        settings=settings("network", "tolerance", "max_sweeps"),
        penalty=SETTINGS["network"]["penalty"],
        lambdas={name: lambdas(network) for name, network in BY_PENALTY.items()},
        code=code("sweep_lambdas"),
    script:
        "../scripts/sweep_lambdas.py"


rule select_lambda:
    """Select one network from the sweep."""
    input:
        networks=rules.sweep_lambdas.output.networks,
    output:
        **tables(Network, "sweep"),
    log:
        f"{GRID_LOGS}/select_lambda.log",
    priority: FIRST
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(500, pairs=5),
        runtime=needs(5),
    params:
        settings=settings("network", "penalty", "lambda"),
        edges_per_gene={name: network["edges_per_gene"] for name, network in BY_PENALTY.items()},
        code=code("select_lambda"),
    script:
        "../scripts/select_lambda.py"


rule list_edges:
    """Write the selected network's signed edges, with their support under resampling."""
    input:
        **SELECTED,
        **PATTERNS,
    output:
        **tables(Network, "edges"),
    log:
        f"{GRID_LOGS}/list_edges.log",
    priority: FIRST
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(600, values=60, pairs=45),
        runtime=needs(10, pairs=2),
    params:
        control=control,
        settings=settings("network", "features", "statistics", "resamples", seed=SEED),
        code=code("list_edges"),
    script:
        "../scripts/list_edges.py"


rule locate_edges:
    """Find where on the embryo the selected network's edges lie."""
    input:
        **SELECTED,
        **PATTERNS,
    output:
        **tables(Network, "places"),
    log:
        f"{GRID_LOGS}/locate_edges.log",
    priority: FIRST
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(600, values=80, pairs=5),
        runtime=needs(5),
    params:
        control=control,
        settings=settings("network", "features"),
        code=code("locate_edges"),
    script:
        "../scripts/locate_edges.py"


rule find_modules:
    """Cluster the selected network spectrally."""
    input:
        **SELECTED,
    output:
        **tables(Network, "modules"),
    log:
        f"{GRID_LOGS}/find_modules.log",
    priority: FIRST
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(500, pairs=30),
        runtime=needs(5, pairs=0.2),
    params:
        settings=settings("network", "modules"),
        code=code("find_modules"),
    script:
        "../scripts/find_modules.py"


rule describe_network:
    """Find hubs and the degree distribution, and lay the network out."""
    input:
        **SELECTED,
        edges=rules.list_edges.output.edges,
        modules=rules.find_modules.output.modules,
    output:
        **tables(Network, "hubs", "genes", "degrees", "summary"),
        graphml=f"{GRID}/network/network.graphml",
    log:
        f"{GRID_LOGS}/describe_network.log",
    priority: FIRST
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(600, pairs=10),
        runtime=needs(10, pairs=0.2),
    params:
        settings=settings("network", "hub_fraction", seed=SEED),
        code=code("describe_network"),
    script:
        "../scripts/describe_network.py"


rule draw_network:
    """Draw the sweep, the degree distribution, the network and where its edges lie."""
    input:
        **tables(Network, "sweep", "edges", "genes", "degrees", "summary", "places"),
        cells=PATTERNS["cells"],
    output:
        places=figure(f"{GRID}/network/places", "Network"),
        sweep=figure(f"{GRID}/network/sweep", "Network"),
        degrees=figure(f"{GRID}/network/degrees", "Network"),
        network=figure(f"{GRID}/network/network", "Network"),
    log:
        f"{GRID_LOGS}/draw_network.log",
    priority: FIRST
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(800),
        runtime=needs(5),
    params:
        title=title,
        code=code("draw_network"),
    script:
        "../scripts/draw_network.py"


rule score_edges:
    """Measure how well the edges agree with anatomy terms, at every lambda."""
    input:
        **SELECTED,
        anatomy=f"{WORK}/annotations/anatomy.npz",
    output:
        **tables(Network, "agreement"),
    log:
        f"{GRID_LOGS}/score_edges.log",
    priority: FIRST
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(600, pairs=5),
        runtime=needs(5),
    params:
        settings=settings(stage=anatomy_stage),
        code=code("score_edges"),
    script:
        "../scripts/score_edges.py"


adds_to("network", rules.build_kernel.output, rules.select_lambda.output, rules.list_edges.output)
adds_to("network", rules.find_modules.output, rules.describe_network.output)
adds_to("network", rules.locate_edges.output, rules.draw_network.output)
if "anatomy" in ANNOTATIONS:
    adds_to("network", rules.score_edges.output)
ATLAS_WORK_FILES.extend([SELECTED["kernel"], SELECTED["networks"]])
