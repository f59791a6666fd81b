from _job import job

from embryomap.inputs.rasters import StackSettings
from embryomap.pipeline.outlining import outline_file
from embryomap.progress import progress
from embryomap.store.findings import write_findings
from embryomap.store.provenance import write_checksums

files, stacks = job.params.files, StackSettings(**job.params.stacks)
rows = zip(files["image"], files["path"], files["mask_path"], strict=True)
findings = {
    image: outline_file(path, mask, stacks)
    for image, path, mask in progress(rows, "Outlines", len(files["image"]))
}
write_findings(findings, job.output.outlines)
write_checksums([*files["path"], *files["mask_path"]], job.output.checksums)
