from _job import job

from embryomap.network.fitting import describe
from embryomap.network.selected import read_selected, write_graphml
from embryomap.network.tables import Network

so_far = Network(job.input)
tables = describe(read_selected(job.input), so_far.modules, **job.params.settings)
Network(tables).write(job.output)
write_graphml(tables["genes"], so_far.edges, job.output.graphml)
