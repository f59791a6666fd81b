# Profiles and stripes along the axes, and each condition against the control.

from embryomap.phenotypes.tables import Boundaries, Comparison, Profiles


rule compare_conditions:
    """Compare each gene's pattern, level and embryos with the control's."""
    input:
        **PATTERNS,
        traces=TRACES,
        guard=guard("compare_conditions"),
    output:
        **tables(Comparison),
        figure=figure(f"{GRID}/conditions/differences", "Conditions"),
        abnormal=figure(f"{GRID}/conditions/abnormal", "Conditions"),
        ages=figure(f"{GRID}/conditions/ages", "Conditions"),
    log:
        f"{GRID_LOGS}/compare_conditions.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(800, images=150, values=300),
        runtime=needs(10, images=5),
    params:
        stripes=lambda wildcards: study().windows_in(wildcards.dataset),
        control=control,
        settings=settings("conditions", "alpha", "permutations", "reference_gene", seed=SEED),
        design=design,
        title=title,
        view=view,
    message:
        "Comparing each condition with the control"
    script:
        "../scripts/compare_conditions.py"


rule boundaries:
    """Write each embryo's profiles, measure its stripes, and test their shifts."""
    input:
        **PATTERNS,
        traces=TRACES,
        guard=guard("boundaries"),
    output:
        **tables(Boundaries),
        **{f"profile_{key}": path for key, path in tables(Profiles).items()},
        figure=figure(f"{GRID}/boundaries", "Profiles"),
        profile_figure=figure(f"{GRID}/profiles", "Profiles"),
        heat_maps=figure(f"{GRID}/profile_heat_maps", "Profiles"),
    log:
        f"{GRID_LOGS}/boundaries.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(800, images=80, values=30),
        runtime=needs(10),
    params:
        stripes=lambda wildcards: study().windows_in(wildcards.dataset),
        control=control,
        design=design,
        settings=settings("boundaries", "genes_drawn"),
        title=title,
        view=view,
        profiles=settings("profiles", "genes_drawn"),
        is_fine=lambda wildcards: not is_screen(wildcards, SETTINGS["profiles"]["fine_rows"]),
    message:
        "Measuring profiles and stripe boundaries"
    script:
        "../scripts/boundaries.py"


adds_to("compare", rules.boundaries.output)
adds_to("compare", rules.compare_conditions.output, when=lambda _: study().has_conditions)
