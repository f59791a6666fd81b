from embryomap.cocluster.tables import ENRICHED, SUMMARY, DomainNames, Domains
from embryomap.enrichment.tables import DomainTerms

FITTING = settings(
    "coclustering", "method", "restarts", "max_steps", "tolerance", "splits", seed=SEED
)
FACTORS = [f"{WORK}/annotations/transcription_factors.npz"]
BACKGROUND = dict(
    gene_matrix=GENE_MATRIX, symbols=PATTERNS["symbols"], annotations=list(ANNOTATIONS.values())
)
SUMMARY_FILES = dict(
    summary=f"{GRID}/{SUMMARY.name}",
    enriched=[f"{GRID}/{ENRICHED.name}"] if ANNOTATIONS else [],
    figure=figure(f"{GRID}/coclusters/summary", "Domains"),
)
# One job describes all the maps of a dataset, since their terms share a false discovery rate.
# A small dataset has only the lower k, and a rule's outputs are fixed, so each such list of k has a
# copy of the rule. Snakemake takes the one copy whose inputs can be made.
NAMING_RULES = {"name_domains": KS}
NAMING_RULES |= {f"name_domains_up_to_k{KS[n - 1]}": KS[:n] for n in range(len(KS) - 1, 0, -1)}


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


for naming_rule, ks in NAMING_RULES.items():

    rule:
        """Name and draw the domains of every k, test them for enriched terms, and compare the maps."""
        name:
            naming_rule
        input:
            **files_of_each(ks, fitted_files),
            **BACKGROUND,
            cells=PATTERNS["cells"],
            unsure=PATTERNS["unsure"],
            factors=FACTORS if "transcription_factors" in FILES else [],
            enough_genes=missing_unless_supported(ks),
            guard=guard(naming_rule),
        output:
            **files_of_each(ks, naming_files),
            **SUMMARY_FILES,
        log:
            f"{GRID_LOGS}/name_domains.log",
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=needs(1000, images=60, values=60),
            runtime=needs(20),
        params:
            ks=ks,
            control=control,
            stage=anatomy_stage,
            view=view,
            title=title,
            enrichment=settings("enrichment", seed=SEED) if ANNOTATIONS else {},
            summary=settings(ks=KS, genes=lambda wildcards: dataset_of(wildcards).control_genes),
        message:
            "Naming, testing and drawing those domains"
        script:
            "../scripts/name_domains.py"


adds_to("coclusters", rules.cocluster.output, list(flatten(naming_files("{k}").values())))
adds_to("coclusters", list(flatten(SUMMARY_FILES.values())), when=supported_ks)
