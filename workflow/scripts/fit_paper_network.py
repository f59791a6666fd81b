from _job import job

from embryomap.io.results.tables import write_table
from embryomap.network.fitting import sweep_lambdas, sweep_table
from embryomap.network.selected import read_kernel, selected_network, write_sweep

settings, kernel = job.params.settings, read_kernel(job.input.kernel)
sweep = sweep_lambdas(kernel.factor, **job.params.sweep)
table = sweep_table(sweep, settings["lambda"], settings["edges_per_gene"])
network = selected_network(kernel, sweep, table)
write_sweep(sweep, job.output.networks)
write_table(table, job.output.sweep)
write_table(network.module_table(settings["modules"]), job.output.modules)
write_table(network.hub_table(settings["hub_fraction"]), job.output.hubs)
