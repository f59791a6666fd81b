from _job import job

from embryomap.io.results.tables import write_table
from embryomap.network.fitting import choose_network, module_table, sweep_lambdas
from embryomap.network.selected import read_kernel, selected_network, write_sweep

settings, kernel = job.params.settings, read_kernel(job.input.kernel)
sweep = sweep_lambdas(kernel.factor, **job.params.sweep)
choice = choose_network(sweep, settings["lambda"], settings["edges_per_gene"])
network = selected_network(kernel, sweep, choice)
write_sweep(sweep, job.output.networks)
write_table(choice, job.output.sweep)
write_table(module_table(network, settings["modules"]), job.output.modules)
write_table(network.hub_table(settings["hub_fraction"]), job.output.hubs)
