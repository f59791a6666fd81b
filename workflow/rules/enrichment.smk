from embryomap.enrichment.tables import COVERAGE, HubTerms, ModuleTerms

ANNOTATION_FILES = {
    "gaf": ["ontology", "gaf"],
    "anatomy": ["anatomy"],
    "gene_sets": ["gene_sets"],
    "transcription_factors": ["transcription_factors"],
}
BACKGROUND = dict(
    gene_matrix=GENE_MATRIX, symbols=PATTERNS["symbols"], annotations=list(ANNOTATIONS.values())
)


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


rule enrich_coclusters:
    """Test the co-clusters of every k for enriched terms, at one false discovery rate."""
    input:
        **BACKGROUND,
        genes=each_k(rules.cocluster.output.genes),
        tile_genes=each_k(rules.cocluster.output.tile_genes),
        fits=each_k(rules.cocluster.output.fit),
        guard=guard("enrich_coclusters"),
    output:
        **TERMS_OF_MAPS,
    log:
        f"{GRID_LOGS}/enrich_coclusters.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(1000, images=60),
        runtime=needs(10),
    params:
        control=control,
        stage=anatomy_stage,
        settings=settings("enrichment", seed=SEED),
    message:
        "Testing what each domain's genes have in common"
    script:
        "../scripts/enrich_coclusters.py"


rule enrich_network:
    """Test the modules, and the hubs as one group, for enriched terms."""
    input:
        **BACKGROUND,
        modules=rules.find_modules.output.modules,
        hubs=rules.find_modules.output.hubs,
        guard=guard("enrich_network"),
    output:
        **tables(ModuleTerms),
        **{f"hub_{key}": path for key, path in tables(HubTerms).items()},
        figure=figure(f"{GRID}/network/enrichment", "Enrichment"),
        hub_figure=figure(f"{GRID}/network/hub_enrichment", "Enrichment"),
    log:
        f"{GRID_LOGS}/enrich_network.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(1000, images=20),
        runtime=needs(10),
    params:
        title=title,
        control=control,
        stage=anatomy_stage,
        settings=settings("enrichment", seed=SEED),
    message:
        "Testing what each module's genes have in common"
    script:
        "../scripts/enrich_network.py"


if ANNOTATIONS:
    adds_to_atlas(ANNOTATIONS.values())
    adds_to("coclusters", rules.count_annotated.output)
    adds_to("network", rules.count_annotated.output)
    adds_to("network", rules.enrich_network.output, when=has_network)
