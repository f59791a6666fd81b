from dataclasses import replace

from _job import job

from embryomap.enrichment.enriching import enrich
from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.matrix import read_background, read_cells
from embryomap.network.layout import write_graphml
from embryomap.network.selected import describe_network, read_selected
from embryomap.network.tables import FIGURES, Network
from embryomap.plotting.canvas import save

tables = describe_network(read_selected(job.input), **job.params.settings)
background = read_background(job.input, job.params.control, job.params.title)
origin = replace(background, cells=read_cells(job.input.cells))
network = Network(dict(job.input.items()) | tables, origin)
network.write(job.output)
write_graphml(tables["genes"], network.edges, job.output.graphml)
for which in FIGURES:
    save(network.plot(which), job.output.get(f"{which}_figure"))

if job.input.annotations:
    sources = read_annotations(job.input.annotations, job.params.stage)
    of_modules = enrich(network, sources, **job.params.enrichment)
    of_modules.write(job.output)
    save(of_modules.plot(), job.output.terms_figure)
    of_hubs = enrich(network, sources, hubs=True, **job.params.enrichment)
    of_hubs.write({"terms": job.output.hub_terms, "null": job.output.hub_null})
    save(of_hubs.plot(), job.output.hub_terms_figure)
