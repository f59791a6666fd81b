from _job import job

from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.io.annotations.gene_sets import read_gene_sets
from embryomap.io.annotations.sources import write_annotations

files = job.params.files
sources = read_gene_sets(files["gene_sets"], read_gene_ids(files["gene_ids"]))
write_annotations(sources, job.output[0])
