rule outline:
    """Outline the embryos of one chunk, and fit their ellipses."""
    input:
        source=image_source,
        guard=guard("outline"),
    output:
        outlines=f"{WORK}/{{dataset}}/outlines/{{chunk}}.npz",
        checksums=f"{WORK}/{{dataset}}/checksums/{{chunk}}.json",
    log:
        f"{LOGS}/{{dataset}}/outline/{{chunk}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(2000),
        runtime=needs(5, images=10),
    params:
        files=pictures,
        contents=image_contents,
        planned=planned_images,
        stacks=STACKS,
    message:
        "Outlining the embryos"
    script:
        "../scripts/outline.py"


rule build_template:
    """Mesh the dataset's average ellipse, and solve its elasticity once."""
    input:
        outlines=template_outlines,
        guard=guard("build_template"),
    output:
        mesh=f"{GRID}/{matrix_files.MESH}",
        response=f"{GRID_WORK}/response.npz",
        locations=f"{GRID}/{matrix_files.LOCATIONS}",
        cells=PATTERNS["cells"],
    log:
        f"{GRID_LOGS}/build_template.log",
    wildcard_constraints:
        grid=MESH_GRIDS,
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(1000, images=20),
        runtime=needs(5),
    params:
        settings=template_settings,
        planned=lambda wildcards: planned(saved_mesh(wildcards)),
    message:
        "Laying a mesh over the average embryo"
    script:
        "../scripts/build_template.py"


rule review_images:
    """Accept or reject each of a dataset's stains, orient its embryos, and write the outlines."""
    input:
        outlines=pooled_outlines,
        meshes=expand(rules.build_template.output.mesh, grid=GRIDS, allow_missing=True),
        responses=expand(rules.build_template.output.response, grid=GRIDS, allow_missing=True),
        guard=guard("review_images"),
    output:
        review=f"{WORK}/{{dataset}}/review.tsv",
        geojson=f"{RESULTS}/{{dataset}}/outlines.geojson",
    log:
        f"{LOGS}/{{dataset}}/review_images.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(800, images=50),
        runtime=needs(5, images=0.2),
    params:
        rows=pooled_rows,
        planned=pooled_images,
        stacks=STACKS,
        guides=orientation_guides,
        reference=orientation_reference,
        settings=settings("imaging", "measure"),
    message:
        "Checking and orienting the embryos"
    script:
        "../scripts/review_images.py"


rule list_images:
    """List every stain and every embryo with its fate, and what each gene name was taken to mean."""
    input:
        reviews=reviews,
        guard=guard("list_images"),
    output:
        images=f"{RESULTS}/{IMAGES.name}",
        embryos=f"{RESULTS}/{EMBRYOS.name}",
        gene_names=f"{RESULTS}/{GENE_NAMES.name}",
    log:
        f"{LOGS}/list_images.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(500, images=10),
        runtime=needs(5),
    params:
        rows=listed_rows,
        gene_names=lambda _: as_params(study().gene_names),
        has_own_images=SOURCE == "samples",
        control=control,
    message:
        "Listing the embryos and their stains"
    script:
        "../scripts/list_images.py"


rule draw_quality:
    """Draw the contact sheets, and the small pictures in which the atlas shows each outline."""
    input:
        outlines=each_chunk(rules.outline.output.outlines),
        pixels=each_chunk(rules.outline.output.checksums),
        review=rules.review_images.output.review,
        mesh=rules.review_images.input.meshes[0],
        response=rules.review_images.input.responses[0],
        guard=guard("draw_quality"),
    output:
        sheets=figure(f"{RESULTS}/{{dataset}}/quality", "Quality"),
        thumbnails=f"{WORK}/{{dataset}}/thumbnails.json",
    log:
        f"{LOGS}/{{dataset}}/draw_quality.log",
    priority: -1  # Only the atlas waits for it.
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(2000, images=50),
        runtime=needs(15),
    params:
        rows=pictures,
        planned=planned_images,
        stacks=STACKS,
        settings=settings("imaging", "contact_sheet_images", title=title),
    message:
        "Drawing the outlines for you to check"
    script:
        "../scripts/draw_quality.py"


adds_to("segment", rules.list_images.output)
if SOURCE != "matrix":
    adds_to("segment", rules.review_images.output, rules.draw_quality.output)
if BDGP:
    adds_to("segment", rules.list_downloads.output)
