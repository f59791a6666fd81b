from embryomap.reference.sources import lends_terms, terms_source
from embryomap.reference.tables import MODEL, PredictedTerms


rule predict_terms:
    """Learn anatomy terms from the annotated genes, and predict them here or from the reference."""
    input:
        **PATTERNS,
        anatomy=[ANNOTATIONS["anatomy"]] if "anatomy" in ANNOTATIONS else [],
        images=[rules.list_images.output.images] if REFERENCE else [],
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
        source=lambda w: checked(terms_source, REFERENCE, dataset_of(w).stage, dataset_of(w).view),
        control=control,
        stage=anatomy_stage,
        seed=SEED,
    message:
        "Predicting anatomy terms"
    script:
        "../scripts/predict_terms.py"


if "anatomy" in ANNOTATIONS or (REFERENCE and lends_terms(REFERENCE.run)):
    adds_to("compare", rules.predict_terms.output)
