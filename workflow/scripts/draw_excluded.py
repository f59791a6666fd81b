import os

from _job import job

from embryomap.io.microscopes.images import read_picture
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.outlines import write_thumbnails
from embryomap.measure.contact_sheets import thumbnails
from embryomap.measure.sources import rows_of

# BDGP's are here only if an earlier run has fetched them.
present = [row for row in rows_of(job.params.rows) if os.path.isfile(row.path)]
stacks = StackSettings(**job.params.stacks)
write_thumbnails(thumbnails(present, {}, stacks, read_picture), job.output[0])
