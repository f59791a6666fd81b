from _job import job

from embryomap import enrich
from embryomap.enrichment.figures import plot
from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.matrix import read_symbols
from embryomap.io.results.result import Origin
from embryomap.network.tables import Network
from embryomap.plotting.canvas import save

symbols = read_symbols(job.input.gene_matrix, job.input.symbols, job.params.control)
groups = Network(job.input, Origin(job.params.title, symbols=symbols))
sources = read_annotations(job.input.annotations, job.params.stage)
found = enrich(groups, sources, **job.params.settings)
found.write(job.output)
save(plot(found), job.output.figure)

found = enrich(groups, sources, hubs=True, **job.params.settings)
found.write({key: job.output.get(f"hub_{key}") for key in found.tables()})
save(plot(found), job.output.hub_figure)
