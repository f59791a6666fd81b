# Downloads land outside the outputs, which Snakemake deletes before it reruns a job.
# The outputs are receipts.


checkpoint download_image_list:
    """Fetch BDGP's list of images."""
    output:
        f"{RECEIPTS}/image_list.tsv",
    log:
        f"{LOGS}/download_image_list.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=600,
        connections=1,
    params:
        patience=patience,
        folder=BDGP.get("folder"),
        address=lambda _: BDGP["image_list"],
        code=code("download_file"),
    script:
        "../scripts/download_file.py"


rule download_annotations:
    """Fetch one annotation file."""
    output:
        f"{RECEIPTS}/{{kind}}.tsv",
    log:
        f"{LOGS}/download_{{kind}}.log",
    wildcard_constraints:
        kind="ontology|gaf|anatomy",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=600,
        connections=1,
    params:
        patience=patience,
        folder=BDGP.get("folder"),
        address=lambda wildcards: BDGP[wildcards.kind],
        code=code("download_file"),
    script:
        "../scripts/download_file.py"


rule download_images:
    """Fetch the images of one batch that are not here yet."""
    output:
        f"{RECEIPTS}/{{dataset}}/{{batch}}.tsv",
    log:
        f"{LOGS}/{{dataset}}/download/{{batch}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=600,
        connections=1,
    params:
        patience=patience,
        rows=rows("address", "path"),
        code=code("download_images"),
    script:
        "../scripts/download_images.py"


rule list_downloads:
    """Record every download with its checksum."""
    input:
        rules.download_image_list.output,
        made(*DOWNLOADED_FILES),
        every_batch(rules.download_images.output),
    output:
        f"{RESULTS}/downloads.tsv",
    log:
        f"{LOGS}/list_downloads.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(500),
        runtime=needs(5),
    params:
        code=code("list_downloads"),
    script:
        "../scripts/list_downloads.py"
