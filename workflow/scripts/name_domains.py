from _job import job

from embryomap.cocluster.figures import plot
from embryomap.cocluster.naming import describe
from embryomap.cocluster.tables import Domains
from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.matrix import read_cells, read_gene_means
from embryomap.io.results.result import Origin
from embryomap.io.results.tables import read_table
from embryomap.plotting.canvas import save

means = read_gene_means(job.input, job.params.control, job.params.view)
sources = read_annotations(job.input.annotations, job.params.stage)
describe(Domains.domains.read(job.input.domains), means, sources).write(job.output)

unsure_of = list(read_table(job.input.unsure, ["unsure_of"])["unsure_of"])
origin = Origin(
    job.params.title, read_cells(job.input.cells), unsure_of=unsure_of, view=job.params.view
)
found = Domains(dict(job.input.items(), names=job.output.names), origin)
save(plot(found), job.output.map)
save(plot(found, stability=True), job.output.stability)
