from _job import job

from embryomap.io.results.matrix import read_cells
from embryomap.io.results.result import Origin
from embryomap.network.figures import plot
from embryomap.network.tables import Network
from embryomap.plotting.canvas import save

network = Network(job.input, Origin(job.params.title, read_cells(job.input.cells)))
for which, paths in job.output.items():
    save(plot(network, which), paths)
