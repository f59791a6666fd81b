from zipfile import ZipFile

from _job import job

from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.folder import write_checksums
from embryomap.io.results.outlines import write_findings
from embryomap.measure.outlining import outline_file
from embryomap.measure.sources import by_embryo, keeping, rows_of
from embryomap.progress import progress

files, stacks = job.params.files, StackSettings(**job.params.stacks)
embryos = by_embryo(rows_of(files))
with ZipFile(job.output.pictures, "w") as archive:
    read = keeping(archive)
    findings = {
        name: outline_file(row.path, row.mask_path, stacks, row.scene, row.kind, read)
        for name, row in progress(embryos.items(), "Outlines", len(embryos))
    }
write_findings(findings, job.output.outlines)
write_checksums([*files["path"], *files["mask_path"]], job.params.contents, job.output.checksums)
