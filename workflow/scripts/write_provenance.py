from _job import job

from embryomap.io.results.folder import write_provenance

write_provenance(job.params.config, job.params.checksums, job.input, job.output[0])
