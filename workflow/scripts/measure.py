from _job import job
from _memory import memory

from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.images import IMAGES
from embryomap.io.results.outlines import read_findings
from embryomap.io.results.tables import write_arrays
from embryomap.measure.sampling import measure_chunk
from embryomap.measure.sources import rows_of
from embryomap.measure.stains import read_elastic_mesh, usable_stains
from embryomap.patterns import Banding

rows, findings = rows_of(job.params.rows), read_findings(job.input.outlines)
review = IMAGES.read(job.input.review) if job.input.review else None
stains = usable_stains(rows, findings, job.params.settings["measure"], review)
mesh = read_elastic_mesh(job.input.mesh, job.input.response)
stacks, banding = StackSettings(**job.params.stacks), Banding(**job.params.banding)
write_arrays(job.output[0], **measure_chunk(stains, mesh, stacks, memory, banding))
