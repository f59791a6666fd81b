# A study's genes beside a finished run, and the anatomy terms that their patterns suggest.

from embryomap.reference.predicting import FEWEST_GENES
from embryomap.reference.sources import placement_source, terms_source
from embryomap.reference.tables import EXCERPT, MODEL, PLACEMENT, PredictedTerms


def counterpart_for_terms(wildcards):
    """Return the files of the reference from which this dataset can borrow terms, if any."""
    dataset = dataset_of(wildcards)
    return checked(terms_source, REFERENCE, dataset.stage, dataset.view)


def can_predict_terms(dataset):
    """Say whether a dataset has the genes to learn a term, or a reference that lends it some."""
    if "anatomy" in ANNOTATIONS and dataset.bdgp_stage and dataset.control_genes >= FEWEST_GENES:
        return True
    return "term_model" in checked(terms_source, REFERENCE, dataset.stage, dataset.view)


def counterpart_for_placement(wildcards):
    """Return the files of the reference in which this dataset is placed."""
    dataset, k = dataset_of(wildcards), SETTINGS["placement"]["k"]
    return checked(placement_source, REFERENCE, dataset.stage, dataset.view, k)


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
