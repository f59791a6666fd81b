from _job import job

from embryomap.pipeline.placing import place
from embryomap.store.cells import read_cells
from embryomap.store.matrix import read_matrix
from embryomap.store.tables import write_table

patterns, cells = read_matrix(job.input.matrix), read_cells(job.input.cells)
write_table(place(patterns, cells, job.params.source, **job.params.settings), job.output[0])
