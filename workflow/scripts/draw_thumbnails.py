import json
from pathlib import Path

from _job import job

from embryomap.inputs.rasters import StackSettings
from embryomap.pipeline.thumbnails import thumbnails
from embryomap.store.findings import read_findings
from embryomap.store.tables import read_table

paths = dict(zip(job.params.rows["image"], job.params.rows["path"], strict=True))
review, findings = read_table(job.input.review), read_findings(job.input.outlines)
pictures = thumbnails(review, paths, findings, StackSettings(**job.params.stacks))
Path(job.output[0]).write_text(json.dumps(list(pictures)))
