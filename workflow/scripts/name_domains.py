from _job import job

from embryomap.cocluster.naming import describe
from embryomap.cocluster.tables import Domains
from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.matrix import read_gene_means

means = read_gene_means(job.input, job.params.control, job.params.view)
sources = read_annotations(job.input.annotations, job.params.stage)
describe(Domains.domains.read(job.input.domains), means, sources).write(job.output)
