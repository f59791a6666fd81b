from _job import job

from embryomap.io.results.tables import write_table
from embryomap.network.fitting import choose_network
from embryomap.network.selected import read_sweep
from embryomap.settings import penalty_for

settings, sweep = job.params.settings, read_sweep(job.input.networks)
penalty = penalty_for(len(sweep.crowding), settings["penalty"])
table = choose_network(sweep, settings["lambda"], job.params.edges_per_gene[penalty])
write_table(table, job.output.sweep)
