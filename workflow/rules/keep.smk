rule keep_copy:
    """Copy a file that has the name of a result but may be the user's, before a job replaces it."""
    output:
        touch(f"{WORK}/kept/{{number}}/{{name}}"),
    log:
        f"{LOGS}/kept/{{number}}/{{name}}.log",
    wildcard_constraints:
        number=r"\d+",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        file=lambda wildcards: f"{WORKSPACE.folder}/{wildcards.name}",
        kept=lambda wildcards: f"{WORKSPACE.folder}/kept/{wildcards.number}/{wildcards.name}",
    message:
        "{params.file} is not as the workflow left it. A copy is kept as {params.kept}."
    shell:
        """
        if [ -e {params.file:q} ] && [ ! -e {params.kept:q} ]; then
            mkdir -p "$(dirname {params.kept:q})"
            cp -p {params.file:q} {params.kept:q} 2>{log:q}
        fi
        """
