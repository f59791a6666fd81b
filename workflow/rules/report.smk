


rule write_report:
    """Write the atlas and the workbook, with the provenance and the list of all results."""
    input:
        results=atlas_files,
        thumbnails=atlas_thumbnails,
        checksums=every_chunk(rules.outline.output.checksums),
        outlines=every_chunk(rules.outline.output.outlines),
        guard=guard("write_report"),
    output:
        atlas=report(f"{RESULTS}/report.html", caption="../captions/atlas.rst", category="Atlas"),
        workbook=f"{RESULTS}/tables.xlsx",
        provenance=f"{RESULTS}/provenance.json",
        manifest=f"{RESULTS}/manifest.tsv",
        excluded=f"{WORK}/excluded.json",
    log:
        f"{LOGS}/write_report.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(2000, images=30, values=60),
        runtime=needs(30),
    params:
        config=lambda _: SETTINGS,
        checksums=lambda _: {path: checksum(path) for path in user_files(SETTINGS).values()},
        corrections=lambda _: corrections_for_atlas(study(), SETTINGS, checksum),
        excluded=lambda _: as_params(excluded_embryos(study())),
        excluded_contents=excluded_contents,
        planned=excluded_files,
        stacks=STACKS,
    message:
        "Writing the atlas and the workbook"
    script:
        "../scripts/write_report.py"


rule remove_leftovers:
    """Delete the results of earlier configs."""
    input:
        guard=guard("remove_leftovers"),
    log:
        f"{LOGS}/remove_leftovers.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(500),
        runtime=needs(5),
    params:
        current=lambda wildcards: Digested(paths=current_files(wildcards)),
    message:
        "Removing the results of earlier configs"
    script:
        "../scripts/remove_leftovers.py"
