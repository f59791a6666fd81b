import pandas as pd
from _job import job

from embryomap.pipeline.gathering import gather
from embryomap.store.arrays import read_arrays
from embryomap.store.findings import read_verdict
from embryomap.store.matrix import write_matrix
from embryomap.store.mesh import read_mesh

locations = read_mesh(job.input.mesh).location_names
at_random = read_verdict(job.input.at_random)
batches = map(read_arrays, job.input.batches)
patterns = gather(
    pd.DataFrame(job.params.rows), batches, locations, job.wildcards.dataset, at_random
)
write_matrix(patterns, job.output.matrix, job.output.gene_matrix, job.output.symbols)
