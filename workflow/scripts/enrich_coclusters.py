from _job import job

from embryomap import enrich
from embryomap.cocluster.tables import Domains
from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.matrix import read_background

origin = read_background(job.input, job.params.control)
maps = [
    Domains({"genes": genes, "tile_genes": tile_genes, "fit": fit}, origin)
    for genes, tile_genes, fit in zip(
        job.input.genes, job.input.tile_genes, job.input.fits, strict=True
    )
]
sources = read_annotations(job.input.annotations, job.params.stage)
enrich(maps, sources, **job.params.settings).write(job.output)
