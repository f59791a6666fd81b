from _job import job

from embryomap.inputs.rasters import StackSettings
from embryomap.pipeline.measuring import measure_batch
from embryomap.pipeline.stains import read_elastic_mesh, usable_stains
from embryomap.store.arrays import write_arrays
from embryomap.store.findings import read_findings

stains = usable_stains(job.params.rows, read_findings(job.input.outlines), **job.params.settings)
mesh = read_elastic_mesh(job.input.mesh, job.input.response)
write_arrays(job.output[0], **measure_batch(stains, mesh, StackSettings(**job.params.stacks)))
