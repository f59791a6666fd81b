from _job import job

from embryomap.network.modules import find_modules
from embryomap.pipeline.network_tables import read_selected
from embryomap.store.tables import write_table

network = read_selected(job.input.kernel, job.input.networks, job.input.sweep)
adjacency = network.edges.positive_adjacency(len(network.kernel.genes))
modules = find_modules(adjacency, job.params.settings["modules"])
write_table(network.module_table(modules), job.output.modules)
