from _job import job

from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.io.annotations.gene_sets import read_transcription_factors
from embryomap.io.annotations.sources import write_annotations

files = job.params.files
ids = read_gene_ids(files["gene_ids"])
write_annotations(read_transcription_factors(files["transcription_factors"], ids), job.output[0])
