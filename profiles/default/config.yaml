# Snakemake reads this by itself. With it, a run that was killed is simply started again.
rerun-incomplete: true
# The workflow takes a lock of its own, which does not outlive the run.
nolock: true
