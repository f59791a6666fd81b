from embryomap.enrichment.coverage import coverage_warnings
from embryomap.enrichment.tables import COVERAGE, DomainTerms, HubTerms, ModuleTerms

BACKGROUND = dict(
    gene_matrix=GENE_MATRIX, symbols=PATTERNS["symbols"], annotations=list(ANNOTATIONS.values())
)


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
        code=code("count_annotated"),
    script:
        "../scripts/count_annotated.py"


rule enrich_coclusters:
    """Test the co-clusters of one k for enriched terms."""
    input:
        **BACKGROUND,
        genes=rules.cocluster.output.genes,
        tile_genes=rules.cocluster.output.tile_genes,
    output:
        **tables(DomainTerms),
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
        title=title,
        control=control,
        stage=anatomy_stage,
        settings=settings("enrichment", seed=SEED),
        code=code("enrich"),
    script:
        "../scripts/enrich.py"


rule enrich_modules:
    """Test the modules for enriched terms."""
    input:
        **BACKGROUND,
        modules=rules.find_modules.output.modules,
    output:
        **tables(ModuleTerms),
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
        title=title,
        control=control,
        stage=anatomy_stage,
        settings=settings("enrichment", seed=SEED),
        code=code("enrich"),
    script:
        "../scripts/enrich.py"


rule enrich_hubs:
    """Test the hubs, as one group, for enriched terms."""
    input:
        **BACKGROUND,
        hubs=rules.describe_network.output.hubs,
    output:
        **tables(HubTerms),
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
        title=title,
        control=control,
        stage=anatomy_stage,
        settings=settings("enrichment", seed=SEED),
        code=code("enrich"),
    script:
        "../scripts/enrich.py"


if ANNOTATIONS:
    adds_to("coclusters", rules.count_annotated.output)
    adds_to("coclusters", rules.enrich_coclusters.output, ks=supported_ks)
    adds_to("network", rules.count_annotated.output)
    adds_to("network", rules.enrich_modules.output, rules.enrich_hubs.output)
ANNOUNCEMENTS.append(
    (
        [rules.count_annotated.output],
        lambda: coverage_warnings(COVERAGE.read(rules.count_annotated.output[0])),
    )
)
