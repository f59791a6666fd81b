from _job import job
from _memory import memory

from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.folder import write_checksums
from embryomap.io.results.outlines import write_findings
from embryomap.measure.channel_files import find_embryos
from embryomap.measure.sources import rows_of

files, stacks = job.params.files, StackSettings(**job.params.stacks)
write_findings(find_embryos(rows_of(files), stacks, memory), job.output.outlines)
read = sorted({*files["path"], *job.params.planned.checksums})
write_checksums(read, job.params.contents, job.output.checksums)
