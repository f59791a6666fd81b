rule profiles:
    """Write and draw the profiles along both axes, for each embryo and gene."""
    input:
        matrix=MATRIX,
        symbols=SYMBOLS,
        cells=CELLS,
    output:
        embryos=f"{GRID}/profiles.tsv.gz",
        genes=f"{GRID}/gene_profiles.tsv.gz",
        figure=figure(f"{GRID}/profiles", "Profiles"),
    log:
        f"{GRID_LOGS}/profiles.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(600, images=80, values=30),
        runtime=needs(10),
    params:
        settings=settings("profiles", title=title),
        code=code("profiles"),
    script:
        "../scripts/profiles.py"


rule compare_conditions:
    """Test where each condition differs from the control, gene by gene."""
    input:
        matrix=MATRIX,
        symbols=SYMBOLS,
        cells=CELLS,
    output:
        summary=f"{GRID}/conditions/summary.tsv",
        differences=f"{GRID}/conditions/differences.tsv.gz",
        figure=figure(f"{GRID}/conditions/differences", "Conditions"),
    log:
        f"{GRID_LOGS}/compare_conditions.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(800, values=300),
        runtime=needs(10, images=5),
    params:
        batches=batch_of_image,
        test=settings("conditions", control=control, seed=SEED),
        settings=settings(title=title),
        code=code("compare_conditions"),
    script:
        "../scripts/compare_conditions.py"


rule place:
    """Place each gene in the reference's domains, and among its genes."""
    input:
        matrix=MATRIX,
        symbols=SYMBOLS,
        cells=CELLS,
    output:
        f"{GRID}/placement.tsv",
    log:
        f"{GRID_LOGS}/place.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(2000, images=200),
        runtime=needs(5),
    params:
        source=placement_source,
        settings=settings("placement", "nearest"),
        code=code("place"),
    script:
        "../scripts/place.py"
