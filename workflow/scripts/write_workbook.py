from pathlib import Path

from _job import job

from embryomap.store.run import Run
from embryomap.store.workbook import write_workbook

write_workbook(Run(Path(job.output[0]).parent, job.params.files["names"]), job.output[0])
