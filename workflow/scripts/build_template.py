from _job import job

from embryomap.io.results.matrix import write_cells
from embryomap.io.results.mesh import read_mesh, write_mesh
from embryomap.io.results.outlines import read_findings
from embryomap.io.results.tables import write_arrays
from embryomap.measure.outlining import template_for
from embryomap.mesh.cells import triangle_cells
from embryomap.mesh.warp import interior_response

grid = job.wildcards.grid
if saved := job.params.settings["template"]:
    template = read_mesh(saved)
else:
    template = template_for(grid, read_findings(job.input.outlines))
write_mesh(template, grid, job.output.mesh)
write_arrays(job.output.response, response=interior_response(template))
write_cells(triangle_cells(template), job.output.locations, job.output.cells)
