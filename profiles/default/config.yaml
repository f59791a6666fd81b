# Snakemake reads this by itself. With it, a run that was killed is simply started again.
rerun-incomplete: true
# The workflow takes a lock of its own, which does not outlive the run.
nolock: true
# Every job takes one core, so there is nothing for the default solver to optimise.
scheduler: greedy
