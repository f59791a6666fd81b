from _job import job

from embryomap.io.results.images import IMAGES
from embryomap.io.results.matrix import read_patterns
from embryomap.io.results.tables import write_table
from embryomap.reference.placing import place, write_excerpt
from embryomap.reference.predicting import unstained_rows

patterns = read_patterns(job.input)
unstained = unstained_rows(patterns, IMAGES.read(job.input.images))
placed = place(patterns, job.params.source, unstained, **job.params.settings)
write_table(placed, job.output.placement)
write_excerpt(placed, job.params.source, job.output.excerpt)
