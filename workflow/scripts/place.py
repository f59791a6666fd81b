from _job import job

from embryomap.io.results.matrix import read_patterns
from embryomap.io.results.tables import write_table
from embryomap.reference.placing import place, write_excerpt

placed = place(read_patterns(job.input), job.params.source, **job.params.settings)
write_table(placed, job.output.placement)
write_excerpt(placed, job.params.source, job.output.excerpt)
