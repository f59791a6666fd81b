from _job import job

from embryomap import enrich
from embryomap.cocluster.tables import Domains
from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.matrix import read_symbols
from embryomap.io.results.result import Origin
from embryomap.plotting.canvas import save

symbols = read_symbols(job.input.gene_matrix, job.input.symbols, job.params.control)
domains = Domains(job.input, Origin(job.params.title, symbols=symbols))
sources = read_annotations(job.input.annotations, job.params.stage)
found = enrich(domains, sources, **job.params.settings)
found.write(job.output)
save(found.plot(), job.output.figure)
