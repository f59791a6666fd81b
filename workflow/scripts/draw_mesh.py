from _job import job

from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.images import IMAGES
from embryomap.io.results.matrix import read_cells, read_patterns
from embryomap.io.results.outlines import read_findings
from embryomap.measure.figures import EXAMPLES, mesh_figure, meshed_examples, rows_shown
from embryomap.measure.sources import kept_in, rows_of
from embryomap.measure.stains import read_elastic_mesh, usable_stains
from embryomap.plotting.canvas import save

mesh = read_elastic_mesh(job.input.mesh, job.input.response)
findings, review = read_findings(job.input.outlines), IMAGES.read(job.input.review)
chosen = read_patterns(job.input).most_distinct(EXAMPLES)
rows = rows_shown(chosen, rows_of(job.params.rows))
stains = usable_stains(rows, findings, job.params.settings["measure"], review)
stacks, read = StackSettings(**job.params.stacks), kept_in(job.input.pictures)
embryos = meshed_examples(chosen, stains, mesh, stacks, read)
cells, title = read_cells(job.input.cells), job.params.settings["title"]
save(mesh_figure(embryos, mesh.template.triangles, cells, title), job.output)
