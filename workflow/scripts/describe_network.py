from _job import job

from embryomap.network.layout import lay_out
from embryomap.pipeline.network_tables import read_selected
from embryomap.store.graphml import write_graphml
from embryomap.store.tables import read_table, write_table

settings = job.params.settings
network = read_selected(job.input.kernel, job.input.networks, job.input.sweep)
modules = network.labels(read_table(job.input.modules))
x, y = lay_out(network.edges, modules, settings["seed"]).round(2).T
genes = network.genes.assign(degree=network.degrees, module=modules, x=x, y=y)
write_table(genes, job.output.genes)
write_table(network.hub_table(settings["hub_fraction"]), job.output.hubs)
write_table(network.degree_table(), job.output.degrees)
write_table(network.summary(modules), job.output.summary)
write_graphml(genes, read_table(job.input.edges), job.output.graphml)
