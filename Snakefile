from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/helpers/params.smk"
include: "workflow/rules/helpers/images.smk"
include: "workflow/rules/helpers/results.smk"
include: "workflow/rules/helpers/experiments.smk"
include: "workflow/rules/inputs.smk"
include: "workflow/rules/download.smk"
include: "workflow/rules/segment.smk"
include: "workflow/rules/matrix.smk"
include: "workflow/rules/phenotypes.smk"
include: "workflow/rules/domains.smk"
include: "workflow/rules/network.smk"
include: "workflow/rules/enrichment.smk"
include: "workflow/rules/reference.smk"
include: "workflow/rules/reproduce.smk"
include: "workflow/rules/report.smk"


onstart:
    checked(WORKSPACE.claim)
    WORKSPACE.take_announcements()  # Those of a run that failed are out of date.
    CHECKSUMS.save()  # A job on a cluster plans the study again, and should find them.


onsuccess:
    for sentence in WORKSPACE.take_announcements():
        logger.info(sentence)


rule all:
    default_target: True
    input:
        lambda _: for_study(rules.write_report.output),
        results_of(*TARGET_FILES),


rule segment:
    input:
        results_of("segment"),


rule matrix:
    input:
        results_of("segment", "matrix"),


rule coclusters:
    input:
        results_of("segment", "matrix", "coclusters"),


rule network:
    input:
        results_of("segment", "matrix", "network"),


rule compare:
    input:
        results_of("segment", "matrix", "compare"),


rule reproduce:
    input:
        experiment_results,
