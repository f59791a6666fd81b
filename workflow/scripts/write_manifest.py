from pathlib import Path

from _job import job

from embryomap.store.manifest import write_manifest

write_manifest(job.params.files["names"], Path(job.output[0]))
