from _job import job

from embryomap.pipeline.outlining import outline_file
from embryomap.store.findings import write_findings

files = job.params.files
findings = dict(zip(files["image"], map(outline_file, files["path"]), strict=True))
write_findings(findings, job.output[0])
