from _job import job

from embryomap.pipeline.network_tables import read_selected
from embryomap.store.tables import write_table

network = read_selected(job.input.kernel, job.input.networks, job.input.sweep)
write_table(network.edge_table(), job.output.edges)
