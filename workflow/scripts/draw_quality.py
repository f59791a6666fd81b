from _job import job

from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.images import IMAGES
from embryomap.io.results.outlines import read_findings, write_thumbnails
from embryomap.measure.contact_sheets import draw_quality, save_contact_sheets
from embryomap.measure.sources import kept_in, rows_of
from embryomap.measure.stains import read_elastic_mesh

pages, thumbnails = draw_quality(
    rows_of(job.params.rows),
    read_findings(job.input.outlines),
    IMAGES.read(job.input.review),
    read_elastic_mesh(job.input.mesh, job.input.response),
    stacks=StackSettings(**job.params.stacks),
    read=kept_in(job.input.pictures),
    **job.params.settings,
)
save_contact_sheets(pages, *job.output.sheets)
write_thumbnails(thumbnails, job.output.thumbnails)
