rule build_kernel:
    """Process features, and compute the kernel between genes' bags of images."""
    input:
        matrix=MATRIX,
        symbols=SYMBOLS,
    output:
        kernel=f"{GRID_WORK}/kernel.npz",
        dropped=f"{GRID}/network/dropped.tsv",
    log:
        f"{GRID_LOGS}/build_kernel.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(500, values=80),
        runtime=needs(5),
    params:
        settings=settings("network", "features", "statistics", control=control),
        code=code("build_kernel"),
    script:
        "../scripts/build_kernel.py"


rule sweep_lambdas:
    """Solve the graphical lasso at every lambda."""
    input:
        kernel=rules.build_kernel.output.kernel,
    output:
        networks=f"{GRID_WORK}/networks.npz",
    log:
        f"{GRID_LOGS}/sweep_lambdas.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(600, pairs=45),
        runtime=needs(10, pairs=2),
    params:
        settings=settings(
            "network", "tolerance", "max_sweeps", lambdas=lambdas(SETTINGS["network"])
        ),
        code=code("sweep_lambdas"),
    script:
        "../scripts/sweep_lambdas.py"


rule select_lambda:
    """Select one network from the sweep."""
    input:
        networks=rules.sweep_lambdas.output.networks,
    output:
        sweep=f"{GRID}/network/sweep.tsv",
    log:
        f"{GRID_LOGS}/select_lambda.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(500, pairs=5),
        runtime=needs(5),
    params:
        settings=settings("network", "lambda", "edges_per_gene"),
        code=code("select_lambda"),
    script:
        "../scripts/select_lambda.py"


rule list_edges:
    """Write the selected network's signed edges, with their support under resampling."""
    input:
        kernel=rules.build_kernel.output.kernel,
        networks=rules.sweep_lambdas.output.networks,
        sweep=rules.select_lambda.output.sweep,
        matrix=MATRIX,
        symbols=SYMBOLS,
        cells=CELLS,
    output:
        edges=f"{GRID}/network/edges.tsv",
    log:
        f"{GRID_LOGS}/list_edges.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(600, values=60, pairs=45),
        runtime=needs(10, pairs=2),
    params:
        settings=settings(
            "network", "features", "statistics", "resamples", control=control, seed=SEED
        ),
        code=code("list_edges"),
    script:
        "../scripts/list_edges.py"


rule find_modules:
    """Cluster the selected network spectrally."""
    input:
        kernel=rules.build_kernel.output.kernel,
        networks=rules.sweep_lambdas.output.networks,
        sweep=rules.select_lambda.output.sweep,
    output:
        modules=f"{GRID}/network/modules.tsv",
    log:
        f"{GRID_LOGS}/find_modules.log",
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
        kernel=rules.build_kernel.output.kernel,
        networks=rules.sweep_lambdas.output.networks,
        sweep=rules.select_lambda.output.sweep,
        edges=rules.list_edges.output.edges,
        modules=rules.find_modules.output.modules,
    output:
        hubs=f"{GRID}/network/hubs.tsv",
        genes=f"{GRID}/network/genes.tsv",
        degrees=f"{GRID}/network/degrees.tsv",
        summary=f"{GRID}/network/summary.tsv",
        graphml=f"{GRID}/network/network.graphml",
    log:
        f"{GRID_LOGS}/describe_network.log",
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
    """Draw the sweep, the degree distribution and the network."""
    input:
        sweep=rules.select_lambda.output.sweep,
        edges=rules.list_edges.output.edges,
        genes=rules.describe_network.output.genes,
        degrees=rules.describe_network.output.degrees,
        summary=rules.describe_network.output.summary,
    output:
        sweep=figure(f"{GRID}/network/sweep", "Network"),
        degrees=figure(f"{GRID}/network/degrees", "Network"),
        network=figure(f"{GRID}/network/network", "Network"),
    log:
        f"{GRID_LOGS}/draw_network.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(800),
        runtime=needs(5),
    params:
        settings=settings(title=title),
        code=code("draw_network"),
    script:
        "../scripts/draw_network.py"
