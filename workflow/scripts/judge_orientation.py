from _job import job

from embryomap.pipeline.reviewing import embryos_lie_at_random
from embryomap.store.findings import read_findings, write_verdict

write_verdict(embryos_lie_at_random(job.params.rows, read_findings(job.input)), job.output[0])
