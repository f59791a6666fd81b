from embryomap.reference.sources import placement_source
from embryomap.reference.tables import EXCERPT, PLACEMENT


rule place:
    """Place each gene in the reference's domains, and among its genes."""
    input:
        **PATTERNS,
        images=rules.list_images.output.images,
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
        source=lambda w: checked(
            placement_source,
            REFERENCE,
            dataset_of(w).stage,
            dataset_of(w).view,
            SETTINGS["placement"]["k"],
        ),
        settings=settings("placement", "nearest", seed=SEED),
    message:
        "Placing the genes in the reference"
    script:
        "../scripts/place.py"


if REFERENCE:
    adds_to("compare", rules.place.output)
    adds_to_atlas([rules.place.output.excerpt])
