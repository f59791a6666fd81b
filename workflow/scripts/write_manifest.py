from pathlib import Path

from _job import job

from embryomap.io.results.folder import write_manifest

write_manifest(job.params.files["names"], Path(job.output[0]))
