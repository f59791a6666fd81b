from _job import job

from embryomap.pipeline.edge_support import edge_support
from embryomap.pipeline.network_tables import read_selected
from embryomap.store.cells import read_cells
from embryomap.store.matrix import read_matrix
from embryomap.store.tables import write_table

settings = dict(job.params.settings)
network = read_selected(job.input.kernel, job.input.networks, job.input.sweep)
patterns = read_matrix(job.input.matrix).of_control(settings.pop("control"))
support = edge_support(network, patterns, read_cells(job.input.cells), **settings)
write_table(network.edge_table().assign(support=support), job.output.edges)
