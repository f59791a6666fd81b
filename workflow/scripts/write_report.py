from pathlib import Path

from _job import job

from embryomap.report.page import render_page

target = Path(job.output[0])
page = render_page(target.parent, job.params.files["names"], **job.params.settings)
target.write_text(page, encoding="utf-8")
