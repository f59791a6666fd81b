from _job import job

from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.images import IMAGES
from embryomap.io.results.outlines import read_findings, write_thumbnails
from embryomap.measure.contact_sheets import by_urgency, thumbnails
from embryomap.measure.sources import by_embryo, kept_in, rows_of

sources = by_embryo(rows_of(job.params.rows))
urgent = [sources[name] for name in by_urgency(IMAGES.read(job.input.review))]
stacks, read = StackSettings(**job.params.stacks), kept_in(job.input.pictures)
write_thumbnails(thumbnails(urgent, read_findings(job.input.outlines), stacks, read), job.output[0])
