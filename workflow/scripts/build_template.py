from _job import job

from embryomap.imaging.embryo import Embryo
from embryomap.io.results.matrix import write_cells
from embryomap.io.results.mesh import read_mesh, write_mesh
from embryomap.io.results.outlines import read_findings
from embryomap.io.results.tables import write_arrays
from embryomap.mesh.cells import triangle_cells
from embryomap.mesh.meshing import template_for
from embryomap.mesh.warp import interior_response

grid = job.wildcards.grid
if saved := job.params.settings["template"]:
    template = read_mesh(saved)
else:
    findings = read_findings(job.input.outlines).values()
    # A copy, or a further file of an embryo, repeats its ellipse.
    ellipses = dict.fromkeys(found.ellipse for found in findings if isinstance(found, Embryo))
    template = template_for(grid, list(ellipses))
write_mesh(template, grid, job.output.mesh)
write_arrays(job.output.response, response=interior_response(template))
write_cells(triangle_cells(template), job.output.locations, job.output.cells)
