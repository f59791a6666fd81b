from pathlib import Path

from _job import job

from embryomap.report.page import render_page
from embryomap.store.run import Run

target = Path(job.output[0])
run = Run(target.parent, job.params.files["names"])
page = render_page(run, list(job.input.thumbnails), job.params.sheet, **job.params.settings)
target.write_text(page, encoding="utf-8")
