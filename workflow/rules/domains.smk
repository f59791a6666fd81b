from embryomap.cocluster.choosing import too_few_genes
from embryomap.cocluster.tables import ENRICHED, SUMMARY, DomainNames, Domains
from embryomap.enrichment.tables import DomainTerms

FITTING = settings(
    "coclustering", "method", "restarts", "max_steps", "tolerance", "splits", seed=SEED
)
supported_ks = lambda dataset: [k for k in KS if not too_few_genes(k, dataset.control_genes)]
FACTORS = f"{WORK}/annotations/transcription_factors.npz"
NAMED_BY = [
    FACTORS if "transcription_factors" in FILES else ANNOTATIONS.get("gaf"),
    ANNOTATIONS.get("anatomy"),
]


rule cocluster:
    """Co-cluster images and locations into k domains, and test the map on halves of the genes."""
    input:
        **PATTERNS,
    output:
        **tables(Domains),
    log:
        f"{GRID_LOGS}/cocluster.k{{k}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(600, values=80, location_pairs=16),
        runtime=needs(10, values=5),
    params:
        control=control,
        settings=FITTING,
        code=code("cocluster"),
    script:
        "../scripts/cocluster.py"


rule parse_transcription_factors:
    """Read the user's list of transcription factors."""
    output:
        FACTORS,
    log:
        f"{LOGS}/parse_transcription_factors.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(1000),
        runtime=needs(5),
    params:
        files=watched("transcription_factors", "gene_ids"),
        code=code("parse_transcription_factors"),
    script:
        "../scripts/parse_transcription_factors.py"


rule name_domains:
    """Rank the markers of each domain of one k, and name it."""
    input:
        **tables(Domains, "domains"),
        gene_matrix=GENE_MATRIX,
        symbols=PATTERNS["symbols"],
        cells=PATTERNS["cells"],
        annotations=list(filter(None, NAMED_BY)),
    output:
        **tables(DomainNames),
    log:
        f"{GRID_LOGS}/name_domains.k{{k}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(1000, values=60),
        runtime=needs(5),
    params:
        control=control,
        stage=anatomy_stage,
        view=view,
        code=code("name_domains"),
    script:
        "../scripts/name_domains.py"


rule draw_domains:
    """Draw the domain map for one k."""
    input:
        **tables(Domains, "domains", "fit"),
        **tables(DomainNames, "names"),
        cells=PATTERNS["cells"],
        unsure=PATTERNS["unsure"],
    output:
        map=figure(f"{GRID}/coclusters/k{{k}}/domains", "Domains"),
        stability=figure(f"{GRID}/coclusters/k{{k}}/stability", "Domains"),
    log:
        f"{GRID_LOGS}/draw_domains.k{{k}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(500),
        runtime=needs(5),
    params:
        title=title,
        view=view,
        code=code("draw_domains"),
    script:
        "../scripts/draw_domains.py"


rule summarise_coclusters:
    """Compare the values of k."""
    input:
        image_list,
        fits=lambda w: expand(rules.cocluster.output.fit, k=supported_ks(dataset_of(w)), **dict(w)),
        nulls=lambda w: expand(
            tables(DomainTerms)["null"] if ANNOTATIONS else [],
            k=supported_ks(dataset_of(w)),
            **dict(w),
        ),
    output:
        table=f"{GRID}/{SUMMARY.name}",
        enriched=f"{GRID}/{ENRICHED.name}",
        figure=figure(f"{GRID}/coclusters/summary", "Domains"),
    log:
        f"{GRID_LOGS}/summarise_coclusters.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(500),
        runtime=needs(5),
    params:
        title=title,
        settings=settings(ks=KS, genes=lambda wildcards: dataset_of(wildcards).control_genes),
        code=code("summarise_coclusters"),
    script:
        "../scripts/summarise_coclusters.py"


adds_to("coclusters", rules.cocluster.output, rules.draw_domains.output, ks=supported_ks)
adds_to("coclusters", rules.name_domains.output, ks=supported_ks)
adds_to("coclusters", rules.summarise_coclusters.output)
