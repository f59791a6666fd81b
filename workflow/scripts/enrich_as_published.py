from _job import job

from embryomap import enrich
from embryomap.cocluster.tables import Domains
from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.matrix import read_background

domains = Domains(job.input, read_background(job.input, job.params.control))
sources = read_annotations(job.input.annotations, job.params.stage)
enrich(domains, sources, **job.params.settings).write(job.output)
