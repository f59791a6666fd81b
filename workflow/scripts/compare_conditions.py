from _job import job

from embryomap.figures.canvas import save_pages
from embryomap.figures.comparisons import condition_pages
from embryomap.pipeline.comparing import compare_conditions
from embryomap.store.cells import read_cells
from embryomap.store.matrix import read_matrix
from embryomap.store.tables import write_table

test, title = job.params.test, f"{job.params.settings['title']}: against the control"
summary, differences = compare_conditions(read_matrix(job.input.matrix), job.params.batches, **test)
write_table(summary, job.output.summary)
write_table(differences, job.output.differences)
pages = condition_pages(summary, differences, read_cells(job.input.cells), test["control"], title)
save_pages(pages, *job.output.figure)
