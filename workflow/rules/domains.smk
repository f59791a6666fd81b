from embryomap.cocluster.tables import ENRICHED, SUMMARY, DomainNames, Domains
from embryomap.enrichment.tables import DomainTerms, TermsOfMaps

FITTING = settings(
    "coclustering", "method", "restarts", "max_steps", "tolerance", "splits", seed=SEED
)
FACTORS = f"{WORK}/annotations/transcription_factors.npz"
NAMED_BY = [ANNOTATIONS["anatomy"]] if "anatomy" in ANNOTATIONS else []
if "transcription_factors" in FILES:
    NAMED_BY.append(FACTORS)
elif "gaf" in ANNOTATIONS:
    NAMED_BY.append(ANNOTATIONS["gaf"])

# One job tests the terms of all k, since they share a false discovery rate. Each k takes its part.
TERMS_OF_MAPS, TERMS_OF_K = {}, {}
if ANNOTATIONS:
    TERMS_OF_MAPS = {key: f"{GRID_WORK}/{kind.name}" for key, kind in TermsOfMaps.tables().items()}
    TERMS_OF_K = tables(DomainTerms)
    TERMS_OF_K["terms_figure"] = figure(f"{GRID}/coclusters/k{{k}}/enrichment", "Enrichment")


rule cocluster:
    """Co-cluster stains and locations into k domains, and test the map on halves of the genes."""
    input:
        **PATTERNS,
        guard=guard("cocluster"),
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
    message:
        "Finding regions that express the same genes"
    script:
        "../scripts/cocluster.py"


rule name_domains:
    """Rank the markers of each domain of one k, name it, list its terms, and draw them."""
    input:
        **tables(Domains, "domains", "genes", "fit"),
        **TERMS_OF_MAPS,
        gene_matrix=GENE_MATRIX,
        symbols=PATTERNS["symbols"],
        cells=PATTERNS["cells"],
        unsure=PATTERNS["unsure"],
        annotations=NAMED_BY,
        guard=guard("name_domains"),
    output:
        **tables(DomainNames),
        **TERMS_OF_K,
        map=figure(f"{GRID}/coclusters/k{{k}}/domains", "Domains"),
        stability=figure(f"{GRID}/coclusters/k{{k}}/stability", "Domains"),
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
        title=title,
    message:
        "Naming and drawing those domains"
    script:
        "../scripts/name_domains.py"


rule summarise_coclusters:
    """Compare the values of k."""
    input:
        **TERMS_OF_MAPS,
        fits=each_k(rules.cocluster.output.fit),
        guard=guard("summarise_coclusters"),
    output:
        table=f"{GRID}/{SUMMARY.name}",
        enriched=[f"{GRID}/{ENRICHED.name}"] if ANNOTATIONS else [],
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
    message:
        "Comparing the maps of domains"
    script:
        "../scripts/summarise_coclusters.py"


adds_to("coclusters", rules.cocluster.output, rules.name_domains.output)
adds_to("coclusters", rules.summarise_coclusters.output, when=supported_ks)
