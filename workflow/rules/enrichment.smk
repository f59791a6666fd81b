from embryomap.enrichment.tables import COVERAGE

ANNOTATION_FILES = {
    "gaf": ["ontology", "gaf"],
    "anatomy": ["anatomy"],
    "gene_sets": ["gene_sets"],
    "transcription_factors": ["transcription_factors"],
}


rule parse_annotations:
    """Read one source of annotations, and keep it in a form that later jobs load quickly."""
    input:
        made=lambda wildcards: made(*ANNOTATION_FILES[wildcards.kind]),
        guard=guard("parse_annotations"),
    output:
        f"{WORK}/annotations/{{kind}}.npz",
    log:
        f"{LOGS}/parse_annotations.{{kind}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(2000),
        runtime=needs(10),
    params:
        files=lambda wildcards: watched(*ANNOTATION_FILES[wildcards.kind], "gene_ids"),
        planned=lambda wildcards: planned(
            *map(GIVEN_FILES.get, [*ANNOTATION_FILES[wildcards.kind], "gene_ids"])
        ),
    message:
        "Reading the annotations"
    script:
        "../scripts/parse_annotations.py"


rule count_annotated:
    """Count the genes that each source knows, and stop if one knows none."""
    input:
        **ANNOTATIONS,
        guard=guard("count_annotated"),
    output:
        f"{RESULTS}/{COVERAGE.name}",
    log:
        f"{LOGS}/count_annotated.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(1000),
        runtime=needs(5),
    params:
        rows=rows("dataset", "stage", "gene"),
        files=lambda _: {kind: FILES[kind] for kind in ANNOTATIONS},
    message:
        "Counting the annotated genes"
    script:
        "../scripts/count_annotated.py"


if ANNOTATIONS:
    adds_to_atlas(ANNOTATIONS.values())
    adds_to("coclusters", rules.count_annotated.output)
    adds_to("network", rules.count_annotated.output)
