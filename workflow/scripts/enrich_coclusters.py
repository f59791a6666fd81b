from _job import job

from embryomap import enrich
from embryomap.cocluster.tables import Domains
from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.matrix import read_genes
from embryomap.io.results.result import Origin
from embryomap.plotting.canvas import save

genes = read_genes(job.input.gene_matrix, job.input.symbols, job.params.control)
origin = Origin(
    job.params.title, symbols=dict(genes["symbol"]), stain_counts=dict(genes["n_images"])
)
domains = Domains(job.input, origin)
sources = read_annotations(job.input.annotations, job.params.stage)
found = enrich(domains, sources, **job.params.settings)
found.write(job.output)
save(found.plot(), job.output.figure)
