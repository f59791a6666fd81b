from _job import job
from _memory import memory

from embryomap.atlas.thumbnails import by_urgency, thumbnails, write_thumbnails
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.images import IMAGES
from embryomap.io.results.outlines import read_findings
from embryomap.measure.contact_sheets import draw_quality, save_contact_sheets
from embryomap.measure.sources import for_each_embryo, rows_of
from embryomap.measure.stains import read_elastic_mesh

rows, findings = rows_of(job.params.rows), read_findings(job.input.outlines)
review, mesh = IMAGES.read(job.input.review), read_elastic_mesh(job.input.mesh, job.input.response)
stacks, settings = StackSettings(**job.params.stacks), job.params.settings

pages = draw_quality(rows, findings, review, mesh, stacks=stacks, memory=memory, **settings)
save_contact_sheets(pages, *job.output.sheets)
urgent = by_urgency(for_each_embryo(rows, findings), review)
write_thumbnails(thumbnails(urgent, findings, stacks, memory), job.output.thumbnails)
