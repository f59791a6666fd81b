# Snakemake reads this file by itself. A flag on the command line overrides it.
logger: embryomap # Prints each step once. --verbose prints everything.
scheduler: greedy # Every job takes one core, so there is nothing for a solver to optimise.
rerun-incomplete: true # What a crash left half written is made again.
# Without `code`: the package's version reruns jobs, and not the dates of its scripts.
rerun-triggers: [mtime, params, input, software-env]
