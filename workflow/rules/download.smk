# Downloads land outside the outputs, which Snakemake deletes before it reruns a job.
# The outputs are receipts.

if BDGP and "connections" not in workflow.global_resources:
    workflow.register_resource("connections", BDGP["connections"])


checkpoint download_image_list:
    """Fetch BDGP's list of images."""
    input:
        guard=[STAMP],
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
        retry_policy=retry_policy,
        folder=BDGP.get("folder"),
        address=lambda _: BDGP["image_list"],
    message:
        "Fetching BDGP's list of images"
    script:
        "../scripts/download_file.py"


rule download_annotations:
    """Fetch one annotation file."""
    input:
        guard=guard("download_annotations"),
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
        retry_policy=retry_policy,
        folder=BDGP.get("folder"),
        address=lambda wildcards: BDGP[wildcards.kind],
    message:
        "Fetching annotations"
    script:
        "../scripts/download_file.py"


rule download_images:
    """Fetch the images of one chunk that are not here yet."""
    input:
        guard=guard("download_images"),
    output:
        f"{RECEIPTS}/{{dataset}}/{{chunk}}.tsv",
    log:
        f"{LOGS}/{{dataset}}/download/{{chunk}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=600,
        connections=1,
    params:
        retry_policy=retry_policy,
        rows=rows("address", "path"),
    message:
        "Fetching images"
    script:
        "../scripts/download_images.py"


rule list_downloads:
    """Record every download with its checksum."""
    input:
        receipts=download_receipts,
        guard=guard("list_downloads"),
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
    message:
        "Listing the downloads"
    script:
        "../scripts/list_downloads.py"
