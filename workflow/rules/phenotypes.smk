from embryomap.phenotypes.findings import answers
from embryomap.phenotypes.tables import Boundaries, Comparison, Profiles


rule profiles:
    """Write and draw the profiles along both axes, for each embryo and gene."""
    input:
        traces=TRACES,
    output:
        **tables(Profiles),
        figure=figure(f"{GRID}/profiles", "Profiles"),
        heat_maps=figure(f"{GRID}/profile_heat_maps", "Profiles"),
    log:
        f"{GRID_LOGS}/profiles.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(600, images=80, values=30),
        runtime=needs(10),
    params:
        title=title,
        control=control,
        settings=settings("profiles", "genes_drawn"),
        is_fine=lambda wildcards: not is_screen(wildcards, SETTINGS["profiles"]["fine_rows"]),
        code=code("profiles"),
    script:
        "../scripts/profiles.py"


rule compare_conditions:
    """Compare each gene's pattern, level and embryos with the control's."""
    input:
        **PATTERNS,
        traces=TRACES,
        images=rules.list_images.output[0],
    output:
        **tables(Comparison),
        figure=figure(f"{GRID}/conditions/differences", "Conditions"),
        abnormal=figure(f"{GRID}/conditions/abnormal", "Conditions"),
    log:
        f"{GRID_LOGS}/compare_conditions.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs(800, images=150, values=300),
        runtime=needs(10, images=5),
    params:
        control=control,
        settings=settings("conditions", seed=SEED),
        title=title,
        code=code("compare_conditions"),
    script:
        "../scripts/compare_conditions.py"


rule boundaries:
    """Measure each embryo's stripes, and their shifts against the control."""
    input:
        **PATTERNS,
        traces=TRACES,
        images=rules.list_images.output[0],
    output:
        **tables(Boundaries),
        figure=figure(f"{GRID}/boundaries", "Profiles"),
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
        settings=settings("boundaries", "genes_drawn"),
        title=title,
        code=code("boundaries"),
    script:
        "../scripts/boundaries.py"


adds_to("compare", rules.boundaries.output)
adds_to("compare", rules.profiles.output)
adds_to("compare", rules.compare_conditions.output, when=lambda: study().has_conditions)
ANNOUNCEMENTS.insert(
    0,
    (
        [rules.boundaries.output, rules.compare_conditions.output],
        lambda: [
            f"{name}: " * (len(study().datasets) > 1) + sentence
            for name in study().datasets
            for sentence in answers(
                written(Boundaries, name),
                written(Comparison, name),
                SETTINGS["conditions"]["alpha"],
            )
        ],
    ),
)
