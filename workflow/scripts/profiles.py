from _job import job

from embryomap.figures.canvas import save_pages
from embryomap.figures.comparisons import profile_pages
from embryomap.pipeline.profiling import profile_tables
from embryomap.store.cells import read_cells
from embryomap.store.matrix import read_matrix
from embryomap.store.tables import write_table

embryos, genes = profile_tables(read_matrix(job.input.matrix), read_cells(job.input.cells))
write_table(embryos, job.output.embryos)
write_table(genes, job.output.genes)
settings = job.params.settings
pages = profile_pages(genes, settings["genes_drawn"], f"{settings['title']}: profiles")
save_pages(pages, *job.output.figure)
