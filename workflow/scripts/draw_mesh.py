from _job import job

from embryomap.figures.canvas import save
from embryomap.figures.meshes import mesh_figure
from embryomap.inputs.rasters import StackSettings
from embryomap.pipeline.examples import meshed_examples
from embryomap.pipeline.stains import read_elastic_mesh, usable_stains
from embryomap.store.cells import read_cells
from embryomap.store.findings import read_findings
from embryomap.store.matrix import read_matrix

mesh = read_elastic_mesh(job.input.mesh, job.input.response)
stains = usable_stains(job.params.rows, read_findings(job.input.outlines))
embryos = meshed_examples(
    read_matrix(job.input.matrix), stains, mesh, StackSettings(**job.params.stacks)
)
cells, title = read_cells(job.input.cells), job.params.settings["title"]
save(mesh_figure(embryos, mesh.template.triangles, cells, title), job.output)
