from _job import job

from embryomap.pipeline.measuring import measure_batch, read_elastic_mesh
from embryomap.store.arrays import write_arrays
from embryomap.store.findings import read_findings

mesh = read_elastic_mesh(job.input.mesh, job.input.response)
measured = measure_batch(job.params.rows, read_findings(job.input.outlines), mesh)
write_arrays(job.output[0], **measured)
