from pathlib import Path

from _job import job

from embryomap.atlas.parts import parts
from embryomap.atlas.workbook import write_workbook
from embryomap.io.results.folder import Run

run = Run(Path(job.output[0]).parent, dict.fromkeys(job.params.files["names"], ""))
write_workbook(run, [table for part in parts("tables") for table in part.TABLES], job.output[0])
