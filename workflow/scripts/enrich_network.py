from _job import job

from embryomap import enrich
from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.matrix import read_background
from embryomap.network.tables import Network
from embryomap.plotting.canvas import save

network = Network(job.input, read_background(job.input, job.params.control, job.params.title))
sources = read_annotations(job.input.annotations, job.params.stage)

of_modules = enrich(network, sources, **job.params.settings)
of_modules.write(job.output)
save(of_modules.plot(), job.output.figure)

of_hubs = enrich(network, sources, hubs=True, **job.params.settings)
of_hubs.write({"terms": job.output.hub_terms, "null": job.output.hub_null})
save(of_hubs.plot(), job.output.hub_figure)
