from pathlib import Path

from _job import job

from embryomap.pipeline.reviewing import accepted_embryos, review
from embryomap.pipeline.stains import read_elastic_mesh
from embryomap.store.findings import read_findings, read_verdict, write_geojson
from embryomap.store.tables import write_table

findings = read_findings(job.input.outlines)
meshes = {
    Path(mesh).parent.name: read_elastic_mesh(mesh, response)
    for mesh, response in zip(job.input.meshes, job.input.responses, strict=True)
}
at_random = read_verdict(job.input.at_random)
table = review(job.params.rows, findings, meshes, job.params.settings["measure"], at_random)
write_table(table, job.output.review)
write_geojson(accepted_embryos(table, findings), job.output.geojson)
