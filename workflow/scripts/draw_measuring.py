from _job import job

from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.images import IMAGES
from embryomap.io.results.matrix import read_cells, read_patterns, read_traces
from embryomap.io.results.outlines import read_findings
from embryomap.measure.figures import (
    EXAMPLES,
    band_figure,
    example_keys,
    mesh_figure,
    meshed_examples,
    rows_shown,
)
from embryomap.measure.sources import kept_in, rows_of
from embryomap.measure.stains import read_elastic_mesh, usable_stains
from embryomap.patterns import Banding
from embryomap.plotting.canvas import save

mesh = read_elastic_mesh(job.input.mesh, job.input.response)
findings, review = read_findings(job.input.outlines), IMAGES.read(job.input.review)
chosen = read_patterns(job.input).most_distinct(EXAMPLES)
rows = rows_shown(chosen, rows_of(job.params.rows))
stains = usable_stains(rows, findings, job.params.settings["measure"], review)
stacks, read = StackSettings(**job.params.stacks), kept_in(job.input.pictures)
embryos = meshed_examples(chosen, stains, mesh, stacks, read)
cells, title = read_cells(job.input.cells), job.params.settings["title"]
save(mesh_figure(embryos, mesh.template.triangles, cells, title), job.output.mesh)

traces, settings = read_traces(job.input.traces), job.params.settings
keys = example_keys(traces)
rows = [row for row in rows_of(job.params.rows) if row.image in {key[0] for key in keys}]
findings, review = read_findings(job.input.outlines), IMAGES.read(job.input.review)
stains = [
    s for s in usable_stains(rows, findings, settings["measure"], review) if s.row.key in keys
]
banding = Banding(**job.params.banding | {"band": traces.band})
stacks, read = StackSettings(**job.params.stacks), kept_in(job.input.pictures)
save(band_figure(stains, banding, stacks, read, f"{settings['title']}: bands"), job.output.bands)
