rule parse_gene_ontology:
    """Read the GO annotations, and propagate them up the ontology."""
    input:
        made("ontology", "gaf"),
    output:
        f"{WORK}/annotations/gaf.npz",
    log:
        f"{LOGS}/parse_gene_ontology.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(2000),
        runtime=needs(10),
    params:
        files=watched("ontology", "gaf", "gene_ids"),
        code=code("parse_gene_ontology"),
    script:
        "../scripts/parse_gene_ontology.py"


rule parse_anatomy:
    """Read BDGP's anatomy terms."""
    input:
        made("anatomy"),
    output:
        f"{WORK}/annotations/anatomy.npz",
    log:
        f"{LOGS}/parse_anatomy.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(1000),
        runtime=needs(5),
    params:
        files=watched("anatomy", "gene_ids"),
        code=code("parse_anatomy"),
    script:
        "../scripts/parse_anatomy.py"


rule parse_gene_sets:
    """Read the user's gene sets."""
    output:
        f"{WORK}/annotations/gene_sets.npz",
    log:
        f"{LOGS}/parse_gene_sets.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(1000),
        runtime=needs(5),
    params:
        files=watched("gene_sets", "gene_ids"),
        code=code("parse_gene_sets"),
    script:
        "../scripts/parse_gene_sets.py"


rule count_annotated:
    """Count the genes that each source knows, and stop if one knows none."""
    input:
        image_list,
        **ANNOTATIONS,
    output:
        f"{RESULTS}/annotation_coverage.tsv",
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
        code=code("count_annotated"),
    script:
        "../scripts/count_annotated.py"


rule enrich_coclusters:
    """Test the co-clusters of one k for enriched terms."""
    input:
        clusters=rules.cocluster.output.genes,
        genes=GENE_MATRIX,
        symbols=SYMBOLS,
        annotations=list(ANNOTATIONS.values()),
    output:
        table=f"{GRID}/coclusters/k{{k}}/enrichment.tsv",
        null=f"{GRID}/coclusters/k{{k}}/enrichment_null.tsv",
        figure=figure(f"{GRID}/coclusters/k{{k}}/enrichment", "Enrichment"),
    log:
        f"{GRID_LOGS}/enrich_coclusters.k{{k}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(1000, images=20),
        runtime=needs(10),
    params:
        rules=settings("enrichment"),
        settings=settings(
            cluster_name="Co-cluster", stage=anatomy_stage, control=control, title=title, seed=SEED
        ),
        code=code("enrich"),
    script:
        "../scripts/enrich.py"


rule enrich_modules:
    """Test the modules for enriched terms."""
    input:
        clusters=rules.find_modules.output.modules,
        genes=GENE_MATRIX,
        symbols=SYMBOLS,
        annotations=list(ANNOTATIONS.values()),
    output:
        table=f"{GRID}/network/enrichment.tsv",
        null=f"{GRID}/network/enrichment_null.tsv",
        figure=figure(f"{GRID}/network/enrichment", "Enrichment"),
    log:
        f"{GRID_LOGS}/enrich_modules.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(1000, images=20),
        runtime=needs(10),
    params:
        rules=settings("enrichment"),
        settings=settings(
            cluster_name="Module", stage=anatomy_stage, control=control, title=title, seed=SEED
        ),
        code=code("enrich"),
    script:
        "../scripts/enrich.py"


rule enrich_hubs:
    """Test the hubs, as one group, for enriched terms."""
    input:
        clusters=rules.describe_network.output.hubs,
        genes=GENE_MATRIX,
        symbols=SYMBOLS,
        annotations=list(ANNOTATIONS.values()),
    output:
        table=f"{GRID}/network/hub_enrichment.tsv",
        null=f"{GRID}/network/hub_enrichment_null.tsv",
        figure=figure(f"{GRID}/network/hub_enrichment", "Enrichment"),
    log:
        f"{GRID_LOGS}/enrich_hubs.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(1000, images=20),
        runtime=needs(10),
    params:
        rules=settings("enrichment"),
        settings=settings(
            cluster_name="Hubs", stage=anatomy_stage, control=control, title=title, seed=SEED
        ),
        code=code("enrich"),
    script:
        "../scripts/enrich.py"


rule score_edges:
    """Measure how well the edges agree with anatomy terms, at every lambda."""
    input:
        kernel=rules.build_kernel.output.kernel,
        networks=rules.sweep_lambdas.output.networks,
        sweep=rules.select_lambda.output.sweep,
        anatomy=rules.parse_anatomy.output,
    output:
        f"{GRID}/network/agreement.tsv",
    log:
        f"{GRID_LOGS}/score_edges.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(600, pairs=5),
        runtime=needs(5),
    params:
        settings=settings(stage=anatomy_stage),
        code=code("score_edges"),
    script:
        "../scripts/score_edges.py"
