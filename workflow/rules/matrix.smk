rule measure:
    """Warp the mesh onto each embryo of one chunk, take each triangle's median, and trace it."""
    input:
        outlines=[rules.outline.output.outlines],
        pixels=rules.outline.output.checksums,
        review=review_for_flips,
        mesh=rules.build_template.output.mesh,
        response=rules.build_template.output.response,
        guard=guard("measure"),
    output:
        f"{GRID_WORK}/rows/{{chunk}}.npz",
    log:
        f"{GRID_LOGS}/measure/{{chunk}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(2000, values=10),
        runtime=needs(5, images=5),
    params:
        rows=STAINS,
        planned=planned_images,
        stacks=STACKS,
        settings=settings("imaging", "measure"),
        banding=banding,
    message:
        "Measuring expression in each embryo"
    script:
        "../scripts/measure.py"


rule gather_matrix:
    """Gather the matrices of stains and of genes by triangle, with all that is known of each stain."""
    input:
        chunks=each_chunk(rules.measure.output),
        review=rules.review_images.output.review,
        mesh=rules.build_template.output.mesh,
        cells=PATTERNS["cells"],
        guard=guard("gather_matrix"),
    output:
        **{key: path for key, path in PATTERNS.items() if key != "cells"},
        gene_matrix=GENE_MATRIX,
        traces=TRACES,
    log:
        f"{GRID_LOGS}/gather_matrix.log",
    wildcard_constraints:
        grid=MESH_GRIDS,
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(600, images=150, values=150),
        runtime=needs(5, values=0.2),
    params:
        rows=listed_rows,
        settings=settings("profiles", "band"),
    message:
        "Gathering the expression patterns"
    script:
        "../scripts/gather_matrix.py"


rule import_matrix:
    """Take one dataset from the user's matrix."""
    input:
        guard=guard("import_matrix"),
    output:
        **PATTERNS,
        gene_matrix=GENE_MATRIX,
        traces=TRACES,
        locations=f"{GRID}/{matrix_files.LOCATIONS}",
        figure=figure(f"{GRID}/patterns", "Mesh"),
    log:
        f"{GRID_LOGS}/import_matrix.log",
    wildcard_constraints:
        grid="given",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(1000, values=400),
        runtime=needs(5, values=0.5),
    params:
        rows=listed_rows,
        settings=settings(files=SETTINGS["matrix"], digest=matrix_digest),
        planned=lambda _: planned(SETTINGS["matrix"]["values"], SETTINGS["matrix"]["locations"]),
        banding=banding,
        title=title,
        control=control,
    message:
        "Reading the expression patterns"
    script:
        "../scripts/import_matrix.py"


rule draw_measuring:
    """Draw the most distinct patterns, and the mesh and the bands over sample embryos."""
    input:
        **PATTERNS,
        traces=TRACES,
        outlines=each_chunk(rules.outline.output.outlines),
        pixels=each_chunk(rules.outline.output.checksums),
        review=rules.review_images.output.review,
        mesh=rules.build_template.output.mesh,
        response=rules.build_template.output.response,
        guard=guard("draw_measuring"),
    output:
        patterns=figure(f"{GRID}/patterns", "Mesh"),
        mesh=figure(f"{GRID}/mesh", "Mesh"),
        bands=figure(f"{GRID}/bands", "Profiles"),
    log:
        f"{GRID_LOGS}/draw_measuring.log",
    wildcard_constraints:
        grid=MESH_GRIDS,
    priority: -1  # Only the atlas waits for it.
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(2000, values=50),
        runtime=needs(5),
    params:
        rows=STAINS,
        planned=planned_images,
        stacks=STACKS,
        settings=settings("imaging", "measure", title=title),
        banding=banding,
        control=control,
    message:
        "Drawing where expression was measured"
    script:
        "../scripts/draw_measuring.py"


if SOURCE == "matrix":
    adds_to("matrix", rules.import_matrix.output)
else:
    adds_to("matrix", rules.build_template.output, rules.gather_matrix.output)
    adds_to("matrix", rules.draw_measuring.output)
