from pathlib import Path

from _job import job

from embryomap.atlas.page import render_page
from embryomap.atlas.parts import parts
from embryomap.io.results.folder import Run

target = Path(job.output[0])
run = Run(target.parent, dict.fromkeys(job.params.files["names"], ""))
page = render_page(run, parts("atlas"), list(job.input.thumbnails), job.params.corrections)
target.write_text(page, encoding="utf-8")
