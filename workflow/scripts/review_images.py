from pathlib import Path

from _job import job
from _memory import memory

from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.outlines import read_findings, write_geojson
from embryomap.io.results.tables import write_table
from embryomap.measure.orienting import Guides, read_reference_sketches
from embryomap.measure.reviewing import review
from embryomap.measure.sources import rows_of
from embryomap.measure.stains import read_elastic_mesh

findings = read_findings(job.input.outlines)
meshes = {
    Path(mesh).parent.name: read_elastic_mesh(mesh, response)
    for mesh, response in zip(job.input.meshes, job.input.responses, strict=True)
}
rows, measure = rows_of(job.params.rows), job.params.settings["measure"]
guides = Guides(reference=read_reference_sketches(job.params.reference), **job.params.guides)
stacks = StackSettings(**job.params.stacks)
table = review(rows, job.wildcards.dataset, findings, meshes, measure, guides, stacks, memory)
write_table(table, job.output.review)
write_geojson(table, findings, job.output.geojson)
