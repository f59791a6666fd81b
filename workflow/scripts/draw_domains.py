from _job import job

from embryomap.cocluster.figures import plot
from embryomap.cocluster.tables import Domains
from embryomap.io.results.matrix import read_cells
from embryomap.io.results.result import Origin
from embryomap.io.results.tables import read_table
from embryomap.plotting.canvas import save

unsure_of = list(read_table(job.input.unsure, ["unsure_of"])["unsure_of"])
origin = Origin(
    job.params.title, read_cells(job.input.cells), unsure_of=unsure_of, view=job.params.view
)
found = Domains(job.input, origin)
save(plot(found), job.output.map)
save(plot(found, stability=True), job.output.stability)
