from _job import job

from embryomap.pipeline.coclustering import shuffled_domains
from embryomap.store.cells import read_cells
from embryomap.store.matrix import read_matrix
from embryomap.store.tables import write_table

settings = dict(job.params.settings)
patterns = read_matrix(job.input.matrix).of_control(settings.pop("control"))
domains = shuffled_domains(patterns, read_cells(job.input.cells), int(job.wildcards.k), **settings)
write_table(domains, job.output[0])
