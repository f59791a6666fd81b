from _job import job

from embryomap.pipeline.coclustering import cocluster_tables
from embryomap.store.cells import read_cells
from embryomap.store.matrix import read_matrix
from embryomap.store.tables import write_table

settings = dict(job.params.settings)
patterns = read_matrix(job.input.matrix).of_control(settings.pop("control"))
tables = cocluster_tables(patterns, read_cells(job.input.cells), int(job.wildcards.k), **settings)
for name, path in job.output.items():
    write_table(getattr(tables, name), path)
