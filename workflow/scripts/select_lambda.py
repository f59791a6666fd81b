from _job import job

from embryomap.pipeline.network_fit import choose_network
from embryomap.store.network import read_sweep
from embryomap.store.tables import write_table

settings = job.params.settings
table = choose_network(
    read_sweep(job.input.networks), settings["lambda"], settings["edges_per_gene"]
)
write_table(table, job.output.sweep)
