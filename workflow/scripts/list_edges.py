from _job import job

from embryomap.io.results.matrix import read_patterns
from embryomap.io.results.tables import write_table
from embryomap.network.fitting import edge_support
from embryomap.network.selected import read_selected

network, patterns = read_selected(job.input), read_patterns(job.input, job.params.control)
support = edge_support(network, patterns.of_control(), **job.params.settings)
write_table(network.edge_table().assign(support=support), job.output.edges)
