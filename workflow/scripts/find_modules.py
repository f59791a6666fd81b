from _job import job

from embryomap.io.results.matrix import read_cells
from embryomap.io.results.result import Origin
from embryomap.io.results.tables import write_table
from embryomap.network.figures import plot
from embryomap.network.fitting import describe, module_table
from embryomap.network.selected import read_selected, write_graphml
from embryomap.network.tables import Network
from embryomap.plotting.canvas import save

modules = module_table(read_selected(job.input), job.params.modules["modules"])
write_table(modules, job.output.modules)

so_far = Network(dict(job.input.items(), modules=job.output.modules))
tables = describe(read_selected(job.input), so_far.modules, **job.params.settings)
Network(tables).write({key: job.output.get(key) for key in tables})
write_graphml(tables["genes"], so_far.edges, job.output.graphml)

network = Network(
    dict([*job.input.items(), *job.output.items()]),
    Origin(job.params.title, read_cells(job.input.cells)),
)
for which in ("places", "sweep", "degrees", "network"):
    save(plot(network, which), job.output.get(f"{which}_figure"))
