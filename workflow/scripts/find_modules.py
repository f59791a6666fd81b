from _job import job

from embryomap.io.results.matrix import read_cells
from embryomap.io.results.result import Origin
from embryomap.network.selected import describe_network, read_selected, write_graphml
from embryomap.network.tables import FIGURES, Network
from embryomap.plotting.canvas import save

tables = describe_network(read_selected(job.input), **job.params.settings)
origin = Origin(job.params.title, read_cells(job.input.cells))
network = Network(dict(job.input.items()) | tables, origin)
network.write(job.output)
write_graphml(tables["genes"], network.edges, job.output.graphml)
for which in FIGURES:
    save(network.plot(which), job.output.get(f"{which}_figure"))
