from _job import job

from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.images import IMAGES
from embryomap.io.results.outlines import read_findings, write_thumbnails
from embryomap.measure.contact_sheets import (
    by_urgency,
    most_doubtful_first,
    quality_tile,
    save_contact_sheets,
    thumbnails,
)
from embryomap.measure.sources import by_embryo, kept_in, rows_of
from embryomap.measure.stains import read_elastic_mesh

settings, stacks = job.params.settings, StackSettings(**job.params.stacks)
findings = read_findings(job.input.outlines)
mesh = read_elastic_mesh(job.input.mesh, job.input.response)
sources, read = by_embryo(rows_of(job.params.rows)), kept_in(job.input.pictures)
images = most_doubtful_first(IMAGES.read(job.input.review))
tiles = [
    quality_tile(row, sources[row["embryo"]], findings[row["embryo"]], mesh, stacks, read)
    for row in images[: settings["contact_sheet_images"]]
]
save_contact_sheets(tiles, len(images), settings["title"], *job.output.sheets)

sources = by_embryo(rows_of(job.params.rows))
urgent = [sources[name] for name in by_urgency(IMAGES.read(job.input.review))]
stacks, read = StackSettings(**job.params.stacks), kept_in(job.input.pictures)
write_thumbnails(
    thumbnails(urgent, read_findings(job.input.outlines), stacks, read), job.output.thumbnails
)
