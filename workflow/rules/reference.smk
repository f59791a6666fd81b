# A study's genes beside a finished run, and the anatomy terms that their patterns suggest.

from embryomap.reference.sources import placement_source, terms_source
from embryomap.reference.tables import EXCERPT, FEWEST_GENES, MODEL, PLACEMENT, PredictedTerms


rule predict_terms:
    """Predict anatomy terms from the reference's model, or else from the annotated genes."""
    input:
        **PATTERNS,
        anatomy=[ANNOTATIONS["anatomy"]] if "anatomy" in ANNOTATIONS else [],
        placement=[f"{GRID}/{PLACEMENT.name}"] if REFERENCE else [],
        guard=guard("predict_terms"),
    output:
        **tables(PredictedTerms),
        model=f"{GRID}/{MODEL}",
    log:
        f"{GRID_LOGS}/predict_terms.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(2000, images=200),
        runtime=needs(10),
    params:
        source=counterpart_for_terms,
        control=control,
        stage=anatomy_stage,
        seed=SEED,
    message:
        "Predicting anatomy terms"
    script:
        "../scripts/predict_terms.py"


rule place:
    """Place each gene in the reference's domains, and among its genes."""
    input:
        **PATTERNS,
        guard=guard("place"),
    output:
        placement=f"{GRID}/{PLACEMENT.name}",
        excerpt=f"{GRID_WORK}/{EXCERPT}",
    log:
        f"{GRID_LOGS}/place.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(2000, images=200),
        runtime=needs(30),
    params:
        source=counterpart_for_placement,
        settings=settings("placement", "nearest", seed=SEED),
    message:
        "Placing the genes in the reference"
    script:
        "../scripts/place.py"


adds_to("compare", rules.predict_terms.output, when=can_predict_terms)
if REFERENCE:
    adds_to("compare", rules.place.output)
    adds_to_atlas([rules.place.output.excerpt])
