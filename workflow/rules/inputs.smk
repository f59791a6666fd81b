checkpoint wait_for_files:
    """Hold the planning back until the user's own rules have made the files that the config names."""
    input:
        [local(path) for path in user_files(SETTINGS).values()],
    output:
        touch(f"{WORK}/files_are_made"),
    log:
        f"{LOGS}/wait_for_files.log",
    localrule: True


rule render_demo:
    """Draw the synthetic study, with its sheet and annotations."""
    input:
        guard=guard("render_demo"),
    output:
        sheet=f"{DEMO}/samples.tsv",
        annotations=[f"{DEMO}/{name}" for name in DEMO_FILES.values()],
    log:
        f"{LOGS}/render_demo.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(500),
        runtime=needs(5),
    params:
        settings=settings(seed=SEED),
    message:
        "Drawing the synthetic embryos of the demo"
    script:
        "../scripts/render_demo.py"
